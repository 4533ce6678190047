#include "tests/support/lap_rig.h"

#include "core/race/spawn_poses.h"
#include "core/road/locate/hint.h"
#include "core/road/queries/path_laps.h"
#include "core/world/world.h"
#include "tests/support/checks.h"

namespace trackd {
namespace {

// The values of DriveMode in cars.proto.
constexpr std::int32_t kRigRecovering = 2;
constexpr std::int32_t kRigNeedsRespawn = 3;

bool InRange(const CarControls& controls) {
  return std::abs(controls.wheel_angle_rad) <= 1.5 && controls.throttle >= 0 &&
         controls.throttle <= 1 && controls.brake >= 0 && controls.brake <= 1;
}

}  // namespace

LapRig::LapRig(const Track& track, const LapRigOptions& options)
    : options_(options),
      driver_(options.profile),
      guide_(track),
      terrain_(track),
      car_(TrueVehicle(options.profile.vehicle, options.truth), options.chassis),
      sensors_(options.noise, options.seed) {
  const RouteView route_view = Must(guide_.RouteViewFor(options.profile.route));
  const SpawnPose spot = Must(LayGrid({route_view, Pose{}, options.profile.vehicle, World{}},
                                      {.count = 1, .columns = 1}))[0];
  car_.Place(terrain_, spot.pose.position, Rotate(spot.pose.rotation, kLook));
  hint_ = HintFor(guide_.road(), spot.place.step);
}

double LapRig::PromisedLapS() const {
  return Must(DriveEveryPath(guide_, car_.vehicle(), options_.profile.line))[0].time_s.value_or(
      kInfinity);
}

void LapRig::Ask() {
  static constexpr std::array kOutputs = {
      static_cast<std::int32_t>(Output::kControls), static_cast<std::int32_t>(Output::kStation),
      static_cast<std::int32_t>(Output::kTargetSpeed), static_cast<std::int32_t>(Output::kProgress),
      static_cast<std::int32_t>(Output::kLineOffset)};
  const auto triple = [](const Vec3& v) { return std::array{v.x, v.y, v.z}; };
  const auto one = [](auto& value) { return std::span(&value, 1); };
  const CarReading reading = sensors_.Read(car_);
  const std::array position = triple(reading.position);
  const std::array forward = triple(reading.forward);
  const std::array velocity = triple(reading.velocity);
  CarInputs inputs;
  inputs.positions = position;
  inputs.outputs = kOutputs;
  inputs.drivers = one(driver_);
  inputs.forwards = forward;
  inputs.time_s = now_s_;
  inputs.hints = one(hint_);
  inputs.no_learning = !options_.learns;
  if (options_.sends_velocities) {
    inputs.velocities = velocity;
    inputs.yaw_rates_rps = one(reading.yaw_rate_rps);
  }
  if (options_.sends_wheel_speeds) inputs.wheel_speeds_mps = reading.wheel_speeds_mps;

  double progress_m = 0;
  double this_lap_s = 0;
  double best_lap_s = 0;
  std::uint32_t place = 0;
  bool wrong_way = false;
  AnswerColumns columns;
  columns.station_m = one(answers_.station_m);
  columns.target_speed_mps = one(answers_.target_speed_mps);
  columns.line_offset_m = one(answers_.line_offset_m);
  columns.progress_m = one(progress_m);
  columns.this_lap_s = one(this_lap_s);
  columns.last_lap_s = one(answers_.last_lap_s);
  columns.best_lap_s = one(best_lap_s);
  columns.laps = one(answers_.laps);
  columns.places = one(place);
  columns.wrong_way = one(wrong_way);
  columns.wheel_angle_rad = one(answers_.controls.wheel_angle_rad);
  columns.throttle = one(answers_.controls.throttle);
  columns.brake = one(answers_.controls.brake);
  columns.reverse = one(answers_.controls.reverse);
  columns.drive_modes = one(answers_.drive_mode);
  const CarFaults faults =
      Must(ticker_.Tick({guide_, Pose{}, nullptr}, Must(CarBatch::Check(inputs, 1)), columns));
  if (!faults.empty()) Must(faults.begin()->second);
  hint_ = 0;
}

void LapRig::Respawn() {
  NoteIncident("respawn");
  const RouteView route_view = Must(guide_.RouteViewFor(options_.profile.route));
  const SpawnPose spot = Must(
      FindRespawn({route_view, Pose{}, options_.profile.vehicle, World{}}, car_.position(), 0, 0));
  car_.Place(terrain_, spot.pose.position, Rotate(spot.pose.rotation, kLook));
  hint_ = HintFor(guide_.road(), spot.place.step);
  ++result_.respawns;
}

void LapRig::Tick() {
  const LapRigAnswers before = answers_;
  Ask();
  if (answers_.laps > before.laps && !std::isnan(answers_.last_lap_s))
    result_.laps_s.push_back(answers_.last_lap_s);
  result_.bad_controls += InRange(answers_.controls) ? 0 : 1;
  if (answers_.drive_mode == kRigRecovering && before.drive_mode != kRigRecovering)
    ++result_.recoveries;
  now_s_ += 1 / options_.ticks_per_s;
  if (answers_.drive_mode == kRigNeedsRespawn) return Respawn();

  car_.Advance(terrain_, answers_.controls, 1 / options_.ticks_per_s);
  if (std::exchange(result_.spins, car_.spins()) < car_.spins()) NoteIncident("spin");
  const bool on_track = car_.ground().on_track;
  if (std::exchange(was_on_track_, on_track) && !on_track) NoteIncident("off");
  result_.off_track_ticks += on_track ? 0 : 1;
}

const LapRigResult& LapRig::Run(int laps, const std::function<void()>& each) {
  const double laps_left = laps - static_cast<double>(result_.laps_s.size());
  const double until_s = now_s_ + std::min(3 * laps_left * PromisedLapS() + 20, 20'000.0);
  while (std::cmp_less(result_.laps_s.size(), laps) && now_s_ < until_s) {
    Tick();
    if (each) each();
  }
  return result_;
}

std::string LapRig::Describe() const {
  return fmt::format(
      "{:.2f} s, lap {}, {:.1f} m: {:.1f} of {:.1f} m/s, {:+.2f} m off line, wheel {:+.3f}, "
      "throttle {:.2f}, brake {:.2f}, yaw {:+.2f}, sideslip {:+.2f}, slip {:.1f} front {:.1f} "
      "rear, load {:.1f}, mode {}",
      now_s_, answers_.laps + 1, answers_.station_m, Length(car_.velocity()),
      answers_.target_speed_mps, answers_.line_offset_m, answers_.controls.wheel_angle_rad,
      answers_.controls.throttle, answers_.controls.brake, car_.yaw_rate_rps(), car_.SideslipRad(),
      car_.front_axle().slip(), car_.rear_axle().slip(), car_.load_mps2(), answers_.drive_mode);
}

void LapRig::NoteIncident(std::string_view what) {
  if (result_.incidents.size() < 4)
    result_.incidents.push_back(fmt::format("{} at {}", what, Describe()));
}

std::string Describe(const LapRigResult& result) {
  std::string text = "laps";
  for (const double lap_s : result.laps_s) text += fmt::format(" {:.2f}", lap_s);
  text += fmt::format("; {} spins, {} ticks off, {} recoveries, {} respawns", result.spins,
                      result.off_track_ticks, result.recoveries, result.respawns);
  for (const std::string& incident : result.incidents) text += "\n  " + incident;
  return text;
}

}  // namespace trackd
