#include "tests/core/racecraft/race_rig.h"

#include "client/trackbot/tyre_car/slipstream.h"
#include "core/race/spawn_poses.h"
#include "core/road/locate/hint.h"
#include "core/road/queries/path_laps.h"
#include "core/world/world.h"
#include "tests/support/checks.h"

namespace trackd {
namespace {

void AppendTriple(const Vec3& v, std::vector<double>& column) {
  column.insert(column.end(), {v.x, v.y, v.z});
}

// Room for the answers that the rig asks for, and for those that come with them.
class RaceRigAnswers {
 public:
  explicit RaceRigAnswers(size_t count) : count_(count) {
    AnswerColumns& c = columns;
    for (auto* column : {&c.line_offset_m, &c.progress_m, &c.this_lap_s, &c.last_lap_s,
                         &c.best_lap_s, &c.wheel_angle_rad, &c.throttle, &c.brake, &c.gap_s,
                         &c.interval_s, &c.last_sector_s, &c.pace})
      Give(*column);
    for (auto* column : {&c.laps, &c.places, &c.race_places, &c.sectors, &c.pit_stops})
      Give(*column);
    for (auto* column : {&c.wrong_way, &c.reverse, &c.lap_valid, &c.last_lap_valid}) Give(*column);
    for (auto* column : {&c.drive_modes, &c.manoeuvres, &c.flags, &c.pit_states}) Give(*column);
    Give(c.rival_ids);
  }

  AnswerColumns columns;

 private:
  template <typename Value>
  void Give(std::span<Value>& column) {
    const auto values = std::make_shared<Value[]>(count_);  // NOLINT(*-avoid-c-arrays)
    column = {values.get(), count_};
    kept_.emplace_back(values);
  }

  size_t count_;
  std::vector<std::shared_ptr<void>> kept_;
};

}  // namespace

double BoxGapM(const TyreCar& a, const TyreCar& b) {
  const auto reach_m = [](const TyreCar& car, const Vec3& axis) {
    return (std::abs(Dot(car.forward(), axis)) * car.vehicle().length_m +
            std::abs(Dot(Cross(car.up(), car.forward()), axis)) * car.vehicle().width_m) /
           2;
  };
  const Vec3 apart = b.position() - a.position();
  double gap_m = std::abs(Dot(apart, a.up())) - a.vehicle().width_m;
  for (const Vec3& axis :
       {a.forward(), b.forward(), Cross(a.up(), a.forward()), Cross(b.up(), b.forward())})
    gap_m = std::max(gap_m, std::abs(Dot(apart, axis)) - reach_m(a, axis) - reach_m(b, axis));
  return gap_m;
}

RaceRig::RaceRig(const Track& track, const std::vector<RaceRigEntry>& entries,
                 const RaceRigOptions& options)
    : options_(options),
      entries_(entries),
      guide_(track),
      terrain_(track),
      ticker_(std::make_unique<CarTicker>(entries.size())),
      touching_(entries.size() * entries.size()) {
  const Profile& longest = std::ranges::max_element(entries, {}, [](const RaceRigEntry& entry) {
                             return entry.profile.vehicle.length_m;
                           })->profile;
  const RouteView route_view = Must(guide_.RouteViewFor({.reversed = longest.route.reversed}));

  GridOptions grid{.count = static_cast<std::uint32_t>(entries.size())};
  absl::StatusOr<std::vector<SpawnPose>> spots =
      LayGrid({route_view, Pose{}, longest.vehicle, World{}}, grid);
  grid.columns = 1;
  if (!spots.ok()) spots = Must(LayGrid({route_view, Pose{}, longest.vehicle, World{}}, grid));
  cars_.reserve(entries.size());
  for (const RaceRigEntry& entry : entries) {
    const SpawnPose& spot = (*spots)[cars_.size()];
    cars_.push_back({TyreCar(TrueVehicle(entry.profile.vehicle, entry.truth), entry.chassis),
                     Sensors(options.noise, cars_.size())});
    cars_.back().car.Place(terrain_, spot.pose.position, Rotate(spot.pose.rotation, kLook));
    cars_.back().hint = HintFor(guide_.road(), spot.place.step);
  }
}

void RaceRig::Put(size_t index, double station_m, double right_m, double speed_mps,
                  double heading_rad) {
  const RouteView route_view = Must(guide_.RouteViewFor({}));
  const Place place = route_view.Advance({0, 0}, station_m).place;
  const RoadFrame frame = RoadFrameAt(route_view, place, road().MiddleAt(place));
  cars_[index].car.Place(
      terrain_, road().MiddleAt(place) + frame.right * right_m,
      frame.direction * std::cos(heading_rad) + frame.right * std::sin(heading_rad), speed_mps);
  cars_[index].hint = HintFor(road(), place.step);
}

void RaceRig::Reconnect() {
  std::vector<CarState> states(cars_.size());
  Ask(&states);
  Move();
  states_ = states;
  ticker_ = std::make_unique<CarTicker>(cars_.size());
  traffic_ = std::make_shared<Traffic>();
}

void RaceRig::Ask(std::vector<CarState>* states_out) {
  const size_t count = cars_.size();
  std::vector<std::int32_t> outputs;
  for (const Output output : {Output::kControls, Output::kProgress, Output::kLineOffset,
                              Output::kRacecraft, Output::kRace, Output::kState}) {
    if ((output != Output::kRace || options_.in_race) &&
        (output != Output::kState || states_out != nullptr))
      outputs.push_back(static_cast<std::int32_t>(output));
  }
  std::vector<double> positions, forwards, velocities, yaw_rates_rps, wheels_mps, speeds_mps;
  std::vector<std::uint64_t> ids(count), hints(count);
  std::vector<absl::StatusOr<Profile>> drivers(count);
  std::vector<DriverStyle> styles(count);
  std::vector<std::uint32_t> driver_indexes(count);
  std::vector<std::int32_t> kind_indexes(count);
  for (size_t i = 0; i < count; ++i) {
    const CarReading reading = cars_[i].sensors.Read(cars_[i].car);
    AppendTriple(reading.position, positions);
    AppendTriple(reading.forward, forwards);
    AppendTriple(reading.velocity, velocities);
    yaw_rates_rps.push_back(reading.yaw_rate_rps);
    speeds_mps.push_back(Length(reading.velocity));
    wheels_mps.insert(wheels_mps.end(), reading.wheel_speeds_mps.begin(),
                      reading.wheel_speeds_mps.end());
    ids[i] = i + 1;
    hints[i] = std::exchange(cars_[i].hint, 0);
    drivers[i] = entries_[i].profile;
    styles[i] = entries_[i].style;
    driver_indexes[i] = static_cast<std::uint32_t>(i);
    kind_indexes[i] =
        entries_[i].is_body ? static_cast<std::int32_t>(entries_[i].behaviour) - 1 : -1;
  }
  const std::array<BodyKind, 3> kinds = {BodyKind{.passes = true},
                                         BodyKind{.behaviour = Behaviour::kRacing},
                                         BodyKind{.behaviour = Behaviour::kPlayer}};
  CarInputs inputs;
  inputs.positions = positions;
  inputs.ids = ids;
  inputs.outputs = outputs;
  inputs.drivers = drivers;
  inputs.styles = styles;
  inputs.driver_indexes = driver_indexes;
  inputs.forwards = forwards;
  inputs.time_s = now_s_;
  inputs.hints = hints;
  inputs.states = states_;
  if (std::ranges::any_of(entries_, &RaceRigEntry::is_body))
    inputs.bodies = BodyInputs{kinds, kind_indexes, speeds_mps};
  if (options_.sends_velocities) {
    inputs.velocities = velocities;
    inputs.yaw_rates_rps = yaw_rates_rps;
  }
  inputs.wheel_speeds_mps = wheels_mps;
  inputs.pit_calls = pit_calls_;

  RaceRigAnswers answers(count);
  AnswerColumns& columns = answers.columns;
  if (states_out != nullptr) columns.states = *states_out;
  const CarFaults faults = Must(
      ticker_->Tick({guide_, Pose{}, traffic_}, Must(CarBatch::Check(inputs, count)), columns));
  if (!faults.empty()) Must(faults.begin()->second);
  states_.clear();
  pit_calls_.clear();
  for (size_t i = 0; i < count; ++i) {
    RaceRigCar& car = cars_[i];
    car.controls = {columns.wheel_angle_rad[i], columns.throttle[i], columns.brake[i],
                    columns.reverse[i]};
    car.manoeuvre = static_cast<Manoeuvre>(columns.manoeuvres[i]);
    car.drive_mode = columns.drive_modes[i];
    car.progress_m = columns.progress_m[i];
    car.line_offset_m = columns.line_offset_m[i];
    if (columns.laps[i] > car.laps_s.size() && !std::isnan(columns.last_lap_s[i]))
      car.laps_s.push_back(columns.last_lap_s[i]);
  }
}

void RaceRig::Respawn(size_t index) {
  RaceRigCar& car = cars_[index];
  const Profile& profile = entries_[index].profile;
  const RouteView route_view = Must(guide_.RouteViewFor(profile.route));
  const SpawnPose spot =
      Must(FindRespawn({route_view, Pose{}, profile.vehicle, World{}}, car.car.position(), 0, 0));
  car.car.Place(terrain_, spot.pose.position, Rotate(spot.pose.rotation, kLook));
  car.hint = HintFor(road(), spot.place.step);
  ++car.respawns;
}

void RaceRig::Move() {
  const double tick_s = 1 / options_.ticks_per_s;
  if (options_.slipstream) {
    std::vector<TyreCar*> all(cars_.size());
    std::ranges::transform(cars_, all.begin(), [](RaceRigCar& car) { return &car.car; });
    SetSlipstreams(all);
  }
  for (size_t i = 0; i < cars_.size(); ++i) {
    RaceRigCar& car = cars_[i];
    CarControls controls = car.controls;
    if (car.steer) {
      car.steer(controls);
    } else if (car.drive_mode == static_cast<std::int32_t>(DriveMode::kNeedsRespawn)) {
      Respawn(i);
      continue;
    }
    car.car.Advance(terrain_, controls, tick_s);
    car.off_track_ticks += car.car.ground().on_track ? 0 : 1;
    car.manoeuvres_s[car.manoeuvre] += tick_s;
  }
  now_s_ += tick_s;
  JudgeContacts();
}

void RaceRig::JudgeContacts() {
  for (size_t i = 0; i < cars_.size(); ++i) {
    const TyreCar& a = cars_[i].car;
    for (size_t j = i + 1; j < cars_.size(); ++j) {
      const TyreCar& b = cars_[j].car;
      const double reach_m = a.vehicle().length_m + b.vehicle().length_m;
      const bool touches =
          SquaredLength(a.position() - b.position()) < reach_m * reach_m && BoxGapM(a, b) < 0;
      if (touches && !touching_[i * cars_.size() + j])
        contacts_.push_back({i, j, now_s_, Length(a.velocity() - b.velocity())});
      touching_[i * cars_.size() + j] = touches;
    }
  }
}

void RaceRig::Tick() {
  Ask();
  Move();
}

void RaceRig::RunFor(double seconds, const std::function<void()>& each) {
  const double until_s = now_s_ + seconds;
  while (now_s_ < until_s) {
    Tick();
    if (each) each();
  }
}

bool RaceRig::Race(size_t laps, const std::function<void()>& each) {
  const Profile& slowest = std::ranges::min_element(entries_, {}, [](const RaceRigEntry& entry) {
                             return entry.profile.vehicle.top_speed_mps;
                           })->profile;
  const double lap_s =
      Must(DriveEveryPath(guide_, slowest.vehicle, slowest.line))[0].time_s.value_or(1000);
  const double until_s = now_s_ + 4 * static_cast<double>(laps) * lap_s + 60;
  bool all = false;
  while (!all && now_s_ < until_s) {
    Tick();
    if (each) each();
    all = true;
    for (RaceRigCar& car : cars_) {
      if (car.laps_s.size() >= laps) car.finished_s = std::min(car.finished_s, now_s_);
      all = all && car.laps_s.size() >= laps;
    }
  }
  return all;
}

double RaceRig::WorstContactMps() const {
  double worst_mps = 0;
  for (const RaceRigContact& contact : contacts_)
    worst_mps = std::max(worst_mps, contact.closing_mps);
  return worst_mps;
}

size_t RaceRig::PlaceOf(size_t index) const {
  return 1 + std::ranges::count_if(cars_, [&](const RaceRigCar& car) {
           return car.finished_s < cars_[index].finished_s;
         });
}

std::string RaceRig::Describe() const {
  std::string text = fmt::format("at {:.1f} s", now_s_);
  for (const RaceRigContact& contact : contacts_) {
    text += fmt::format("\n  cars {} and {} touch at {:.2f} s, at {:.1f} m/s", contact.first,
                        contact.second, contact.time_s, contact.closing_mps);
  }
  for (const RaceRigCar& car : cars_) {
    text += fmt::format(
        "\n  {:.1f} m, {:.1f} m/s, {:+.1f} m off line, manoeuvre {}, mode {}, {} spins, {} ticks "
        "off",
        car.progress_m, Length(car.car.velocity()), car.line_offset_m,
        static_cast<int>(car.manoeuvre), car.drive_mode, car.car.spins(), car.off_track_ticks);
  }
  return text;
}

}  // namespace trackd
