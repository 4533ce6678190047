#include "server/import/gltf/shape_reader.h"

#include <numeric>

#include "core/base/errors.h"

namespace trackd::gltf {
namespace {

// How many points, lines or triangles so many indices make.
std::uint64_t FaceCount(Mode mode, std::uint64_t indices) {
  const auto less = [&](std::uint64_t count) { return indices - std::min(indices, count); };
  if (mode == Mode::kLines) return indices / 2;
  if (mode == Mode::kLineStrip) return less(1);
  if (mode == Mode::kTriangles) return indices / 3;
  return mode == Mode::kStrip || mode == Mode::kFan ? less(2) : indices;
}

// The places of a triangle's corners in the list of indices.
std::array<size_t, 3> CornersOf(Mode mode, size_t triangle) {
  if (mode == Mode::kFan) return {0, triangle + 1, triangle + 2};
  if (mode == Mode::kTriangles) return {3 * triangle, 3 * triangle + 1, 3 * triangle + 2};
  const size_t odd = triangle % 2;  // A strip's odd triangles are turned over.
  return {triangle + odd, triangle + 1 - odd, triangle + 2};
}

std::uint64_t IndexCount(const Document& document, const Primitive& primitive) {
  return document.accessors[primitive.indices.value_or(primitive.position.accessor)].numbers.count;
}

}  // namespace

std::uint64_t DeclaredTriangles(const Document& document, const Primitive& primitive) {
  if (primitive.mode < Mode::kTriangles) return 0;
  return FaceCount(primitive.mode, IndexCount(document, primitive));
}

absl::StatusOr<std::span<const float>> ShapeReader::Values(const Attribute& attribute,
                                                           size_t width) {
  if (attribute.draco_id) {
    const bool normalized = document_.accessors[attribute.accessor].numbers.normalized;
    ASSIGN_OR_RETURN(draco_values_.emplace_back(),
                     draco_->Floats(*attribute.draco_id, width, normalized));
    return std::span<const float>(draco_values_.back());
  }
  std::vector<float>& values = plain_values_[{attribute.accessor, width}];
  if (values.empty()) {
    ASSIGN_OR_RETURN(values, accessors_.Floats(attribute.accessor, width));
  }
  return std::span<const float>(values);
}

absl::StatusOr<std::span<const float>> ShapeReader::ValuesForEachVertex(const Attribute& attribute,
                                                                        size_t width) {
  ASSIGN_OR_RETURN(const std::span<const float> values, Values(attribute, width));
  if (values.size() == vertex_count_ * width) return values;
  return Error(reason::kBadFile, "accessor {} has {} elements for {} vertices", attribute.accessor,
               values.size() / width, vertex_count_);
}

absl::Status ShapeReader::ReadTriangles(const Primitive& primitive, SceneShape& shape) {
  std::vector<std::uint32_t> indices;
  if (draco_) {
    indices = draco_->Corners();
  } else if (primitive.indices) {
    const Accessor& accessor = document_.accessors[*primitive.indices];
    if (!accessor.numbers.view && !accessor.sparse)
      return Error(reason::kBadFile, "its indices, accessor {}, have no data", *primitive.indices);
    ASSIGN_OR_RETURN(indices, accessors_.Indices(*primitive.indices));
  } else {
    indices.resize(vertex_count_);
    std::iota(indices.begin(), indices.end(), 0);
  }
  const Mode mode = draco_ ? Mode::kTriangles : primitive.mode;
  // One or two indices after the last triangle are a point or a line.
  if (mode == Mode::kTriangles && indices.size() % 3 != 0) shape.points_and_lines = 1;
  used_.clear();
  places_.resize(std::max(places_.size(), vertex_count_));
  shape.triangles.resize(FaceCount(mode, indices.size()));
  for (size_t i = 0; i < shape.triangles.size(); ++i) {
    const std::array<size_t, 3> corners = CornersOf(mode, i);
    for (size_t corner = 0; corner < 3; ++corner) {
      const std::uint32_t index = indices[corners[corner]];
      if (index >= vertex_count_) return NoSuchVertex(index, vertex_count_);
      if (places_[index] == 0) {
        used_.push_back(index);
        places_[index] = used_.size();
      }
      shape.triangles[i][corner] = places_[index] - 1;
    }
  }
  for (const std::uint32_t index : used_) places_[index] = 0;
  return absl::OkStatus();
}

absl::Status ShapeReader::Morph(const Primitive& primitive, std::span<const double> weights,
                                SceneShape& shape) {
  for (size_t target = 0; target < std::min(weights.size(), primitive.targets.size()); ++target) {
    if (weights[target] == 0 || !primitive.targets[target]) continue;
    ASSIGN_OR_RETURN(const auto moves, ValuesForEachVertex({*primitive.targets[target]}, 3));
    for (size_t i = 0; i < used_.size(); ++i) {
      for (size_t axis = 0; axis < 3; ++axis)
        shape.vertices[i][axis] +=
            static_cast<float>(weights[target] * moves[3UL * used_[i] + axis]);
    }
  }
  return absl::OkStatus();
}

absl::Status ShapeReader::ApplySkin(const Primitive& primitive, std::span<const Affine> joints,
                                    SceneShape& shape) {
  std::vector<Vec3> sums(used_.size());
  std::vector<double> totals(used_.size());
  for (const Primitive::Influences& set : primitive.influences) {
    ASSIGN_OR_RETURN(const auto chosen, ValuesForEachVertex(set.joints, 4));
    ASSIGN_OR_RETURN(const auto weights, ValuesForEachVertex(set.weights, 4));
    for (size_t i = 0; i < used_.size(); ++i) {
      for (size_t at = 4UL * used_[i]; at < 4UL * used_[i] + 4; ++at) {
        if (weights[at] == 0) continue;
        if (!(chosen[at] >= 0 && chosen[at] < static_cast<double>(joints.size()))) {
          return Error(reason::kBadFile, "a vertex has the joint index {}, but there are {} joints",
                       chosen[at], joints.size());
        }
        const Affine& joint = joints[static_cast<size_t>(chosen[at])];
        sums[i] = sums[i] + joint.Point(shape.Vertex(i)) * weights[at];
        totals[i] += weights[at];
      }
    }
  }
  // Quantised weights sum to only about 1, and viewers give a vertex without any to the first
  // joint.
  for (size_t i = 0; i < sums.size(); ++i)
    sums[i] = totals[i] != 0 ? sums[i] / totals[i] : joints[0].Point(shape.Vertex(i));
  if (!sums.empty()) shape.offset = sums[0];
  for (size_t i = 0; i < sums.size(); ++i) shape.vertices[i] = ToFloats(sums[i] - shape.offset);
  return absl::OkStatus();
}

absl::StatusOr<SceneShape> ShapeReader::Read(const Primitive& primitive,
                                             const Deformation& deformation) {
  SceneShape shape;
  if (primitive.mode < Mode::kTriangles) {
    shape.points_and_lines = FaceCount(primitive.mode, IndexCount(document_, primitive));
    return shape;
  }
  draco_.reset();
  draco_values_.clear();
  if (primitive.draco_view) {
    ASSIGN_OR_RETURN(const std::string_view bytes, accessors_.ViewBytes(*primitive.draco_view));
    ASSIGN_OR_RETURN(draco_, DracoMesh::Decode(bytes));
  }
  const Accessor& position = document_.accessors[primitive.position.accessor];
  if (!position.numbers.view && !position.sparse && !primitive.position.draco_id &&
      primitive.targets.empty()) {
    return Error(reason::kBadFile, "its positions, accessor {}, have no data",
                 primitive.position.accessor);
  }
  ASSIGN_OR_RETURN(const std::span<const float> xyz, Values(primitive.position, 3));
  vertex_count_ = xyz.size() / 3;
  RETURN_IF_ERROR(ReadTriangles(primitive, shape));
  shape.vertices.reserve(used_.size());
  for (const size_t index : used_)
    shape.vertices.push_back({xyz[3 * index], xyz[3 * index + 1], xyz[3 * index + 2]});
  RETURN_IF_ERROR(Morph(primitive, deformation.weights, shape));
  if (!deformation.joints.empty()) RETURN_IF_ERROR(ApplySkin(primitive, deformation.joints, shape));
  return shape;
}

}  // namespace trackd::gltf
