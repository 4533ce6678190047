#include "core/trace/probing/trace_size.h"

#include "absl/container/flat_hash_set.h"
#include "core/base/errors.h"
#include "core/geometry/box_tree.h"
#include "core/geometry/triangle.h"
#include "core/trace/probing/surface.h"
#include "core/world/world.h"

namespace trackd {
namespace {

// For each point, how many level faces lie above, at or below it.
std::vector<int> CountFacesOver(const World& world, LayerMask layers,
                                std::span<const Vec3> points) {
  std::vector<Box> boxes(points.size());
  for (size_t i = 0; i < points.size(); ++i) boxes[i].Add(Horizontal(points[i]));
  const BoxTree tree(boxes);
  std::vector<int> counts(points.size());
  ForEachLevelFace(world, layers, [&](const LevelFace& face) {
    Box bounds;
    for (const Vec3& corner : {face.a, face.b, face.c}) bounds.Add(corner);
    const auto overlap = [&](const Box& box) {
      const bool apart = box.high.x < bounds.low.x || box.low.x > bounds.high.x ||
                         box.high.z < bounds.low.z || box.low.z > bounds.high.z;
      return apart ? kInfinity : 0;
    };
    tree.Walk(overlap, kInfinity, [&](std::uint32_t i) {
      counts[i] += TriangleCovers(face.a, face.b, face.c, kUp, points[i]) ? 1 : 0;
    });
  });
  return counts;
}

// The ground that is joined to one point, as squares of a coarse grid.
class JoinedGround {
 public:
  JoinedGround(const World& world, LayerMask layers, double width_m, double area_m2,
               const Vec3& start)
      : side_m_(std::max(width_m, std::sqrt(area_m2 / kMaxSquares))) {
    absl::flat_hash_set<Square> unreached;
    const auto count = static_cast<size_t>(kPointsInSquare * area_m2 / (side_m_ * side_m_));
    for (const Vec3& point : PointsOnLevelFaces(world, layers, count))
      unreached.insert(SquareOf(point));
    for (std::vector<Square> pending = {SquareOf(start)}; !pending.empty();) {
      const auto [x, z] = pending.back();
      pending.pop_back();
      for (int i = 0; i < 9; ++i) {
        const Square beside{x + i % 3 - 1, z + i / 3 - 1};
        if (unreached.erase(beside) == 0) continue;
        joined_.insert(beside);
        pending.push_back(beside);
      }
    }
  }

  bool Holds(const Vec3& point) const { return joined_.contains(SquareOf(point)); }

 private:
  using Square = std::pair<std::int64_t, std::int64_t>;

  static constexpr double kMaxSquares = 200'000;
  static constexpr double kPointsInSquare = 12;

  Square SquareOf(const Vec3& point) const {
    return {std::llround(point.x / side_m_), std::llround(point.z / side_m_)};
  }

  double side_m_;
  absl::flat_hash_set<Square> joined_;
};

}  // namespace

absl::Status CheckTraceSize(const World& world, LayerMask layers, double width_m,
                            const std::optional<Vec3>& start) {
  constexpr size_t kSamples = 4096;
  const double most_m2 = kMaxTracedWidths * width_m * width_m;
  const double faces_m2 = LevelAreaM2(world, layers);
  if (faces_m2 <= most_m2) return absl::OkStatus();
  std::optional<JoinedGround> joined;
  if (start) joined.emplace(world, layers, width_m, faces_m2, *start);
  // Each sample stands for an equal share of the faces' area, which n faces above each other share.
  const std::vector<Vec3> samples = PointsOnLevelFaces(world, layers, kSamples);
  const std::vector<int> counts = CountFacesOver(world, layers, samples);
  double ground_m2 = 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    if (!joined || joined->Holds(samples[i]))
      ground_m2 += faces_m2 / kSamples / std::max(1, counts[i]);
  }
  return ground_m2 <= most_m2 ? absl::OkStatus() : TooLargeToTrace(width_m);
}

absl::Status TooLargeToTrace(double width_m) {
  return Error(
      reason::kLimitExceeded,
      "the surface is larger than {:.4g} km of a road {:.3g} m wide, which is the most; put "
      "only the road on its layer, or trace it in parts",
      kMaxTracedWidths * width_m / 1000, width_m);
}

}  // namespace trackd
