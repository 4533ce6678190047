#include "proto/queries/drive_queries.h"

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/road/locate/route_choice.h"
#include "core/sim/framed.h"
#include "proto/codec/model_codec.h"
#include "proto/queries/drive_codec.h"

namespace trackd {
namespace {

absl::Status AnswerCars(const DriveScene& scene, const v1::CarBatch& message,
                        const std::shared_ptr<Traffic>& traffic, DriveMemory& memory,
                        v1::CarAnswers& answers) {
  ASSIGN_OR_RETURN(const CarBatch batch,
                   memory.codec.Read(message, scene.workspace, scene.max_batch));
  if (const size_t bytes = MostAnswerBytes(batch, memory.ticker); bytes > scene.max_answer_bytes) {
    return Error(
        reason::kLimitExceeded,
        "the answers to {} cars would be over {} MB; ask for less, or for {} cars at a time",
        batch.size(), ((scene.max_answer_bytes - 1) >> 20) + 1,
        scene.max_answer_bytes / ((bytes - 1) / batch.size() + 1));
  }
  ASSIGN_OR_RETURN(const CarFaults faults,
                   memory.ticker.Tick({scene.guide, scene.workspace.track.pose(), traffic,
                                       scene.race, scene.workers},
                                      batch, memory.codec.Prepare(batch, answers)));
  memory.codec.Finish(message, faults, answers);
  return absl::OkStatus();
}

absl::StatusOr<Followed> MoveFollower(const RouteView& route_view, const Pose& pose,
                                      const FollowOptions& options, const QueryFrame& frame,
                                      const v1::Follower& message) {
  ASSIGN_OR_RETURN(Follower follower, Decode(message));
  ToWire(frame, follower);
  ASSIGN_OR_RETURN(Followed followed, FollowWaypoints(route_view, pose, options, follower));
  FromWire(frame, followed);
  return followed;
}

}  // namespace

absl::Status Answer(const DriveScene& scene, const v1::GetSpeedRequest& request,
                    v1::GetSpeedResponse& response) {
  ASSIGN_OR_RETURN(const QueryFrame frame, QueryFrameOf(request, scene.workspace));
  ASSIGN_OR_RETURN(SpeedQuery query, Decode(request, scene.workspace.vehicles));
  ToWire(frame, query);
  ASSIGN_OR_RETURN(SpeedAnswer answer, scene.guide.Answer(scene.workspace.track.pose(), query));
  FromWire(frame, answer);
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
  memory.ticker.Forget(ValuesOf(request.forget_ids()));
  return AnswerCars(scene, request.cars(), traffic, memory, *response.mutable_cars());
}

absl::Status Answer(const DriveScene& scene, const v1::FollowWaypointsRequest& request,
                    v1::FollowWaypointsResponse& response) {
  if (std::cmp_greater(request.followers_size(), scene.max_batch)) {
    return Error(reason::kLimitExceeded,
                 "followers has {} entries; the server's --max-batch is {}, so send them in parts",
                 request.followers_size(), scene.max_batch);
  }
  ASSIGN_OR_RETURN(const QueryFrame frame, QueryFrameOf(request, scene.workspace));
  ASSIGN_OR_RETURN(const FollowOptions options, Decode(request));
  RETURN_IF_ERROR(CheckFollowOptions(options));
  ASSIGN_OR_RETURN(const RouteView route_view, scene.guide.RouteViewFor(Decode(request.route())));
  for (const v1::Follower& follower : request.followers()) {
    CheckInterruptionSometimes();
    const absl::StatusOr<Followed> followed =
        MoveFollower(route_view, scene.workspace.track.pose(), options, frame, follower);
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
