// A candidate racing line, written into a copy of the road and measured as cars would get it. The
// solver works on an approximation, so lap times and wall gaps are accepted and reported from here.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/optimize/clearance.h"
#include "core/optimize/objective.h"
#include "core/road/speed/lap.h"

namespace trackd {

// What is asked of one line on one path.
struct LineTask {
  std::uint32_t path = 0;
  int line = 0;
  Vehicle vehicle;
  double margin_m = 0;
  Objective objective = Objective::kTime;
  Corridor corridor;
};

// A point at each gate, and a loop's first again.
std::vector<LapPoint> LapOf(const Road& road, const LineTask& task);

class TrialLine {
 public:
  // `offsets_m` are by gate; those of the free gates are written. `task` must outlive this object.
  TrialLine(const Road& earlier, const LineTask& task, std::vector<double> offsets_m);

  const std::shared_ptr<const Road>& road() const { return road_; }
  std::span<const double> offsets_m() const { return offsets_m_; }
  std::span<const Clearance> clearances() const { return clearances_; }

  // Where the line most lacks its margin, of the steps that can move. Null if there is none.
  const Clearance* Tightest() const;
  double LeastSpareM() const;

  const std::vector<LapPoint>& Lap() const;

  // The first gate at which the vehicle can only crawl, for the slope.
  std::optional<size_t> Stall() const;

  // By the task's objective: seconds, curvature squared times metres, or metres.
  double Cost() const;

 private:
  const LineTask* task_;
  std::vector<double> offsets_m_;
  std::shared_ptr<const Road> road_;
  std::vector<Clearance> clearances_;
  mutable std::vector<LapPoint> lap_;  // Empty until it is asked for.
};

}  // namespace trackd
