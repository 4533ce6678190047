#include "core/road/locate/road.h"

#include <functional>

#include "core/base/interruption.h"
#include "core/geometry/triangle.h"

namespace trackd {
namespace {

constexpr StepIndex kStepsInBox = 4;

}  // namespace

Road::Road(Track track) : Layout(std::move(track)), cells_(*this), surfaces_(*this) {
  BuildTrees();
}

Road::Road(Track track, const Road& earlier, std::span<const Slot> changed)
    : Layout(std::move(track), earlier, changed) {
  Follow(earlier, {.moved = {changed.begin(), changed.end()}});
}

Road::Road(Track track, const Road& earlier, const TrackChange& change, LayoutChange& made)
    : Layout(std::move(track), earlier, change, made) {
  Follow(earlier, made);
}

void Road::Follow(const Road& earlier, const LayoutChange& change) {
  const bool afresh = change.afresh || earlier.empty();
  const bool same_cells = !afresh && (paths().size() == 1) == (earlier.paths().size() == 1);
  cells_ = same_cells ? Cells(*this, earlier.cells_, change.moved) : Cells(*this);
  surfaces_ =
      afresh || change.renumbered ? SurfaceMap(*this) : SurfaceMap(*this, earlier.surfaces_);
  // New steps go into the boxes that there are, which makes searches slower as they add up.
  spliced_ = earlier.spliced_ + (change.renumbered ? change.moved.size() : 0);
  if (afresh || spliced_ > 64 + steps().size() / 128) {
    BuildTrees();
  } else {
    PatchTrees(earlier, change);
  }
}

void Road::BuildTrees() {
  spliced_ = 0;
  std::vector<std::uint32_t> path_ends;
  std::vector<Box> boxes;
  for (const PathLayout& path : paths()) {
    path_ends.push_back(path.end);
    for (StepIndex step = path.first_step; step < path.end_step; ++step) {
      if ((step - path.first_step) % kStepsInBox == 0) {
        boxes.emplace_back();
        box_firsts_.push_back(step);
      }
      for (const Vec3& corner : Corners(step)) boxes.back().Add(corner);
    }
  }
  box_firsts_.push_back(steps().size());
  middles_index_ = PointIndex(middles(), path_ends);
  steps_index_ = BoxTree(boxes);
}

void Road::PatchTrees(const Road& earlier, const LayoutChange& change) {
  steps_index_ = earlier.steps_index_;
  box_firsts_ = earlier.box_firsts_;
  std::function<Slot(Slot)> start_of;
  if (change.renumbered) {
    for (StepIndex& first : box_firsts_) first = change.steps.StartOf(first);
    start_of = [&](Slot first) { return change.slots.StartOf(first); };
  }
  middles_index_ = PointIndex(earlier.middles_index_, middles(), change.moved, start_of);
  for (const Slot slot : change.moved) {
    ForEachStepAt(slot, [&](StepIndex touched) {
      const auto end = std::upper_bound(box_firsts_.begin(), box_firsts_.end(), touched);
      Box box;
      for (StepIndex step = *(end - 1); step < *end; ++step) {
        for (const Vec3& corner : Corners(step)) box.Add(corner);
      }
      steps_index_.Update(end - 1 - box_firsts_.begin(), box);
    });
  }
}

void Road::Prefetch(StepIndex step) const {
  static constexpr size_t kBehind = 3;
  static constexpr size_t kCount = 10;
  if (step >= steps().size()) return;
  const auto around = [](auto all, size_t index) {
    const auto some = all.subspan(index - std::min(index, kBehind));
    return some.first(std::min(kCount, some.size()));
  };
  PrefetchMemory(&cells_[step]);
  PrefetchMemory(&cells_[step].planes);
  for (const Step& nearby : around(steps(), step)) PrefetchMemory(&nearby);
  const Slot slot = steps()[step].from;
  for (const Vec3& middle : around(middles(), slot)) PrefetchMemory(&middle);
  for (const Section& section : around(sections(), slot)) {
    PrefetchMemory(&section.out);
    PrefetchMemory(section.iface);
    PrefetchMemory(&section.iface->nodes);
  }
}

StepIndex Road::CheapestStep(const Vec3& point, absl::FunctionRef<double(StepIndex, double)> cost,
                             double cost_per_m) const {
  BoxTree::Search search(steps_index_, point);
  const double m_per_cost = 1 / cost_per_m;
  StepIndex best = 0;
  double least = kInfinity;
  steps_index_.Visit(search, [&](std::uint32_t box) {
    CheckInterruptionSometimes();
    for (StepIndex step = box_firsts_[box]; step < box_firsts_[box + 1]; ++step) {
      const double value = cost(step, least);
      if (value < least || (value == least && step < best)) {
        best = step;
        least = value;
      }
    }
    search.Narrow(static_cast<float>(least * m_per_cost));
  });
  return best;
}

std::array<Vec3, 4> Road::Corners(StepIndex step) const {
  const Slot from = steps()[step].from;
  const Slot to = steps()[step].to;
  return {middles()[from] - sections()[from].half, middles()[from] + sections()[from].half,
          middles()[to] + sections()[to].half, middles()[to] - sections()[to].half};
}

double Road::SurfaceDistanceM(StepIndex step, const Vec3& point) const {
  const std::array<Vec3, 4> corners = Corners(step);
  const Vec3 centre = (corners[0] + corners[1] + corners[2] + corners[3]) / 4;
  double least = kInfinity;
  for (size_t i = 0; i < 4; ++i) {
    least =
        std::min(least, SquaredDistanceToTriangle(centre, corners[i], corners[(i + 1) % 4], point));
  }
  return std::sqrt(least);
}

bool Road::Covers(StepIndex step, const Vec3& up, const Vec3& point) const {
  const std::array<Vec3, 4> corners = Corners(step);
  const Vec3 centre = (corners[0] + corners[1] + corners[2] + corners[3]) / 4;
  for (size_t i = 0; i < 4; ++i) {
    if (TriangleCovers(centre, corners[i], corners[(i + 1) % 4], up, point)) return true;
  }
  return false;
}

}  // namespace trackd
