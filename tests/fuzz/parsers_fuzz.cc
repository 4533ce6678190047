// libFuzzer's entry points, for each parser of files that the project has written. `--parser=NAME`
// chooses one, and must be followed by its corpus folder. `--list` gives the names.
#include <filesystem>
#include <fstream>
#include <iostream>

#include "core/base/text.h"
#include "core/formats/base/bytes.h"
#include "core/formats/base/reading.h"
#include "core/formats/samples/sample_railway.h"
#include "core/formats/track_file.h"
#include "core/formats/vehicles/drive_csv.h"
#include "core/formats/vehicles/vehicle_csv.h"
#include "core/recording/vehicle_fit.h"
#include "core/track/edit/vehicle_patch.h"
#include "core/validate/findings.h"
#include "core/world/world.h"
#include "server/import/gltf/scene_reader.h"
#include "server/import/worker/preparation.h"
#include "server/import/worker/remainders.h"
#include "tests/fuzz/library_fuzz.h"

namespace trackd {
namespace {

// Parts an input into a file and its side file.
constexpr std::string_view kDivider = "\n=SIDE=\n";

// A loop with a branch.
const Track& SmallTrack() {
  static const Track* const track = [] {
    auto* made = new Track(
        ImportTrack("0,0,4,4\n60,0,4,4\n70,30,3,5\n40,50,4,4\n-9,15,4,4\n", {.closed = true})
            ->edit.track);
    AddNewPath(
        *made, {.name = "pit", .from = InterfaceId{1}, .rejoin = InterfaceId{2}},
        InterfacesOfRows(std::array<CenterlineRow, 2>{{{{20, 1, -9}, 2, 2}, {{40, 1, -9}, 2, 2}}},
                         false));
    return made;
  }();
  return *track;
}

std::string Exported(const char* format) {
  const ExportedTrack file =
      *ExportTrack({.track = SmallTrack(), .vehicles = {{"own", *FindVehicle("")}}},
                   {.format = format, .vehicle = "gt"});
  return file.bytes +
         (file.side_files.empty() ? "" : std::string(kDivider) + file.side_files[0].bytes);
}

// A refusal must have a cause.
bool Passes(const absl::Status& status) {
  if (status.ok()) return true;
  const std::string message = MessageOf(status);
  if (ReasonOf(status).empty() || message.empty() || ToUtf8(message) != message) std::abort();
  return false;
}

// Whatever is let in must be safe to store and to query.
void Import(std::string_view input, const char* format) {
  const size_t divider = input.find(kDivider);
  ImportOptions options{.format = format,
                        .max_interfaces = 300,
                        .onto = input.size() % 4 != 0 ? &SmallTrack() : nullptr};
  if (divider != std::string_view::npos)
    options.side_files.push_back(
        {"side.bin", std::string(input.substr(divider + kDivider.size()))});
  const absl::StatusOr<ImportedTrack> imported = ImportTrack(input.substr(0, divider), options);
  if (!Passes(imported.status())) return;
  if (imported->edit.track.interfaces().size() == 0) return;
  const Road road(imported->edit.track);
  Inspect({*RouteView::Along(road, {}), {}, *FindVehicle(""), World()});
  // Writing is slow, so only some inputs get one writer.
  constexpr std::array kFormats = {
      "json",      "centerline-csv",    "raceline-csv",   "stk", "assetto-corsa", "glb", "svg",
      "edges-csv", "centerline-3d-csv", "raceline-3d-csv"};
  if (const size_t pick = std::hash<std::string_view>()(input) % 64; pick < kFormats.size())
    ExportTrack({imported->edit.track}, {kFormats.at(pick)}).IgnoreError();
}

// A vehicle that is let in must be safe to drive a lap with.
void ReadVehicleTable(std::string_view input) {
  PutVehicle edit{"own"};
  if (!Passes(AddVehicleTables({input}, edit))) return;
  const absl::StatusOr<Vehicle> vehicle = PatchedVehicle(*FindVehicle(""), edit);
  if (!Passes(vehicle.status())) return;
  ExportTrack({.track = SmallTrack(), .vehicles = {{"own", *vehicle}}},
              {.format = kRacelineCsvFormat, .vehicle = "own"})
      .IgnoreError();
}

// Whatever the log, a fitted vehicle must be one that can be stored.
void FitToDrive(std::string_view input) {
  static const auto* const road = new RoadFromAbove(SmallTrack());
  const absl::StatusOr<DriveCsv> drive = ReadDriveCsv(input, {.road = road});
  if (!Passes(drive.status())) return;
  const absl::StatusOr<VehicleFit> fit =
      FitVehicle(drive->recording, drive->is_on_road ? road : nullptr, *FindVehicle(""));
  if (Passes(fit.status()) && !CheckVehicle("own", fit->vehicle).ok()) std::abort();
}

// It speeds up along the first straight of SmallTrack(), and slows down again.
std::string DriveSeed(std::string_view header) {
  std::string text(header);
  for (int i = 0; i < 40; ++i) {
    text += fmt::format("{},{:.2f},0,{:.1f},{:d},{:d}\n", i / 5.0, 30 - 30 * std::cos(i / 13.0),
                        150 / 13.0 * std::sin(i / 13.0), i < 20, i >= 20);
  }
  return text;
}

std::string NumpySeed() {
  const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (4, 4), }\n";
  std::string bytes("\x93NUMPY\1\0", 8);
  AppendAs<std::uint16_t>(bytes, header.size());
  bytes += header;
  for (const int x : {0, 9, 20, 30}) AppendAs<float>(bytes, x, 2, x, -2);
  return bytes;
}

// Maps that are small enough for Import(), with each encoding of a spawn, a station and a sink.
std::vector<std::string> TiledSeeds() {
  const SampleRailway sample = MakeSampleRailway();
  const auto map = [&](std::string_view data, std::string_view more = "") {
    return fmt::format(
        R"(<map tilewidth="8" tileheight="8"><tileset firstgid="1" source="side.bin"/><group>)"
        R"(<layer width="3" height="1"><data {}</data></layer></group>{}</map>{}{})",
        data, more, kDivider, sample.tileset.bytes);
  };
  return {
      map(R"(><tile gid="2147483654"/><tile gid="5"/><tile gid="7"/>)"),
      map(R"(encoding="base64">BgAAgAUAAAAHAAAA)"),
      map(R"(encoding="base64" compression="zlib">eJxjY2BoYGVgYGAHYgAFGACT)"),
      map(R"(encoding="base64" compression="zstd">KLUv/QBYYQAABgAAgAUAAAAHAAAA)"),
      map(R"(encoding="csv"><chunk x="-1" y="0" width="3" height="2">2147483656,3,2,0,3221225474,1073741826</chunk>)"),
      map(R"(encoding="csv">2147483654,5,7)",
          R"(<tileset firstgid="9"><tile id="0" class="curve"><properties><property name="sides" value="NE"/>)"
          R"(</properties></tile></tileset><objectgroup offsetx="1"><object name="a" x="1" y="1" rotation="9">)"
          R"(<polygon points="0,0 2,2"/><properties><property name="cars" value="2-3"/></properties></object></objectgroup>)")};
}

void CheckModel(std::string_view input) {
  std::vector<std::string> notes;
  const size_t colon = input.find(':');
  const std::string_view extension = input.substr(0, colon);
  std::string content(input.substr(colon + 1));
  if (PrepareModel(extension, content, notes).ok()) ReplaceWithRemainders(extension, 8, content);
}

// Sizes that the file only declares are left to the worker's limit on memory.
void ReadGltfModel(std::string_view input) {
  constexpr std::uint64_t kMostElements = 10'000;
  const absl::StatusOr<gltf::Document> document = gltf::Parse(input);
  if (!document.ok()) return;
  for (const gltf::Accessor& accessor : document->accessors) {
    if (accessor.numbers.count > kMostElements) return;
  }
  for (const gltf::BufferView& view : document->views) {
    if (view.meshopt && view.meshopt->count > kMostElements) return;
  }
  gltf::ReadScene(
      *document, [&](std::string_view /*uri*/) { return input; }, kMostElements)
      .IgnoreError();
}

struct Parser {
  std::string_view name;
  void (*parse)(std::string_view);
  std::vector<std::string> seeds;
};

std::vector<Parser> Parsers() {
  const std::string ply_header =
      "element vertex 3\nproperty float x\nproperty float y\nproperty float z\nelement edge 1\n"
      "property uchar vertex1\nproperty uchar vertex2\nelement face 1\nproperty list uchar uchar "
      "vertex_indices\nend_header\n";
  const std::string text_ply =
      "ply\nformat ascii 1.0\n" + ply_header + "0 0 0\n9 0 0\n9 0 9\n0 1\n3 2 2 2\n";
  const std::string binary_ply =
      "ply\nformat binary_little_endian 1.0\n" + ply_header + std::string(37, '\0') + "\1\3\2\2\2";
  const auto path = [](std::string_view input) { Import(input, kVertexPathFormat); };
  return {{"json", [](std::string_view input) { Import(input, kJsonFormat); }, {Exported("json")}},
          {"centerline-csv",
           [](std::string_view input) { Import(input, kCenterlineCsvFormat); },
           {Exported("centerline-csv"), Exported("centerline-3d-csv"),
            "Title\n\"x\";y;width\r\n0,5;0;3\r\n9;0;3\r\n"}},
          {"raceline-csv",
           [](std::string_view input) { Import(input, kRacelineCsvFormat); },
           {Exported("raceline-csv"), "0,0,5\n60,1,9\n69,30,7\n"}},
          {"edges-csv",
           [](std::string_view input) { Import(input, kEdgesCsvFormat); },
           {Exported("edges-csv"), "lx,ly,rx,ry,x,y\n0,2,0,-2,0,1\n9,2,9,-2,9,0\n"}},
          {"npy", [](std::string_view input) { Import(input, ""); }, {NumpySeed()}},
          {"vehicle-csv",
           ReadVehicleTable,
           {"v_mps,load_mps2,drive_mps2,braking_mps2,lateral_mps2,exponent\n"
            "10,5,4,6,7,2\n10,20,5,16,17,2\n50,5,-1,8,9,1\n50,20,2,18,19,1.5\n",
            "# v_mps,ax_max_mps2,ay_max_mps2\n0,11,12\n60,15,16\n", "0,5\n55,2\n"}},
          {"drive-csv",
           FitToDrive,
           {DriveSeed("t,x,y,speed,throttle,brake\n"), DriveSeed("t,x,y,heading,z,steer\n"),
            "time,lat,lon,car\n1:00.5,48,11,a\n1:01,48.0001,11,a\n"}},
          {"stk", [](std::string_view input) { Import(input, kStkFormat); }, {Exported("stk")}},
          {"assetto-corsa",
           [](std::string_view input) { Import(input, kAssettoCorsaFormat); },
           {Exported("assetto-corsa")}},
          {"tiled", [](std::string_view input) { Import(input, kTiledFormat); }, TiledSeeds()},
          {"ship", FuzzShippedTrack, ShippedTrackSeeds()},
          {"saved-drive", FuzzSavedDrive, SavedDriveSeeds()},
          {"obj", path, {Exported("obj"), "v 0 0 0\nv 9 0 0\nv 9 0 9\nl 1 2 \\\n -1\n"}},
          {"ply", path, {text_ply, binary_ply}},
          {"gltf", path, {Exported("gltf"), Exported("glb")}},
          {"detection",
           [](std::string_view input) { Import(input, ""); },
           {Exported("centerline-csv"), "x,y,v\n0,0,5\n60,1,9\n", text_ply,
            std::string("\xFF\xFEv\0 \0"
                        "1\0",
                        8)}},
          {"gltf-model", ReadGltfModel, {Exported("gltf"), Exported("glb")}},
          {"model-framing",
           CheckModel,
           {"obj:" + Exported("obj"), "glb:" + Exported("glb"), "ply:" + text_ply,
            "ply:" + binary_ply, "stl:solid a\nendsolid a\n", "dae:<COLLADA></COLLADA>",
            "fbx:Kaydara FBX Binary  " + std::string(64, '\0'),
            "ac:AC3Db\nOBJECT world\nkids 1\nOBJECT poly\nnumvert 1\n0 0 0\nkids 0\n"}}};
}

void (*chosen)(std::string_view) = nullptr;

}  // namespace
}  // namespace trackd

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is libFuzzer's.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::string_view flag = *argc > 1 ? (*argv)[1] : "";
  for (const trackd::Parser& parser : trackd::Parsers()) {
    if (flag == "--list") std::cout << parser.name << '\n';
    if (flag != "--parser=" + std::string(parser.name) || *argc < 3) continue;
    trackd::chosen = parser.parse;
    const std::filesystem::path corpus = (*argv)[2];
    for (size_t i = 0; i < parser.seeds.size() && std::filesystem::is_directory(corpus); ++i)
      std::ofstream(corpus / ("seed-" + std::to_string(i)), std::ios::binary) << parser.seeds[i];
    return 0;
  }
  if (flag != "--list")
    std::cerr << "usage: trackd_fuzz --list | --parser=NAME CORPUS|FILE [FLAG...]\n";
  std::exit(flag == "--list" ? 0 : 2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  trackd::chosen({data, size});
  return 0;
}
