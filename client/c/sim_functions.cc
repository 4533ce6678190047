// The functions of trackd.h that take a simulation.
#include <algorithm>
#include <cmath>
#include <memory>
#include <numbers>
#include <vector>

#include "client/c/boundary.h"
#include "client/c/shared_track.h"
#include "client/c/sim_race.h"
#include "client/c/values.h"
#include "core/base/thread_pool.h"
#include "core/geometry/checks.h"

using namespace trackd;  // NOLINT(google-build-using-namespace): C's functions are outside it.

struct trackd_sim {
  Pose pose;  // The track's.
  QueryFrame frame;
  double step_s = 0;
  SimScene scene;
  SimField field;
  std::vector<SimRace> races;
  std::unique_ptr<ThreadPool> threads;  // Null for none.
  std::vector<CarControls> controls;
  std::vector<absl::Status> outcomes;  // Of each race's last step.
};

namespace trackd {
namespace {

constexpr size_t kMostCarsInSim = 1 << 16;
constexpr size_t kMostCarsInSimRace = 64;
constexpr size_t kMostBeamsInSim = size_t{1} << 27;

absl::Status ReadSimField(const trackd_sim_options& given, const TrackRevision& latest,
                          SimField& field) {
  RETURN_IF_ERROR(
      CheckRange("cars.count", static_cast<double>(given.cars.count), 0, kMostCarsInSimRace));
  ASSIGN_OR_RETURN(const auto cars,
                   StructsIn<trackd_driver>::Of(given.cars.data, given.cars.count, "cars"));
  const size_t count = std::max<size_t>(cars.size(), 1);
  RETURN_IF_ERROR(CheckRange("players", given.players, 0, static_cast<double>(count)));
  field.players = std::max<size_t>(given.players, 1);
  const auto add = [&](const trackd_driver& driver) -> absl::Status {
    ASSIGN_OR_RETURN(const Profile profile, ProfileOf(driver, latest.workspace.vehicles));
    RETURN_IF_ERROR(latest.guide->QueriesFor(latest.pose(), profile).status());
    field.drivers.emplace_back(profile);
    return CheckStyle(field.styles.emplace_back(FromC(driver.style)));
  };
  for (size_t car = 0; car < count; ++car) {
    if (const absl::Status status = add(car < cars.size() ? cars[car] : trackd_driver{});
        !status.ok())
      return Within(fmt::format("cars[{}]", car), status);
  }
  return absl::OkStatus();
}

absl::Status ReadSimScene(const trackd_sim_options& given, const TrackRevision& latest,
                          SimScene& scene) {
  scene.guide = latest.guide;
  scene.chassis.delay_s = FromC(given.delay_s).value_or(scene.chassis.delay_s);
  RETURN_IF_ERROR(CheckRange("delay_s", scene.chassis.delay_s, 0, 1));
  if (given.beams > 0) {
    ASSIGN_OR_RETURN(
        scene.lidar,
        Lidar::Create({given.beams, UnlessZero(given.arc_rad).value_or(1.5 * std::numbers::pi),
                       UnlessZero(given.range_m).value_or(100)}));
    ASSIGN_OR_RETURN(scene.walls, WallPlan::Build(latest.guide->road()));
  }
  scene.terrain = Terrain(latest.workspace.track);
  return absl::OkStatus();
}

// Drivers that are alike share one practice.
absl::Status PractiseSimField(trackd_sim& sim, double seconds) {
  const std::vector<absl::StatusOr<Profile>>& drivers = sim.field.drivers;
  const auto first_like = [&](size_t car) {
    return static_cast<size_t>(std::ranges::find(drivers, drivers[car]) - drivers.begin());
  };
  std::vector<absl::StatusOr<std::string>> learnt(drivers.size());
  RunTasks(sim.threads.get(), drivers.size(), [&](size_t car, size_t /*thread*/) {
    if (first_like(car) == car) learnt[car] = SimRace::Practise(sim.scene, *drivers[car], seconds);
  });
  sim.field.practised.reserve(drivers.size());
  for (size_t car = 0; car < drivers.size(); ++car) {
    ASSIGN_OR_RETURN(std::string memory, learnt[first_like(car)]);
    sim.field.practised.push_back(std::move(memory));
  }
  sim.field.start_s = std::ceil(seconds) + 10;
  return absl::OkStatus();
}

absl::Status SetUpSim(const trackd_sim_options& given, const TrackRevision& latest,
                      trackd_sim& sim) {
  sim.pose = latest.pose();
  sim.frame = latest.frame;
  sim.step_s = UnlessZero(given.step_s).value_or(0.02);
  const double practice_s = FromC(given.practice_s).value_or(300);
  RETURN_IF_ERROR(CheckRange("step_s", sim.step_s, 0.002, 1));
  RETURN_IF_ERROR(CheckRange("practice_s", practice_s, 0, 3600));
  RETURN_IF_ERROR(CheckRange("threads", given.threads, 0, ThreadPool::kMaxThreads));
  RETURN_IF_ERROR(ReadSimField(given, latest, sim.field));
  const size_t races = std::max<size_t>(given.environments, 1);
  if (races > kMostCarsInSim / sim.field.size() ||
      given.beams > kMostBeamsInSim / (races * sim.field.players)) {
    return Error(reason::kLimitExceeded,
                 "{} environments of {} cars with {} beams are too many; a simulation may have {} "
                 "cars and {} beams in all",
                 races, sim.field.size(), given.beams, kMostCarsInSim, kMostBeamsInSim);
  }
  RETURN_IF_ERROR(ReadSimScene(given, latest, sim.scene));
  if (given.threads > 1) sim.threads = std::make_unique<ThreadPool>(given.threads);
  if (practice_s > 0) RETURN_IF_ERROR(PractiseSimField(sim, practice_s));
  sim.races.reserve(races);
  for (size_t race = 0; race < races; ++race) sim.races.emplace_back(sim.scene, sim.field);
  sim.controls.resize(races * sim.field.players);
  sim.outcomes.resize(races);
  return absl::OkStatus();
}

absl::Status CheckSimCount(std::string_view name, size_t given, size_t needed) {
  if (given == needed) return absl::OkStatus();
  return Invalid("{} has {} entries; it must have {}", name, given, needed);
}

absl::Status CheckSimStarted(const trackd_sim* sim) {
  if (sim == nullptr) return NullArgument("sim");
  const auto idle = std::ranges::find(sim->races, false, &SimRace::started);
  if (idle == sim->races.end()) return absl::OkStatus();
  return Invalid("environment {} has no cars yet; reset it first", idle - sim->races.begin());
}

trackd_sim_car SimCarOf(const trackd_sim& sim, const SimCarView& view) {
  const QueryFrame& frame = sim.frame;
  const TyreCar& car = view.car;
  const auto turned = [&](const Vec3& way) {
    return ToC(frame.DirectionOut(Rotate(sim.pose.rotation, way)));
  };
  return {.position = ToC(frame.PointOut(sim.pose.ToWorld(car.position()))),
          .forward = turned(car.forward()),
          .velocity_mps = turned(car.velocity()),
          .ahead_mps = Dot(car.velocity(), car.forward()),
          .aside_mps = frame.Signed(Dot(car.velocity(), Cross(car.up(), car.forward()))),
          .yaw_rate_rps = frame.Signed(car.yaw_rate_rps()),
          .wheel_angle_rad = frame.Signed(car.wheel_angle_rad()),
          .station_m = view.station_m,
          .lateral_m = frame.Signed(view.lateral_m),
          .heading_rad = frame.Signed(view.heading_rad),
          .target_speed_mps = view.target_speed_mps,
          .progress_m = view.progress_m,
          .best_lap_s = view.best_lap_s,
          .place = view.place,
          .touched = view.touched,
          .left_road = view.left_road,
          .advice = {frame.Signed(view.advice.wheel_angle_rad), view.advice.throttle,
                     view.advice.brake, view.advice.reverse}};
}

}  // namespace
}  // namespace trackd

trackd_code trackd_sim_create(const trackd_track* track, const trackd_sim_options* options,
                              trackd_sim** sim) {
  return AtBoundary([&]() -> absl::Status {
    if (sim == nullptr) return NullArgument("sim");
    *sim = nullptr;
    ASSIGN_OR_RETURN(const auto latest, LatestOf(track));
    ASSIGN_OR_RETURN(const trackd_sim_options given, ReadOptions(options));
    auto made = std::make_unique<trackd_sim>();
    RETURN_IF_ERROR(SetUpSim(given, *latest, *made));
    *sim = made.release();
    return absl::OkStatus();
  });
}

void trackd_sim_free(trackd_sim* sim) { delete sim; }

trackd_code trackd_sim_reset(trackd_sim* sim, uint32_t environment, const trackd_sim_start* starts,
                             size_t count, uint64_t seed) {
  return AtBoundary([&]() -> absl::Status {
    if (sim == nullptr) return NullArgument("sim");
    RETURN_IF_ERROR(
        CheckRange("environment", environment, 0, static_cast<double>(sim->races.size() - 1)));
    RETURN_IF_ERROR(CheckSimCount("starts", count, sim->field.size()));
    ASSIGN_OR_RETURN(const auto given, StructsIn<trackd_sim_start>::Of(starts, count, "starts"));
    std::vector<SimStart> read(count);
    for (size_t car = 0; car < count; ++car) {
      const trackd_sim_start start = given[car];
      RETURN_IF_ERROR(CheckRange("heading_rad", start.heading_rad, -1000, 1000));
      RETURN_IF_ERROR(CheckRange("speed_mps", start.speed_mps, 0, 1000));
      read[car] = {{PathId{start.place.path_id}, start.place.station_m,
                    sim->frame.Signed(start.place.lateral_m)},
                   sim->frame.Signed(start.heading_rad),
                   start.speed_mps};
    }
    return sim->races[environment].Reset(read, seed);
  });
}

trackd_code trackd_sim_step(trackd_sim* sim, const trackd_sim_controls* controls, size_t count) {
  return AtBoundary([&]() -> absl::Status {
    RETURN_IF_ERROR(CheckSimStarted(sim));
    RETURN_IF_ERROR(CheckSimCount("controls", count, sim->controls.size()));
    ASSIGN_OR_RETURN(const auto given, SpanOf(controls, count, "controls"));
    for (size_t i = 0; i < count; ++i) {
      const auto& [wheel_angle_rad, throttle, brake, reverse] = given[i];
      if (std::isnan(wheel_angle_rad) || std::isnan(throttle) || std::isnan(brake))
        return Invalid("controls[{}] has a value that is not a number", i);
      sim->controls[i] = {std::clamp(sim->frame.Signed(wheel_angle_rad), -2.0, 2.0),
                          std::clamp(throttle, 0.0, 1.0), std::clamp(brake, 0.0, 1.0), reverse};
    }
    const size_t players = sim->field.players;
    RunTasks(sim->threads.get(), sim->races.size(), [&](size_t race, size_t /*thread*/) {
      sim->outcomes[race] = sim->races[race].Step(
          std::span(sim->controls).subspan(race * players, players), sim->step_s);
    });
    for (size_t race = 0; race < sim->races.size(); ++race) {
      if (!sim->outcomes[race].ok())
        return Within(fmt::format("environment {}", race), sim->outcomes[race]);
    }
    return absl::OkStatus();
  });
}

trackd_code trackd_sim_observe(trackd_sim* sim, trackd_sim_car* cars, size_t car_count,
                               float* ranges_m, size_t range_count) {
  return AtBoundary([&]() -> absl::Status {
    RETURN_IF_ERROR(CheckSimStarted(sim));
    const std::optional<Lidar>& lidar = sim->scene.lidar;
    const LidarOptions scan = lidar ? lidar->options() : LidarOptions();
    const size_t each = sim->field.players * scan.beams;
    if (car_count > 0)
      RETURN_IF_ERROR(CheckSimCount("cars", car_count, sim->races.size() * sim->field.size()));
    if (range_count > 0)
      RETURN_IF_ERROR(CheckSimCount("ranges_m", range_count, sim->races.size() * each));
    ASSIGN_OR_RETURN(auto out, StructsOut<trackd_sim_car>::Of(cars, car_count, "cars"));
    ASSIGN_OR_RETURN(const auto ranges, SpanOf(ranges_m, range_count, "ranges_m"));
    for (size_t i = 0; i < car_count; ++i)
      out.Add(SimCarOf(*sim, sim->races[i / sim->field.size()].View(i % sim->field.size())));
    if (ranges.empty()) return absl::OkStatus();
    RunTasks(sim->threads.get(), sim->races.size(), [&](size_t race, size_t /*thread*/) {
      const std::span<float> own = ranges.subspan(race * each, each);
      std::ranges::copy(sim->races[race].Scans(), own.begin());
      for (size_t first = 0; first < each; first += scan.beams)
        sim->frame.OrderScan(own.subspan(first, scan.beams), IsWholeTurn(scan.arc_rad));
    });
    return absl::OkStatus();
  });
}
