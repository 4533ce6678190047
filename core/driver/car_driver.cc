#include "core/driver/car_driver.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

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
  static constexpr float kLayout = 3;

  // Whether a driver can go on from it.
  bool IsSound() const {
    std::array<float, (sizeof(DriverMemory) - sizeof(CornerTable)) / sizeof(float)> numbers;
    std::memcpy(numbers.data(), this, sizeof numbers);
    const auto is_pedal = [](float value) { return value >= 0 && value <= 1; };
    return std::ranges::all_of(numbers, [](float number) { return std::isfinite(number); }) &&
           layout == kLayout && car.IsSound() && corners.IsSound() &&
           std::abs(wheel_angle_rad) <= 1.6 && is_pedal(throttle) && is_pedal(brake);
  }

  float layout = kLayout;
  std::array<float, 3> stated{};  // The vehicle's wheelbase, a sum of its grip, and its top speed.
  float wheel_angle_rad = 0;
  float throttle = 0;
  float brake = 0;
  float reverse = 0;
  float overridden = 0;  // 1 if those are not its own.
  Footing footing;
  MotionFilter filter;
  CarSignals signals;
  LinePlan plan;
  CarEstimate car;
  ControlMemory<float> control;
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
  void NoteSignals();
  bool Brief(const DriverQueries& queries, const DrivingAdvice& advice, ControlledCar& controlled);
  double AdvisedMps(const Vehicle& vehicle, const DrivingAdvice& advice) const;
  void TakeResult(const DriverQueries& queries, const DrivingAdvice& advice,
                  const ControlResult<float>& result);
  void Learn(const DriverQueries& queries, const DrivingAdvice& advice, double offset_m);
  double Straying(const DriverQueries& queries, double offset_m) const;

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
  memory.control = {};
}

void CarDriver::Prefetch() const {
  constexpr size_t kCacheLineBytes = 64;
  if (empty()) return;
  const auto* const end = reinterpret_cast<const char*>(&state_->memory.corners);
  for (const auto* at = reinterpret_cast<const char*>(state_.get()); at < end;
       at += kCacheLineBytes)
    PrefetchMemory(at);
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
  return state.motion;
}

// It is left until Drive() or Override(), so that a batch's cars do not each wait for their own.
void CarDriver::State::NoteSignals() {
  if (!motion.restarted && motion.tick_s == 0) return;
  memory.signals.NoteMotion(motion, sample, memory.car, memory.footing,
                            std::max(memory.filter.sideways_lag_s(), memory.filter.yaw_lag_s()));
}

// The car may use under half of the room that its line leaves on that side.
double CarDriver::State::Straying(const DriverQueries& queries, double offset_m) const {
  const double width_m = queries.vehicle().width_m;
  const double line_m = lateral_m - offset_m;
  const double room_m =
      Length(queries.road().HalfAt(place)) - width_m / 2 - (offset_m > 0 ? line_m : -line_m);
  return std::abs(offset_m) / std::clamp(0.43 * room_m, 0.21 * width_m, 0.5 * width_m);
}

void CarDriver::State::Learn(const DriverQueries& queries, const DrivingAdvice& advice,
                             double offset_m) {
  const Vehicle& vehicle = queries.vehicle();
  CarEstimate& car = memory.car;
  car.SetBoldness(car.delay_s + (memory.filter.usual_tick_s() + memory.filter.sideways_lag_s()) / 2,
                  vehicle.wheelbase_m);
  const SignalReading reading = memory.signals.Read(car, vehicle, memory.footing);
  // The feel of the controls adapts even without learning, unless that would change what is known.
  memory.response_learner.Learn(reading, vehicle, learns,
                                learns || !memory.grip_learner.has_learnt(), advice.in_wake, car);
  if (!learns) return;
  const LapPlace lap_place{
      .footing = memory.footing,
      .table_position = memory.plan.TablePosition(memory.plan.along_m(), memory.corners),
      .straying = Straying(queries, offset_m),
      .offset_widths = offset_m / vehicle.width_m,
      .speed_mps = motion.forward_mps,
      .planned_mps = std::sqrt(memory.plan.SquaredSpeed(memory.plan.along_m())),
      .share = vehicle.skill * std::min(advice.pace.cornering, advice.pace.braking),
      .errs = std::max(advice.pace.cornering, advice.pace.braking) > 1,
      .off_line = advice.path != nullptr || advice.lane != nullptr,
      .in_wake = advice.in_wake};
  memory.grip_learner.Learn(reading, vehicle, lap_place, car, memory.corners);
}

// Traffic plans with the stated brakes, and a speed to stop from grows with the root of them.
double CarDriver::State::AdvisedMps(const Vehicle& vehicle, const DrivingAdvice& advice) const {
  if (advice.held) return 0;
  if (!(advice.speed_mps < kNoAdvisedLimit)) return kNoAdvisedLimit;
  const double brakes =
      0.85 * memory.car.DaredBrakingMps2(vehicle.skill) / (vehicle.skill * vehicle.braking_mps2);
  return std::max(advice.speed_mps, 0.0) * std::sqrt(std::min(1.0, brakes));
}

// Plans if need be, and tells the controller of the car. False if the last controls still hold.
bool CarDriver::State::Brief(const DriverQueries& queries, const DrivingAdvice& advice,
                             ControlledCar& controlled) {
  if (motion.tick_s == 0 && !motion.restarted && memory.overridden == 0) return false;
  memory.overridden = memory.reverse = 0;
  NoteSignals();
  CarEstimate& car = memory.car;
  car.air = advice.in_wake ? car.wake_air : 1;
  const PlanInputs plan_inputs{queries,
                               advice.lane,
                               car,
                               memory.corners,
                               place,
                               memory.filter.position(),
                               std::clamp(motion.forward_mps, 0.0, 1.5 * car.top_speed_mps),
                               advice.path,
                               advice.pace,
                               advice.in_wake};
  if (!memory.plan.Serves(plan_inputs)) {
    memory.corners.FitTo(queries);
    memory.plan.Make(plan_inputs);
  }
  controlled.estimate = &car;
  controlled.plan = &memory.plan;
  controlled.memory = &memory.control;

  const Vehicle& vehicle = queries.vehicle();
  const CarSignals& signals = memory.signals;
  ControlInputs<float>& inputs = controlled.inputs;
  inputs.pose.position = ToFloats(memory.plan.FromOrigin(plan_inputs.position));
  inputs.pose.forward = ToFloats(motion.forward);
  inputs.pose.right = ToFloats(motion.right);
  inputs.pose.guess_m = memory.plan.along_m() + motion.forward_mps * motion.tick_s;
  inputs.pose.spacing_m = memory.plan.spacing_m();
  inputs.tick_s = motion.tick_s;
  inputs.forward_mps = motion.forward_mps;
  inputs.right_mps = motion.right_mps;
  inputs.yaw_rate_rps = motion.yaw_rate_rps;
  inputs.lands_s = motion.airborne ? sample.lands_s : -1;
  inputs.lag_s = car.delay_s + memory.filter.usual_tick_s() / 2;
  inputs.yaw_lag_s = memory.filter.yaw_lag_s();
  inputs.sideways_lag_s = memory.filter.sideways_lag_s();
  inputs.wheel_tan = signals.wheel_tan();
  inputs.last_brake = memory.brake;
  inputs.front_wheel_slip = signals.front_wheel_slip();
  inputs.rear_wheel_slip = signals.rear_wheel_slip();
  inputs.lateral_mps2 = signals.lateral_mps2();
  inputs.smoothing_s = signals.lateral_smoothing_s();
  inputs.push_error_mps2 = memory.response_learner.push_error_mps2();
  inputs.advised_mps = AdvisedMps(vehicle, advice);
  inputs.advised_mps2 = WithinPlusMinus(advice.acceleration_mps2, kNoAdvisedLimit);
  inputs.length_m = vehicle.length_m;
  inputs.width_m = vehicle.width_m;
  inputs.wheelbase_m = vehicle.wheelbase_m;
  return true;
}

void CarDriver::State::TakeResult(const DriverQueries& queries, const DrivingAdvice& advice,
                                  const ControlResult<float>& result) {
  const Vehicle& vehicle = queries.vehicle();
  if (!std::isfinite(result.sum)) {
    // Only absurd vehicles and reports lead here. The driver starts afresh.
    memory = {};
    Meet(vehicle);
    memory.brake = 1;
    return;
  }
  memory.plan.Advance(result.along_m, motion.tick_s);
  memory.footing = {result.load_mps2, result.surface, result.cornering, result.braking};
  memory.wheel_angle_rad = result.wheel_angle_rad;
  memory.throttle = result.throttle;
  memory.brake = result.brake;
  double wheel_tan = result.wheel_tan;
  const double lock_rad = vehicle.max_steer_rad > 0 ? vehicle.max_steer_rad : kWidestWheelRad;
  if (std::abs(result.wheel_angle_rad) > lock_rad) {
    memory.wheel_angle_rad = std::copysign(lock_rad * (1 - 1e-7), wheel_tan);
    wheel_tan = std::tan(std::copysign(lock_rad, wheel_tan));
  }
  memory.signals.NoteControls(wheel_tan, result.throttle, result.brake);
  if (memory.signals.due()) Learn(queries, advice, result.offset_m);
}

Controls CarDriver::Drive(const DriverQueries& queries, const DrivingAdvice& advice) {
  DriverBatch batch;
  batch.Add(*this, queries, advice);
  batch.Finish();
  return controls();
}

Controls CarDriver::controls() const {
  const DriverMemory& memory = state_->memory;
  return {memory.wheel_angle_rad, memory.throttle, memory.brake, memory.reverse != 0};
}

void DriverBatch::Add(CarDriver& driver, const DriverQueries& queries,
                      const DrivingAdvice& advice) {
  if (!driver.state_->Brief(queries, advice, cars_[count_])) return;
  waiting_[count_++] = {&driver, &queries, &advice};
  if (count_ == cars_.size()) Finish();
}

void DriverBatch::Finish() {
  ControlCars(std::span(cars_).first(count_));
  for (size_t i = 0; i < count_; ++i)
    waiting_[i].driver->state_->TakeResult(*waiting_[i].queries, *waiting_[i].advice,
                                           cars_[i].result);
  count_ = 0;
}

void CarDriver::Override(const Controls& controls, bool mishap) {
  DriverMemory& memory = state_->memory;
  state_->NoteSignals();
  memory.grip_learner.NoteMishap(memory.plan.TablePosition(0, memory.corners),
                                 mishap && state_->learns, memory.car, memory.corners);
  memory.signals.NoteControls(std::tan(controls.wheel_angle_rad), controls.throttle,
                              controls.brake);
  memory.signals.Disturb();
  // It rounds towards zero, so as to stay within the lock.
  memory.wheel_angle_rad = controls.wheel_angle_rad * (1 - 1e-7);
  memory.throttle = controls.throttle;
  memory.brake = controls.brake;
  memory.reverse = controls.reverse ? 1 : 0;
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
