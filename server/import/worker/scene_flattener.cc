#include "server/import/worker/scene_flattener.h"

#include <limits>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/geometry/checks.h"

namespace trackd {
namespace {

std::span<const Affine> PlacementsOf(const Scene& scene, const SceneObject& object) {
  return std::span(scene.placements).subspan(object.first_placement, object.placement_count);
}

absl::Status CheckVertex(const SceneObject& object, const Vec3& vertex) {
  if (InBounds(vertex)) return absl::OkStatus();
  return Within(fmt::format("object {}", Quote(object.node_name)), CheckPoint("a vertex", vertex));
}

// In the frame's own axes and unit.
absl::StatusOr<Box> BoundsOf(const Scene& scene, const Affine& to_frame) {
  Box bounds;
  for (const SceneObject& object : scene.objects) {
    const SceneShape& shape = scene.shapes[object.shape];
    for (const Affine& placement : PlacementsOf(scene, object)) {
      const Affine transform = to_frame * placement;
      for (size_t i = 0; i < shape.vertices.size(); ++i) {
        const Vec3 vertex = transform.Point(shape.Vertex(i));
        if (!std::isfinite(vertex.x + vertex.y + vertex.z)) return CheckVertex(object, vertex);
        bounds.Add(vertex);
      }
    }
  }
  return bounds;
}

// Chooses the frame's origin and the mesh's, which is the whole kilometre, near enough, at the
// middle of the model. Zero keeps a file's numbers exact.
absl::Status ChooseOrigins(const Box& bounds, bool may_move_origin, Model& model,
                           std::vector<std::string>& notes) {
  constexpr std::string_view kUnitHint = "if its unit is smaller than it seems, give a scale";
  const double span_m = LargestCoordinate(bounds.high - bounds.low) / model.frame.units_per_m;
  // Something larger than this is in the wrong unit, rather than in map coordinates.
  if (span_m <= kMaxCoordinateM) RETURN_IF_ERROR(FitOrigin(bounds, may_move_origin, model.frame));
  const Vec3 low = model.frame.ToWire(bounds.low);
  const Vec3 high = model.frame.ToWire(bounds.high);
  for (const Vec3& corner : {low, high}) {
    if (const absl::Status status = CheckPoint("a corner of its bounds", corner); !status.ok())
      return Error(reason::kBadFile, "{}; {}", MessageOf(status), kUnitHint);
  }
  const auto coarse = [](double value) {
    return std::trunc(value / kMeshOriginStepM) * kMeshOriginStepM;
  };
  const Vec3 middle = (low + high) / 2;
  Vec3& origin = model.mesh.origin;
  origin = {coarse(middle.x), coarse(middle.y), coarse(middle.z)};
  // Floats below 2^14 are under 1 mm apart.
  const double reach_m =
      std::max(LargestCoordinate(low - origin), LargestCoordinate(high - origin));
  if (reach_m > 1 << 14) {
    notes.push_back(fmt::format(
        "warning: it is {:.0f} km across, so its outermost vertices may be {:.0f} mm off; add it "
        "in parts of up to 30 km, or, {}",
        span_m / 1000, 1000 * std::ldexp(1, std::ilogb(reach_m) - 23), kUnitHint));
  }
  return absl::OkStatus();
}

// Adds copies of shapes to a mesh, each with its distinct vertices once.
class TriangleWriter {
 public:
  TriangleWriter(Model& model, bool turn_over)
      : frame_(model.frame), mesh_(model.mesh), turn_over_(turn_over) {}

  void Add(const SceneShape& shape, const Affine& transform) {
    constexpr std::uint32_t kUnseen = std::numeric_limits<std::uint32_t>::max();
    by_position_.clear();
    by_index_.assign(shape.vertices.size(), kUnseen);
    for (std::array<std::uint32_t, 3> triangle : shape.triangles) {
      for (std::uint32_t& corner : triangle) {
        if (by_index_[corner] == kUnseen)
          by_index_[corner] = IndexOf(transform.Point(shape.Vertex(corner)));
        corner = by_index_[corner];
      }
      if (turn_over_) std::swap(triangle[1], triangle[2]);
      mesh_.triangles.push_back(triangle);
    }
  }

 private:
  std::uint32_t IndexOf(const Vec3& point) {
    const std::array<float, 3> vertex = ToFloats(frame_.ToWire(point) - mesh_.origin);
    const auto [entry, is_new] = by_position_.try_emplace(vertex, mesh_.vertices.size());
    if (is_new) mesh_.vertices.push_back(vertex);
    return entry->second;
  }

  const Frame& frame_;
  Mesh& mesh_;
  const bool turn_over_;
  // Places in the mesh of the vertices of the copy that is being added.
  absl::flat_hash_map<std::array<float, 3>, std::uint32_t> by_position_;
  std::vector<std::uint32_t> by_index_;
};

}  // namespace

absl::StatusOr<Model> Flatten(const Scene& scene, const Affine& to_frame,
                              const ModelOptions& options, std::vector<std::string>& notes) {
  constexpr size_t kMaxNameBytes = 128;
  double triangles = 0;
  std::uint64_t left_out = 0;
  for (const SceneObject& object : scene.objects) {
    const SceneShape& shape = scene.shapes[object.shape];
    triangles +=
        static_cast<double>(shape.triangles.size()) * static_cast<double>(object.placement_count);
    left_out += shape.points_and_lines;
  }
  RETURN_IF_ERROR(CheckSceneSize(triangles, scene.objects.size(), options.max_triangles));
  if (triangles == 0) {
    return Error(reason::kBadFile,
                 "it has no triangles; it is truncated, of another type, or only points and lines");
  }
  Model model{.frame = options.frame};
  ASSIGN_OR_RETURN(const Box bounds, BoundsOf(scene, to_frame));
  RETURN_IF_ERROR(ChooseOrigins(bounds, options.may_move_origin, model, notes));

  Mesh& mesh = model.mesh;
  mesh.triangles.reserve(static_cast<size_t>(triangles));
  TriangleWriter writer(model, to_frame.Mirrors());
  for (const SceneObject& object : scene.objects) {
    const SceneShape& shape = scene.shapes[object.shape];
    const std::uint32_t first = mesh.triangles.size();
    for (const Affine& placement : PlacementsOf(scene, object))
      writer.Add(shape, to_frame * placement);
    if (mesh.triangles.size() == first) continue;
    mesh.objects.push_back({ToUtf8(object.node_name, kMaxNameBytes),
                            ToUtf8(shape.mesh_name, kMaxNameBytes),
                            ToUtf8(shape.material_name, kMaxNameBytes), first,
                            static_cast<std::uint32_t>(mesh.triangles.size() - first)});
  }
  if (left_out > 0) notes.push_back(fmt::format("{} points and lines were left out", left_out));
  return model;
}

}  // namespace trackd
