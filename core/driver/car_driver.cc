#include "core/driver/car_driver.h"

#include <algorithm>
#include <cstring>

#include "core/geometry/scalar.h"
#include "core/traffic/bodies/planned_path.h"

namespace trackd {

struct CarDriver::State {
  CarMotion motion;
  Vec3 position;
  Place place;
  double time_s = 0;
};

CarDriver::CarDriver() = default;
CarDriver::CarDriver(const CarDriver& other) { *this = other; }
CarDriver::CarDriver(CarDriver&& other) noexcept = default;
CarDriver& CarDriver::operator=(CarDriver&& other) noexcept = default;
CarDriver::~CarDriver() = default;

CarDriver& CarDriver::operator=(const CarDriver& other) {
  if (this == &other) return *this;
  if (other.empty()) {
    state_.reset();
  } else if (empty()) {
    state_ = std::make_unique<State>(*other.state_);
  } else {
    *state_ = *other.state_;
  }
  return *this;
}

const CarMotion& CarDriver::Observe(const DriverQueries& queries, const LocateQuery& located,
                                    const RoadFrame& road_frame, const CarReport& report) {
  const bool first = empty();
  if (first) state_ = std::make_unique<State>();
  CarMotion& motion = state_->motion;
  const Quat to_track = Inverse(queries.pose().rotation);
  const double tick_s = report.time_s > state_->time_s ? report.time_s - state_->time_s : 0.02;
  const Vec3 moved = first ? Vec3{} : located.point - state_->position;
  const Vec3 velocity = report.velocity && std::isfinite(SquaredLength(*report.velocity))
                            ? Rotate(to_track, *report.velocity)
                            : moved / tick_s;
  motion.tick_s = first ? 0 : tick_s;
  motion.restarted = first || Length(moved) > 200 * tick_s;
  motion.right =
      DirectionOr(Cross(road_frame.normal, Rotate(to_track, report.forward)), road_frame.right);
  motion.yaw_rate_rps = first ? 0 : -Dot(motion.forward, motion.right) / tick_s;
  motion.forward = Cross(motion.right, road_frame.normal);
  motion.forward_mps = Dot(velocity, motion.forward);
  motion.right_mps = Dot(velocity, motion.right);
  if (report.up) {
    motion.uprightness =
        Dot(DirectionOr(Rotate(to_track, *report.up), road_frame.normal), road_frame.normal);
  }
  state_->position = located.point;
  state_->place = located.place;
  state_->time_s = report.time_s;
  return motion;
}

Controls CarDriver::Drive(const DriverQueries& queries, const DrivingAdvice& advice) {
  const CarMotion& motion = state_->motion;
  const double ahead_m = queries.vehicle().length_m + 0.4 * std::abs(motion.forward_mps);
  const Aim aim = advice.lane != nullptr ? advice.lane->AimFrom(ahead_m)
                                         : queries.AimFrom(state_->place, ahead_m);
  const Vec3 offset = queries.pose().ToLocal(aim.point) - state_->position;
  const Steering steering = SteerTo(Dot(offset, motion.forward), Dot(offset, motion.right),
                                    queries.vehicle().wheelbase_m, 0);
  const Place ahead = queries.route_view().Advance(state_->place, ahead_m).place;
  const double target_mps = std::min(
      advice.speed_mps,
      0.7 * std::min(queries.TargetSpeedMps(state_->place), queries.TargetSpeedMps(ahead)));
  const double pedal = 0.3 * ((aim.at_end ? 0 : target_mps) - motion.forward_mps);
  return {std::clamp(steering.angle_rad, -0.6, 0.6), std::clamp(pedal, 0.0, 0.6),
          std::clamp(-pedal, 0.0, 0.6)};
}

void CarDriver::Override(const Controls& /*controls*/) {}

LearnedCar CarDriver::Learned(const Vehicle& stated) const { return {stated}; }

void CarDriver::Save(std::string& bytes) const {
  bytes.resize(empty() ? 0 : sizeof(State));
  if (!empty()) std::memcpy(bytes.data(), state_.get(), sizeof(State));
}

bool CarDriver::Restore(std::string_view bytes) {
  if (!bytes.empty() && bytes.size() != sizeof(State)) return false;
  state_ = bytes.empty() ? nullptr : std::make_unique<State>();
  if (!empty()) std::memcpy(state_.get(), bytes.data(), sizeof(State));
  return true;
}

}  // namespace trackd
