#include <numeric>
#include <set>

#include "core/base/text.h"
#include "core/formats/base/json_fields.h"
#include "core/formats/base/reading.h"
#include "core/formats/gltf/accessors.h"
#include "core/formats/gltf/glb.h"
#include "core/formats/models/vertex_path.h"

namespace trackd {
namespace {

absl::Status RefuseInPath(std::string_view feature) {
  return BadFile("it uses {}, which a vertex path cannot; export the path again without it",
                 Quote(feature));
}

absl::StatusOr<std::string_view> SideFileAt(std::string_view uri, const ImportOptions& options) {
  const std::string name = DecodeUri(uri.substr(0, 1024));
  for (const SideFile& file : options.side_files) {
    if (name == file.name || name == "./" + file.name) return file.bytes;
  }
  return BadFile("it needs the side file {}, which was not sent with it", Quote(name));
}

class GltfPathReader {
 public:
  GltfPathReader(const gltf::Document& document, const ImportOptions& options)
      : document_(document),
        accessors_(document, [&options](std::string_view uri) { return SideFileAt(uri, options); }),
        options_(options) {}

  absl::StatusOr<VertexGraph> Read() {
    if (document_.is_version_1) return RefuseInPath("glTF 1");
    for (const char* name : gltf::kMeshopt) {
      if (std::ranges::count(document_.required_extensions, name) > 0) return RefuseInPath(name);
    }
    std::vector<std::pair<gltf::Index, Affine>> pending;  // Each with its parent's transform.
    const auto add = [&](const std::vector<gltf::Index>& nodes, const Affine& parent) {
      for (size_t i = nodes.size(); i-- > 0;) pending.emplace_back(nodes[i], parent);
    };
    add(document_.roots, {});
    for (std::set<gltf::Index> seen; !pending.empty();) {
      const auto [index, parent] = pending.back();
      pending.pop_back();
      if (!seen.insert(index).second) return BadFile("node {} is in the scene twice", index);
      const gltf::Node& node = document_.nodes[index];
      const Affine world = parent * node.transform;
      add(node.children, world);
      if (!node.mesh) continue;
      for (const gltf::Primitive& primitive : document_.meshes[*node.mesh].primitives)
        RETURN_IF_ERROR(
            Within(fmt::format("node {}", index), AddPrimitive(node, primitive, world)));
    }
    return std::move(graph_);
  }

 private:
  std::uint64_t CountOf(gltf::Index accessor) const {
    return document_.accessors[accessor].numbers.count;
  }

  absl::StatusOr<std::vector<double>> ReadAccessor(gltf::Index accessor, size_t width) {
    RETURN_IF_ERROR(VertexGraph().CheckSize(options_, CountOf(accessor)));
    // Bounds the work of a scene that shows one mesh again and again.
    RETURN_IF_ERROR(VertexGraph().CheckSize(options_, (elements_ += CountOf(accessor) + 1) / 8));
    return accessors_.Doubles(accessor, width);
  }

  // The vertices' coordinates, with the morph targets at their default weights.
  absl::StatusOr<std::vector<double>> Positions(const gltf::Node& node,
                                                const gltf::Primitive& primitive) {
    if (node.instances) return RefuseInPath(gltf::kInstancing);
    if (node.skin) return RefuseInPath("skin");
    if (primitive.needs_draco) return RefuseInPath(gltf::kDraco);
    ASSIGN_OR_RETURN(std::vector<double> xyz, ReadAccessor(primitive.position.accessor, 3));
    const std::vector<double>& weights =
        node.weights.empty() ? document_.meshes[*node.mesh].weights : node.weights;
    for (size_t target = 0; target < std::min(weights.size(), primitive.targets.size()); ++target) {
      if (!primitive.targets[target]) continue;
      ASSIGN_OR_RETURN(const auto moves, ReadAccessor(*primitive.targets[target], 3));
      if (moves.size() != xyz.size())
        return BadFile("morph target {} has another number of vertices than its mesh", target);
      for (size_t i = 0; i < xyz.size(); ++i) xyz[i] += weights[target] * moves[i];
    }
    return xyz;
  }

  // Faces are no part of a path, so their vertices are counted and not read.
  absl::Status AddFaceVertices(std::uint64_t count) {
    RETURN_IF_ERROR(graph_.CheckSize(options_, count));
    graph_.vertices.resize(graph_.vertices.size() + count);
    graph_.in_face.resize(graph_.vertices.size(), true);
    return absl::OkStatus();
  }

  absl::Status AddPrimitive(const gltf::Node& node, const gltf::Primitive& primitive,
                            const Affine& world) {
    using enum gltf::Mode;
    RETURN_IF_ERROR(VertexGraph().CheckSize(options_, ++primitives_));
    const gltf::Mode mode = primitive.mode;
    if (mode >= kTriangles) return AddFaceVertices(CountOf(primitive.position.accessor));
    ASSIGN_OR_RETURN(const std::vector<double> xyz, Positions(node, primitive));
    const size_t count = xyz.size() / 3;
    std::vector<double> order(count);
    std::iota(order.begin(), order.end(), 0);
    if (primitive.indices) {
      ASSIGN_OR_RETURN(order, ReadAccessor(*primitive.indices, 1));
    }
    if (std::ranges::any_of(order, [&](double index) {
          return !(index >= 0 && index < static_cast<double>(count));
        }))
      return BadFile("an index names a vertex that does not exist");
    RETURN_IF_ERROR(graph_.CheckSize(options_, std::max(count, order.size())));
    const size_t first = graph_.vertices.size();
    // Points may share their positions with the faces of the same mesh, so only those listed count.
    for (size_t i = 0; i < (mode == kPoints ? order.size() : count); ++i) {
      const size_t at = 3 * (mode == kPoints ? static_cast<size_t>(order[i]) : i);
      graph_.vertices.push_back(world.Point({xyz[at], xyz[at + 1], xyz[at + 2]}));
      graph_.in_face.push_back(false);
    }
    if (mode == kPoints || order.empty()) return absl::OkStatus();
    if (mode == kLineLoop) order.push_back(order[0]);
    for (size_t i = 0; i + 1 < order.size(); i += mode == kLines ? 2 : 1)
      graph_.edges.emplace_back(first + static_cast<size_t>(order[i]),
                                first + static_cast<size_t>(order[i + 1]));
    return absl::OkStatus();
  }

  const gltf::Document& document_;
  gltf::Accessors accessors_;
  const ImportOptions& options_;
  // How many have been read so far.
  std::uint64_t primitives_ = 0;
  std::uint64_t elements_ = 0;
  VertexGraph graph_;
};

}  // namespace

absl::StatusOr<VertexGraph> ReadGltfVertices(std::string_view bytes, const ImportOptions& options) {
  constexpr size_t kMaxValues = 1'000'000;
  const std::optional<gltf::Glb> glb = gltf::UnpackGlb(bytes);
  const std::string text = glb ? "" : DecodeTextFile(bytes);
  RETURN_IF_ERROR(CheckJsonSize(glb ? glb->json : text, kMaxValues));
  ASSIGN_OR_RETURN(const gltf::Document document, gltf::Parse(glb ? bytes : text));
  return GltfPathReader(document, options).Read();
}

}  // namespace trackd
