#include "client/c/sim_race.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "client/trackbot/tyre_car/slipstream.h"
#include "core/base/errors.h"
#include "core/road/locate/hint.h"

namespace trackd {
namespace {

// The drivers act this often at least, however long a step is.
constexpr double kLongestSimTickS = 0.02;

void PutTriple(const Vec3& value, std::span<double> column, size_t car) {
  column[3 * car] = value.x;
  column[(3 * car) + 1] = value.y;
  column[(3 * car) + 2] = value.z;
}

// Calls `use(site)`, with the interfaces as the ground, since they are what a tyre car drives on.
template <typename Use>
absl::StatusOr<SpawnPose> FindSimPose(const Guide& guide, const Route& route,
                                      const Vehicle& vehicle, const Use& use) {
  ASSIGN_OR_RETURN(const RouteView route_view, guide.RouteViewFor(route));
  const Pose unmoved;
  const Ground none;
  return use(Site{route_view, unmoved, vehicle, none});
}

}  // namespace

SimRace::Columns::Columns(size_t cars)
    : ids(cars),
      hints(cars),
      indexes(cars),
      laps(cars),
      places(cars),
      kind_indexes(cars),
      drive_modes(cars),
      wheel_speeds_mps(4 * cars),
      wrong_way(new bool[cars]()),
      reverse(new bool[cars]()) {
  for (auto* column : {&positions, &forwards, &ups, &velocities, &directions})
    column->resize(3 * cars);
  for (auto* column :
       {&yaw_rates_rps, &speeds_mps, &station_m, &lateral_m, &height_m, &target_speed_mps,
        &progress_m, &this_lap_s, &last_lap_s, &best_lap_s, &wheel_angle_rad, &throttle, &brake})
    column->resize(cars);
  std::iota(ids.begin(), ids.end(), 1);
  std::iota(indexes.begin(), indexes.end(), 0);
}

SimRace::SimRace(const SimScene& scene, const SimField& field)
    : scene_(scene), field_(field), targets_(field.size()), columns_(field.size()) {
  for (size_t car = field.players; car < field.size(); ++car) columns_.kind_indexes[car] = 1;
  if (scene.lidar) ranges_m_.resize(field.players * scene.lidar->options().beams);
}

absl::StatusOr<std::string> SimRace::Practise(const SimScene& scene, const Profile& driver,
                                              double seconds) {
  const SimField alone{.drivers = {driver}, .styles = {DriverStyle()}};
  SimRace race(scene, alone);
  const PathLayout& main = scene.guide->road().paths()[0];
  const SimStart start{{.station_m = driver.route.reversed ? main.length_m : 0}};
  RETURN_IF_ERROR(race.Reset({&start, 1}, 0));
  RETURN_IF_ERROR(race.Step({}, seconds));
  std::array<CarState, 1> saved;
  RETURN_IF_ERROR(race.Tick({}, saved));
  return std::move(saved[0].driver);
}

absl::Status SimRace::Reset(std::span<const SimStart> starts, std::uint64_t seed) {
  const Road& road = scene_.guide->road();
  std::vector<Car> cars;
  std::vector<CarState> states(starts.size());
  cars.reserve(starts.size());
  for (size_t car = 0; car < starts.size(); ++car) {
    const Profile& driver = *field_.drivers[car];
    const absl::StatusOr<SpawnPose> spawn = FindSimPose(
        *scene_.guide, {.reversed = driver.route.reversed, .ignores_switches = true},
        driver.vehicle, [&](const Site& site) { return PoseAt(site, starts[car].position); });
    if (!spawn.ok()) return Within(fmt::format("starts[{}]", car), spawn.status());
    const Quat facing = spawn->pose.rotation * AboutAxis(kUp, starts[car].heading_rad);
    cars.push_back({TyreCar(driver.vehicle, scene_.chassis)});
    cars.back().body.Place(scene_.terrain, spawn->pose.position, Rotate(facing, kLook),
                           starts[car].speed_mps);
    states[car].hint = HintFor(road, spawn->place.step);
    if (!field_.practised.empty()) states[car].driver = field_.practised[car];
  }
  cars_ = std::move(cars);
  bodies_.resize(cars_.size());
  std::ranges::transform(cars_, bodies_.begin(), [](Car& car) { return &car.body; });
  styles_ = field_.styles;
  for (DriverStyle& style : styles_) {
    if (style != DriverStyle()) style.seed += seed;
  }
  ticker_ = std::make_unique<CarTicker>(cars_.size());
  traffic_ = std::make_shared<Traffic>();
  race_ = std::make_shared<RaceControl>();
  time_s_ = field_.start_s;
  NoteMishaps();
  if (absl::Status status = Tick(states); !status.ok()) {
    ticker_ = nullptr;
    return status;
  }
  const PathLayout& main = road.paths()[0];
  for (size_t car = 0; car < cars_.size() && main.path->closed && main.length_m > 0; ++car) {
    const double behind_m = columns_.progress_m[0] - columns_.progress_m[car];
    cars_[car].extra_laps_m = std::round(behind_m / main.length_m) * main.length_m;
  }
  return absl::OkStatus();
}

absl::Status SimRace::Step(std::span<const CarControls> controls, double seconds) {
  for (Car& car : cars_) car.touched = car.left_road = false;
  const int ticks = std::max(1, static_cast<int>(std::ceil((seconds / kLongestSimTickS) - 1e-6)));
  for (int tick = 0; tick < ticks; ++tick) {
    SetSlipstreams(bodies_);
    for (size_t car = 0; car < cars_.size(); ++car) {
      cars_[car].body.Advance(
          scene_.terrain, car < controls.size() ? controls[car] : AdviceFor(car), seconds / ticks);
    }
    time_s_ += seconds / ticks;
    RespawnLostOpponents();
    NoteMishaps();
    RETURN_IF_ERROR(Tick());
  }
  return absl::OkStatus();
}

CarControls SimRace::AdviceFor(size_t car) const {
  return {columns_.wheel_angle_rad[car], columns_.throttle[car], columns_.brake[car],
          columns_.reverse[car]};
}

void SimRace::NoteMishaps() {
  scanned_ = false;
  for (size_t car = 0; car < cars_.size(); ++car) {
    const TyreCar& body = cars_[car].body;
    targets_[car].footprint = {body.position(), body.forward(), body.up(), body.vehicle().length_m,
                               body.vehicle().width_m};
    // One that flies over a hole has not left the road.
    if (!body.ground().on_track && !body.airborne()) cars_[car].left_road = true;
    for (size_t other = 0; other < car; ++other) {
      if (Touch(targets_[car].footprint, targets_[other].footprint))
        cars_[car].touched = cars_[other].touched = true;
    }
  }
}

// One for which there is no clear place yet stays where it is, and is tried again on the next tick.
void SimRace::RespawnLostOpponents() {
  for (size_t car = field_.players; car < cars_.size(); ++car) {
    if (columns_.drive_modes[car] != static_cast<std::int32_t>(DriveMode::kNeedsRespawn)) continue;
    const Profile& driver = *field_.drivers[car];
    TyreCar& body = cars_[car].body;
    const absl::StatusOr<SpawnPose> spawn =
        FindSimPose(*scene_.guide, driver.route, driver.vehicle, [&](const Site& site) {
          return FindRespawn(site, body.position(), columns_.hints[car], 0);
        });
    if (!spawn.ok()) continue;
    const auto in_the_way = [&](const Car& other) {
      const double room_m = driver.vehicle.length_m + other.body.vehicle().length_m +
                            (3 * Length(other.body.velocity()));
      return &other.body != &body && Distance(other.body.position(), spawn->pose.position) < room_m;
    };
    if (std::ranges::none_of(cars_, in_the_way))
      body.Place(scene_.terrain, spawn->pose.position, Rotate(spawn->pose.rotation, kLook));
  }
}

CarInputs SimRace::Report() {
  static const std::array<BodyKind, 2> kinds = {BodyKind{.behaviour = Behaviour::kPlayer},
                                                BodyKind{.behaviour = Behaviour::kRacing}};
  Columns& c = columns_;
  for (size_t car = 0; car < cars_.size(); ++car) {
    const TyreCar& body = cars_[car].body;
    PutTriple(body.position(), c.positions, car);
    PutTriple(body.forward(), c.forwards, car);
    PutTriple(body.up(), c.ups, car);
    PutTriple(body.velocity(), c.velocities, car);
    std::ranges::copy(body.WheelSpeedsMps(), &c.wheel_speeds_mps[4 * car]);
    c.yaw_rates_rps[car] = body.yaw_rate_rps();
    c.speeds_mps[car] = Length(body.velocity());
  }
  CarInputs inputs;
  inputs.positions = c.positions;
  inputs.ids = c.ids;
  inputs.drivers = field_.drivers;
  inputs.driver_indexes = c.indexes;
  inputs.forwards = c.forwards;
  inputs.time_s = time_s_;
  inputs.velocities = c.velocities;
  inputs.yaw_rates_rps = c.yaw_rates_rps;
  inputs.wheel_speeds_mps = c.wheel_speeds_mps;
  inputs.ups = c.ups;
  inputs.no_learning = !field_.practised.empty();
  if (std::ranges::any_of(styles_, [](const DriverStyle& style) { return style != DriverStyle(); }))
    inputs.styles = styles_;
  if (cars_.size() > std::max<size_t>(field_.players, 1))
    inputs.bodies = BodyInputs{kinds, c.kind_indexes, c.speeds_mps};
  return inputs;
}

absl::Status SimRace::Tick(std::span<const CarState> given, std::span<CarState> saved) {
  using enum Output;
  CarInputs inputs = Report();
  std::array<std::int32_t, 8> outputs{};
  size_t count = 0;
  for (const Output output :
       {kStation, kTargetSpeed, kOffset, kDirection, kProgress, kHint, kControls})
    outputs[count++] = static_cast<std::int32_t>(output);
  if (!saved.empty()) outputs[count++] = static_cast<std::int32_t>(kState);
  inputs.outputs = std::span(outputs).first(count);
  inputs.states = given;
  ASSIGN_OR_RETURN(const CarBatch batch, CarBatch::Check(inputs, cars_.size()));

  Columns& c = columns_;
  AnswerColumns out;
  out.station_m = c.station_m;
  out.target_speed_mps = c.target_speed_mps;
  out.directions = c.directions;
  out.hints = c.hints;
  out.states = saved;
  out.lateral_m = c.lateral_m;
  out.height_m = c.height_m;
  out.progress_m = c.progress_m;
  out.this_lap_s = c.this_lap_s;
  out.last_lap_s = c.last_lap_s;
  out.best_lap_s = c.best_lap_s;
  out.laps = c.laps;
  out.places = c.places;
  out.wrong_way = {c.wrong_way.get(), cars_.size()};
  out.wheel_angle_rad = c.wheel_angle_rad;
  out.throttle = c.throttle;
  out.brake = c.brake;
  out.reverse = {c.reverse.get(), cars_.size()};
  out.drive_modes = c.drive_modes;
  const Pose unmoved;
  ASSIGN_OR_RETURN(const CarFaults faults,
                   ticker_->Tick({*scene_.guide, unmoved, traffic_, race_}, batch, out));
  if (faults.empty()) return absl::OkStatus();
  return Within(fmt::format("car {}", faults.begin()->first), faults.begin()->second);
}

SimCarView SimRace::View(size_t car) const {
  const Columns& c = columns_;
  const TyreCar& body = cars_[car].body;
  const Vec3 along{c.directions[3 * car], c.directions[(3 * car) + 1], c.directions[(3 * car) + 2]};
  const auto progress_m = [&](size_t of) { return c.progress_m[of] + cars_[of].extra_laps_m; };
  std::uint32_t place = 1;
  for (size_t other = 0; other < cars_.size(); ++other)
    place += std::pair(-progress_m(other), other) < std::pair(-progress_m(car), car) ? 1 : 0;
  return {.car = body,
          .station_m = c.station_m[car],
          .lateral_m = c.lateral_m[car],
          .heading_rad =
              std::atan2(Dot(body.forward(), Cross(body.up(), along)), Dot(body.forward(), along)),
          .target_speed_mps = c.target_speed_mps[car],
          .progress_m = progress_m(car),
          .best_lap_s = c.best_lap_s[car],
          .place = place,
          .touched = cars_[car].touched,
          .left_road = cars_[car].left_road,
          .advice = AdviceFor(car)};
}

std::span<const float> SimRace::Scans() {
  if (std::exchange(scanned_, true) || !scene_.lidar) return ranges_m_;
  for (LidarTarget& target : targets_) {
    if (targets_.size() > 1)
      target.level = scene_.walls.LevelOf(target.footprint.position, target.footprint.position);
  }
  const size_t beams = scene_.lidar->options().beams;
  for (size_t car = 0; car < field_.players; ++car)
    scene_.lidar->Scan(scene_.walls, targets_, car,
                       std::span(ranges_m_).subspan(car * beams, beams));
  return ranges_m_;
}

}  // namespace trackd
