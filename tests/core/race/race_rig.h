// A circuit with a pit lane, and streams of cars that race on it through CarTicker.
#pragma once

#include <deque>
#include <functional>
#include <numbers>

#include "client/trackbot/tyre_car/sensors.h"
#include "core/race/spawn_poses.h"
#include "core/sim/car_ticker.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {

inline constexpr PathId kStadiumPitLane{2};
inline constexpr double kStadiumPitLimitMps = 15;

// It runs 400 m up the z axis, turns right on a radius of 50 m, and comes back at x = 100. It is
// 12 m wide, and on the first straight interface n is at station 5 (n - 1).
inline Track StadiumTrack() {
  std::vector<Vec3> points;
  for (const double sense : {1, -1}) {
    const Vec3 centre{50, 0, 200};
    for (int i = 0; i < 80; ++i) points.push_back(centre + Vec3{-50, 0, -200.0 + 5 * i} * sense);
    for (int i = 0; i < 32; ++i) {
      const double angle = std::numbers::pi * i / 32;
      points.push_back(centre + Vec3{-50 * std::cos(angle), 0, 200 + 50 * std::sin(angle)} * sense);
    }
  }
  return ClosedTrack(points, 12);
}

// On the path of `first`, over this many steps.
inline ZoneId AddRaceZone(Track& track, Zone::Kind kind, std::uint64_t first, std::uint64_t steps,
                          double to_t = 1) {
  const Zone zone{.id = track.NewZoneId(),
                  .kind = kind,
                  .first = InterfaceId{first},
                  .last = InterfaceId{first + steps},
                  .to_t = to_t};
  track.WriteZones({&zone, 1});
  return zone.id;
}

// Its lane leaves at z = 100, runs at x = -16, and rejoins at z = 380. Zones 1, 2 and 3 are boxes
// on its left, at z = 220, 240 and 260.
inline Track StadiumWithPits() {
  Track track = StadiumTrack();
  std::vector<Vec3> points;
  for (int z = 105; z < 380; z += 5) {
    const double out = std::min(std::min(z - 100, 380 - z) / 80.0, 1.0);
    points.push_back({-8 * (1 - std::cos(std::numbers::pi * out)), 0, 1.0 * z});
  }
  AddPath(
      track,
      {.speed_limit_mps = kStadiumPitLimitMps, .from = InterfaceId{21}, .rejoin = InterfaceId{77}},
      points, 12);
  const std::uint64_t first = Number(track.paths().at(kStadiumPitLane).first);
  for (const std::uint64_t box : {22, 26, 30})
    AddRaceZone(track, Zone::Kind::kPitBox, first + box, 2, 0.4);
  return track;
}

// One caller's cars. Set `inputs` and the like, call Tick(), and read `out`.
class RaceStream {
 public:
  RaceStream(const Guide& track, size_t cars, std::shared_ptr<RaceControl> control = nullptr)
      : guide(&track), race(std::move(control)) {
    const auto bind = [&]<typename... T>(std::span<T>&... columns) {
      const auto one = [&]<typename U>(std::span<U>& column) {
        const auto values = std::make_shared<U[]>(cars);
        column = {values.get(), cars};
        memory_.emplace_back(values, values.get());
      };
      (one(columns), ...);
    };
    bind(out.target_speed_mps, out.path_ids, out.states, out.progress_m, out.this_lap_s,
         out.last_lap_s, out.best_lap_s, out.laps, out.places, out.wrong_way, out.race_places,
         out.sectors, out.pit_stops, out.gap_s, out.interval_s, out.last_sector_s, out.pace,
         out.lap_valid, out.last_lap_valid, out.flags, out.pit_states, out.wheel_angle_rad,
         out.throttle, out.brake, out.reverse, out.drive_modes);
  }

  absl::StatusOr<CarFaults> TryTick(double time_s, const std::vector<Vec3>& points) {
    std::vector<double> positions;
    for (const Vec3& p : points) positions.insert(positions.end(), {p.x, p.y, p.z});
    std::vector<std::int32_t> numbers(outputs.size());
    std::ranges::transform(outputs, numbers.begin(),
                           [](Output output) { return static_cast<std::int32_t>(output); });
    const std::vector<PitCall> calls = std::exchange(pit_calls, {});
    const std::vector<CarState> given = std::exchange(states, {});
    CarInputs all = inputs;
    all.positions = positions;
    all.ids = ids;
    all.outputs = numbers;
    all.drivers = drivers;
    all.styles = styles;
    all.driver_indexes = driver_indexes;
    all.time_s = time_s;
    all.pit_calls = calls;
    all.states = given;
    ASSIGN_OR_RETURN(const CarBatch batch, CarBatch::Check(all, 256));
    return ticker.Tick({*guide, Pose{}, traffic, race}, batch, out);
  }

  void Tick(double time_s, const std::vector<Vec3>& points) {
    const CarFaults faults = Must(TryTick(time_s, points));
    if (!faults.empty()) Must(faults.begin()->second);
  }

  // With each car on the centreline, at a station of the main path.
  void TickAt(double time_s, const std::vector<double>& stations_m) {
    std::vector<Vec3> points(stations_m.size());
    std::ranges::transform(stations_m, points.begin(), [&](double at_m) { return PointAt(at_m); });
    Tick(time_s, points);
  }

  Vec3 PointAt(double station_m, double lateral_m = 0, PathId path = kNoPath) const {
    return Must(PoseAt({Must(guide->RouteViewFor({})), Pose{}, Vehicle{}, Ground{}},
                       {path, station_m, lateral_m}))
        .pose.position;
  }

  double LapM() const { return guide->road().paths()[0].length_m; }
  RaceFlag FlagOf(size_t car) const { return RaceFlag{out.flags[car]}; }
  PitState PitStateOf(size_t car) const { return PitState{out.pit_states[car]}; }

  const Guide* guide;
  std::shared_ptr<RaceControl> race;
  std::shared_ptr<Traffic> traffic = std::make_shared<Traffic>();
  std::vector<Output> outputs = {Output::kRace, Output::kTargetSpeed, Output::kPath};
  std::vector<std::uint64_t> ids;
  std::vector<absl::StatusOr<Profile>> drivers{Profile{Must(FindVehicle("gt"))}};
  std::vector<DriverStyle> styles;
  std::vector<std::uint32_t> driver_indexes;
  std::vector<PitCall> pit_calls;  // These two are for the next tick alone.
  std::vector<CarState> states;
  CarInputs inputs;
  AnswerColumns out;
  CarTicker ticker{256};

 private:
  std::vector<std::shared_ptr<void>> memory_;
};

// trackbot's tyre cars, driven from the grid by the controls alone. Their ids count from 1.
class TyreRace : public RaceStream {
 public:
  static constexpr double kTickS = 1.0 / 50;

  TyreRace(const Guide& track, size_t count, const char* vehicle_name = "gt")
      : RaceStream(track, count), laps_s(count), terrain_(track.road().track()) {
    const Vehicle vehicle = Must(FindVehicle(vehicle_name));
    drivers = {Profile{vehicle}};
    outputs.push_back(Output::kControls);
    for (const SpawnPose& spot :
         Must(LayGrid({Must(track.RouteViewFor({})), Pose{}, vehicle, Ground{}},
                      {.count = static_cast<std::uint32_t>(count)}))) {
      cars.emplace_back(vehicle).Place(terrain_, spot.pose.position,
                                       Rotate(spot.pose.rotation, kLook));
      ids.push_back(cars.size());
    }
  }

  void Step() {
    std::vector<Vec3> points;
    std::vector<double> forwards, velocities, yaw_rates, wheels, speeds;
    for (const TyreCar& car : cars) {
      const CarReading now = Sensors().Read(car);
      points.push_back(now.position);
      forwards.insert(forwards.end(), {now.forward.x, now.forward.y, now.forward.z});
      velocities.insert(velocities.end(), {now.velocity.x, now.velocity.y, now.velocity.z});
      yaw_rates.push_back(now.yaw_rate_rps);
      wheels.insert(wheels.end(), now.wheel_speeds_mps.begin(), now.wheel_speeds_mps.end());
      speeds.push_back(Length(now.velocity));
    }
    inputs.forwards = forwards;
    inputs.velocities = velocities;
    inputs.yaw_rates_rps = yaw_rates;
    inputs.wheel_speeds_mps = wheels;
    if (!kinds.empty()) inputs.bodies = BodyInputs{.kinds = kinds, .speeds_mps = speeds};
    Tick(now_s, points);
    now_s += kTickS;
    for (size_t i = 0; i < cars.size(); ++i) {
      if (out.laps[i] > laps_s[i].size()) laps_s[i].push_back(out.last_lap_s[i]);
      cars[i].Advance(terrain_,
                      {out.wheel_angle_rad[i], out.throttle[i], out.brake[i], out.reverse[i]},
                      kTickS);
      off_track_ticks += cars[i].ground().on_track ? 0 : 1;
    }
  }

  // Until every car has done this many laps, or for ten minutes a lap.
  void RunLaps(size_t laps, const std::function<void()>& each = {}) {
    const auto is_out = [&](const std::vector<double>& done) { return done.size() < laps; };
    while (std::ranges::any_of(laps_s, is_out) && now_s < 600.0 * static_cast<double>(laps)) {
      Step();
      if (each) each();
    }
  }

  double SpeedMps(size_t car) const { return Length(cars[car].velocity()); }

  std::vector<BodyKind> kinds;  // With none, the cars pass through each other.
  std::deque<TyreCar> cars;
  std::vector<std::vector<double>> laps_s;
  double now_s = 0;
  int off_track_ticks = 0;

 private:
  Terrain terrain_;
};

}  // namespace trackd
