#include "core/formats/track_file.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "core/formats/assetto_corsa/assetto_corsa.h"
#include "core/formats/base/file_frame.h"
#include "core/formats/base/foreign_file.h"
#include "core/formats/base/xml_file.h"
#include "core/formats/edges/edges_csv.h"
#include "core/formats/edges/numpy_array.h"
#include "core/formats/json/track_json.h"
#include "core/formats/models/model_writers.h"
#include "core/formats/models/vertex_path.h"
#include "core/formats/ship/ship_format.h"
#include "core/formats/stk/stk.h"
#include "core/formats/svg/svg_map.h"
#include "core/formats/tables/centerline_csv.h"
#include "core/formats/tables/point_columns.h"
#include "core/formats/tables/raceline_csv.h"
#include "core/formats/tables/table_format.h"
#include "core/formats/tiled/tiled.h"
#include "core/geometry/checks.h"
#include "core/ship/shipped_track.h"

namespace trackd {
namespace {

struct Reader {
  const char* name;
  absl::StatusOr<ImportedTrack> (*read)(std::string_view, const ImportOptions&);
  bool takes_text;  // From DecodeTextFile(), and else the bytes as they are.
  bool takes_side_files;
  const char* frame;  // Its usual one. Null if the reader sees to that itself.
};

constexpr std::array<Reader, 9> kReaders = {{
    {kJsonFormat, ReadTrackJson, true, false, nullptr},
    {kCenterlineCsvFormat, ReadCenterlineCsv, true, false, nullptr},
    {kRacelineCsvFormat, ReadRacelineCsv, true, false, nullptr},
    {kEdgesCsvFormat, ReadEdgesCsv, true, false, nullptr},
    {kStkFormat, ReadStk, false, true, "stk"},
    {kAssettoCorsaFormat, ReadAssettoCorsa, false, true, "gltf"},
    {kVertexPathFormat, ReadVertexPath, false, true, "gltf"},
    {kTiledFormat, ReadTiledMap, false, true, nullptr},
    {kShipFormat, ReadShipFile, false, false, nullptr},
}};

struct Writer {
  const char* name;
  absl::StatusOr<ExportedTrack> (*write)(const Workspace&, const ExportOptions&);
};

constexpr std::array<Writer, 18> kWriters = {{
    {kJsonFormat, WriteTrackJson},
    {kCenterlineCsvFormat, WriteCenterlineCsv},
    {"centerline-3d-csv", WriteCenterline3dCsv},
    {kEdgesCsvFormat, WriteEdgesCsv},
    {kRacelineCsvFormat, WriteRacelineCsv},
    {"raceline-3d-csv", WriteRaceline3dCsv},
    {"f1tenth-centerline", WriteFlatCenterline},
    {"f1tenth-raceline", WriteF1tenthRaceline},
    {"tum-centerline", WriteFlatCenterline},
    {"tum-raceline", WriteTumRaceline},
    {"tum-laptime", WriteTumLaptimeLine},
    {kStkFormat, WriteStk},
    {kAssettoCorsaFormat, WriteAssettoCorsa},
    {"obj", WriteObj},
    {"gltf", WriteGltf},
    {"glb", WriteGlb},
    {"svg", WriteSvgMap},
    {kShipFormat, WriteShipFile},
}};

template <typename Entry, size_t kCount>
absl::StatusOr<Entry> Named(const std::array<Entry, kCount>& entries, std::string_view format) {
  std::vector<std::string> names;
  for (const Entry& entry : entries) {
    if (entry.name == LowerCase(format)) return entry;
    names.emplace_back(entry.name);
  }
  return Invalid("format is {}; it must be one of {}", Quote(format), absl::StrJoin(names, ", "));
}

const char* DetectFormat(std::string_view bytes, const ImportOptions& options) {
  if (LooksLikeShippedTrack(bytes)) return kShipFormat;
  if (LooksLikeAssettoCorsa(bytes, options.name)) return kAssettoCorsaFormat;
  const std::string head = DecodeTextFile(bytes.substr(0, 1 << 16));
  if (LooksLikeTiledMap(bytes) || LooksLikeTileset(bytes)) return kTiledFormat;
  if (head.find(kTrackJsonMark) != std::string::npos && head.find('{') != std::string::npos)
    return kJsonFormat;
  if (LooksLikeModel(head, bytes)) return kVertexPathFormat;
  if (FirstCharacter(head) == '{') return kJsonFormat;
  if (FirstCharacter(head) == '<' || !XmlFile::RootNameOf(bytes).empty()) return kStkFormat;
  return TableFormatOf(head, options);
}

// Whether the corners of their bounds are within a quarter of a diagonal of each other, in plan.
bool CoverTheSameGround(const Track& a, const Track& b) {
  const Box first = BoundsInWorld(a);
  const Box second = BoundsInWorld(b);
  const double reach_m = Distance(first.low, first.high) / 4;
  return Length(Horizontal(first.low - second.low)) <= reach_m &&
         Length(Horizontal(first.high - second.high)) <= reach_m;
}

// Warns that an export may not lie on the session's models, as the frame's program shows them.
void NoteSeparateFrames(const Workspace& workspace, const std::string& frame,
                        std::vector<std::string>& notes) {
  const Placement& placement = workspace.settings.placement;
  if (placement.has_frame() || placement.is_chosen) return;
  for (const auto& [name, mesh] : workspace.meshes) {
    if (!TurnNote(frame, {mesh.frame})) continue;
    notes.push_back(fmt::format(
        "warning: this session converts each frame separately, so the track is turned away from "
        "mesh {}; run `trackctl session set --frame {}` to make its files agree",
        Quote(name), mesh.frame));
    return;
  }
}

}  // namespace

void ImportOptions::Into(const Workspace& workspace) {
  onto = &workspace.track;
  placement = workspace.PlacementForImport();
  has_meshes = !workspace.meshes.empty();
}

EditBatch ImportedTrack::Batch() const {
  EditBatch batch = {edit};
  if (placement) {
    batch.emplace_back(UpdateSettings{.placement_frame = placement->frame,
                                      .placement_origin = placement->origin,
                                      .placement_is_chosen = placement->is_chosen});
  }
  return batch;
}

absl::StatusOr<std::string> FormatOf(std::string_view bytes, const ImportOptions& options) {
  if (LooksLikeNumpyArray(bytes)) {
    ASSIGN_OR_RETURN(const std::string table, TableOfNumpyArray(bytes, options));
    return FormatOf(table, options);
  }
  // Each reader takes the 3D form of its table too.
  if (LowerCase(options.format) == "centerline-3d-csv") return kCenterlineCsvFormat;
  if (LowerCase(options.format) == "raceline-3d-csv") return kRacelineCsvFormat;
  if (options.format.empty()) return DetectFormat(bytes, options);
  ASSIGN_OR_RETURN(const Reader reader, Named(kReaders, options.format));
  return reader.name;
}

absl::StatusOr<ImportedTrack> ImportTrack(std::string_view bytes, const ImportOptions& options) {
  RETURN_IF_ERROR(CheckLine(options.line));
  RETURN_IF_ERROR(CheckPositive("width_m", options.width_m.value_or(1)));
  if (LooksLikeNumpyArray(bytes)) {
    ASSIGN_OR_RETURN(const std::string table, TableOfNumpyArray(bytes, options));
    return ImportTrack(table, options);
  }
  if (!LooksLikeShippedTrack(bytes)) RETURN_IF_ERROR(RefuseForeignFile(bytes));
  ASSIGN_OR_RETURN(const std::string format, FormatOf(bytes, options));
  ASSIGN_OR_RETURN(const Reader reader, Named(kReaders, format));
  const std::string text = reader.takes_text ? DecodeTextFile(bytes) : "";
  if (reader.takes_text ? absl::StripAsciiWhitespace(text).empty() : bytes.empty())
    return Error(reason::kBadFile, "the file is empty");
  if (!reader.takes_side_files && !options.side_files.empty())
    return Invalid("it is {}, which is one file; leave out {}", format,
                   Quote(options.side_files[0].name));
  if (text.find('\0') != std::string::npos) {
    return Error(
        reason::kBadFile,
        "the file is not text, nor a binary track format that trackd knows; a model of the "
        "ground is added as a mesh, and UTF-16 text needs a byte-order mark");
  }
  ASSIGN_OR_RETURN(ImportedTrack imported, reader.read(reader.takes_text ? text : bytes, options));
  if (imported.format.empty()) imported.format = format;
  imported.adds_to_track = imported.format == kRacelineCsvFormat ||
                           (format == kAssettoCorsaFormat && IsLonePitLane(options));
  if (!imported.placement && reader.frame != nullptr) {
    ASSIGN_OR_RETURN(const Frame frame, FrameOf(options, reader.frame));
    imported.placement = PlacementAfter(options.placement, frame);
  }
  std::string_view usual_frame = reader.frame != nullptr ? reader.frame : "";
  if (format == kCenterlineCsvFormat || format == kRacelineCsvFormat || format == kEdgesCsvFormat)
    usual_frame = kTableFrame;
  if (const auto note =
          TurnNote(options.frame.empty() ? usual_frame : std::string_view(options.frame),
                   imported.placement.value_or(Placement()))) {
    // Nothing stays that the file must agree with, so it is a first file, unless it is the
    // session's own track coming back from an export.
    if (!imported.adds_to_track && !options.has_meshes && !options.placement.is_chosen &&
        options.placement.has_frame() && options.onto != nullptr &&
        !CoverTheSameGround(imported.edit.track, *options.onto)) {
      ImportOptions afresh = options;
      afresh.placement = {};
      return ImportTrack(bytes, afresh);
    }
    imported.notes.push_back(*note);
  }
  if (options.frame.empty() && reader.frame != nullptr)
    imported.notes.push_back(fmt::format("its frame was taken to be {}", reader.frame));
  if (const absl::Status status = imported.edit.track.Check(); !status.ok())
    return Error(reason::kBadFile, "{}", MessageOf(status));
  return imported;
}

absl::StatusOr<ExportedTrack> ExportTrack(const Workspace& workspace,
                                          const ExportOptions& options) {
  RETURN_IF_ERROR(CheckLine(options.line));
  RETURN_IF_ERROR(FindVehicle(options.vehicle, workspace.vehicles).status());
  ASSIGN_OR_RETURN(const Writer writer,
                   Named(kWriters, options.format.empty() ? kJsonFormat : options.format));
  const auto& paths = workspace.track.paths();
  if (writer.write != WriteTrackJson &&
      (paths.empty() || paths.begin()->second.first == kNoInterface))
    return Error(reason::kEmptyTrack,
                 "the main path has no interfaces, so there is no road to export");
  ASSIGN_OR_RETURN(ExportedTrack exported, writer.write(workspace, options));
  NoteSeparateFrames(workspace, options.frame, exported.notes);
  bool has_line = options.line == 0;
  for (const auto& [id, chain] : paths) {
    workspace.track.ForEachIn(chain, [&](const Link& link) {
      has_line = has_line || link.iface.FindNode(options.line) != nullptr;
    });
  }
  if (!has_line)
    exported.notes.push_back(
        fmt::format("line {} has no nodes, so those that match it stand in", options.line));
  return exported;
}

}  // namespace trackd
