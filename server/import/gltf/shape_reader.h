// Reads a glTF primitive as a viewer shows it before any animation plays: with its morph targets at
// their default weights, and its skin at the joints' own places.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/formats/gltf/accessors.h"
#include "core/formats/gltf/document.h"
#include "server/import/gltf/draco_mesh.h"
#include "server/import/scene.h"

namespace trackd::gltf {

struct Deformation {
  std::span<const double> weights;  // Of the morph targets. Those beyond its end have none.
  std::span<const Affine> joints;   // Each takes a vertex into the scene. Empty without a skin.
};

// How many triangles the primitive's accessors promise. It reads no buffer.
std::uint64_t DeclaredTriangles(const Document& document, const Primitive& primitive);

class ShapeReader {
 public:
  // Both must outlive this.
  ShapeReader(const Document& document, Accessors& accessors)
      : document_(document), accessors_(accessors) {}

  // The result has only the vertices that its triangles use, and no names. After a failure, this
  // object must not be used again.
  absl::StatusOr<SceneShape> Read(const Primitive& primitive, const Deformation& deformation);

 private:
  // These are valid until the next Read().
  absl::StatusOr<std::span<const float>> Values(const Attribute& attribute, size_t width);
  absl::StatusOr<std::span<const float>> ValuesForEachVertex(const Attribute& attribute,
                                                             size_t width);

  absl::Status ReadTriangles(const Primitive& primitive, SceneShape& shape);
  absl::Status Morph(const Primitive& primitive, std::span<const double> weights,
                     SceneShape& shape);
  absl::Status ApplySkin(const Primitive& primitive, std::span<const Affine> joints,
                         SceneShape& shape);

  const Document& document_;
  Accessors& accessors_;
  // By accessor and width. Many primitives may each use a few vertices of one large accessor.
  std::map<std::pair<Index, size_t>, std::vector<float>> plain_values_;

  // About the primitive that is being read.
  std::optional<DracoMesh> draco_;
  std::vector<std::vector<float>> draco_values_;
  size_t vertex_count_ = 0;
  std::vector<std::uint32_t> used_;    // The file's index of each of the shape's vertices.
  std::vector<std::uint32_t> places_;  // The reverse, plus one. All zero between reads.
};

}  // namespace trackd::gltf
