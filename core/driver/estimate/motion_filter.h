// Works out how a car moves from what its game reports, which may be noisy or incomplete. It fills
// in velocities, yaw rates and the length of a tick from the earlier reports, smooths each value as
// much as its noise calls for, and notices repeated ticks, teleports, blows and flight.
#pragma once

#include <array>
#include <optional>

#include "core/driver/estimate/car_motion.h"
#include "core/driver/estimate/filters.h"
#include "core/road/queries/driver_queries.h"

namespace trackd {

// One tick's measurements, not smoothed. The driver learns from these.
struct MotionSample {
  double forward_mps = 0;
  double right_mps = 0;
  double yaw_rate_rps = 0;
  double push_mps2 = 0;     // Acceleration less gravity, along the car's facing,
  double lateral_mps2 = 0;  // to its right,
  double load_mps2 = 0;     // and along the road's normal.
  double lands_s = 0;       // If it flies, for how much longer.
  bool has_wheels = false;
  double front_mps = 0;  // The mean speed of each axle's treads.
  double rear_mps = 0;
  bool disturbed = false;  // Something other than its tyres has moved the car.
};

// A value, smoothed just enough to bring its noise down to a tolerance.
struct SmoothedValue {
  void Reset(double measured) { value = last = before = static_cast<float>(measured); }
  void Add(double measured, double tick_s, double tolerance);

  float value = 0;
  float last = 0;  // The last two measurements.
  float before = 0;
  float noise = 0;  // Their standard deviation.
  float lag_s = 0;
};

class MotionFilter {
 public:
  // `position` is in track space. `grip_mps2` is about what the tyres can give.
  void Observe(const DriverQueries& queries, const Vec3& position, const RoadFrame& road_frame,
               const CarReport& report, double grip_mps2, CarMotion& motion, MotionSample& sample);

  Vec3 position() const { return position_.Get(); }
  double forward_mps() const { return forward_speed_.value; }
  double usual_tick_s() const { return usual_tick_s_; }

  // By how much smoothing delays the yaw rate, and the sideways speed.
  double yaw_lag_s() const { return yaw_rate_.lag_s; }
  double sideways_lag_s() const { return right_.lag_s; }

 private:
  double TickS(const CarReport& report, const Vec3& moved, const std::optional<Vec3>& velocity,
               double length_m);
  void Restart(const MotionSample& sample, double height_m);
  bool Flies(double tick_s, double rise_mps2, double height_m, double wheelbase_m);

  WideFloat time_s_;
  WidePoint position_;
  std::array<float, 3> forward_{};
  std::array<float, 3> velocity_{};
  float reports_ = 0;  // Since it last restarted, up to a few.
  float usual_tick_s_ = 0.02;
  float timed_ticks_ = 0;  // How many the usual tick is the mean of.
  float has_clock_ = 0;
  float repeats_ = 0;
  float rest_height_m_ = 0;
  float rise_mps2_ = 0;
  float acceleration_mps2_ = 0;
  SmoothedValue forward_speed_;
  SmoothedValue right_;
  SmoothedValue yaw_rate_;
};

}  // namespace trackd
