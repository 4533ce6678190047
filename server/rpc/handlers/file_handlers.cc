// The track's RPCs that move files in and out.
#include "core/base/text.h"
#include "core/formats/track_file.h"
#include "core/world/exact_ground.h"
#include "proto/codec/model_codec.h"
#include "proto/queries/drive_codec.h"
#include "server/rpc/handlers.h"
#include "server/rpc/handlers/chosen.h"
#include "server/rpc/handlers/import_job.h"
#include "server/rpc/handlers/import_target.h"
#include "server/rpc/handlers/writes.h"
#include "trackd/v1/track_service.pb.h"

namespace trackd {
namespace {

ImportOptions OptionsOf(const Call& call, const v1::ImportTrackRequest& request,
                        std::vector<NamedFile>& files) {
  ImportOptions options{.format = request.format(),
                        .frame = request.frame(),
                        .closed = If(request.has_closed(), request.closed()),
                        .max_interfaces = call.backend.sessions.context().limits.max_interfaces,
                        .line = DecodeSmall(request.line()),
                        .width_m = If(request.has_width_m(), request.width_m()),
                        .name = files[0].name};
  for (NamedFile& file : std::span(files).subspan(1))
    options.side_files.push_back({file.name, std::move(file.content)});
  return options;
}

void Describe(const Layout& layout, const ImportedTrack& imported,
              v1::ImportTrackResponse& response) {
  response.set_format(imported.format);
  response.set_path_count(layout.paths().size());
  response.set_interface_count(layout.sections().size());
  if (!layout.paths().empty()) {
    response.set_closed(layout.paths()[0].path->closed);
    response.set_length_m(layout.paths()[0].length_m);
  }
  for (const std::string& note : imported.notes) response.add_notes(note);
}

// What is added to a track is merged with the edits that came while it was read.
void NoteKeptValues(const Outcome& outcome, v1::ImportTrackResponse& response) {
  size_t kept = 0;
  for (const EditResult& result : outcome.results) kept += result.skipped.size();
  if (kept == 0) return;
  response.add_notes(fmt::format(
      "warning: {} of its values were left as others set them during the import", kept));
}

absl::Status ReadAndCommit(const Call& call, const v1::ImportTrackRequest& request, ImportJob& job,
                           Write write, v1::ImportTrackResponse& response) {
  ASSIGN_OR_RETURN(std::vector<NamedFile> files, job.Begin());
  ImportOptions options = OptionsOf(call, request, files);
  ImportedTrack imported;
  const auto read = [&](const Workspace& workspace) -> absl::Status {
    options.Into(workspace);
    absl::StatusOr<ImportedTrack> result = ImportTrack(files[0].content, options);
    if (!result.ok()) return Within(fmt::format("file {}", Quote(files[0].name)), result.status());
    imported = *std::move(result);
    return absl::OkStatus();
  };
  // The file is read outside the session's write lock, and again only if a commit meanwhile has
  // changed what the result depends on.
  ASSIGN_OR_RETURN(Workspace basis,
                   WorkspaceToImportInto(call, request.session(), request.create_session()));
  RETURN_IF_ERROR(read(basis));
  write.batch = imported.Batch();
  auto& plan = imported.adds_to_track ? write.slow_plan : write.plan;
  plan = [&](const View& view) -> absl::StatusOr<EditBatch> {
    const Workspace& now = view.workspace;
    if (now.PlacementForImport() != options.placement || now.meshes.empty() == options.has_meshes ||
        (imported.adds_to_track && now.track != basis.track)) {
      basis = now;
      RETURN_IF_ERROR(read(basis));
    }
    return imported.Batch();
  };
  return Commit(call, request.session(), request.create_session(), std::move(write), response,
                [&](const Outcome& outcome, v1::ImportTrackResponse& made) {
                  Describe(outcome.view.layout(), imported, made);
                  NoteKeptValues(outcome, made);
                });
}

}  // namespace

absl::Status Handle(const Call& call, const v1::ImportTrackRequest& request,
                    v1::ImportTrackResponse& response) {
  ASSIGN_OR_RETURN(const Write write, BeginImport(call, v1::Commit::KIND_IMPORT, request));
  ImportJob job(call, request.session(), request.files());
  RETURN_IF_ERROR(AttemptOnce(call, request.session(), write, response,
                              [&] { return ReadAndCommit(call, request, job, write, response); }));
  job.Succeed();
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ExportTrackRequest& request,
                    Send<v1::ExportTrackResponse> send) {
  ASSIGN_OR_RETURN(const Chosen chosen, Choose(call, request));
  ExportOptions options{request.format(), request.frame(), DecodeSmall(request.line()),
                        request.vehicle()};
  if (chosen.past.workspace.meshes == chosen.latest->workspace.meshes)
    options.ground = PatchesOf(chosen.latest->world);
  ASSIGN_OR_RETURN(ExportedTrack exported, ExportTrack(chosen.past.workspace, options));
  v1::ExportTrackResponse part;
  chosen.Stamp(part);
  constexpr size_t kMaxNotes = 100;
  for (const std::string& note :
       std::span(exported.notes).first(std::min(kMaxNotes, exported.notes.size())))
    part.add_notes(note);
  exported.side_files.insert(exported.side_files.begin(), {"", std::move(exported.bytes)});
  for (const SideFile& file : exported.side_files) {
    part.set_side_file(file.name);
    for (size_t offset = 0; offset < file.bytes.size(); offset += kPartBytes) {
      part.set_data(file.bytes.substr(offset, kPartBytes));
      RETURN_IF_ERROR(send(part));
      part.clear_notes();
    }
  }
  return absl::OkStatus();
}

}  // namespace trackd
