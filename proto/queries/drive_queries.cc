#include "proto/queries/drive_queries.h"

#include <numeric>

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/road/locate/route_choice.h"
#include "proto/codec/model_codec.h"
#include "proto/queries/car_columns.h"

namespace trackd {
namespace {

// The indexes of the sound cars, for each driver.
std::vector<std::vector<std::uint32_t>> ByDriver(const CarBatch& batch, const CarFaults& faults) {
  std::vector<std::vector<std::uint32_t>> cars(batch.driver_count());
  const auto& drivers = batch.message().driver_indexes();
  if (faults.empty() && drivers.empty()) {
    cars[0].resize(batch.size());
    std::iota(cars[0].begin(), cars[0].end(), 0);
    return cars;
  }
  for (int car = 0; std::cmp_less(car, batch.size()); ++car) {
    if (!faults.contains(car)) cars[drivers.empty() ? 0 : drivers[car]].push_back(car);
  }
  return cars;
}

// Those of the drivers that are valid and have cars.
std::vector<Profile> ProfilesInUse(const DriveScene& scene, const CarBatch& batch,
                                   const std::vector<std::vector<std::uint32_t>>& cars) {
  std::vector<Profile> profiles;
  for (size_t driver = 0; driver < cars.size(); ++driver) {
    if (cars[driver].empty()) continue;
    absl::StatusOr<Profile> profile = Decode(batch.DriverAt(driver), scene.workspace.vehicles);
    if (profile.ok() && CheckLine(profile->line).ok() &&
        scene.guide.RouteViewFor(profile->route).ok())
      profiles.push_back(*std::move(profile));
  }
  return profiles;
}

// By driver. An edit may take away a driver's branch or vehicle, and that must not stop the others.
// The whole batch is refused, with nothing built, if its envelopes are over their budget.
absl::StatusOr<std::vector<std::optional<DriverQueries>>> QueriesByDriver(
    const DriveScene& scene, const CarBatch& batch,
    const std::vector<std::vector<std::uint32_t>>& cars, CarFaults& faults) {
  std::optional<absl::StatusOr<Capacity::Share>> turn;
  const auto admit = [&] {
    if (!turn) turn = scene.guide.Admit(ProfilesInUse(scene, batch, cars));
    return turn->status();
  };
  const auto queries_for = [&](const v1::Driver& driver) -> absl::StatusOr<DriverQueries> {
    ASSIGN_OR_RETURN(const Profile profile, Decode(driver, scene.workspace.vehicles));
    return scene.guide.QueriesFor(scene.workspace.track.pose(), profile, admit);
  };
  std::vector<std::optional<DriverQueries>> queries_by_driver(batch.driver_count());
  for (size_t driver = 0; driver < cars.size(); ++driver) {
    if (cars[driver].empty()) continue;
    if (absl::StatusOr<DriverQueries> driver_queries = queries_for(batch.DriverAt(driver));
        driver_queries.ok()) {
      queries_by_driver[driver] = *std::move(driver_queries);
    } else {
      if (turn) RETURN_IF_ERROR(turn->status());
      for (const std::uint32_t car : cars[driver]) faults[car] = driver_queries.status();
    }
  }
  return queries_by_driver;
}

absl::Status AnswerCars(const DriveScene& scene, const v1::CarBatch& message,
                        const std::shared_ptr<Traffic>& traffic, DriveMemory& memory,
                        v1::CarAnswers& answers) {
  Fleet& fleet = memory.fleet;
  ASSIGN_OR_RETURN(const CarBatch batch, CarBatch::Read(message, scene.max_batch));
  RETURN_IF_ERROR(CarColumns::CheckSize(batch));
  RETURN_IF_ERROR(scene.guide.RouteViewFor({}).status());
  RETURN_IF_ERROR(fleet.LineUp(ValuesOf(message.ids()), batch.size()));
  CarFaults faults = batch.Admit(fleet);
  std::vector<std::vector<std::uint32_t>> cars = ByDriver(batch, faults);
  const size_t known_faults = faults.size();
  ASSIGN_OR_RETURN(const std::vector<std::optional<DriverQueries>> queries_by_driver,
                   QueriesByDriver(scene, batch, cars, faults));
  memory.bodies.Step(traffic, batch, queries_by_driver, fleet, faults);
  if (faults.size() != known_faults) cars = ByDriver(batch, faults);

  answers.Clear();
  CarColumns columns(batch, fleet, answers);
  for (size_t driver = 0; driver < cars.size(); ++driver) {
    if (!cars[driver].empty()) columns.Answer(*queries_by_driver[driver], cars[driver]);
  }
  columns.Finish();
  memory.bodies.Write(batch, answers);
  for (const auto& [car, status] : faults) AddCarError(car, status, answers.mutable_errors());
  return absl::OkStatus();
}

absl::StatusOr<Followed> MoveFollower(const RouteView& route_view, const Pose& pose,
                                      const FollowOptions& options, const v1::Follower& message) {
  ASSIGN_OR_RETURN(const Follower follower, Decode(message));
  return FollowWaypoints(route_view, pose, options, follower);
}

}  // namespace

absl::Status Answer(const DriveScene& scene, const v1::GetSpeedRequest& request,
                    v1::GetSpeedResponse& response) {
  ASSIGN_OR_RETURN(const SpeedQuery query, Decode(request, scene.workspace.vehicles));
  ASSIGN_OR_RETURN(const SpeedAnswer answer,
                   scene.guide.Answer(scene.workspace.track.pose(), query));
  Encode(answer, &response);
  return absl::OkStatus();
}

absl::Status Answer(const DriveScene& scene, const v1::QueryCarsRequest& request,
                    v1::QueryCarsResponse& response) {
  if (request.cars().has_bodies())
    return Invalid("bodies is given, and QueryCars keeps nothing; use a Drive stream");
  DriveMemory memory(scene.max_batch);
  return AnswerCars(scene, request.cars(), nullptr, memory, *response.mutable_cars());
}

absl::Status Answer(const DriveScene& scene, const v1::DriveRequest& request,
                    const std::shared_ptr<Traffic>& traffic, DriveMemory& memory,
                    v1::DriveResponse& response) {
  memory.fleet.Forget(ValuesOf(request.forget_ids()));
  memory.bodies.Forget(ValuesOf(request.forget_ids()));
  return AnswerCars(scene, request.cars(), traffic, memory, *response.mutable_cars());
}

absl::Status Answer(const DriveScene& scene, const v1::FollowWaypointsRequest& request,
                    v1::FollowWaypointsResponse& response) {
  if (std::cmp_greater(request.followers_size(), scene.max_batch)) {
    return Error(reason::kLimitExceeded,
                 "followers has {} entries; the server's --max-batch is {}, so send them in parts",
                 request.followers_size(), scene.max_batch);
  }
  ASSIGN_OR_RETURN(const FollowOptions options, Decode(request));
  RETURN_IF_ERROR(CheckFollowOptions(options));
  ASSIGN_OR_RETURN(const RouteView route_view, scene.guide.RouteViewFor(Decode(request.route())));
  for (const v1::Follower& follower : request.followers()) {
    CheckInterruptionSometimes();
    const absl::StatusOr<Followed> followed =
        MoveFollower(route_view, scene.workspace.track.pose(), options, follower);
    if (followed.ok()) {
      Encode(*followed, response.add_results());
    } else {
      AddCarError(response.results_size(), followed.status(), response.mutable_errors());
      *response.add_results()->mutable_follower() = follower;
    }
  }
  return absl::OkStatus();
}

absl::Status Answer(const DriveScene& scene, const v1::ChooseRouteRequest& request,
                    v1::ChooseRouteResponse& response) {
  RETURN_IF_ERROR(scene.guide.RouteViewFor({}).status());
  ASSIGN_OR_RETURN(
      const Route route,
      ChooseRoute(scene.guide.road(), {request.seed(), request.reversed(),
                                       If(request.has_branch_chance(), request.branch_chance())}));
  Encode(route, response.mutable_route());
  return absl::OkStatus();
}

absl::Status Answer(const DriveScene& scene, const v1::ListVehiclesRequest& /*request*/,
                    v1::ListVehiclesResponse& response) {
  Vehicles all = scene.workspace.vehicles;
  all.insert(PresetVehicles().begin(), PresetVehicles().end());
  for (const auto& [name, vehicle] : all) {
    v1::Vehicle* listed = response.add_vehicles();
    Encode(name, vehicle, listed);
    listed->set_preset(!scene.workspace.vehicles.contains(name));
  }
  return absl::OkStatus();
}

}  // namespace trackd
