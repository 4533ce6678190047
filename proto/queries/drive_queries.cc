#include "proto/queries/drive_queries.h"

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/road/locate/route_choice.h"
#include "core/sim/batch/framed.h"
#include "core/sim/saved_drive.h"
#include "proto/codec/model_codec.h"
#include "proto/codec/reasons.h"
#include "proto/queries/drive_codec.h"

namespace trackd {
namespace {

absl::Status MakeRoomForAnswer(const DriveScene& scene, const CarBatch& batch,
                               DriveMemory& memory) {
  constexpr std::chrono::seconds kPatience(30);
  const size_t bytes = memory.answer_bytes = MostAnswerBytes(batch, memory.ticker);
  if (bytes > scene.max_answer_bytes) {
    return Error(
        reason::kLimitExceeded,
        "the answers to {} cars would be over {} MB; ask for less, or for {} cars at a time",
        batch.size(), ((scene.max_answer_bytes - 1) >> 20) + 1,
        scene.max_answer_bytes / ((bytes - 1) / batch.size() + 1));
  }
  if (bytes <= kMaxAnswerBytes || scene.answer_memory == nullptr) return absl::OkStatus();
  memory.answer_room = scene.answer_memory->TryTake(2 * bytes, kPatience);
  if (memory.answer_room != nullptr) return absl::OkStatus();
  return Error(reason::kRateLimited,
               "other answers of over 4 MB have held the server's memory for them for {} s; try "
               "again later",
               kPatience.count());
}

// A client may ask for one of its own accord, so one that does not fit is no error.
void AddCheckpoint(const DriveScene& scene, DriveMemory& memory, v1::DriveResponse& response) {
  constexpr size_t kPieceBytes = 1 << 20;
  std::vector<std::string> pieces = SaveCars(memory.ticker, kPieceBytes);
  size_t bytes = memory.answer_bytes;
  for (const std::string& piece : pieces) bytes += piece.size();
  if (bytes > scene.max_answer_bytes) return;
  memory.answer_bytes = bytes;
  for (std::string& piece : pieces) response.add_checkpoint(std::move(piece));
}

absl::Status AnswerCars(const DriveScene& scene, const v1::CarBatch& message,
                        const std::shared_ptr<Traffic>& traffic, DriveMemory& memory,
                        v1::CarAnswers& answers) {
  ASSIGN_OR_RETURN(const CarBatch batch,
                   memory.codec.Read(message, scene.workspace, scene.max_batch));
  RETURN_IF_ERROR(MakeRoomForAnswer(scene, batch, memory));
  ASSIGN_OR_RETURN(const CarFaults faults,
                   memory.ticker.Tick({scene.guide, scene.workspace.track.pose(), traffic,
                                       scene.race, scene.workers},
                                      batch, memory.codec.Prepare(batch, answers)));
  memory.codec.Finish(message, faults, answers);
  return absl::OkStatus();
}

absl::Status AnswerQuery(DriveScene scene, const v1::CarBatch& message, DriveMemory& memory,
                         v1::CarAnswers& answers) {
  if (message.has_bodies())
    return Invalid("bodies is given, and QueryCars keeps nothing; use a Drive stream");
  scene.race = nullptr;
  return AnswerCars(scene, message, nullptr, memory, answers);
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
  DriveMemory memory(scene.max_batch);
  return AnswerQuery(scene, request.cars(), memory, *response.mutable_cars());
}

absl::Status Answer(const DriveScene& scene, const v1::DriveRequest& request,
                    const std::shared_ptr<Traffic>& traffic, DriveMemory& memory,
                    v1::DriveResponse& response) {
  response.clear_checkpoint();
  if (!request.checkpoint().empty())
    RETURN_IF_ERROR(Within("checkpoint", RestoreCars(request.checkpoint(), memory.ticker)));
  memory.ticker.Forget(ValuesOf(request.forget_ids()));
  if (request.as_query()) {
    DriveMemory own(scene.max_batch);
    RETURN_IF_ERROR(AnswerQuery(scene, request.cars(), own, *response.mutable_cars()));
    memory.answer_bytes = own.answer_bytes;
    memory.answer_room = std::move(own.answer_room);
  } else {
    RETURN_IF_ERROR(AnswerCars(scene, request.cars(), traffic, memory, *response.mutable_cars()));
  }
  if (request.wants_checkpoint()) AddCheckpoint(scene, memory, response);
  return absl::OkStatus();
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
