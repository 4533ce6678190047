#include "core/driver/estimate/motion_filter.h"

#include "core/driver/estimate/filters.h"
#include "core/geometry/scalar.h"
#include "core/vehicle/road_patch.h"

namespace trackd {
namespace {

constexpr double kShortestTickS = 1e-4;
constexpr double kLongestTickS = 0.5;  // After a longer gap, the earlier reports say nothing.
constexpr double kLongestSmoothingS = 0.12;
constexpr double kFastestReportMps = 2000;
constexpr double kFastestReportRps = 100;

Vec3 FromFloats(const std::array<float, 3>& v) { return {v[0], v[1], v[2]}; }

// When height + rise t - g t^2 / 2 is zero.
double FallS(double height_m, double rise_mps) {
  return (rise_mps + std::sqrt(Square(rise_mps) + 2 * kGravityMps2 * height_m)) / kGravityMps2;
}

void ReadWheels(const CarReport& report, MotionSample& sample) {
  sample.has_wheels = false;
  if (!report.wheel_speeds_mps) return;
  const std::array<double, 4>& wheels = *report.wheel_speeds_mps;
  sample.front_mps = (wheels[0] + wheels[1]) / 2;
  sample.rear_mps = (wheels[2] + wheels[3]) / 2;
  sample.has_wheels = std::abs(sample.front_mps) + std::abs(sample.rear_mps) < kFastestReportMps;
}

}  // namespace

// White noise of deviation s has second differences of mean size 1.95 s, and a lag with gain a
// leaves a / (2 - a) of its variance.
void SmoothedValue::Add(double measured, double tick_s, double tolerance) {
  const double roughness = std::abs(measured - 2 * last + before) * (1 / 1.95);
  Approach(noise, std::min(roughness, 4 * noise + tolerance), std::min(tick_s, 0.05));
  before = last;
  last = static_cast<float>(measured);
  if (noise <= tolerance) {
    lag_s = 0;
    value = last;
    return;
  }
  lag_s = std::min(kLongestSmoothingS, tick_s * (Square(noise / tolerance) - 1) / 2);
  Approach(value, measured, LagGain(tick_s, lag_s));
}

// Zero for a report that repeats the last.
double MotionFilter::TickS(const CarReport& report, const Vec3& moved,
                           const std::optional<Vec3>& velocity, double length_m) {
  const auto note = [&](double tick_s) {
    timed_ticks_ = std::min(timed_ticks_ + 1, 30.0F);
    Approach(usual_tick_s_, std::clamp(tick_s, kShortestTickS, 0.2), 1 / timed_ticks_);
  };
  const double elapsed_s = report.time_s - time_s_.Get();
  if (elapsed_s >= kShortestTickS) {
    has_clock_ = 1;
    repeats_ = 0;
    if (elapsed_s <= kLongestTickS) note(elapsed_s);
    return elapsed_s;
  }
  if (elapsed_s < -kShortestTickS) has_clock_ = 0;
  const Vec3 mean = velocity ? (*velocity + FromFloats(velocity_)) * 0.5 : FromFloats(velocity_);
  const bool moves = SquaredLength(mean) > Square(length_m / 4);
  if (SquaredLength(moved) < 1e-14) {
    // With neither a clock nor a velocity, only time tells a repeat from a sudden stop.
    repeats_ = std::min(repeats_ + 1, 100.0F);
    if (has_clock_ != 0 || (moves && (velocity || repeats_ <= 3))) return 0;
    return usual_tick_s_;
  }
  has_clock_ = repeats_ = 0;
  if (!velocity || !moves) return usual_tick_s_;
  const double taken_s = Dot(moved, mean) / SquaredLength(mean);
  if (std::abs(taken_s) > kLongestTickS) return usual_tick_s_;
  // The mean must see the ticks that noise has made negative, or it would come out too long.
  timed_ticks_ = std::min(timed_ticks_ + 1, 30.0F);
  Approach(usual_tick_s_, taken_s, 1 / timed_ticks_);
  usual_tick_s_ = std::clamp<double>(usual_tick_s_, 10 * kShortestTickS, 0.2);
  const bool skipped = (taken_s - 1.6 * usual_tick_s_) * Length(mean) > length_m / 30;
  return skipped ? taken_s : usual_tick_s_;
}

void MotionFilter::Restart(const MotionSample& sample, double height_m) {
  forward_speed_.Reset(sample.forward_mps);
  right_.Reset(sample.right_mps);
  yaw_rate_.Reset(sample.yaw_rate_rps);
  rest_height_m_ = height_m;
  rise_mps2_ = acceleration_mps2_ = 0;
}

// A car flies while it falls freely, higher above the road than it has lately been.
bool MotionFilter::Flies(double tick_s, double rise_mps2, double height_m, double wheelbase_m) {
  Approach(rise_mps2_, WithinPlusMinus(rise_mps2, 3 * kGravityMps2), LagGain(tick_s, 0.05));
  Approach(rest_height_m_, height_m, std::min(1.0, tick_s * (height_m < rest_height_m_ ? 2 : 0.5)));
  return rise_mps2_ < -0.75 * kGravityMps2 && height_m - rest_height_m_ > 0.04 * wheelbase_m;
}

void MotionFilter::Observe(const DriverQueries& queries, const Vec3& position,
                           const RoadFrame& road_frame, const CarReport& report, double grip_mps2,
                           CarMotion& motion, MotionSample& sample) {
  const Vehicle& vehicle = queries.vehicle();
  const bool turned = queries.pose().rotation != Quat{};
  const auto to_track = [&](const Vec3& v) {
    return turned ? Rotate(Inverse(queries.pose().rotation), v) : v;
  };
  const Vec3& normal = road_frame.normal;
  motion.right = DirectionOr(Cross(normal, to_track(report.forward)), road_frame.right);
  if (!(SquaredLength(motion.right) > 0.5)) motion.right = road_frame.right;
  motion.forward = Cross(motion.right, normal);
  motion.uprightness = report.up ? Dot(DirectionOr(to_track(*report.up), normal), normal) : 1;
  if (!std::isfinite(motion.uprightness)) motion.uprightness = 1;
  motion.tread_mps = -1;
  if (report.wheel_speeds_mps) {
    for (const double wheel_mps : *report.wheel_speeds_mps)
      motion.tread_mps =
          std::max(motion.tread_mps, std::min(kFastestReportMps, std::abs(wheel_mps)));
  }
  std::optional<Vec3> given;
  if (report.velocity && SquaredLength(*report.velocity) < Square(kFastestReportMps))
    given = to_track(*report.velocity);

  const Vec3 moved = position - this->position();
  const Vec3 earlier = FromFloats(velocity_);
  const double tick_s = reports_ > 0 ? TickS(report, moved, given, vehicle.length_m) : 0;
  if (std::abs(report.time_s) < 1e15) time_s_.Set(report.time_s);
  const double turn_sin = -Dot(FromFloats(forward_), motion.right);
  const double leeway_m = vehicle.length_m + tick_s * (reports_ > 1 || given ? 20 : 150);
  const Vec3 expected = reports_ > 1 ? earlier : given.value_or(Vec3{});
  motion.restarted = reports_ == 0 || tick_s > kLongestTickS ||
                     SquaredLength(moved - expected * tick_s) > Square(leeway_m) ||
                     Dot(FromFloats(forward_), motion.forward) < 0.8 - 4 * tick_s;
  motion.tick_s = motion.restarted ? std::min<double>(tick_s, usual_tick_s_) : tick_s;
  if (motion.restarted || tick_s > 0) {
    const double per_s = motion.restarted ? 0 : 1 / tick_s;
    const Vec3 velocity = given ? *given : moved * per_s;
    const Vec3 acceleration = reports_ > 1 || given ? (velocity - earlier) * per_s : Vec3{};
    sample.forward_mps = Dot(velocity, motion.forward);
    // A velocity from two positions is that of half a tick ago, when the car faced another way.
    sample.right_mps =
        Dot(velocity, motion.right) + (given ? 0 : sample.forward_mps * turn_sin / 2);
    sample.yaw_rate_rps = report.yaw_rate_rps && std::abs(*report.yaw_rate_rps) < kFastestReportRps
                              ? *report.yaw_rate_rps
                              : turn_sin * per_s;
    const double along_mps2 = Dot(acceleration, motion.forward);
    const double across_mps2 = Dot(acceleration, motion.right);
    sample.push_mps2 = along_mps2 - across_mps2 * turn_sin / 2 + kGravityMps2 * motion.forward.y;
    sample.lateral_mps2 = across_mps2 + along_mps2 * turn_sin / 2 + kGravityMps2 * motion.right.y;
    sample.load_mps2 = Dot(acceleration, normal) + kGravityMps2 * normal.y;
    ReadWheels(report, sample);
    if (motion.restarted || (reports_ == 1 && !given)) {
      Restart(sample, road_frame.height_m);
      motion.airborne = false;
      sample.disturbed = true;
    } else {
      const double blow_mps =
          (2.5 * grip_mps2 + kGravityMps2) * tick_s + 8 * (forward_speed_.noise + right_.noise);
      const double speed_mps = std::abs(forward_speed_.value) + vehicle.length_m;
      Approach(acceleration_mps2_, along_mps2, LagGain(tick_s, 0.3));
      if (forward_speed_.lag_s > 0) forward_speed_.value += acceleration_mps2_ * tick_s;
      forward_speed_.Add(sample.forward_mps, tick_s, 0.002 * speed_mps);
      right_.Add(sample.right_mps, tick_s, 0.002 * speed_mps);
      yaw_rate_.Add(sample.yaw_rate_rps, tick_s, 0.04 / vehicle.wheelbase_m);
      motion.airborne = Flies(tick_s, acceleration.y, road_frame.height_m, vehicle.wheelbase_m);
      if (motion.airborne)
        sample.lands_s = FallS(road_frame.height_m - rest_height_m_, Dot(velocity, normal));
      sample.disturbed = motion.airborne || motion.uprightness < 0.7 ||
                         (Square(along_mps2) + Square(across_mps2)) * Square(tick_s) >
                             Square(blow_mps + (given ? 0.005 : 0.05) * speed_mps);
    }
    reports_ = motion.restarted ? 1 : 2;
    position_.Set(position);
    forward_ = ToFloats(motion.forward);
    velocity_ = ToFloats(velocity);
  }
  motion.forward_mps = forward_speed_.value;
  motion.right_mps = right_.value;
  motion.yaw_rate_rps = yaw_rate_.value;
}

}  // namespace trackd
