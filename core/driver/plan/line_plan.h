// One car's plan for the next second: a few evenly spaced points of its line, each with the line's
// curvature and the highest speed from which this car can still brake for all that follows.
//
// The envelope cannot give that speed, since each driver has its own estimate of its car. So the
// plan sweeps backwards over the envelope's pieces, as far as the car needs to stop. That is done a
// few times a second, and the ticks between read only the plan.
#pragma once

#include <array>
#include <span>

#include "core/driver/estimate/car_estimate.h"
#include "core/driver/estimate/car_motion.h"
#include "core/driver/estimate/corner_table.h"
#include "core/driver/estimate/filters.h"
#include "core/driver/plan/chosen_path.h"
#include "core/race/race_orders.h"

namespace trackd {

class PlannedPath;
class SpeedSweep;
struct SweptMark;

// One of a plan's first points.
template <typename Number>
struct PlanPoint {
  std::array<Number, 3> position;  // From the plan's origin.
  Number dip_per_m;                // The line's curvature towards the road's normal.
  Number surface;                  // These three are as in Footing.
  Number cornering;
  Number braking;
};

// All that a plan is made from.
struct PlanInputs {
  const DriverQueries& queries;
  const PlannedPath* lane;  // Null for the driver's own line.
  const CarEstimate& car;
  const CornerTable& corners;
  Place place;
  Vec3 position;
  double speed_mps;
  const ChosenPath* path;  // Null likewise.
  Pace pace;
  bool in_wake;
};

class LinePlan {
 public:
  static constexpr int kPoints = 10;
  static constexpr int kPlacedPoints = 6;  // Only these have a position.

  void Make(const PlanInputs& inputs);
  void Discard() { spacing_m_ = 0; }

  // Whether it was made for this road and line, and still reaches far enough.
  bool Serves(const PlanInputs& inputs) const;

  // Notes where LinePlans has found the car, this long after it last did.
  void Advance(float along_m, float tick_s) {
    along_m_ = along_m;
    age_s_ += tick_s;
  }

  // It is level beyond the plan's ends.
  double SquaredSpeed(double along_m) const {
    const double at = std::min(std::max(0.0, along_m * per_m_), kPoints - 1.000001);
    const int first = static_cast<int>(at);
    return squared_speed_[first] +
           (at - first) * (squared_speed_[first + 1] - squared_speed_[first]);
  }

  Vec3 FromOrigin(const Vec3& point) const { return point - origin_.Get(); }
  float spacing_m() const { return spacing_m_; }
  double along_m() const { return along_m_; }

  // In the CornerTable.
  double TablePosition(double along_m, const CornerTable& corners) const {
    return table_position_ + along_m * corners.entries_per_m();
  }

 private:
  friend class LinePlans;

  using Column = std::array<float, kPoints>;

  void Sample(const SpeedSweep& sweep);
  void SetPoint(size_t index, const Vec3& point);
  void PlaceOnLine(const PlanInputs& inputs, std::span<const SweptMark> marks);
  void PlaceInLane(const PlanInputs& inputs, std::span<const SweptMark> marks);

  WidePoint origin_;
  float spacing_m_ = 0;  // Zero if there is no plan.
  float per_m_ = 0;
  float along_m_ = 0;
  float age_s_ = 0;
  float table_position_ = 0;
  float fingerprint_ = 0;  // Of what it was made for.
  std::array<PlanPoint<float>, kPlacedPoints> points_{};
  Column curvature_per_m_{};
  Column squared_speed_{};
};

}  // namespace trackd
