#include "core/traffic/rail/rail_blocks.h"

#include <algorithm>

#include "core/track/model/rail_marks.h"

namespace trackd {

RailBlocks::RailBlocks(const Road& road, const Vehicle& vehicle)
    : road_(&road), clearance_m_(1.25 * vehicle.width_m) {
  constexpr double kMostCuts = 250'000;
  double total_m = 0;
  for (const Step& step : road.steps()) total_m += step.length_m;
  const double longest_m = std::max(vehicle.length_m / 2, total_m / kMostCuts);
  std::vector<Box> boxes;
  boxes.reserve(road.steps().size());
  firsts_.reserve(road.steps().size() + 1);
  for (StepIndex index = 0; index < road.steps().size(); ++index) {
    const Step& step = road.steps()[index];
    firsts_.push_back(steps_.size());
    steps_.resize(steps_.size() + 1 + static_cast<size_t>(step.length_m / longest_m), index);
    Box& box = boxes.emplace_back();
    box.Add(road.LinePoint(step.from, 0));
    box.Add(road.LinePoint(step.to, 0));
  }
  firsts_.push_back(steps_.size());
  tree_ = BoxTree(boxes);
  fouled_.resize(steps_.size());
  sinks_.reserve(road.sections().size());
  for (const Section& section : road.sections())
    sinks_.push_back(ReadRailMarks(section.iface->attributes).value_or(RailMarks{}).sink);
}

double RailBlocks::LengthM(BlockIndex block) const {
  const StepIndex step = steps_[block];
  return road_->steps()[step].length_m / (firsts_[step + 1] - firsts_[step]);
}

BlockIndex RailBlocks::At(const Place& place) const {
  const BlockIndex count = firsts_[place.step + 1] - firsts_[place.step];
  return firsts_[place.step] + std::min(static_cast<BlockIndex>(place.share * count), count - 1);
}

Vec3 RailBlocks::PointOf(BlockIndex block, double share) const {
  const StepIndex step = steps_[block];
  return Lerp(road_->LinePoint(road_->steps()[step].from, 0),
              road_->LinePoint(road_->steps()[step].to, 0),
              (block - firsts_[step] + share) / (firsts_[step + 1] - firsts_[step]));
}

double RailBlocks::StationOf(BlockIndex block) const {
  const StepIndex step = steps_[block];
  return road_->steps()[step].station_m + (block - firsts_[step] + 0.5) * LengthM(block);
}

bool RailBlocks::Foul(BlockIndex a, BlockIndex b) const {
  const std::uint32_t path = road_->steps()[steps_[a]].path;
  if (path == road_->steps()[steps_[b]].path) {
    const PathLayout& layout = road_->paths()[path];
    double apart_m = StationOf(a) - StationOf(b);
    if (layout.path->closed && layout.length_m > 0)
      apart_m = std::remainder(apart_m, layout.length_m);
    if (std::abs(apart_m) < 2 * clearance_m_ + LengthM(a) + LengthM(b)) return false;
  }
  const auto reaches = [&](BlockIndex one, BlockIndex other) {
    const Vec3 from = PointOf(other, 0);
    const Vec3 to = PointOf(other, 1);
    return std::ranges::any_of(std::array{0.0, 0.5, 1.0}, [&](double share) {
      const Vec3 point = PointOf(one, share);
      return Distance(point, Lerp(from, to, ClosestShare(from, to, point))) < clearance_m_;
    });
  };
  return reaches(a, b) || reaches(b, a);
}

std::span<const BlockIndex> RailBlocks::Fouled(BlockIndex block) {
  // Only a heap of rails in one place has more, and traffic still keeps its trains apart.
  constexpr size_t kMostFouled = 512;
  if (fouled_[block]) return *fouled_[block];
  Box around;
  around.Add(PointOf(block, 0));
  around.Add(PointOf(block, 1));
  around = Widened(around, clearance_m_);
  std::vector<BlockIndex> found;
  tree_.Walk(
      [&](const Box& box) {
        return found.size() < kMostFouled && Overlap(box, around) ? 0 : kInfinity;
      },
      kInfinity,
      [&](StepIndex step) {
        CheckInterruptionSometimes();
        const Vec3 from = road_->LinePoint(road_->steps()[step].from, 0);
        const Vec3 to = road_->LinePoint(road_->steps()[step].to, 0);
        const BlockIndex nearest = At({step, ClosestShare(from, to, PointOf(block, 0.5))});
        const double reach = (clearance_m_ + LengthM(block)) / std::max(LengthM(nearest), 1e-9);
        const BlockIndex more = 1 + static_cast<BlockIndex>(std::min<double>(reach, size()));
        const BlockIndex end = std::min(nearest + more + 1, firsts_[step + 1]);
        for (BlockIndex other = nearest - std::min(more, nearest - firsts_[step]); other < end;
             ++other) {
          if (Foul(block, other)) found.push_back(other);
        }
      });
  return fouled_[block].emplace(std::move(found));
}

}  // namespace trackd
