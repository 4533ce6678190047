#include <nlohmann/json.hpp>

#include <numeric>
#include <set>

#include "core/base/text.h"
#include "core/formats/base/bytes.h"
#include "core/formats/base/json_fields.h"
#include "core/formats/base/reading.h"
#include "core/formats/models/gltf_accessors.h"
#include "core/formats/models/vertex_path.h"

namespace trackd {
namespace {

using Json = nlohmann::json;

// A node's axes and origin in the scene.
struct Transform {
  Vec3 Turn(const Vec3& v) const { return x * v.x + y * v.y + z * v.z; }
  Vec3 Place(const Vec3& point) const { return Turn(point) + origin; }

  Vec3 x = kRight;
  Vec3 y = kUp;
  Vec3 z = kLook;
  Vec3 origin;
};

Transform TransformOf(const Json& node, const Transform& parent) {
  Transform own;
  if (node.contains("matrix")) {
    const auto m = node.at("matrix").get<std::array<double, 16>>();
    own = {{m[0], m[1], m[2]}, {m[4], m[5], m[6]}, {m[8], m[9], m[10]}, {m[12], m[13], m[14]}};
  } else {
    const auto t = node.value("translation", std::array{0.0, 0.0, 0.0});
    const auto r = node.value("rotation", std::array{0.0, 0.0, 0.0, 1.0});
    const auto s = node.value("scale", std::array{1.0, 1.0, 1.0});
    const Quat turn{r[0], r[1], r[2], r[3]};
    own = {Rotate(turn, kRight) * s[0],
           Rotate(turn, kUp) * s[1],
           Rotate(turn, kLook) * s[2],
           {t[0], t[1], t[2]}};
  }
  return {parent.Turn(own.x), parent.Turn(own.y), parent.Turn(own.z), parent.Place(own.origin)};
}

constexpr const char* kDracoExtension = "KHR_draco_mesh_compression";
constexpr const char* kInstancingExtension = "EXT_mesh_gpu_instancing";

// Those that are read, those that are judged where they are used, and those that change only looks.
bool IsHarmless(std::string_view extension) {
  return extension == "KHR_mesh_quantization" || extension == kDracoExtension ||
         extension == kInstancingExtension ||
         std::ranges::any_of(
             WordsOf(
                 "KHR_materials_ KHR_texture_ EXT_texture_ MSFT_texture_ KHR_lights_ EXT_lights_"),
             [&](std::string_view family) { return extension.starts_with(family); });
}

bool UsesExtension(const Json& part, const char* extension) {
  return part.contains("extensions") && part.at("extensions").contains(extension);
}

absl::Status RefuseInPath(std::string_view feature) {
  return BadFile("it uses {}, which a vertex path cannot; export the path again without it",
                 Quote(feature));
}

// A part of the document that is missing, or of the wrong type, throws.
class GltfReader {
 public:
  GltfReader(const Json& document, std::string_view chunk, const ImportOptions& options)
      : document_(document), accessors_(document, chunk, options), options_(options) {}

  absl::StatusOr<VertexGraph> Read() {
    for (const auto& extension :
         document_.value("extensionsRequired", std::vector<std::string>())) {
      if (!IsHarmless(extension)) return RefuseInPath(extension);
    }
    if (!document_.contains("scenes")) return BadFile("it has no scene");
    std::vector<std::pair<std::uint64_t, Transform>> pending;
    const auto add = [&](const Json& parent, const char* key, const Transform& transform) {
      if (!parent.contains(key)) return;
      const Json& nodes = parent.at(key);
      for (size_t i = nodes.size(); i-- > 0;) pending.emplace_back(WholeOf(nodes.at(i)), transform);
    };
    add(accessors_.Item("scenes", WholeOf(document_, "scene", 0)), "nodes", {});
    for (std::set<std::uint64_t> seen; !pending.empty();) {
      const auto [index, parent] = pending.back();
      pending.pop_back();
      if (!seen.insert(index).second) return BadFile("node {} is in the scene twice", index);
      const Json& node = accessors_.Item("nodes", index);
      const Transform transform = TransformOf(node, parent);
      add(node, "children", transform);
      if (!node.contains("mesh")) continue;
      const Json& mesh = accessors_.Item("meshes", WholeOf(node.at("mesh")));
      for (const Json& primitive : mesh.at("primitives")) {
        RETURN_IF_ERROR(
            Within(fmt::format("node {}", index), ReadPrimitive(node, mesh, primitive, transform)));
      }
    }
    return std::move(vertex_graph_);
  }

 private:
  enum Mode : std::uint8_t { kPoints, kLines, kLineLoop, kLineStrip, kTriangles };

  // The vertices' coordinates, with the morph targets at their default weights.
  absl::StatusOr<std::vector<double>> Positions(const Json& node, const Json& mesh,
                                                const Json& primitive) {
    const Json& positions = primitive.at("attributes").at("POSITION");
    if (UsesExtension(node, kInstancingExtension)) return RefuseInPath(kInstancingExtension);
    if (node.contains("skin")) return RefuseInPath("skin");
    if (UsesExtension(primitive, kDracoExtension) &&
        !accessors_.Item("accessors", WholeOf(positions)).contains("bufferView"))
      return RefuseInPath(kDracoExtension);
    ASSIGN_OR_RETURN(std::vector<double> xyz, accessors_.Numbers(positions, 3));
    const Json& weighted = node.contains("weights") ? node : mesh;
    if (!weighted.contains("weights") || !primitive.contains("targets")) return xyz;
    for (size_t index = 0; index < primitive.at("targets").size(); ++index) {
      const Json& target = primitive.at("targets").at(index);
      if (!target.contains("POSITION")) continue;
      const auto weight = weighted.at("weights").at(index).get<double>();
      ASSIGN_OR_RETURN(const auto moves, accessors_.Numbers(target.at("POSITION"), 3));
      if (moves.size() != xyz.size())
        return BadFile("morph target {} has another number of vertices than its mesh", index);
      for (size_t i = 0; i < xyz.size(); ++i) xyz[i] += weight * moves[i];
    }
    return xyz;
  }

  // Faces are no part of a path, so their vertices are counted and not read.
  absl::Status CountFaceVertices(const Json& primitive) {
    const std::uint64_t index = WholeOf(primitive.at("attributes").at("POSITION"));
    const std::uint64_t count = WholeOf(accessors_.Item("accessors", index).at("count"));
    RETURN_IF_ERROR(vertex_graph_.CheckSize(options_, count));
    vertex_graph_.vertices.resize(vertex_graph_.vertices.size() + count);
    vertex_graph_.in_face.resize(vertex_graph_.vertices.size(), true);
    return absl::OkStatus();
  }

  absl::Status ReadPrimitive(const Json& node, const Json& mesh, const Json& primitive,
                             const Transform& transform) {
    // Bounds the work of a scene that shows one mesh again and again.
    RETURN_IF_ERROR(VertexGraph().CheckSize(options_, ++primitives_));
    const std::uint64_t mode = WholeOf(primitive, "mode", kTriangles);
    if (mode >= kTriangles) return CountFaceVertices(primitive);
    ASSIGN_OR_RETURN(const std::vector<double> xyz, Positions(node, mesh, primitive));
    const size_t count = xyz.size() / 3;
    std::vector<double> order(count);
    std::iota(order.begin(), order.end(), 0);
    if (primitive.contains("indices")) {
      ASSIGN_OR_RETURN(order, accessors_.Numbers(primitive.at("indices"), 1));
    }
    if (std::ranges::any_of(order, [&](double index) {
          return !(index >= 0 && index < static_cast<double>(count));
        }))
      return BadFile("an index names a vertex that does not exist");
    RETURN_IF_ERROR(vertex_graph_.CheckSize(options_, std::max(count, order.size())));
    const size_t first = vertex_graph_.vertices.size();
    // Points may share their positions with the faces of the same mesh, so only those listed count.
    for (size_t i = 0; i < (mode == kPoints ? order.size() : count); ++i) {
      const size_t at = 3 * (mode == kPoints ? static_cast<size_t>(order[i]) : i);
      vertex_graph_.vertices.push_back(transform.Place({xyz[at], xyz[at + 1], xyz[at + 2]}));
      vertex_graph_.in_face.push_back(false);
    }
    if (mode == kPoints || order.empty()) return absl::OkStatus();
    if (mode == kLineLoop) order.push_back(order[0]);
    for (size_t i = 0; i + 1 < order.size(); i += mode == kLines ? 2 : 1)
      vertex_graph_.edges.emplace_back(first + static_cast<size_t>(order[i]),
                                       first + static_cast<size_t>(order[i + 1]));
    return absl::OkStatus();
  }

  const Json& document_;
  GltfAccessors accessors_;
  const ImportOptions& options_;
  std::uint64_t primitives_ = 0;
  VertexGraph vertex_graph_;
};

}  // namespace

absl::StatusOr<VertexGraph> ReadGltfVertices(std::string_view bytes, const ImportOptions& options) {
  std::string_view chunk;
  if (bytes.starts_with("glTF")) {
    constexpr size_t kJsonAt = 20;
    constexpr size_t kChunkHeaderBytes = 8;
    const size_t length = NumberAt<std::uint32_t>(bytes, kJsonAt - kChunkHeaderBytes);
    if (bytes.size() < kJsonAt + length) return BadFile("it ends within its JSON; it is truncated");
    chunk = bytes.substr(std::min(bytes.size(), kJsonAt + length + kChunkHeaderBytes));
    bytes = bytes.substr(kJsonAt, length);
  }
  constexpr size_t kMaxValues = 1'000'000;
  Json document;
  RETURN_IF_ERROR(ParseJson(DecodeTextFile(bytes), kMaxValues, document));
  try {
    return GltfReader(document, chunk, options).Read();
  } catch (const Json::exception& error) {
    return BadFile("it is not valid glTF: {}", CauseOf(error));
  }
}

}  // namespace trackd
