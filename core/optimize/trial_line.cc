#include "core/optimize/trial_line.h"

#include "core/geometry/scalar.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {

std::vector<LapPoint> LapOf(const Road& road, const LineTask& task) {
  const Corridor& corridor = task.corridor;
  std::vector<Place> places;
  places.reserve(corridor.gates.size());
  for (const StepIndex step : corridor.steps) places.push_back({step, 0});
  if (!corridor.loop) places.push_back({corridor.steps.back(), 1});
  const RouteView route_view = RouteThrough(road, task.path);
  return DriveLap(route_view, Envelope(route_view, task.vehicle, task.line), places, corridor.loop);
}

TrialLine::TrialLine(const Road& earlier, const LineTask& task, std::vector<double> offsets_m)
    : task_(&task), offsets_m_(std::move(offsets_m)) {
  Track track = earlier.track();
  std::vector<Slot> changed;
  for (size_t i = 0; i < offsets_m_.size(); ++i) {
    const Gate& gate = task.corridor.gates[i];
    if (!gate.chosen) continue;
    Interface interface = *earlier.sections()[gate.slot].interface;
    Node& node = interface.WriteNode(task.line);
    if (gate.free && offsets_m_[i] != gate.start_m) node.t = gate.TOf(offsets_m_[i]);
    track.Replace(std::move(interface));
    changed.push_back(gate.slot);
  }
  // Patching a road pays only for a small part of it.
  road_ = changed.size() * 8 < earlier.sections().size()
              ? std::make_shared<const Road>(std::move(track), earlier, changed)
              : std::make_shared<const Road>(std::move(track));
  clearances_ =
      ClearancesOf(RouteThrough(*road_, task.path), task.line, task.corridor, task.margin_m);
}

const Clearance* TrialLine::Tightest() const {
  const Clearance* tightest = nullptr;
  for (const Clearance& one : clearances_) {
    if (task_->corridor.Moves(one.step) &&
        (tightest == nullptr ||
         std::ranges::min(one.spare_m) < std::ranges::min(tightest->spare_m)))
      tightest = &one;
  }
  return tightest;
}

double TrialLine::LeastSpareM() const {
  const Clearance* tightest = Tightest();
  return tightest != nullptr ? std::ranges::min(tightest->spare_m) : kInfinity;
}

const std::vector<LapPoint>& TrialLine::Lap() const {
  if (lap_.empty()) lap_ = LapOf(*road_, *task_);
  return lap_;
}

std::optional<size_t> TrialLine::Stall() const {
  const std::vector<Gate>& gates = task_->corridor.gates;
  for (size_t i = 0; i < gates.size() && task_->vehicle.top_speed_mps > 2 * kCrawlMps; ++i) {
    if (Lap()[i].speed_mps < 1.1 * kCrawlMps) return i;
  }
  return std::nullopt;
}

double TrialLine::Cost() const {
  if (task_->objective == Objective::kTime) return LapTimeS(Lap());
  if (task_->objective == Objective::kLength) return Lap().back().distance_m;
  std::vector<StepIndex> steps = task_->corridor.steps;
  std::ranges::sort(steps);
  steps.erase(std::unique(steps.begin(), steps.end()), steps.end());
  const LineSamples samples(RouteThrough(*road_, task_->path), task_->line, task_->vehicle.length_m,
                            steps);
  double sum = 0;
  for (const StepIndex step : steps) {
    const std::span<const LineSample> own = samples.Of(step);
    for (size_t i = 1; i < own.size(); ++i)
      sum += (Square(own[i - 1].curvature_per_m) + Square(own[i].curvature_per_m)) *
             own[i - 1].gap_m / 2;
  }
  return sum;
}

}  // namespace trackd
