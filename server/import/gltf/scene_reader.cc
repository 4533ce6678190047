#include "server/import/gltf/scene_reader.h"

#include <map>
#include <tuple>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "server/import/gltf/meshopt.h"
#include "server/import/gltf/shape_reader.h"

namespace trackd::gltf {
namespace {

struct PlacedNode {
  Index index;
  Affine world;
  size_t depth;
};

// The nodes under `roots`, each before its children. One with several parents comes several times.
absl::StatusOr<std::vector<PlacedNode>> PlaceNodes(const Document& document,
                                                   const std::vector<Index>& roots) {
  std::vector<PlacedNode> placed;
  std::vector<PlacedNode> pending;
  const auto add = [&](const std::vector<Index>& nodes, const Affine& parent, size_t depth) {
    for (size_t i = nodes.size(); i-- > 0;)
      pending.push_back({nodes[i], parent * document.nodes[nodes[i]].transform, depth});
  };
  std::vector<Index> ancestors;
  std::vector<bool> is_ancestor(document.nodes.size());
  for (add(roots, {}, 0); !pending.empty();) {
    const PlacedNode node = placed.emplace_back(pending.back());
    pending.pop_back();
    for (; ancestors.size() > node.depth; ancestors.pop_back())
      is_ancestor[ancestors.back()] = false;
    if (is_ancestor[node.index])
      return Error(reason::kBadFile, "node {} is its own ancestor", node.index);
    ancestors.push_back(node.index);
    is_ancestor[node.index] = true;
    // Shared children can double the count at each level.
    const size_t repeats = placed.size() - std::min(placed.size(), document.nodes.size());
    RETURN_IF_ERROR(CheckSceneSize(0, repeats, 0));
    add(document.nodes[node.index].children, node.world, node.depth + 1);
  }
  return placed;
}

class SceneReader {
 public:
  SceneReader(const Document& document, FindSideFile find, std::uint64_t max_triangles)
      : document_(document),
        max_triangles_(max_triangles),
        accessors_(document, std::move(find), UnpackMeshopt),
        shapes_(document, accessors_) {}

  absl::StatusOr<Scene> Read() {
    ASSIGN_OR_RETURN(const std::vector<PlacedNode> nodes, PlaceNodes(document_, document_.roots));
    RETURN_IF_ERROR(CheckDeclaredSize(nodes));
    for (const PlacedNode& placed : nodes) {
      const Node& node = document_.nodes[placed.index];
      if (!node.mesh) continue;
      if (const absl::Status status = AddObjects(node, placed.world); !status.ok())
        return Within(fmt::format("object {}", Quote(node.name)), status);
    }
    return std::move(scene_);
  }

 private:
  static std::uint64_t CopiesOf(const Node& node) {
    return node.instances ? node.instances->count : 1;
  }

  absl::Status CheckDeclaredSize(const std::vector<PlacedNode>& nodes) const {
    double triangles = 0;
    std::uint64_t objects = 0;
    for (const PlacedNode& placed : nodes) {
      const Node& node = document_.nodes[placed.index];
      if (!node.mesh || objects > kMaxMeshObjects) continue;
      for (const Primitive& primitive : document_.meshes[*node.mesh].primitives) {
        triangles += static_cast<double>(DeclaredTriangles(document_, primitive)) *
                     static_cast<double>(CopiesOf(node));
        ++objects;
      }
    }
    return CheckSceneSize(triangles, objects, max_triangles_);
  }

  absl::Status AddObjects(const Node& node, const Affine& world) {
    const Mesh& mesh = document_.meshes[*node.mesh];
    std::optional<size_t> first_placement;  // The node's primitives share their placements.
    for (size_t i = 0; i < mesh.primitives.size(); ++i) {
      const bool skinned = node.skin && !mesh.primitives[i].influences.empty() &&
                           !document_.skins[*node.skin].joints.empty();
      ASSIGN_OR_RETURN(const size_t shape, ShapeOf(node, i, skinned));
      const size_t count = scene_.shapes[shape].triangles.size();
      // Draco data may hold more than its accessors declare.
      triangles_ += static_cast<double>(count) * static_cast<double>(CopiesOf(node));
      RETURN_IF_ERROR(CheckSceneSize(triangles_, 0, max_triangles_));
      SceneObject object{node.name, shape, scene_.placements.size(), CopiesOf(node)};
      if (count == 0) {
        object.placement_count = 0;
      } else if (skinned) {
        RETURN_IF_ERROR(AddPlacements(node, {}));  // Its joints place it, and its node does not.
      } else if (first_placement) {
        object.first_placement = *first_placement;
      } else {
        first_placement = object.first_placement;
        RETURN_IF_ERROR(AddPlacements(node, world));
      }
      scene_.objects.push_back(std::move(object));
    }
    return absl::OkStatus();
  }

  // The place in the scene's shapes of one of the node's primitives.
  absl::StatusOr<size_t> ShapeOf(const Node& node, size_t primitive, bool skinned) {
    const Mesh& mesh = document_.meshes[*node.mesh];
    const auto [entry, is_new] = known_shapes_.try_emplace(
        {*node.mesh, primitive, skinned ? node.skin : std::nullopt, node.weights},
        scene_.shapes.size());
    if (!is_new) return entry->second;
    Deformation deformation{.weights = node.weights.empty() ? mesh.weights : node.weights};
    if (skinned) {
      ASSIGN_OR_RETURN(deformation.joints, JointsOf(*node.skin));
    }
    ASSIGN_OR_RETURN(SceneShape shape, shapes_.Read(mesh.primitives[primitive], deformation));
    shape.mesh_name = mesh.name;
    shape.material_name = mesh.primitives[primitive].material_name;
    scene_.shapes.push_back(std::move(shape));
    return entry->second;
  }

  // Empty if there is no such accessor.
  absl::StatusOr<std::vector<float>> ReadAtLeast(std::optional<Index> accessor, size_t count,
                                                 size_t width) {
    if (!accessor) return std::vector<float>();
    if (const size_t has = document_.accessors[*accessor].numbers.count; has < count) {
      return Error(reason::kBadFile, "accessor {} has {} elements, where {} are needed", *accessor,
                   has, count);
    }
    return accessors_.Floats(*accessor, width);
  }

  absl::Status AddPlacements(const Node& node, const Affine& world) {
    if (!node.instances) {
      scene_.placements.push_back(world);
      return absl::OkStatus();
    }
    const size_t count = node.instances->count;
    ASSIGN_OR_RETURN(const auto t, ReadAtLeast(node.instances->translation, count, 3));
    ASSIGN_OR_RETURN(const auto r, ReadAtLeast(node.instances->rotation, count, 4));
    ASSIGN_OR_RETURN(const auto s, ReadAtLeast(node.instances->scale, count, 3));
    for (size_t i = 0; i < count; ++i) {
      using Rotation = std::array<double, 4>;
      scene_.placements.push_back(
          world * AffineOf(t.empty() ? Vec3{} : Vec3{t[3 * i], t[3 * i + 1], t[3 * i + 2]},
                           r.empty() ? Rotation{0, 0, 0, 1}
                                     : Rotation{r[4 * i], r[4 * i + 1], r[4 * i + 2], r[4 * i + 3]},
                           s.empty() ? Vec3{1, 1, 1} : Vec3{s[3 * i], s[3 * i + 1], s[3 * i + 2]}));
    }
    return absl::OkStatus();
  }

  // A joint may be any node of the file, in the scene or not.
  absl::Status PlaceEveryNode() {
    std::vector<bool> is_child(document_.nodes.size());
    for (const Node& node : document_.nodes) {
      for (const Index child : node.children) is_child[child] = true;
    }
    std::vector<Index> roots;
    for (Index i = 0; i < is_child.size(); ++i) {
      if (!is_child[i]) roots.push_back(i);
    }
    ASSIGN_OR_RETURN(const std::vector<PlacedNode> nodes, PlaceNodes(document_, roots));
    worlds_.resize(document_.nodes.size());
    for (const PlacedNode& node : nodes) worlds_[node.index] = node.world;
    return absl::OkStatus();
  }

  absl::StatusOr<std::span<const Affine>> JointsOf(Index index) {
    const Skin& skin = document_.skins[index];
    std::vector<Affine>& joints = joints_[index];
    if (!joints.empty()) return std::span<const Affine>(joints);
    if (worlds_.empty()) RETURN_IF_ERROR(PlaceEveryNode());
    ASSIGN_OR_RETURN(const auto binds,
                     ReadAtLeast(skin.inverse_bind_matrices, skin.joints.size(), 16));
    for (size_t i = 0; i < skin.joints.size(); ++i) {
      joints.push_back(worlds_[skin.joints[i]] *
                       (binds.empty() ? Affine() : AffineOf(&binds[16 * i])));
    }
    return std::span<const Affine>(joints);
  }

  // A mesh, its primitive, the skin and the node's own morph weights.
  using ShapeKey = std::tuple<Index, size_t, std::optional<Index>, std::vector<double>>;

  const Document& document_;
  const std::uint64_t max_triangles_;
  Accessors accessors_;
  ShapeReader shapes_;
  Scene scene_;
  double triangles_ = 0;
  std::map<ShapeKey, size_t> known_shapes_;
  std::map<Index, std::vector<Affine>> joints_;  // By skin.
  std::vector<Affine> worlds_;                   // By node. Empty until a skin needs them.
};

}  // namespace

absl::StatusOr<Scene> ReadScene(const Document& document, FindSideFile find,
                                std::uint64_t max_triangles) {
  return SceneReader(document, std::move(find), max_triangles).Read();
}

}  // namespace trackd::gltf
