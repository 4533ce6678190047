#include "proto/drive_queries.h"

#include <numeric>

#include "core/drive/route_choice.h"
#include "core/errors/errors.h"
#include "core/errors/interruption.h"
#include "proto/car_columns.h"
#include "proto/model_codec.h"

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
    if (profile.ok() && CheckLine(profile->line).ok() && scene.guide.WayFor(profile->route).ok())
      profiles.push_back(*std::move(profile));
  }
  return profiles;
}

// By driver. An edit may take away a driver's branch or vehicle, and that must not stop the others.
// The whole batch is refused, with nothing built, if its envelopes are over their budget.
absl::StatusOr<std::vector<std::optional<Pilot>>> PilotsFor(
    const DriveScene& scene, const CarBatch& batch,
    const std::vector<std::vector<std::uint32_t>>& cars, CarFaults& faults) {
  std::optional<absl::StatusOr<Capacity::Share>> turn;
  const auto admit = [&] {
    if (!turn) turn = scene.guide.Admit(ProfilesInUse(scene, batch, cars));
    return turn->status();
  };
  const auto pilot_for = [&](const v1::Driver& driver) -> absl::StatusOr<Pilot> {
    ASSIGN_OR_RETURN(const Profile profile, Decode(driver, scene.workspace.vehicles));
    return scene.guide.PilotFor(scene.workspace.track.pose(), profile, admit);
  };
  std::vector<std::optional<Pilot>> pilots(batch.driver_count());
  for (size_t driver = 0; driver < cars.size(); ++driver) {
    if (cars[driver].empty()) continue;
    if (absl::StatusOr<Pilot> pilot = pilot_for(batch.DriverAt(driver)); pilot.ok()) {
      pilots[driver] = *std::move(pilot);
    } else {
      if (turn) RETURN_IF_ERROR(turn->status());
      for (const std::uint32_t car : cars[driver]) faults[car] = pilot.status();
    }
  }
  return pilots;
}

absl::Status AnswerCars(const DriveScene& scene, const v1::CarBatch& message,
                        const std::shared_ptr<Traffic>& traffic, DriveMemory& memory,
                        v1::CarAnswers& answers) {
  Fleet& fleet = memory.fleet;
  ASSIGN_OR_RETURN(const CarBatch batch, CarBatch::Read(message, scene.max_batch));
  RETURN_IF_ERROR(CarColumns::CheckSize(batch));
  RETURN_IF_ERROR(scene.guide.WayFor({}).status());
  RETURN_IF_ERROR(fleet.LineUp(ValuesOf(message.ids()), batch.size()));
  CarFaults faults = batch.Admit(fleet);
  std::vector<std::vector<std::uint32_t>> cars = ByDriver(batch, faults);
  const size_t known_faults = faults.size();
  ASSIGN_OR_RETURN(const std::vector<std::optional<Pilot>> pilots,
                   PilotsFor(scene, batch, cars, faults));
  memory.bodies.Step(traffic, batch, pilots, fleet, faults);
  if (faults.size() != known_faults) cars = ByDriver(batch, faults);

  answers.Clear();
  CarColumns columns(batch, fleet, answers);
  for (size_t driver = 0; driver < cars.size(); ++driver) {
    if (!cars[driver].empty()) columns.Answer(*pilots[driver], cars[driver]);
  }
  columns.Finish();
  memory.bodies.Write(batch, answers);
  for (const auto& [car, status] : faults) AddCarError(car, status, answers.mutable_errors());
  return absl::OkStatus();
}

absl::StatusOr<Followed> MoveFollower(const Way& way, const Pose& pose,
                                      const FollowOptions& options, const v1::Follower& message) {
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
  ASSIGN_OR_RETURN(const Way way, scene.guide.WayFor(Decode(request.route())));
  for (const v1::Follower& follower : request.followers()) {
    CheckInterruptionSometimes();
    const absl::StatusOr<Followed> followed =
        MoveFollower(way, scene.workspace.track.pose(), options, follower);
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
