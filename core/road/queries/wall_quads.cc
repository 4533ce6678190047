#include "core/road/queries/wall_quads.h"

#include "core/base/errors.h"
#include "core/geometry/box_tree.h"
#include "core/road/locate/road_sides.h"
#include "core/road/queries/wall_cover.h"

namespace trackd {
namespace {

// A wall at one interface.
struct Post {
  Vec3 base;  // On the outer edge, beyond any kerb and run-off.
  Vec3 up;
  double height_m = 0;

  Vec3 Foot() const { return base - up * (height_m * kWallFootShare); }
  Vec3 Top(double ceiling_m) const {
    return base + up * std::min(height_m, ceiling_m - height_m * kWallFootShare);
  }
};

Post PostAt(const Road& road, Slot slot, bool right) {
  const Section& section = road.sections()[slot];
  return {road.middles()[slot] + ToBoundary(section, right, Boundary::kBarrier), section.up,
          WallHeightM(section.iface->width_m)};
}

// The ends come back bit for bit, so that neighbouring steps share their corners.
Vec3 Along(const Vec3& from, const Vec3& to, double share) {
  return share == 1 ? to : Lerp(from, to, share);
}

bool Overlap(const Box& a, const Box& b) {
  return a.low.x <= b.high.x && b.low.x <= a.high.x && a.low.y <= b.high.y && b.low.y <= a.high.y &&
         a.low.z <= b.high.z && b.low.z <= a.high.z;
}

// False if it is at an open end, or has one step wholly ahead of it and one wholly behind.
bool MayFoldAt(const Road& road, Slot slot) {
  const Section& section = road.sections()[slot];
  const PathLayout& own = road.paths()[section.path];
  const bool starts = section.station_m == 0 && own.path->from == kNoInterface;
  const bool ends = section.station_m == own.length_m && own.path->rejoin == kNoInterface;
  if (!own.path->closed && (starts || ends)) return false;
  const Vec3 look = Cross(section.half, section.up);
  bool ahead = false;
  bool behind = false;
  road.ForEachStepAt(slot, [&](StepIndex index) {
    const Step& step = road.steps()[index];
    const Slot other = step.from == slot ? step.to : step.from;
    const double middle = Dot(road.middles()[other] - road.middles()[slot], look);
    const auto aside = [&](bool right) {
      return std::abs(Dot(ToBoundary(road.sections()[other], right, Boundary::kBarrier), look));
    };
    if (std::abs(middle) > std::max(aside(false), aside(true)))
      (middle > 0 ? ahead : behind) = true;
  });
  return !ahead || !behind;
}

BoxTree IndexSteps(const Road& road) {
  std::vector<Box> boxes(road.steps().size());
  for (StepIndex step = 0; step < boxes.size(); ++step) {
    for (const Vec3& corner : CornersAt(road, step, Boundary::kBarrier)) boxes[step].Add(corner);
  }
  return BoxTree(boxes);
}

class WallBuilder {
 public:
  explicit WallBuilder(const Road& road) : road_(road), steps_(IndexSteps(road)) {}

  // How often a wall has been tried against a step.
  std::uint64_t pairs() const { return pairs_; }

  void Extend(Wall& wall, const Step& step) {
    const Post to = PostAt(road_, step.to, wall.id.right);
    Raise(wall, PostAt(road_, step.from, wall.id.right), to);
    // Where the road folds back at an interface, that is its edge. Without a wall along it, beams
    // would get out between the ends of the others.
    if (road_.sections()[step.to].path == step.path && MayFoldAt(road_, step.to))
      Raise(wall, to, {road_.middles()[step.to], to.up, to.height_m});
  }

 private:
  // Adds what the road leaves of a straight wall.
  void Raise(Wall& wall, const Post& from, const Post& to) {
    const Vec3 up = DirectionOr(from.up + to.up, from.up);
    const double height_m = std::max(from.height_m, to.height_m);
    const double level_m = height_m * kSameLevelShare;
    const double clear_m = height_m * (1 + kWallFootShare);
    if (!cover_.Start(from.base, to.base, up, level_m, clear_m)) return;
    Box nearby;
    for (const Vec3& base : {from.base, to.base}) {
      nearby.Add(base - up * level_m);
      nearby.Add(base + up * clear_m);
    }
    steps_.Walk([&](const Box& box) { return Overlap(box, nearby) ? 0 : kInfinity; }, kInfinity,
                [&](StepIndex other) {
                  ++pairs_;
                  cover_.Add(other, CornersAt(road_, other, Boundary::kBarrier));
                });
    for (const auto& [start, end, ceiling_m] : cover_.Finish()) {
      wall.quads.push_back({Along(from.Foot(), to.Foot(), start),
                            Along(from.Top(ceiling_m), to.Top(ceiling_m), start),
                            Along(from.Foot(), to.Foot(), end),
                            Along(from.Top(ceiling_m), to.Top(ceiling_m), end)});
    }
  }

  const Road& road_;
  BoxTree steps_;
  WallCover cover_;
  std::uint64_t pairs_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<Wall>> WallQuads(const Road& road, std::uint64_t most_pairs) {
  WallBuilder builder(road);
  std::vector<Wall> walls;
  for (const PathLayout& path : road.paths()) {
    for (const bool right : {false, true}) {
      Wall& wall = walls.emplace_back(Wall{{Number(path.path->id), right}});
      for (StepIndex step = path.first_step; step < path.end_step; ++step) {
        builder.Extend(wall, road.steps()[step]);
        if (builder.pairs() <= most_pairs) continue;
        return Error(reason::kLimitExceeded,
                     "the track's {} steps lie over each other too often for its walls to be "
                     "built; space its interfaces further apart, or set skip_walls",
                     road.steps().size());
      }
    }
  }
  return walls;
}

}  // namespace trackd
