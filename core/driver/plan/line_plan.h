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

// Where a car is, seen from its line.
struct LinePosition {
  double along_m = 0;      // From the plan's first point.
  double offset_m = 0;     // Positive to the right of the line.
  double heading_sin = 0;  // Of the angle from the line to the car's facing, positive to the right.
  double heading_cos = 1;
  Footing footing;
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

  // Moves the car along the plan.
  LinePosition Follow(const Vec3& position, const CarMotion& motion);

  // These are level beyond the plan's ends. Curvature is in the road's plane.
  double CurvaturePerM(double along_m) const { return Blend(curvature_per_m_, along_m); }
  double SquaredSpeed(double along_m) const { return Blend(squared_speed_, along_m); }

  // Of a car that keeps to the plan's speed.
  double AccelerationMps2(double along_m) const {
    return (SquaredSpeed(along_m + spacing_m_ / 2) - SquaredSpeed(along_m)) * per_m_;
  }

  // On a car that passes there at its present speed, without downforce.
  double LoadMps2(double along_m, const CarMotion& motion) const {
    const double level_cos = motion.forward.z * motion.right.x - motion.forward.x * motion.right.z;
    return kGravityMps2 * level_cos +
           motion.forward_mps * motion.forward_mps * Blend(dip_per_m_, along_m);
  }

  double along_m() const { return along_m_; }

  // In the CornerTable.
  double TablePosition(double along_m, const CornerTable& corners) const {
    return table_position_ + along_m * corners.entries_per_m();
  }

 private:
  using Column = std::array<float, kPoints>;
  using PlacedColumn = std::array<float, kPlacedPoints>;

  template <size_t N>
  double Blend(const std::array<float, N>& column, double along_m) const {
    const double at = std::min(std::max(0.0, along_m * per_m_), N - 1.000001);
    const int first = static_cast<int>(at);
    return column[first] + (at - first) * (column[first + 1] - column[first]);
  }

  Vec3 PointAt(int index) const { return {x_[index], y_[index], z_[index]}; }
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
  PlacedColumn x_{};       // From the origin.
  PlacedColumn y_{};
  PlacedColumn z_{};
  PlacedColumn dip_per_m_{};  // The line's curvature towards the road's normal.
  PlacedColumn surface_{};
  PlacedColumn cornering_{};
  PlacedColumn braking_{};
  Column curvature_per_m_{};
  Column squared_speed_{};
};

}  // namespace trackd
