// A candidate racing line, written into a copy of the road and measured as cars would get it. The
// solver works on an approximation, so lap times and wall gaps are accepted and reported from here.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/optimize/corridor/clearance.h"
#include "core/optimize/corridor/line_task.h"

namespace trackd {

// Each measure is taken when it is first asked for.
class TrialLine {
 public:
  // `offsets_m` are by gate; those of the free gates are written. `task` must outlive this object.
  TrialLine(const LineTask& task, std::vector<double> offsets_m);

  const std::shared_ptr<const Road>& road() const { return road_; }
  const std::vector<double>& offsets_m() const { return offsets_m_; }
  std::span<const Clearance> Clearances() const;

  // Where the line most lacks its margin, of the steps that can move. Null if there is none.
  const Clearance* Tightest() const;

  // By step, the most of its steering lock that the vehicle needs, as a share of that curvature.
  // Zero where the lock is not kept: see Gate::steers. All are zero if none can be near 1.
  std::span<const double> LockShares() const;

  // Of the other steps that can move, the first on which the lock is not enough.
  std::optional<size_t> TooTightElsewhere() const {
    LockShares();
    return too_tight_;
  }

  // The least room that it has to spare. A hundredth of the lock counts as ToleranceM().
  double LeastSpareM() const;
  bool Fits() const { return LeastSpareM() >= -ToleranceM(task_->corridor); }

  const TimedLap& Lap() const;

  // By the task's objective: seconds, curvature squared times metres, or metres.
  double Cost() const;

 private:
  bool MayBendMoreThan(double curvature_per_m) const;

  // Calls `visit(step, samples)` for each of the corridor's steps.
  template <typename Visitor>
  void Sample(const Visitor& visit) const;

  const LineTask* task_;
  std::vector<double> offsets_m_;
  std::shared_ptr<const Road> road_;
  mutable std::optional<std::vector<Clearance>> clearances_;
  mutable std::vector<double> lock_shares_;
  mutable std::optional<size_t> too_tight_;
  mutable std::shared_ptr<const TimedLap> lap_;
};

}  // namespace trackd
