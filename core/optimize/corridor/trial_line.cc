#include "core/optimize/corridor/trial_line.h"

#include "core/geometry/scalar.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {

TrialLine::TrialLine(const LineTask& task, std::vector<double> offsets_m)
    : task_(&task), offsets_m_(std::move(offsets_m)), road_(task.road) {
  const Road& earlier = *task.road;
  Track track = earlier.track();
  std::vector<Slot> changed;
  for (size_t i = 0; i < offsets_m_.size(); ++i) {
    const Gate& gate = task.corridor.gates[i];
    const Interface& old = *earlier.sections()[gate.slot].iface;
    const bool moves = gate.free && offsets_m_[i] != gate.start_m;
    if (!moves && (!gate.chosen || old.FindNode(task.line) != nullptr)) continue;
    Interface iface = old;
    Node& node = iface.WriteNode(task.line);
    if (moves) node.t = gate.TOf(offsets_m_[i]);
    track.Replace(std::move(iface));
    changed.push_back(gate.slot);
  }
  if (changed.empty()) return;
  // No index of a road depends on its nodes, so there is none to mend.
  road_ = std::make_shared<const Road>(std::move(track), earlier, std::span<const Slot>());
}

std::span<const Clearance> TrialLine::Clearances() const {
  if (!clearances_) {
    clearances_ = ClearancesOf(RouteThrough(*road_, task_->path), task_->line, task_->corridor,
                               task_->margin_m);
  }
  return *clearances_;
}

const Clearance* TrialLine::Tightest() const {
  const Clearance* tightest = nullptr;
  double least_m = kInfinity;
  for (const Clearance& one : Clearances()) {
    const double spare_m = std::min(one.spare_m[0], one.spare_m[1]);
    if (spare_m >= least_m || !task_->corridor.Moves(one.step)) continue;
    least_m = spare_m;
    tightest = &one;
  }
  return tightest;
}

template <typename Visitor>
void TrialLine::Sample(const Visitor& visit) const {
  const std::vector<StepIndex>& own = task_->corridor.steps;
  std::vector<StepIndex> steps = own;
  std::ranges::sort(steps);
  steps.erase(std::unique(steps.begin(), steps.end()), steps.end());
  const LineSamples samples(RouteThrough(*road_, task_->path), task_->line, task_->vehicle.length_m,
                            steps);
  for (size_t step = 0; step < own.size(); ++step) visit(step, samples.Of(own[step]));
}

// The curve turns as much at a node as its chords do. At worst, it does that within half of the
// shorter chord, or half the length over which curvature is measured.
bool TrialLine::MayBendMoreThan(double curvature_per_m) const {
  const Corridor& corridor = task_->corridor;
  const auto chord_of = [&](size_t step) {
    const auto point = [&](size_t gate) {
      return road_->LinePoint(corridor.gates[gate].slot, task_->line);
    };
    return point(corridor.Next(step)) - point(step);
  };
  Vec3 in = chord_of(corridor.loop ? corridor.steps.size() - 1 : 0);
  for (size_t step = 0; step < corridor.steps.size(); ++step) {
    const Vec3 out = chord_of(step);
    const double within_m = std::min({Length(in), Length(out), task_->vehicle.length_m});
    if (Distance(DirectionOr(in, {}), DirectionOr(out, {})) >= 0.4 * curvature_per_m * within_m)
      return true;
    in = out;
  }
  return false;
}

std::span<const double> TrialLine::LockShares() const {
  const Corridor& corridor = task_->corridor;
  if (!lock_shares_.empty()) return lock_shares_;
  lock_shares_.resize(corridor.steps.size());
  const double most_per_m = MostCurvaturePerM(task_->vehicle);
  if (most_per_m == kInfinity || !MayBendMoreThan(most_per_m)) return lock_shares_;
  Sample([&](size_t step, std::span<const LineSample> samples) {
    double share = 0;
    for (const LineSample& sample : samples)
      share = std::max(share, std::abs(sample.curvature_per_m) / most_per_m);
    if (corridor.gates[step].steers && corridor.gates[corridor.Next(step)].steers) {
      lock_shares_[step] = share;
    } else if (share > 1 && corridor.Moves(step) && !too_tight_) {
      too_tight_ = step;
    }
  });
  return lock_shares_;
}

double TrialLine::LeastSpareM() const {
  const Clearance* tightest = Tightest();
  return std::min(tightest != nullptr ? std::ranges::min(tightest->spare_m) : kInfinity,
                  (0.99 - std::ranges::max(LockShares())) * 100 * ToleranceM(task_->corridor));
}

const TimedLap& TrialLine::Lap() const {
  if (lap_ == nullptr) {
    lap_ = std::make_shared<const TimedLap>(*road_, task_->path, task_->line, task_->vehicle,
                                            task_->corridor.steps, task_->corridor.loop);
  }
  return *lap_;
}

double TrialLine::Cost() const {
  if (task_->objective == Objective::kTime)
    return Lap().TimeS() - task_->exit_worth * Square(Lap().SpeedMps(Lap().gate_count() - 1));
  if (task_->objective == Objective::kLength) return Lap().LengthM();
  double sum = 0;
  Sample([&](size_t /*step*/, std::span<const LineSample> own) {
    for (size_t i = 1; i < own.size(); ++i)
      sum += (Square(own[i - 1].curvature_per_m) + Square(own[i].curvature_per_m)) *
             own[i - 1].gap_m / 2;
  });
  return sum;
}

}  // namespace trackd
