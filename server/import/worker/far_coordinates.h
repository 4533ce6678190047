// Assimp works in single precision, which rounds a coordinate of 600 km to 6 cm. This restores the
// lost digits from a second reading, of a copy of the file that has each large number x replaced by
// its remainder r on division by a modulus m. The first reading gives a, which is x rounded, and
//
//   x = r + m * round((a - r) / m)
//
// The result counts only if it rounds to a, so it does not matter what else the copy changed.
#pragma once

#include <optional>
#include <vector>

#include "server/import/scene.h"

struct aiNode;
struct aiScene;

namespace trackd {

struct ListedNode {
  const aiNode* node;
  std::optional<size_t> parent;  // Its place in the list, which is earlier.
  Affine local;
};
using NodeList = std::vector<ListedNode>;

// Each node's place in the scene.
std::vector<Affine> WorldTransforms(const NodeList& nodes);

class FarCoordinates {
 public:
  // `scene` and `nodes` must outlive this. The calls below change the nodes' transforms and the
  // scene's vertices.
  FarCoordinates(const aiScene& scene, NodeList& nodes, double metres_per_unit);

  // How far rounding may have moved a vertex. Zero if that is under 1 mm, or if a Mesh would round
  // it as much anyway.
  double ErrorM() const;

  // The modulus for the second reading.
  double modulus() const;

  // Takes the second reading.
  void Restore(const aiScene& remainders, const NodeList& remainder_nodes);

  // For a file whose own numbers are in single precision.
  void TakeAsExact();

  // For each of the scene's meshes, the point that its vertices are measured from.
  const std::vector<Vec3>& offsets() const { return offsets_; }

 private:
  void RestoreAxes();

  const aiScene& scene_;
  NodeList& nodes_;
  const double metres_per_unit_;
  std::vector<Box> bounds_;  // By mesh, as first read.
  std::vector<Vec3> offsets_;
  std::vector<bool> exact_meshes_;
  std::vector<bool> exact_origins_;  // By node.
  std::vector<bool> exact_axes_;     // By node: its own and all of its ancestors'.
};

}  // namespace trackd
