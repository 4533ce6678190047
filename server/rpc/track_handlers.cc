#include "core/errors/errors.h"
#include "core/formats/track_file.h"
#include "core/text/text.h"
#include "proto/edit_codec.h"
#include "proto/model_codec.h"
#include "server/rpc/handlers.h"
#include "server/rpc/import_job.h"
#include "trackd/v1/track_service.pb.h"

namespace trackd {

absl::Status Handle(Backend& backend, const v1::EditTrackRequest& request,
                    v1::EditTrackResponse& response) {
  RETURN_IF_ERROR(CheckBatchSize(backend, "edits", request.edits().size()));
  ASSIGN_OR_RETURN(const EditBatch batch, Decode(request.edits()));
  ASSIGN_OR_RETURN(const Session::Edited edited,
                   backend.sessions.Edit(request.session(), false, batch));
  Stamp(*edited.view, response);
  Encode(edited.results, response.mutable_results());
  return absl::OkStatus();
}

absl::Status Handle(Backend& backend, const v1::GetTrackRequest& request,
                    const Stream<v1::GetTrackResponse>& stream) {
  ASSIGN_OR_RETURN(const auto view,
                   backend.sessions.Read(request.session(), request.min_revision()));
  v1::GetTrackResponse part;
  Stamp(*view, part);
  Encode(view->pose(), part.mutable_pose());
  Encode(view->workspace.settings, part.mutable_settings());
  size_t bytes = 0;
  for (const PathLayout& path : view->layout().paths()) {
    Slot slot = path.first;
    do {
      if (bytes >= kPartBytes) {
        RETURN_IF_ERROR(stream.send(part));
        part.Clear();
        Stamp(*view, part);
        bytes = 0;
      }
      v1::Path* listed = part.add_paths();
      Encode(*path.path, listed);
      listed->set_length_m(path.length_m);
      for (bytes += listed->ByteSizeLong(); slot < path.end && bytes < kPartBytes; ++slot) {
        v1::Interface* interface = listed->add_interfaces();
        EncodeInWorld(view->layout(), slot, view->pose(), interface);
        bytes += interface->ByteSizeLong();
      }
    } while (slot < path.end);
  }
  return stream.send(part);
}

absl::Status Handle(Backend& backend, const v1::GetInterfaceRequest& request,
                    v1::GetInterfaceResponse& response) {
  ASSIGN_OR_RETURN(const auto view,
                   backend.sessions.Read(request.session(), request.min_revision()));
  const Track& track = view->workspace.track;
  ASSIGN_OR_RETURN(const Link* link, track.GetLink(InterfaceId{request.interface_id()}));
  Stamp(*view, response);
  EncodeInWorld(view->layout(), view->layout().SlotOf(link->interface.id), view->pose(),
                response.mutable_interface());
  if (const Interface* before = track.Before(*link)) response.set_previous_id(Number(before->id));
  if (const Interface* after = track.After(*link)) response.set_next_id(Number(after->id));
  return absl::OkStatus();
}

absl::Status Handle(Backend& backend, const v1::GetNodeRequest& request,
                    v1::GetNodeResponse& response) {
  ASSIGN_OR_RETURN(const auto view,
                   backend.sessions.Read(request.session(), request.min_revision()));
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

absl::Status Handle(Backend& backend, const v1::ImportTrackRequest& request,
                    v1::ImportTrackResponse& response, const Cancelled& cancelled) {
  if (request.files().size() != 1)
    return Invalid("files has {} entries; a track is one file", request.files().size());
  ImportJob job(backend, request.session(), request.files());
  ASSIGN_OR_RETURN(const std::vector<NamedFile> files, job.Begin(cancelled));
  absl::StatusOr<ImportedTrack> imported =
      ImportTrack(files[0].content, {.format = request.format(),
                                     .frame = request.frame(),
                                     .closed = If(request.has_closed(), request.closed()),
                                     .max_interfaces = backend.sessions.limits().max_interfaces});
  if (!imported.ok())
    return Within(fmt::format("file {}", Quote(files[0].name)), imported.status());
  ASSIGN_OR_RETURN(const Session::Edited edited,
                   backend.sessions.Edit(request.session(), request.create_session(),
                                         {std::move(imported->edit)}));
  job.Succeed();

  Stamp(*edited.view, response);
  response.set_format(imported->format);
  const Layout& layout = edited.view->layout();
  response.set_path_count(layout.paths().size());
  response.set_interface_count(layout.sections().size());
  if (!layout.paths().empty()) {
    response.set_closed(layout.paths()[0].path->closed);
    response.set_length_m(layout.paths()[0].length_m);
  }
  for (const std::string& note : imported->notes) response.add_notes(note);
  return absl::OkStatus();
}

absl::Status Handle(Backend& backend, const v1::ExportTrackRequest& request,
                    const Stream<v1::ExportTrackResponse>& stream) {
  ASSIGN_OR_RETURN(const auto view,
                   backend.sessions.Read(request.session(), request.min_revision()));
  ASSIGN_OR_RETURN(const ExportedTrack exported,
                   ExportTrack(view->workspace,
                               {request.format(), request.frame(), DecodeLine(request.line())}));
  v1::ExportTrackResponse part;
  Stamp(*view, part);
  for (const std::string& note : exported.notes) part.add_notes(note);
  for (size_t offset = 0; offset < exported.bytes.size(); offset += kPartBytes) {
    part.set_data(exported.bytes.substr(offset, kPartBytes));
    RETURN_IF_ERROR(stream.send(part));
    part.clear_notes();
  }
  return absl::OkStatus();
}

}  // namespace trackd
