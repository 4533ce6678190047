#include "core/base/errors.h"
#include "core/validate/findings.h"
#include "core/validate/line_findings.h"
#include "core/world/exact_ground.h"
#include "core/world/world.h"
#include "proto/codec/model_codec.h"
#include "proto/queries/drive_codec.h"
#include "proto/queries/drive_queries.h"
#include "server/rpc/handlers.h"
#include "server/rpc/handlers/exchanges.h"
#include "trackd/v1/track_service.pb.h"

namespace trackd {
namespace {

DriveScene SceneOf(const Call& call, const View& view) {
  return {view.workspace, *view.guide, call.backend.limits.max_batch, nullptr,
          call.backend.workers};
}

World WorldOf(const View& view, const v1::Ground& ground) {
  return ground.ignore_meshes() ? World() : view.world;
}

template <typename Request, typename Response>
absl::StatusOr<std::shared_ptr<const View>> Read(const Call& call, const Request& request,
                                                 Response& response) {
  ASSIGN_OR_RETURN(auto view,
                   call.backend.sessions.Read(request.session(), request.min_revision()));
  Stamp(*view, response);
  return view;
}

template <typename Request, typename Response>
absl::Status Query(const Call& call, const Request& request, Response& response) {
  ASSIGN_OR_RETURN(const auto view, Read(call, request, response));
  return Answer(SceneOf(call, *view), request, response);
}

// The answer and its room are let go before the last part, after which a stream may long be idle.
absl::StatusOr<bool> ReplyInParts(std::string answer, Capacity::Share room,
                                  Reply<v1::DriveResponse> reply) {
  v1::DriveResponse part;
  for (size_t at = 0;; at += kMaxAnswerBytes) {
    part.set_part(answer.substr(at, kMaxAnswerBytes));
    part.set_parts_left((answer.size() - at - 1) / kMaxAnswerBytes);
    if (part.parts_left() == 0) break;
    ASSIGN_OR_RETURN(const bool more, reply(part));
    if (!more) return false;
  }
  std::string().swap(answer);
  room = nullptr;
  return reply(part);
}

}  // namespace

absl::Status Handle(const Call& call, const v1::GetSpeedRequest& request,
                    v1::GetSpeedResponse& response) {
  return Query(call, request, response);
}

absl::Status Handle(const Call& call, const v1::QueryCarsRequest& request,
                    v1::QueryCarsResponse& response) {
  return Query(call, request, response);
}

absl::Status Handle(const Call& call, const v1::FollowWaypointsRequest& request,
                    v1::FollowWaypointsResponse& response) {
  return Query(call, request, response);
}

absl::Status Handle(const Call& call, const v1::ChooseRouteRequest& request,
                    v1::ChooseRouteResponse& response) {
  return Query(call, request, response);
}

absl::Status Handle(const Call& call, const v1::ListVehiclesRequest& request,
                    v1::ListVehiclesResponse& response) {
  return Query(call, request, response);
}

absl::Status Handle(const Call& call, v1::DriveRequest& request, Reply<v1::DriveResponse> reply) {
  constexpr size_t kMaxPartedBytes = 256 << 20;
  DriveMemory memory(call.backend.limits.max_batch);
  std::string parted;  // The last answer in binary form, if it is to be sent in parts.
  const auto answer = [&](Session& session, const View& view, v1::DriveResponse& response) {
    const auto& traffic = request.cars().has_bodies() ? session.LiveTraffic() : session.traffic();
    DriveScene scene = SceneOf(call, view);
    const bool races = std::ranges::count(request.cars().outputs(), v1::OUTPUT_RACE) > 0;
    scene.race = races ? session.LiveRace() : session.race();
    if (request.accepts_parts()) scene.max_answer_bytes = kMaxPartedBytes;
    scene.answer_memory = &call.backend.answer_memory;
    RETURN_IF_ERROR(Answer(scene, request, traffic, memory, response));
    session.context().metrics.CountCars(request.cars().positions_size() / 3);
    if (memory.answer_bytes <= kMaxAnswerBytes) return absl::OkStatus();
    Stamp(view, response);
    parted = response.SerializeAsString();
    v1::DriveResponse().Swap(&response);
    return absl::OkStatus();
  };
  const auto send = [&](const v1::DriveResponse& response) {
    if (parted.empty()) return reply(response);
    return ReplyInParts(std::exchange(parted, {}), std::move(memory.answer_room), reply);
  };
  return AnswerEach(call, request, Reply<v1::DriveResponse>(send), answer);
}

absl::Status Handle(const Call& call, const v1::GetGridRequest& request,
                    v1::GetGridResponse& response) {
  ASSIGN_OR_RETURN(const auto view, Read(call, request, response));
  ASSIGN_OR_RETURN(
      const RouteView route_view,
      view->guide->RouteViewFor({.reversed = request.reversed(), .ignores_switches = true}));
  ASSIGN_OR_RETURN(const Vehicle vehicle, FindVehicle(request.vehicle(), view->workspace.vehicles));
  ASSIGN_OR_RETURN(const SnapOptions ground, Decode(request.ground(), view->workspace.settings));
  ASSIGN_OR_RETURN(const QueryFrame frame, QueryFrameOf(request, view->workspace));
  GridOptions options{.count = request.count(), .gap_m = If(request.has_gap_m(), request.gap_m())};
  if (request.columns() > 0) options.columns = request.columns();
  ASSIGN_OR_RETURN(const std::vector<SpawnPose> spots,
                   LayGrid({route_view, view->pose(), vehicle,
                            ExactGround(WorldOf(*view, request.ground())), ground},
                           options));
  for (const SpawnPose& spot : spots) Encode(route_view.road(), spot, frame, response.add_spots());
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::GetRespawnRequest& request,
                    v1::GetRespawnResponse& response) {
  ASSIGN_OR_RETURN(const auto view, Read(call, request, response));
  if (!request.has_position()) return Invalid("position is missing; give the car's");
  ASSIGN_OR_RETURN(const Profile profile, Decode(request.driver(), view->workspace.vehicles));
  ASSIGN_OR_RETURN(const RouteView route_view, view->guide->RouteViewFor(profile.route));
  ASSIGN_OR_RETURN(const SnapOptions ground, Decode(request.ground(), view->workspace.settings));
  ASSIGN_OR_RETURN(const QueryFrame frame, QueryFrameOf(request, view->workspace));
  ASSIGN_OR_RETURN(
      const SpawnPose spot,
      FindRespawn({route_view, view->pose(), profile.vehicle,
                   ExactGround(WorldOf(*view, request.ground())), ground},
                  frame.PointIn(Decode(request.position())), request.hint(), request.run_up_m()));
  Encode(route_view.road(), spot, frame, response.mutable_spot());
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ValidateTrackRequest& request,
                    Send<v1::ValidateTrackResponse> send) {
  constexpr int kFindingsInPart = 4096;
  v1::ValidateTrackResponse part;
  ASSIGN_OR_RETURN(const auto view, Read(call, request, part));
  ASSIGN_OR_RETURN(const RouteView route_view,
                   view->guide->RouteViewFor({.ignores_switches = true}));
  ASSIGN_OR_RETURN(const Vehicle vehicle, FindVehicle(request.vehicle(), view->workspace.vehicles));
  ASSIGN_OR_RETURN(const SnapOptions ground, Decode(request.ground(), view->workspace.settings));
  ASSIGN_OR_RETURN(const Capacity::Share memory, call.ReserveCopies(view->workspace, 1));
  const World world = WorldOf(*view, request.ground());
  if (world.meshes().empty()) part.add_notes("the interfaces were not checked against a mesh");
  const auto line = static_cast<int>(request.line());
  RETURN_IF_ERROR(CheckLine(request.line()));
  if (!CanInspectLine(route_view.road(), vehicle, line))
    part.add_notes("the line was not checked, as the track is too long for so short a vehicle");
  for (const Finding& finding : Inspect({route_view, view->pose(), vehicle, world, ground}, line)) {
    if (part.findings_size() == kFindingsInPart) {
      RETURN_IF_ERROR(send(part));
      part.clear_findings();
      part.clear_notes();
    }
    const Section& section = route_view.road().sections()[finding.slot];
    v1::Finding* added = part.add_findings();
    added->set_kind(static_cast<v1::Finding::Kind>(finding.kind));
    added->set_warning(finding.IsWarning());
    added->set_path_id(Number(route_view.road().paths()[section.path].path->id));
    added->set_interface_id(Number(section.iface->id));
    Encode(view->pose().ToWorld(section.iface->position), added->mutable_position());
    added->set_message(finding.message);
  }
  return send(part);
}

}  // namespace trackd
