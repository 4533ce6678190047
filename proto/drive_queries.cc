#include "proto/drive_queries.h"

#include <numeric>

#include "core/drive/route_choice.h"
#include "core/errors/errors.h"
#include "proto/car_columns.h"
#include "proto/model_codec.h"

namespace trackd {
namespace {

using CarFaults = std::map<std::uint32_t, absl::Status>;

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

absl::StatusOr<Pilot> PilotFor(const DriveScene& scene, const v1::Driver& driver) {
  ASSIGN_OR_RETURN(const Profile profile, Decode(driver, scene.workspace.vehicles));
  return scene.guide.PilotFor(scene.workspace.track.pose(), profile);
}

absl::Status AnswerCars(const DriveScene& scene, const v1::CarBatch& message, Fleet& fleet,
                        v1::CarAnswers& answers) {
  ASSIGN_OR_RETURN(const CarBatch batch, CarBatch::Read(message, scene.max_batch));
  RETURN_IF_ERROR(CarColumns::CheckSize(batch));
  RETURN_IF_ERROR(scene.guide.WayFor({}).status());
  RETURN_IF_ERROR(fleet.LineUp(ValuesOf(message.ids()), batch.size()));
  CarFaults faults = batch.Admit(fleet);
  answers.Clear();
  CarColumns columns(batch, fleet, answers);
  const std::vector<std::vector<std::uint32_t>> cars = ByDriver(batch, faults);
  for (size_t driver = 0; driver < cars.size(); ++driver) {
    if (cars[driver].empty()) continue;
    // An edit may take away a driver's branch or vehicle, and that must not stop the others.
    if (const absl::StatusOr<Pilot> pilot = PilotFor(scene, batch.DriverAt(driver)); pilot.ok()) {
      columns.Answer(*pilot, cars[driver]);
    } else {
      for (const std::uint32_t car : cars[driver]) faults[car] = pilot.status();
    }
  }
  columns.Finish();
  for (const auto& [car, status] : faults) AddCarError(car, status, answers.mutable_errors());
  return absl::OkStatus();
}

absl::StatusOr<Followed> Follow(const Way& way, const Pose& pose, const FollowOptions& options,
                                const v1::Follower& message) {
  ASSIGN_OR_RETURN(const Follower follower, Decode(message));
  return FollowWaypoints(way, pose, options, follower);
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
  Fleet fleet(scene.max_batch);
  return AnswerCars(scene, request.cars(), fleet, *response.mutable_cars());
}

Fleet FleetOfStream(size_t max_batch) { return Fleet(4 * max_batch); }

absl::Status Answer(const DriveScene& scene, const v1::DriveRequest& request, Fleet& fleet,
                    v1::DriveResponse& response) {
  fleet.Forget(ValuesOf(request.forget_ids()));
  return AnswerCars(scene, request.cars(), fleet, *response.mutable_cars());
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
  ASSIGN_OR_RETURN(const Way way, scene.guide.WayFor(Decode(request.route())));
  for (const v1::Follower& follower : request.followers()) {
    const absl::StatusOr<Followed> followed =
        Follow(way, scene.workspace.track.pose(), options, follower);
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
  RETURN_IF_ERROR(scene.guide.WayFor({}).status());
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
