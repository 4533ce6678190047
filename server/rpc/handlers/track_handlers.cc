#include "core/base/errors.h"
#include "core/formats/vehicles/vehicle_csv.h"
#include "proto/codec/edit_codec.h"
#include "proto/codec/model_codec.h"
#include "server/rpc/handlers.h"
#include "server/rpc/handlers/chosen.h"
#include "server/rpc/handlers/writes.h"
#include "trackd/v1/track_service.pb.h"

namespace trackd {
namespace {}  // namespace

absl::Status Handle(const Call& call, const v1::EditTrackRequest& request,
                    v1::EditTrackResponse& response) {
  RETURN_IF_ERROR(CheckBatchSize(call.backend, "edits", request.edits().size()));
  ASSIGN_OR_RETURN(Write write, BeginWrite(call, v1::Commit::KIND_EDIT, request, request.write()));
  ASSIGN_OR_RETURN(write.batch, Decode(request.edits()));
  for (int i = 0; i < request.edits_size(); ++i) {
    const auto& files = request.edits(i).put_vehicle().table_files();
    if (files.empty()) continue;
    RETURN_IF_ERROR(Within(
        fmt::format("edits[{}]", i),
        AddVehicleTables({files.begin(), files.end()}, std::get<PutVehicle>(write.batch[i]))));
  }
  ASSIGN_OR_RETURN(Expectations of_edits, DecodeExpectations(request.edits()));
  write.expected.interfaces = std::move(of_edits.interfaces);
  return Commit(call, request.session(), false, std::move(write), response,
                [](const Outcome& outcome, v1::EditTrackResponse& made) {
                  Encode(outcome.results, made.mutable_results());
                });
}

absl::Status Handle(const Call& call, const v1::GetTrackRequest& request,
                    Send<v1::GetTrackResponse> send) {
  ASSIGN_OR_RETURN(const Chosen chosen, Choose(call, request));
  const Track& track = chosen.past.workspace.track;
  std::optional<Layout> earlier;
  const Layout& layout = chosen.past.revision == chosen.latest->head.revision
                             ? chosen.latest->layout()
                             : earlier.emplace(track);
  v1::GetTrackResponse part;
  chosen.Stamp(part);
  Encode(track.pose(), part.mutable_pose());
  Encode(chosen.past.workspace.settings, part.mutable_settings());
  part.set_weather_grip(track.weather_grip());
  size_t bytes = 0;
  const auto send_if_full = [&]() -> absl::Status {
    if (bytes < kPartBytes) return absl::OkStatus();
    RETURN_IF_ERROR(send(part));
    part.Clear();
    chosen.Stamp(part);
    bytes = 0;
    return absl::OkStatus();
  };
  for (const PathLayout& path : layout.paths()) {
    Slot slot = path.first;
    do {
      RETURN_IF_ERROR(send_if_full());
      v1::Path* listed = part.add_paths();
      Encode(*path.path, listed);
      listed->set_length_m(path.length_m);
      for (bytes += listed->ByteSizeLong(); slot < path.end && bytes < kPartBytes; ++slot) {
        v1::Interface* iface = listed->add_interfaces();
        EncodeInWorld(layout, slot, track.pose(), iface);
        bytes += iface->ByteSizeLong();
      }
    } while (slot < path.end);
  }
  for (const Zone& zone : track.zones()) {
    RETURN_IF_ERROR(send_if_full());
    v1::Zone* listed = part.add_zones();
    Encode(zone, listed);
    bytes += listed->ByteSizeLong();
  }
  return send(part);
}

absl::Status Handle(const Call& call, const v1::GetInterfaceRequest& request,
                    v1::GetInterfaceResponse& response) {
  ASSIGN_OR_RETURN(const auto view,
                   call.backend.sessions.Read(request.session(), request.min_revision()));
  const Track& track = view->workspace.track;
  ASSIGN_OR_RETURN(const Link* link, track.GetLink(InterfaceId{request.interface_id()}));
  Stamp(*view, response);
  EncodeInWorld(view->layout(), view->layout().SlotOf(link->iface.id), view->pose(),
                response.mutable_interface());
  if (const Interface* before = track.Before(*link)) response.set_previous_id(Number(before->id));
  if (const Interface* after = track.After(*link)) response.set_next_id(Number(after->id));
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::GetNodeRequest& request,
                    v1::GetNodeResponse& response) {
  ASSIGN_OR_RETURN(const auto view,
                   call.backend.sessions.Read(request.session(), request.min_revision()));
  ASSIGN_OR_RETURN(const Link* link,
                   view->workspace.track.GetLink(InterfaceId{request.interface_id()}));
  const Interface iface = InWorld(link->iface, view->pose());
  const int line = DecodeSmall(request.line());
  RETURN_IF_ERROR(request.matching() ? CheckLine(line) : iface.GetNode(line).status());
  Stamp(*view, response);
  Encode(iface.PointAt(iface.MatchingT(line)), response.mutable_position());
  if (const Node* node = iface.MatchingNode(line)) {
    Encode(*node, response.mutable_node());
    *response.mutable_node()->mutable_position() = response.position();
  }
  return absl::OkStatus();
}

}  // namespace trackd
