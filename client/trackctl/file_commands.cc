// Commands that move whole tracks in and out.
#include "client/trackctl/local_files.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "core/errors/errors.h"
#include "core/formats/sample_circuit.h"
#include "core/formats/track_file.h"
#include "core/text/text.h"

namespace trackd {
namespace {

absl::Status Import(const Invocation& call) {
  if (call.Has("--closed") && call.Has("--open"))
    return Invalid("give --closed or --open, not both");
  auto request = ForSession<v1::ImportTrackRequest>(call);
  request.set_create_session(true);
  request.set_format(call.Text("--format"));
  request.set_frame(call.Text("--frame"));
  if (call.Has("--closed") || call.Has("--open")) request.set_closed(call.Has("--closed"));
  const std::filesystem::path path = call.Text("FILE");
  ASSIGN_OR_RETURN(const std::string content, ReadLocalFile(path));
  Uploader uploader(call);
  RETURN_IF_ERROR(uploader.Send(path.filename(), content, request.add_files()));
  ASSIGN_OR_RETURN(const v1::ImportTrackResponse r, SendWrite(call, request));
  uploader.Done();
  return Print(
      call, r,
      fmt::format("revision {}: imported {} on {}; the main path is {}, {:.1f} m{}", r.revision(),
                  Count(r.interface_count(), "interface"), Count(r.path_count(), "path"),
                  r.closed() ? "closed" : "open", r.length_m(), Notes(r.notes())));
}

absl::Status Export(const Invocation& call) {
  const std::string path = call.Text("FILE");
  auto request = ForSession<v1::ExportTrackRequest>(call);
  request.set_format(call.Has("--format")         ? call.Text("--format")
                     : ExtensionOf(path) == "csv" ? kCenterlineCsvFormat
                                                  : kJsonFormat);
  request.set_frame(call.Text("--frame"));
  ReadVersion(call.Text("--revision"), request.mutable_at());
  request.set_line(call.Whole("--line"));
  v1::ExportTrackResponse summary;
  std::string content;
  RETURN_IF_ERROR(call.client.Call(request, [&](const v1::ExportTrackResponse& part) {
    content += part.data();
    summary.MergeFrom(part);
    summary.clear_data();
  }));
  RETURN_IF_ERROR(WriteLocalFile(path, content));
  if (path != "-") {
    return Print(call, summary,
                 fmt::format("wrote revision {} to {} as {}{}", summary.revision(), path,
                             request.format(), Notes(summary.notes())));
  }
  for (const std::string& note : summary.notes()) fmt::print(stderr, "{}\n", note);
  return absl::OkStatus();
}

absl::Status Sample(const Invocation& call) {
  const std::filesystem::path folder = call.Text("DIR");
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return Invalid("cannot create {}: {}", folder.string(), error.message());
  const SampleCircuit sample = MakeSampleCircuit();
  ASSIGN_OR_RETURN(const ExportedTrack track, ExportTrack({.track = sample.track}, {}));
  const std::string track_path = folder / "sample.json";
  const std::string mesh_path = folder / "sample.obj";
  RETURN_IF_ERROR(WriteLocalFile(track_path, track.bytes));
  RETURN_IF_ERROR(WriteLocalFile(mesh_path, sample.obj));
  return PrintLine(call.json ? TextsToJson({{"track", track_path}, {"mesh", mesh_path}})
                             : fmt::format("wrote {} and {}", track_path, mesh_path));
}

}  // namespace

std::vector<Command> FileCommands() {
  const Parameter frame{"--frame", Takes::kText, "F",
                        "The file's axes: unity, gltf, godot, blender, ros or unreal"};
  return {
      {"import", "Replace a session's track with a file's, creating the session if it is new",
       Writing({{"FILE", Takes::kText, "FILE", "The track, or - for standard input"},
                {"--format", Takes::kText, "F",
                 "json or centerline-csv; by default, as the content looks"},
                frame,
                {"--closed", Takes::kNothing, "",
                 "The main path is a loop, whatever the file suggests"},
                {"--open", Takes::kNothing, "",
                 "The main path has two ends, whatever the file suggests"}}),
       Import},
      {"export", "Write a session's track to a file",
       InSession({{"FILE", Takes::kText, "FILE", "Where to write, or - for standard output"},
                  {"--format", Takes::kText, "F",
                   "json or centerline-csv; by default, as FILE's extension suggests"},
                  frame,
                  {"--line", Takes::kLine, "K", "The race line that a CSV follows; 0 by default"},
                  VersionParameter()}),
       Export},
      {"sample",
       "Write the sample circuit's track and mesh; needs no server",
       {{"DIR", Takes::kText, "DIR", "Where to put sample.json and sample.obj"}},
       Sample}};
}

}  // namespace trackd
