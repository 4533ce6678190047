#include "core/formats/models/model_writers.h"

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "core/base/text.h"
#include "core/formats/base/bytes.h"
#include "core/formats/base/file_frame.h"
#include "core/formats/base/reading.h"
#include "core/formats/base/writing.h"
#include "core/formats/gltf/glb.h"
#include "core/road/line/line_curve.h"
#include "core/road/locate/edge_strips.h"

namespace trackd {
namespace {

using OrderedJson = nlohmann::ordered_json;

// In the order of a glTF's materials.
enum class PartKind : std::uint8_t { kRoad, kLine, kKerb, kRunoff };

// In the file's frame.
struct Part {
  bool is_line() const { return kind == PartKind::kLine; }

  std::string name;
  PartKind kind = PartKind::kRoad;
  std::vector<Vec3> vertices;
  std::vector<std::uint32_t> indices;  // Of a line, in order; else three to a triangle.
};

// Joins the last four vertices: the left and right of one cross-section, and then of the next.
void AddQuad(const Frame& frame, Part& part) {
  // A triangle's front is the side from which its corners run the way that the frame's axes do.
  const bool mirrored = Dot(Cross(frame.x, frame.y), frame.z) < 0;
  const auto left = static_cast<std::uint32_t>(part.vertices.size() - 4);
  for (const std::uint32_t corner :
       mirrored ? std::array{0, 1, 2, 1, 3, 2} : std::array{0, 2, 1, 1, 2, 3})
    part.indices.push_back(left + corner);
}

Part RoadPart(const Road& road, const PathLayout& path, const Frame& frame) {
  Part part;
  const auto add_walls = [&](Slot slot) {
    for (const double t : {0.0, 1.0})
      part.vertices.push_back(frame.FromWire(road.sections()[slot].iface->PointAt(t)));
  };
  add_walls(road.steps()[path.first_step].from);
  for (StepIndex step = path.first_step; step < path.end_step; ++step) {
    add_walls(road.steps()[step].to);
    AddQuad(frame, part);
  }
  return part;
}

// The kerbs, or the run-off, of both sides. It may be empty.
Part EdgePart(const Road& road, const PathLayout& path, Boundary boundary, const Frame& frame) {
  Part part{.kind = boundary == Boundary::kKerb ? PartKind::kKerb : PartKind::kRunoff};
  for (const bool right : {false, true}) {
    for (const Strip& strip : StripsOf(road, path, right, boundary)) {
      for (size_t i = 0; i < strip.size(); ++i) {
        for (const Vec3& point : strip[i]) part.vertices.push_back(frame.FromWire(point));
        if (i > 0) AddQuad(frame, part);
      }
    }
  }
  return part;
}

Part LinePart(const Road& road, std::uint32_t path, int line, const Frame& frame) {
  Part part{.kind = PartKind::kLine};
  const RouteView route = RouteThrough(road, path);
  for (const Place& place : PlacesAlong(road, path, road.WidthM(road.paths()[path].first_step))) {
    part.indices.push_back(part.vertices.size());
    part.vertices.push_back(
        frame.FromWire(LineCurve(route, place.step, line).AtShare(place.share)));
  }
  if (road.paths()[path].path->closed) part.indices.push_back(0);
  return part;
}

absl::StatusOr<std::vector<Part>> PartsOf(const Workspace& workspace, const ExportOptions& options,
                                          std::vector<std::string>& notes) {
  ASSIGN_OR_RETURN(const Frame frame, FrameOf(workspace, options, "gltf"));
  const Road road(InWorld(workspace.track));
  const std::vector<int> lines = LinesOf(road);
  std::vector<Part> parts;
  for (std::uint32_t index = 0; index < road.paths().size(); ++index) {
    const PathLayout& path = road.paths()[index];
    if (path.first == path.end) continue;
    std::string name = fmt::format("{}{}{}", Number(path.path->id),
                                   path.path->name.empty() ? "" : "_", path.path->name);
    std::ranges::replace_if(
        name, [](unsigned char c) { return c < 0x80 && !absl::ascii_isalnum(c); }, '_');
    parts.push_back(RoadPart(road, path, frame));
    parts.back().name = "road_" + name;
    for (const auto& [boundary, prefix] :
         {std::pair(Boundary::kKerb, "kerb_"), {Boundary::kBarrier, "runoff_"}}) {
      Part part = EdgePart(road, path, boundary, frame);
      part.name = prefix + name;
      if (!part.indices.empty()) parts.push_back(std::move(part));
    }
    for (size_t i = 0; i < lines.size() && path.end - path.first > 1; ++i) {
      parts.push_back(LinePart(road, index, lines[i], frame));
      parts.back().name = fmt::format("line_{}_{}", lines[i], name);
    }
  }
  NoteLosses(road, {.paths = road.paths().size(), .lines = true, .edges = true}, notes);
  return parts;
}

// glTF's vertices are in single precision, and its nodes' places are not. So a part that lies far
// out is measured from a round point near it.
Vec3 NodeOriginOf(const Part& part) {
  constexpr double kFar = 10'000;
  const Vec3& first = part.vertices.front();
  const auto rounded = [](double value) {
    return std::abs(value) < kFar ? 0 : std::round(value / 1000) * 1000;
  };
  return {rounded(first.x), rounded(first.y), rounded(first.z)};
}

void NoteAxes(const ExportOptions& options, std::vector<std::string>& notes) {
  const std::string frame = LowerCase(options.frame);
  if (frame.empty() || frame == "gltf" || frame == "godot") return;
  notes.push_back(fmt::format(
      "warning: its points are in frame {}, but a glTF importer converts them once more; leave "
      "out --frame for a file that a program will import",
      frame));
}

// All but the buffer's place.
OrderedJson GltfOf(const std::vector<Part>& parts, std::string& buffer) {
  constexpr int kFloat = 5126;
  constexpr int kUnsigned = 5125;
  constexpr int kVertexBuffer = 34962;
  constexpr int kIndexBuffer = 34963;
  constexpr int kLineStrip = 3;
  constexpr int kTriangles = 4;
  const auto material = [](const char* name, double red, double others) {
    return OrderedJson{{"name", name},
                       {"pbrMetallicRoughness",
                        {{"baseColorFactor", {red, others, others, 1}}, {"metallicFactor", 0}}}};
  };
  OrderedJson document = {{"asset", {{"version", "2.0"}, {"generator", "trackd"}}},
                          {"scene", 0},
                          {"materials", {material("road", 0.2, 0.2), material("line", 1, 0.1)}}};
  if (std::ranges::any_of(parts, [](const Part& part) { return part.kind >= PartKind::kKerb; })) {
    document["materials"].push_back(material("kerb", 0.8, 0.4));
    document["materials"].push_back(material("runoff", 0.5, 0.5));
  }
  // Adds an accessor of what the buffer has from `offset` on.
  const auto add = [&](size_t offset, int target, OrderedJson accessor) {
    accessor["bufferView"] = document["bufferViews"].size();
    document["bufferViews"].push_back({{"buffer", 0},
                                       {"byteOffset", offset},
                                       {"byteLength", buffer.size() - offset},
                                       {"target", target}});
    document["accessors"].push_back(std::move(accessor));
    return document["accessors"].size() - 1;
  };
  const auto floats = [](const Vec3& v) {
    return std::array{static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
  };
  for (const Part& part : parts) {
    size_t offset = buffer.size();
    Box bounds;
    const Vec3 origin = NodeOriginOf(part);
    for (const Vec3& point : part.vertices) {
      const Vec3 vertex = point - origin;
      AppendAs<float>(buffer, vertex.x, vertex.y, vertex.z);
      bounds.Add(vertex);
    }
    const size_t positions = add(offset, kVertexBuffer,
                                 {{"componentType", kFloat},
                                  {"type", "VEC3"},
                                  {"count", part.vertices.size()},
                                  {"min", floats(bounds.low)},
                                  {"max", floats(bounds.high)}});
    offset = buffer.size();
    for (const std::uint32_t index : part.indices) AppendAs<std::uint32_t>(buffer, index);
    const size_t indices =
        add(offset, kIndexBuffer,
            {{"componentType", kUnsigned}, {"type", "SCALAR"}, {"count", part.indices.size()}});
    const OrderedJson primitive = {{"attributes", {{"POSITION", positions}}},
                                   {"indices", indices},
                                   {"mode", part.is_line() ? kLineStrip : kTriangles},
                                   {"material", static_cast<int>(part.kind)}};
    const size_t number = document["meshes"].size();
    document["meshes"].push_back(
        {{"name", part.name}, {"primitives", OrderedJson::array({primitive})}});
    document["nodes"].push_back({{"name", part.name}, {"mesh", number}});
    if (origin != Vec3{}) document["nodes"][number]["translation"] = {origin.x, origin.y, origin.z};
    document["scenes"][0]["nodes"].push_back(number);
  }
  document["buffers"][0]["byteLength"] = buffer.size();
  return document;
}

std::string Dump(const OrderedJson& json) {
  return json.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

}  // namespace

absl::StatusOr<ExportedTrack> WriteObj(const Workspace& workspace, const ExportOptions& options) {
  ExportedTrack exported;
  ASSIGN_OR_RETURN(const std::vector<Part> parts, PartsOf(workspace, options, exported.notes));
  std::string& text = exported.bytes;
  size_t first = 1;
  for (const Part& part : parts) {
    text += "o " + part.name + "\n";
    for (const Vec3& v : part.vertices)
      text += fmt::format("v {:.5f} {:.5f} {:.5f}\n", Tidy(v.x), Tidy(v.y), Tidy(v.z));
    const std::vector<std::uint32_t>& at = part.indices;
    for (size_t i = 0; i + 1 < at.size(); i += part.is_line() ? 1 : 3) {
      text += part.is_line() ? fmt::format("l {} {}\n", first + at[i], first + at[i + 1])
                             : fmt::format("f {} {} {}\n", first + at[i], first + at[i + 1],
                                           first + at[i + 2]);
    }
    first += part.vertices.size();
  }
  return exported;
}

absl::StatusOr<ExportedTrack> WriteGltf(const Workspace& workspace, const ExportOptions& options) {
  ExportedTrack exported;
  ASSIGN_OR_RETURN(const std::vector<Part> parts, PartsOf(workspace, options, exported.notes));
  NoteAxes(options, exported.notes);
  std::string buffer;
  OrderedJson document = GltfOf(parts, buffer);
  document["buffers"][0]["uri"] =
      "data:application/octet-stream;base64," + absl::Base64Escape(buffer);
  exported.bytes = Dump(document) + "\n";
  return exported;
}

absl::StatusOr<ExportedTrack> WriteGlb(const Workspace& workspace, const ExportOptions& options) {
  ExportedTrack exported;
  ASSIGN_OR_RETURN(const std::vector<Part> parts, PartsOf(workspace, options, exported.notes));
  NoteAxes(options, exported.notes);
  std::string buffer;
  std::string json = Dump(GltfOf(parts, buffer));
  exported.bytes = gltf::PackGlb(std::move(json), buffer);
  return exported;
}

}  // namespace trackd
