// One CarDriver in trackbot's tyre car, with nothing between them, so that a test can spoil the
// reports, change the track under the car, or tell the driver less than is true.
#pragma once

#include <functional>
#include <memory>
#include <numbers>

#include "client/trackbot/tyre_car/sensors.h"
#include "core/driver/recovery/recovery.h"
#include "core/road/queries/guide.h"
#include "core/road/queries/path_laps.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {

// Two straights of 400 m along Z, joined by half circles to the right, with an interface at about
// each 5 m. It starts at the origin, so interface i + 1 of the first straight is at z = 5 i.
inline Track Stadium(double radius_m = 60) {
  std::vector<Vec3> points;
  const int count = static_cast<int>(std::numbers::pi * radius_m / 5);
  for (const double way : {1.0, -1.0}) {
    const auto add = [&](double x, double z) {
      points.push_back({radius_m + way * x, 0, 200 + way * z});
    };
    for (int i = 0; i < 80; ++i) add(-radius_m, 5.0 * i - 200);
    for (int i = 0; i < count; ++i) {
      const double angle_rad = std::numbers::pi * i / count;
      add(-radius_m * std::cos(angle_rad), 200 + radius_m * std::sin(angle_rad));
    }
  }
  return ClosedTrack(points, 12);
}

// About 1.5 km of bends, fast and slow.
inline Track WindingCircuit() {
  Random random(3);
  return Flattened(ClosedTrack(WindingLoop(random, 300, 1500), 12));
}

class TestDrive {
 public:
  // The car stands on the track's first step. The driver is told `stated`.
  TestDrive(const Track& track, const Profile& stated, const Vehicle& truth,
            const Chassis& chassis = {})
      : profile(stated), car(truth, chassis), terrain(track), guide_(new Guide(track)) {
    Reset();
  }

  explicit TestDrive(const Track& track, const Profile& stated = {Must(FindVehicle("gt"))})
      : TestDrive(track, stated, stated.vehicle) {}

  void Reset() {
    const Vec3 start = guide_->road().MiddleAt({0, 0.5});
    const Vec3 ahead = DirectionOr(guide_->road().MiddleAt({0, 1}) - start, kLook);
    car.Place(terrain, start, profile.route.reversed ? -ahead : ahead);
  }

  void Edit(const Track& track) {
    guide_ = std::make_unique<Guide>(track);
    terrain = Terrain(track);
    car.Settle(terrain);
  }

  DriverQueries Queries() const { return Must(guide_->QueriesFor(pose, profile)); }

  RoadFrame Show(CarDriver& asked, const DriverQueries& queries) {
    const CarReading now = sensors.Read(car);
    CarReport report{time_s,
                     Rotate(pose.rotation, now.forward),
                     Rotate(pose.rotation, now.velocity),
                     now.yaw_rate_rps,
                     now.wheel_speeds_mps,
                     Rotate(pose.rotation, now.up)};
    located_.point = pose.ToWorld(now.position);
    if (spoil) spoil(report);
    queries.Locate({&located_, 1});
    const RoadFrame frame = RoadFrameAt(queries.route_view(), located_.place, located_.point);
    motion = asked.Observe(queries, located_, frame, report);
    offset_m = queries.LineOffsetM(located_, frame);
    return frame;
  }

  Controls Ask(CarDriver& asked) {
    const DriverQueries queries = Queries();
    const RoadFrame frame = Show(asked, queries);
    if (recovery && recovery->Drive({queries, located_, frame, asked, motion, advice}))
      return asked.controls();
    return asked.Drive(queries, advice);
  }

  // The car goes on with the last controls.
  void Coast() {
    car.Advance(terrain,
                {controls.wheel_angle_rad, controls.throttle, controls.brake, controls.reverse},
                tick_s);
    time_s += tick_s;
    ticks_off += car.ground().on_track ? 0 : 1;
  }

  void Tick() {
    controls = Ask(driver);
    Coast();
  }

  void Run(double seconds, const std::function<void()>& each = {}) {
    for (const double end_s = time_s + seconds; time_s < end_s;) {
      Tick();
      if (each) each();
    }
  }

  // Drives on to the start line, and returns how long that took. It gives up after ten minutes.
  double Lap(const std::function<void()>& each = {}) {
    const double start_s = time_s;
    const double half_m = guide_->road().paths()[0].length_m / 2;
    while (time_s < start_s + 600) {
      const double before_m = time_s > 0 ? station_m() : 0;
      Tick();
      if (each) each();
      if (std::abs(station_m() - before_m) > half_m && time_s > start_s + 10) break;
    }
    return time_s - start_s;
  }

  double Laps(int count) {
    double last_s = 0;
    for (int lap = 0; lap < count; ++lap) last_s = Lap();
    return last_s;
  }

  // The flying lap that the service promises for the car's true limits.
  double PromisedLapS() const {
    return *Must(DriveEveryPath(*guide_, car.vehicle(), profile.line))[0].time_s;
  }

  bool Clean() const { return ticks_off == 0 && car.spins() == 0; }
  double speed_mps() const { return Length(car.velocity()); }
  double station_m() const { return guide_->road().StationAt(located_.place); }
  PathId path() const { return guide_->road().PathAt(located_.place).id; }
  CornerTable::Factors FactorsHere() const {
    return driver.FactorsAt(guide_->road(), located_.place);
  }
  LearnedCar Learned() const { return driver.Learned(profile.vehicle); }

  Profile profile;
  Pose pose;  // The track's.
  DrivingAdvice advice;
  std::function<void(CarReport&)> spoil;
  double tick_s = 0.02;

  CarDriver driver;
  std::optional<Recovery> recovery;
  TyreCar car;
  Terrain terrain;
  Sensors sensors{0, 0};
  double time_s = 0;
  CarMotion motion;
  Controls controls;
  double offset_m = 0;
  int ticks_off = 0;

 private:
  std::unique_ptr<Guide> guide_;
  LocateQuery located_;
};

}  // namespace trackd
