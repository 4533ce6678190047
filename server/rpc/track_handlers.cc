#include "core/errors/errors.h"
#include "core/formats/track_file.h"
#include "core/text/text.h"
#include "proto/edit_codec.h"
#include "proto/model_codec.h"
#include "server/rpc/handlers.h"
#include "server/rpc/import_job.h"
#include "server/rpc/writes.h"
#include "server/session/history.h"
#include "trackd/v1/track_service.pb.h"

namespace trackd {
namespace {

// One revision of a session, as a request's `at` and `min_revision` choose it.
struct Chosen {
  std::shared_ptr<const View> latest;
  PastWorkspace past;

  template <typename Response>
  void Stamp(Response& response) const {
    response.set_revision(past.revision);
    response.set_epoch(latest->head.epoch);
  }
};

template <typename Request>
absl::StatusOr<Chosen> Choose(const Call& call, const Request& request) {
  Chosen chosen;
  ASSIGN_OR_RETURN(chosen.latest,
                   call.backend.sessions.Read(request.session(), request.min_revision()));
  ASSIGN_OR_RETURN(chosen.past, WorkspaceAt(call.backend.store, *chosen.latest, request.at()));
  return chosen;
}

}  // namespace

absl::Status Handle(const Call& call, const v1::EditTrackRequest& request,
                    v1::EditTrackResponse& response) {
  RETURN_IF_ERROR(CheckBatchSize(call.backend, "edits", request.edits().size()));
  ASSIGN_OR_RETURN(Write write, BeginWrite(call, v1::Commit::KIND_EDIT, request, request.write()));
  ASSIGN_OR_RETURN(write.batch, Decode(request.edits()));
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
  size_t bytes = 0;
  for (const PathLayout& path : layout.paths()) {
    Slot slot = path.first;
    do {
      if (bytes >= kPartBytes) {
        RETURN_IF_ERROR(send(part));
        part.Clear();
        chosen.Stamp(part);
        bytes = 0;
      }
      v1::Path* listed = part.add_paths();
      Encode(*path.path, listed);
      listed->set_length_m(path.length_m);
      for (bytes += listed->ByteSizeLong(); slot < path.end && bytes < kPartBytes; ++slot) {
        v1::Interface* interface = listed->add_interfaces();
        EncodeInWorld(layout, slot, track.pose(), interface);
        bytes += interface->ByteSizeLong();
      }
    } while (slot < path.end);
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
  EncodeInWorld(view->layout(), view->layout().SlotOf(link->interface.id), view->pose(),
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
  const Interface interface = InWorld(link->interface, view->pose());
  const int line = DecodeLine(request.line());
  RETURN_IF_ERROR(request.matching() ? CheckLine(line) : interface.GetNode(line).status());
  Stamp(*view, response);
  Encode(interface.PointAt(interface.MatchingT(line)), response.mutable_position());
  if (const Node* node = interface.MatchingNode(line)) {
    Encode(*node, response.mutable_node());
    *response.mutable_node()->mutable_position() = response.position();
  }
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ImportTrackRequest& request,
                    v1::ImportTrackResponse& response) {
  if (request.files().size() != 1)
    return Invalid("files has {} entries; a track is one file", request.files().size());
  ASSIGN_OR_RETURN(Write write, BeginImport(call, v1::Commit::KIND_IMPORT, request));
  ASSIGN_OR_RETURN(const bool retried, Recall(call, request.session(), write, response));
  ImportJob job(call, request.session(), request.files());
  if (retried) {
    job.Succeed();
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const std::vector<NamedFile> files, job.Begin());
  absl::StatusOr<ImportedTrack> imported = ImportTrack(
      files[0].content, {.format = request.format(),
                         .frame = request.frame(),
                         .closed = If(request.has_closed(), request.closed()),
                         .max_interfaces = call.backend.sessions.context().limits.max_interfaces});
  if (!imported.ok())
    return Within(fmt::format("file {}", Quote(files[0].name)), imported.status());
  write.batch.emplace_back(std::move(imported->edit));
  RETURN_IF_ERROR(Commit(call, request.session(), request.create_session(), std::move(write),
                         response, [&](const Outcome& outcome, v1::ImportTrackResponse& made) {
                           const Layout& layout = outcome.view.layout();
                           made.set_format(imported->format);
                           made.set_path_count(layout.paths().size());
                           made.set_interface_count(layout.sections().size());
                           if (!layout.paths().empty()) {
                             made.set_closed(layout.paths()[0].path->closed);
                             made.set_length_m(layout.paths()[0].length_m);
                           }
                           for (const std::string& note : imported->notes) made.add_notes(note);
                         }));
  job.Succeed();
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ExportTrackRequest& request,
                    Send<v1::ExportTrackResponse> send) {
  ASSIGN_OR_RETURN(const Chosen chosen, Choose(call, request));
  ASSIGN_OR_RETURN(const ExportedTrack exported,
                   ExportTrack(chosen.past.workspace,
                               {request.format(), request.frame(), DecodeLine(request.line())}));
  v1::ExportTrackResponse part;
  chosen.Stamp(part);
  for (const std::string& note : exported.notes) part.add_notes(note);
  for (size_t offset = 0; offset < exported.bytes.size(); offset += kPartBytes) {
    part.set_data(exported.bytes.substr(offset, kPartBytes));
    RETURN_IF_ERROR(send(part));
    part.clear_notes();
  }
  return absl::OkStatus();
}

}  // namespace trackd
