#include "core/geometry/triangle.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

// The furthest that a wall of `from`'s main path is from that of `to`, in plan, as a share of the
// width. It looks at the middle and the ends of each piece that is not at a fold of `original`.
double Straying(const Road& from, const Road& to, const Road& original) {
  const auto piece = [](const Road& road, StepIndex step, size_t side) {
    return std::pair(Horizontal(road.Corners(step)[side]),
                     Horizontal(road.Corners(step)[3 - side]));
  };
  double most = 0;
  for (const size_t side : {0, 1}) {
    std::vector<Vec3> folds;
    for (StepIndex step = 0; step < original.paths()[0].end_step; ++step) {
      const auto [a, b] = piece(original, step, side);
      if (Dot(b - a, original.MiddleAt({step, 1}) - original.MiddleAt({step, 0})) < 0)
        folds.insert(folds.end(), {a, b});
    }
    for (StepIndex step = 0; step < from.paths()[0].end_step; ++step) {
      const auto [start, end] = piece(from, step, side);
      for (const Vec3& point : {start, Lerp(start, end, 0.5)}) {
        if (std::ranges::any_of(
                folds, [&](const Vec3& fold) { return Distance(fold, point) < from.WidthM(step); }))
          continue;
        double least = kInfinity;
        for (StepIndex other = 0; other < to.paths()[0].end_step; ++other) {
          const auto [a, b] = piece(to, other, side);
          least = std::min(least, SquaredDistanceToSegment(a, b, point));
        }
        most = std::max(most, std::sqrt(least) / from.WidthM(step));
      }
    }
  }
  return most;
}

void ExpectEdgesKept(const Track& track, int line, const char* frame, const std::string& name) {
  const Road before(track);
  for (const char* format : {"centerline-csv", "assetto-corsa"}) {
    const Road after(
        Read(Must(ExportTrack({track}, {format, frame, line})), {.frame = frame, .closed = true}));
    const double share = std::max(Straying(before, after, before), Straying(after, before, before));
    EXPECT_LT(share, 0.01) << name << " as " << format;
    fmt::print("{} as {}: {:.2f}% of the width, in {} rows for {}\n", name, format, 100 * share,
               after.paths()[0].end, before.paths()[0].end);
  }
}

TEST(EdgeRows, KeepSkewedWallsWithinOnePercentOfTheWidthInEachFrame) {
  for (size_t seed = 0; seed < kFrames.size(); ++seed) {
    Random random(seed);
    Track track = RandomTrack(random);
    for (std::uint64_t id = 1; id <= track.interfaces().size(); ++id) {
      Alter(track, id, [&](Interface& iface) {
        iface.rotation = iface.rotation *
                         AboutAxis(kUp, 0.6 * std::sin(0.2 * static_cast<double>(id))) *
                         AboutAxis(kLook, 0.15);
        iface.nodes[0].t = 0.5 + 0.4 * std::sin(0.3 * static_cast<double>(id));
      });
    }
    ExpectEdgesKept(track, 0, kFrames.at(seed), fmt::format("seed {}", seed));
  }
}

TEST(EdgeRows, KeepRealCircuitsWallsWithinOnePercentOfTheWidth) {
  SKIP_WITHOUT_REAL_DATA();
  for (const char* name : {"city", "hacienda", "xr591"})
    ExpectEdgesKept(RealStkTrack(name), 0, "unity", name);
  for (const auto& [road, line] :
       {std::pair("tum/tracks/Norisring.csv", "tum/racelines/Norisring.csv"),
        {"f1tenth/Oschersleben_centerline.csv", "f1tenth/Oschersleben_raceline.csv"}}) {
    const Track track = Read(ReadFile(RealData(road)));
    ExpectEdgesKept(Read(ReadFile(RealData(line)), {.line = 1, .onto = &track}), 1, "ros", line);
  }
}

}  // namespace
}  // namespace trackd
