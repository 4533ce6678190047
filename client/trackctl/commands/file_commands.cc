// Commands that move whole tracks in and out.
#include "client/trackctl/local_files.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "client/trackctl/side_files.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/formats/samples/sample_circuit.h"
#include "core/formats/samples/sample_railway.h"
#include "core/formats/track_file.h"

namespace trackd {
namespace {

namespace fs = std::filesystem;

absl::Status Import(const Invocation& call) {
  if (call.Has("--closed") && call.Has("--open"))
    return Invalid("give --closed or --open, not both");
  auto request = ForSession<v1::ImportTrackRequest>(call);
  request.set_create_session(true);
  request.set_format(call.Text("--format"));
  request.set_frame(call.Text("--frame"));
  request.set_line(call.Whole("--line"));
  if (call.Has("--width")) request.set_width_m(call.Number("--width"));
  if (call.Has("--closed") || call.Has("--open")) request.set_closed(call.Has("--closed"));
  const fs::path path = TrackFileAt(call.Text("FILE"));
  ASSIGN_OR_RETURN(std::string content, ReadLocalFile(path));
  std::map<std::string, fs::path> side_files;
  for (const fs::path other : call.All("--with")) side_files[other.filename()] = other;
  if (side_files.empty() && !call.Has("--alone")) {
    for (const fs::path& name : SideFilesOfTrack(path, content))
      side_files[name] = path.parent_path() / name;
  }
  Uploader uploader(call);
  RETURN_IF_ERROR(uploader.Send(path.filename(), content, request.add_files()));
  for (const auto& [name, other] : side_files) {
    ASSIGN_OR_RETURN(content, ReadLocalFile(other));
    RETURN_IF_ERROR(uploader.Send(name, content, request.add_files()));
  }
  ASSIGN_OR_RETURN(const v1::ImportTrackResponse r, SendWrite(call, request));
  uploader.Done();
  return Print(
      call, r,
      fmt::format(
          "revision {}: imported {}; the track has {} on {}, and the main path is {}, {:.1f} m{}",
          r.revision(), r.format(), Count(r.interface_count(), "interface"),
          Count(r.path_count(), "path"), r.closed() ? "closed" : "open", r.length_m(),
          Notes(r.notes())));
}

std::string FormatFor(const std::string& path) {
  const std::string extension = ExtensionOf(path);
  if (extension == "csv") return kCenterlineCsvFormat;
  if (extension == "xml") return kStkFormat;
  if (extension == "trackd") return kShipFormat;
  if (extension == "ai") return kAssettoCorsaFormat;
  // The last of these get the server's list of formats, rather than JSON under their name.
  return std::ranges::count(WordsOf("obj gltf glb svg ply fbx stl dae png pdf tmx"), extension) > 0
             ? extension
             : kJsonFormat;
}

absl::Status Export(const Invocation& call) {
  const std::string path = call.Text("FILE");
  auto request = ForSession<v1::ExportTrackRequest>(call);
  request.set_format(call.Has("--format") ? call.Text("--format") : FormatFor(path));
  request.set_frame(call.Text("--frame"));
  ReadVersion(call.Text("--revision"), request.mutable_at());
  request.set_line(call.Whole("--line"));
  request.set_vehicle(call.Text("--vehicle"));
  v1::ExportTrackResponse summary;
  std::map<std::string, std::string> files;
  RETURN_IF_ERROR(call.client.Call(request, [&](const v1::ExportTrackResponse& part) {
    files[part.side_file()] += part.data();
    summary.MergeFrom(part);
    summary.clear_data();
  }));
  RETURN_IF_ERROR(WriteLocalFile(path, files[""]));
  std::string written = path;
  // Only these two are written, whatever name a server gives.
  for (const char* usual : {kStkGraphFile, kPitLaneFile}) {
    const fs::path beside = SideFileFor(path, usual);
    if (!files.contains(usual)) {
      const bool stale = usual == std::string_view(kPitLaneFile) &&
                         request.format() == kAssettoCorsaFormat && fs::exists(beside);
      if (stale)
        summary.add_notes(fmt::format("warning: {} is not of this export, and was left as it is",
                                      beside.string()));
    } else if (path == "-") {
      summary.add_notes(
          fmt::format("warning: {} was not written; give a file's name to get it", usual));
    } else {
      RETURN_IF_ERROR(WriteLocalFile(beside, files[usual]));
      written += " and " + beside.string();
    }
  }
  if (path != "-") {
    return Print(call, summary,
                 fmt::format("wrote revision {} to {} as {}{}", summary.revision(), written,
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
  const SampleRailway railway = MakeSampleRailway();
  for (const SideFile& file : {railway.map, railway.tileset, railway.picture})
    RETURN_IF_ERROR(WriteLocalFile(folder / file.name, file.bytes));
  const std::string map_path = folder / railway.map.name;
  return PrintLine(
      call.json ? TextsToJson({{"track", track_path}, {"mesh", mesh_path}, {"railway", map_path}})
                : fmt::format("wrote {} and {}, and {} with its tileset", track_path, mesh_path,
                              map_path));
}

}  // namespace

std::vector<Command> FileCommands() {
  const Parameter frame{"--frame", Takes::kText, "F",
                        "The file's axes: unity, gltf, godot, blender, ros, unreal or stk"};
  return {
      {"import",
       "Replace a session's track with a file's, or add a race line to it; creates the session if "
       "it is new",
       Writing(
           {{"FILE", Takes::kText, "FILE", "The track, or - for standard input"},
            {"--format", Takes::kText, "F",
             "json, centerline-csv, raceline-csv, edges-csv, stk, assetto-corsa, vertex-path, "
             "tiled or ship; by default, as the content looks"},
            {"--line", Takes::kLine, "K",
             "The line that a race-line CSV is written to; 0 by default"},
            {"--width", Takes::kNumber, "W",
             "Of a road whose file gives none; 10 by default, or 4 for a tile map"},
            {"--with", Takes::kText, "FILE",
             "What goes with the file, in place of its graph.xml, pit_lane.ai or tilesets", true},
            {"--alone", Takes::kNothing, "", "Send nothing that is beside the file"},
            frame,
            {"--closed", Takes::kNothing, "",
             "The main path is a loop, whatever the file suggests"},
            {"--open", Takes::kNothing, "",
             "The main path has two ends, or the race line covers only a stretch, whatever the "
             "file suggests"}}),
       Import},
      {"export", "Write a session's track to a file",
       InSession({{"FILE", Takes::kText, "FILE", "Where to write, or - for standard output"},
                  {"--format", Takes::kText, "F",
                   "json, centerline-csv, centerline-3d-csv, edges-csv, raceline-csv, "
                   "raceline-3d-csv, f1tenth-centerline, f1tenth-raceline, "
                   "tum-centerline, tum-raceline, tum-laptime, stk, assetto-corsa, obj, gltf, glb, "
                   "svg or ship; by default, as FILE's extension suggests"},
                  frame,
                  {"--line", Takes::kLine, "K",
                   "The race line, for a format that holds one; 0 by default"},
                  VehicleParameter(),
                  VersionParameter()}),
       Export},
      {"sample",
       "Write the sample circuit's track and mesh, and the sample railway; needs no server",
       {{"DIR", Takes::kText, "DIR",
         "Where to put sample.json, sample.obj, railway.tmx and its tileset"}},
       Sample}};
}

}  // namespace trackd
