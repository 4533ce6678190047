#include "core/driver/car_driver.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

#include "core/driver/control/car_control.h"
#include "core/driver/estimate/car_learner.h"
#include "core/driver/estimate/motion_filter.h"
#include "core/geometry/scalar.h"

namespace trackd {
namespace {

constexpr double kWidestWheelRad = 0.7;  // For a vehicle that states no steering lock.

// All that a driver remembers from one tick to the next. It is saved as its bytes, so it holds no
// pointers and no padding: but for the corner table, it is all floats.
struct DriverMemory {
  // Raise it whenever a member's meaning changes, so that older bytes are refused.
  static constexpr float kLayout = 2;

  // Whether a driver can go on from it.
  bool IsSound() const {
    std::array<float, (sizeof(DriverMemory) - sizeof(CornerTable)) / sizeof(float)> numbers;
    std::memcpy(numbers.data(), this, sizeof numbers);
    const auto is_pedal = [](float value) { return value >= 0 && value <= 1; };
    return std::ranges::all_of(numbers, [](float number) { return std::isfinite(number); }) &&
           layout == kLayout && car.IsSound() && corners.IsSound() &&
           std::abs(wheel_angle_rad) <= 1.5 && is_pedal(throttle) && is_pedal(brake);
  }

  Controls LastControls() const { return {wheel_angle_rad, throttle, brake}; }

  float layout = kLayout;
  std::array<float, 3> stated{};  // The vehicle's wheelbase, a sum of its grip, and its top speed.
  float wheel_angle_rad = 0;
  float throttle = 0;
  float brake = 0;
  float overridden = 0;  // 1 if the car was given other controls since those.
  Footing footing;
  MotionFilter filter;
  CarSignals signals;
  LinePlan plan;
  CarEstimate car;
  SteeringControl steering;
  PedalControl pedals;
  ResponseLearner response_learner;
  GripLearner grip_learner;
  CornerTable corners;  // It must be the last.
};

static_assert(std::is_trivially_copyable_v<DriverMemory>);
static_assert(alignof(DriverMemory) == alignof(float));
static_assert(sizeof(DriverMemory) <= CarDriver::kMaxSavedBytes);

}  // namespace

struct CarDriver::State {
  void Meet(const Vehicle& vehicle);
  void StartControlAfresh();
  void Learn(const DriverQueries& queries, const DrivingAdvice& advice, const LinePosition& line);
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
      static_cast<float>(vehicle.lateral_grip_mps2 + vehicle.braking_mps2 / 2),
      static_cast<float>(vehicle.top_speed_mps)};
  if (stated == memory.stated) return;
  if (!memory.grip_learner.has_learnt() ||
      std::abs(stated[0] - memory.stated[0]) > 0.1 * stated[0]) {
    memory.car = CarEstimate::Of(vehicle, learns);
    memory.response_learner = {};
    memory.grip_learner = {};
    memory.corners = {};
  } else if (stated[2] != memory.stated[2]) {
    memory.car.top_speed_mps = stated[2];
  }
  memory.stated = stated;
  memory.plan.Discard();
}

void CarDriver::State::StartControlAfresh() {
  memory.plan.Discard();
  memory.steering = {};
  memory.pedals = {};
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
  memory.filter.Observe(queries, located.point, road_frame, report,
                        memory.car.GripMps2(kGravityMps2, Square(memory.filter.forward_mps())),
                        state.motion, state.sample);
  if (state.motion.restarted) {
    state.StartControlAfresh();
    memory.grip_learner.NoteTeleport();
  }
  if (state.motion.restarted || state.motion.tick_s > 0) {
    memory.signals.NoteMotion(state.motion, state.sample, memory.car, memory.footing,
                              std::max(memory.filter.sideways_lag_s(), memory.filter.yaw_lag_s()));
  }
  return state.motion;
}

// The car may use under half of the room that its line leaves on that side.
double CarDriver::State::Straying(const DriverQueries& queries, const LinePosition& line) const {
  const double width_m = queries.vehicle().width_m;
  const double line_m = lateral_m - line.offset_m;
  const double room_m =
      Length(queries.road().HalfAt(place)) - width_m / 2 - (line.offset_m > 0 ? line_m : -line_m);
  return std::abs(line.offset_m) / std::clamp(0.43 * room_m, 0.21 * width_m, 0.5 * width_m);
}

void CarDriver::State::Learn(const DriverQueries& queries, const DrivingAdvice& advice,
                             const LinePosition& line) {
  const Vehicle& vehicle = queries.vehicle();
  CarEstimate& car = memory.car;
  car.SetBoldness(car.delay_s + (memory.filter.usual_tick_s() + memory.filter.sideways_lag_s()) / 2,
                  vehicle.wheelbase_m);
  const SignalReading reading = memory.signals.Read(car, vehicle, line.footing);
  // The feel of the controls adapts even without learning, unless that would change what is known.
  memory.response_learner.Learn(reading, vehicle, learns,
                                learns || !memory.grip_learner.has_learnt(), advice.in_wake, car);
  if (!learns) return;
  const LapPlace lap_place{
      .footing = line.footing,
      .table_position = memory.plan.TablePosition(line.along_m, memory.corners),
      .straying = Straying(queries, line),
      .offset_widths = line.offset_m / vehicle.width_m,
      .speed_mps = motion.forward_mps,
      .planned_mps = std::sqrt(memory.plan.SquaredSpeed(line.along_m)),
      .share = vehicle.skill * std::min(advice.pace.cornering, advice.pace.braking),
      .errs = std::max(advice.pace.cornering, advice.pace.braking) > 1,
      .off_line = advice.path != nullptr || advice.lane != nullptr,
      .in_wake = advice.in_wake};
  memory.grip_learner.Learn(reading, vehicle, lap_place, car, memory.corners);
}

DrivingSituation CarDriver::State::Situation(const Vehicle& vehicle,
                                             const LinePosition& line) const {
  const CarEstimate& car = memory.car;
  const CarSignals& signals = memory.signals;
  DrivingSituation now{vehicle, car, motion, memory.plan, line};
  const double least_squared = 0.25 * car.grip_mps2 * vehicle.wheelbase_m;
  now.rolls = motion.forward_mps * std::abs(motion.forward_mps) >= least_squared;
  now.speed_mps = now.rolls ? motion.forward_mps : std::sqrt(least_squared);
  now.lag_s = car.delay_s + memory.filter.usual_tick_s() / 2;
  now.flies = motion.airborne && sample.lands_s > now.lag_s;
  now.yaw_lag_s = memory.filter.yaw_lag_s();
  now.sideways_lag_s = memory.filter.sideways_lag_s();

  const double load_mps2 =
      memory.plan.LoadMps2(line.along_m + motion.forward_mps * (now.lag_s + 0.02), motion);
  const double grip_mps2 =
      line.footing.surface *
      std::max(car.GripMps2(load_mps2, Square(now.speed_mps)), 0.36 * car.grip_mps2);
  now.grip_mps2 = grip_mps2 * std::max(line.footing.cornering, 1.0F);
  now.dared_mps2 = grip_mps2 * line.footing.cornering;
  now.load_share = grip_mps2 / car.grip_mps2;
  const double fastness = car.Fastness(Square(now.speed_mps));
  now.front = car.FeelOf(car.front, fastness);
  now.rear = car.FeelOf(car.rear, fastness);

  const double per_v = 1 / now.speed_mps;
  now.front_slip_rad =
      signals.wheel_tan() - (motion.right_mps + car.front.arm_m * motion.yaw_rate_rps) * per_v;
  now.rear_slip_rad = (car.rear.arm_m * motion.yaw_rate_rps - motion.right_mps) * per_v;
  now.sliding_rps =
      motion.yaw_rate_rps - (signals.lateral_mps2() - kGravityMps2 * motion.right.y) * per_v;
  now.front_wheel_slip = signals.front_wheel_slip();
  now.rear_wheel_slip = signals.rear_wheel_slip();
  now.lateral_mps2 = signals.lateral_mps2();
  now.smoothing_s = signals.lateral_smoothing_s();
  now.push_error_mps2 = memory.response_learner.push_error_mps2();
  return now;
}

Controls CarDriver::Drive(const DriverQueries& queries, const DrivingAdvice& advice) {
  State& state = *state_;
  DriverMemory& memory = state.memory;
  const CarMotion& motion = state.motion;
  if (motion.tick_s == 0 && !motion.restarted && memory.overridden == 0)
    return memory.LastControls();
  memory.overridden = 0;
  const Vehicle& vehicle = queries.vehicle();
  memory.car.air = advice.in_wake ? memory.car.wake_air : 1;
  const PlanInputs inputs{queries,
                          advice.lane,
                          memory.car,
                          memory.corners,
                          state.place,
                          memory.filter.position(),
                          std::clamp(motion.forward_mps, 0.0, 1.5 * memory.car.top_speed_mps),
                          advice.path,
                          advice.pace,
                          advice.in_wake};
  if (!memory.plan.Serves(inputs)) {
    memory.corners.FitTo(queries);
    memory.plan.Make(inputs);
  }
  const LinePosition line = memory.plan.Follow(inputs.position, motion);
  memory.footing = line.footing;
  if (memory.signals.due()) state.Learn(queries, advice, line);

  const DrivingSituation now = state.Situation(vehicle, line);
  const SteeringControl::Result steered =
      memory.steering.Steer(now, memory.pedals.push_mps2(), memory.pedals.acceleration_mps2());
  Controls controls = memory.LastControls();
  memory.pedals.Press(now, steered.lateral_mps2, advice.held ? 0 : std::max(advice.speed_mps, 0.0),
                      advice.acceleration_mps2, controls);
  if (!std::isfinite(steered.wheel_tan + controls.throttle + controls.brake)) {
    // Only absurd vehicles and reports lead here. The driver starts afresh.
    memory = {};
    state.Meet(vehicle);
    return {.brake = 1};
  }
  const double lock_rad = vehicle.max_steer_rad > 0 ? vehicle.max_steer_rad : kWidestWheelRad;
  const double wheel_rad = std::atan(steered.wheel_tan);
  controls.wheel_angle_rad = WithinPlusMinus(wheel_rad, lock_rad * (1 - 1e-7));
  memory.signals.NoteControls(controls.wheel_angle_rad == wheel_rad
                                  ? steered.wheel_tan
                                  : std::tan(controls.wheel_angle_rad),
                              controls.throttle, controls.brake);
  memory.wheel_angle_rad = RoundedToFloat(controls.wheel_angle_rad);
  memory.throttle = RoundedToFloat(std::clamp(controls.throttle, 0.0, 1.0));
  memory.brake = RoundedToFloat(controls.brake);
  return memory.LastControls();
}

void CarDriver::Override(const Controls& controls, bool mishap) {
  DriverMemory& memory = state_->memory;
  memory.grip_learner.NoteMishap(memory.plan.TablePosition(0, memory.corners),
                                 mishap && state_->learns, memory.car, memory.corners);
  memory.signals.NoteControls(std::tan(controls.wheel_angle_rad), controls.throttle,
                              controls.brake);
  memory.signals.Disturb();
  memory.overridden = 1;
  state_->StartControlAfresh();
}

const CarEstimate& CarDriver::estimate() const { return state_->memory.car; }

double CarDriver::PlannedSpeedMps(double ahead_m) const {
  const LinePlan& plan = state_->memory.plan;
  return std::sqrt(plan.SquaredSpeed(plan.along_m() + ahead_m));
}

CornerTable::Factors CarDriver::FactorsAt(const Road& road, const Place& place) const {
  const CornerTable& corners = state_->memory.corners;
  return corners.At(corners.PositionOf(road, place));
}

LearnedCar CarDriver::Learned(const Vehicle& stated) const {
  if (empty() || !state_->memory.grip_learner.has_learnt()) return {stated};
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
