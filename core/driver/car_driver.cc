#include "core/driver/car_driver.h"

#include <algorithm>
#include <cstring>

#include "core/driver/driver_memory.h"
#include "core/geometry/scalar.h"

namespace trackd {
namespace {

constexpr double kWidestWheelRad = 0.7;  // For a vehicle that states no steering lock.

static_assert(sizeof(DriverMemory) <= CarDriver::kMaxSavedBytes);

}  // namespace

struct CarDriver::State {
  void Meet(const Vehicle& vehicle);
  DrivingSituation Situation(const Vehicle& vehicle, const LinePosition& line) const;
  double Straying(const DriverQueries& queries, const LinePosition& line) const;

  // From Observe(), for the rest of its tick.
  CarMotion motion;
  MotionSample sample;
  Place place;
  double lateral_m = 0;  // From the centreline, to the right as the car drives.
  bool learns = true;

  DriverMemory memory;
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

// What has been learnt outlasts a change of the stated vehicle, unless that is of another size.
void CarDriver::State::Meet(const Vehicle& vehicle) {
  const std::array<float, 3> stated = {
      static_cast<float>(vehicle.wheelbase_m),
      static_cast<float>(vehicle.lateral_grip_mps2 * vehicle.table_scale +
                         vehicle.braking_mps2 / 2),
      static_cast<float>(vehicle.top_speed_mps)};
  if (stated == memory.stated) return;
  if (!memory.learner.has_learnt() || std::abs(stated[0] - memory.stated[0]) > 0.1 * stated[0]) {
    memory.car = CarEstimate::Of(vehicle, learns);
    memory.learner.Start();
    memory.corners = {};
    memory.car.SetBoldness(memory.car.delay_s, vehicle.wheelbase_m);
  } else if (stated[2] != memory.stated[2]) {
    memory.car.top_speed_mps = stated[2];
  }
  memory.stated = stated;
  memory.plan.Discard();
}

const CarMotion& CarDriver::Observe(const DriverQueries& queries, const LocateQuery& located,
                                    const RoadFrame& road_frame, const CarReport& report) {
  if (empty()) state_ = std::make_unique<State>();
  State& state = *state_;
  DriverMemory& memory = state.memory;
  state.place = located.place;
  state.lateral_m = queries.route_view().reversed() ? -road_frame.lateral_m : road_frame.lateral_m;
  state.learns = report.learns;
  state.Meet(queries.vehicle());
  memory.filter.Observe(queries, located.point, road_frame, report, state.motion, state.sample);
  if (state.motion.restarted) {
    memory.plan.Discard();
    memory.steering = {};
    memory.pedals = {};
  }
  if (state.motion.restarted || state.motion.tick_s > 0) {
    memory.learner.NoteMotion(state.motion, state.sample, memory.car, memory.footing,
                              std::max(memory.filter.sideways_lag_s(), memory.filter.yaw_lag_s()));
  }
  return state.motion;
}

DrivingSituation CarDriver::State::Situation(const Vehicle& vehicle,
                                             const LinePosition& line) const {
  const CarEstimate& car = memory.car;
  DrivingSituation now{vehicle, car, motion, memory.plan, line};
  now.speed_mps = motion.forward_mps;
  const double least_squared = 0.25 * car.grip_mps2 * vehicle.wheelbase_m;
  if (now.speed_mps * std::abs(now.speed_mps) < least_squared)
    now.speed_mps = std::sqrt(least_squared);
  now.lag_s = car.delay_s + memory.filter.usual_tick_s() / 2;
  now.yaw_lag_s = memory.filter.yaw_lag_s();
  now.sideways_lag_s = memory.filter.sideways_lag_s();
  const double grip_mps2 =
      line.footing.surface *
      std::max(car.GripMps2(line.footing.load_mps2, Square(now.speed_mps)), 0.35 * car.grip_mps2);
  now.grip_mps2 = grip_mps2 * std::max(line.footing.cornering, 1.0F);
  now.dared_mps2 = grip_mps2 * line.footing.cornering;
  const double fastness = car.Fastness(Square(now.speed_mps));
  now.front = car.FeelOf(car.front, fastness);
  now.rear = car.FeelOf(car.rear, fastness);
  now.load_share = grip_mps2 / car.grip_mps2;
  const double per_v = 1 / now.speed_mps;
  now.front_slip_rad = memory.learner.wheel_tan() -
                       (motion.right_mps + car.front.arm_m * motion.yaw_rate_rps) * per_v;
  now.rear_slip_rad = (car.rear.arm_m * motion.yaw_rate_rps - motion.right_mps) * per_v;
  now.sliding_rps =
      motion.yaw_rate_rps - (memory.learner.lateral_mps2() - kGravityMps2 * motion.right.y) * per_v;
  now.front_wheel_slip = memory.learner.front_wheel_slip();
  now.rear_wheel_slip = memory.learner.rear_wheel_slip();
  now.lateral_mps2 = memory.learner.lateral_mps2();
  now.push_error_mps2 = memory.learner.push_error_mps2();
  now.smoothing_s = memory.learner.lateral_smoothing_s();
  return now;
}

// The car may use about half of the room that its line leaves on that side.
double CarDriver::State::Straying(const DriverQueries& queries, const LinePosition& line) const {
  const double width_m = queries.vehicle().width_m;
  const double line_m = lateral_m - line.offset_m;
  const double room_m =
      Length(queries.road().HalfAt(place)) - width_m / 2 - (line.offset_m > 0 ? line_m : -line_m);
  return std::abs(line.offset_m) / std::clamp(0.7 * room_m, 0.17 * width_m, 0.5 * width_m);
}

Controls CarDriver::Drive(const DriverQueries& queries, const DrivingAdvice& advice) {
  State& state = *state_;
  DriverMemory& memory = state.memory;
  const CarMotion& motion = state.motion;
  const auto last = [&] {
    return Controls{memory.controls[0], memory.controls[1], memory.controls[2]};
  };
  if (motion.tick_s == 0 && !motion.restarted && memory.overridden == 0) return last();
  memory.overridden = 0;
  const Vehicle& vehicle = queries.vehicle();
  const PlanInputs inputs{queries,
                          advice.lane,
                          memory.car,
                          memory.corners,
                          state.place,
                          memory.filter.position(),
                          std::clamp(motion.forward_mps, 0.0, 1.5 * memory.car.top_speed_mps)};
  if (!memory.plan.Serves(inputs)) {
    memory.corners.FitTo(queries);
    memory.plan.Make(inputs);
  }
  const LinePosition line = memory.plan.Follow(inputs.position, motion);
  memory.footing = line.footing;
  if (memory.learner.due()) {
    memory.car.SetBoldness(
        memory.car.delay_s + memory.filter.usual_tick_s() / 2 + memory.filter.sideways_lag_s() / 2,
        vehicle.wheelbase_m);
    memory.learner.Learn(
        {vehicle, motion, line.footing, memory.plan.TablePosition(line.along_m, memory.corners),
         state.Straying(queries, line), std::sqrt(memory.plan.SquaredSpeed(line.along_m)),
         state.learns},
        memory.car, memory.corners);
  }

  const DrivingSituation now = state.Situation(vehicle, line);
  const SteeringControl::Result steered =
      memory.steering.Steer(now, memory.pedals.push_mps2(), memory.pedals.acceleration_mps2());
  Controls controls = last();
  memory.pedals.Press(now, steered.lateral_mps2, advice.speed_mps, controls);
  if (!std::isfinite(steered.wheel_tan + controls.throttle + controls.brake)) {
    // Only absurd vehicles and reports lead here. The driver starts afresh.
    memory = {};
    state.Meet(vehicle);
    return {.brake = 1};
  }
  const double lock_rad = vehicle.max_steer_rad > 0 ? vehicle.max_steer_rad : kWidestWheelRad;
  const double wheel_rad = std::atan(steered.wheel_tan);
  controls.wheel_angle_rad = WithinPlusMinus(wheel_rad, lock_rad * (1 - 1e-7));
  memory.learner.NoteControls(controls.wheel_angle_rad == wheel_rad
                                  ? steered.wheel_tan
                                  : std::tan(controls.wheel_angle_rad),
                              controls.throttle, controls.brake);
  memory.controls = {static_cast<float>(controls.wheel_angle_rad),
                     static_cast<float>(controls.throttle), static_cast<float>(controls.brake)};
  return last();
}

void CarDriver::Override(const Controls& controls) {
  DriverMemory& memory = state_->memory;
  memory.learner.NoteMishap(memory.plan.TablePosition(0, memory.corners), state_->learns,
                            memory.car, memory.corners);
  memory.learner.NoteControls(std::tan(controls.wheel_angle_rad), controls.throttle,
                              controls.brake);
  memory.overridden = 1;
  memory.plan.Discard();
  memory.steering = {};
  memory.pedals = {};
}

LearnedCar CarDriver::Learned(const Vehicle& stated) const {
  if (empty() || !state_->memory.learner.has_learnt()) return {stated};
  return {state_->memory.car.AsVehicle(stated), state_->memory.car.delay_s};
}

void CarDriver::Save(std::string& bytes) const {
  bytes.resize(empty() ? 0 : sizeof(DriverMemory));
  if (!empty()) std::memcpy(bytes.data(), &state_->memory, sizeof(DriverMemory));
}

bool CarDriver::Restore(std::string_view bytes) {
  if (bytes.empty()) {
    state_.reset();
    return true;
  }
  DriverMemory memory;
  if (bytes.size() != sizeof memory) return false;
  std::memcpy(&memory, bytes.data(), sizeof memory);
  if (!memory.IsSound()) return false;
  if (empty()) state_ = std::make_unique<State>();
  *state_ = {.memory = memory};
  return true;
}

}  // namespace trackd
