// A mesh with its ray-tracing index. The index is slow to build, so revisions share it.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/statusor.h"
#include "core/ground/mesh.h"
#include "core/ground/snap.h"

struct RTCSceneTy;

namespace trackd {

class TriangleIndex;

// One mesh, sorted onto layers and ready for rays. Immutable and thread-safe.
class MeshScene {
 public:
  // `mesh` must pass CheckMesh(), and `names` must hold the layer of each of the entry's rules.
  static absl::StatusOr<std::shared_ptr<const MeshScene>> Build(MeshEntry entry, Mesh mesh,
                                                                const LayerNames& names);

  MeshScene(const MeshScene&) = delete;
  MeshScene& operator=(const MeshScene&) = delete;
  ~MeshScene();

  const MeshEntry& entry() const { return entry_; }
  const Mesh& mesh() const { return mesh_; }
  int LayerOf(std::uint32_t object) const { return layers_[object]; }
  bool HasAnyOf(LayerMask layers) const { return (layers.bits & used_layers_.bits) != 0; }

  // A little more than the mesh's bounds.
  const Box& reach() const { return reach_; }

  // Its geometries are the mesh's objects, measured from the mesh's origin, with their layers as
  // masks.
  RTCSceneTy* embree() const { return scene_; }

  // For shapes, which Embree cannot cast. The first call builds it.
  const TriangleIndex& triangles() const;

  // Whether Build() would give this same scene for these.
  bool Serves(const MeshEntry& entry, const LayerNames& names) const;

  // Looks straight down or up at (x, z), from height `from_y` as far as `to_y`. If there is a
  // surface, it writes the first one's height, object and raw normal into `hit`. Takes any numbers,
  // and adds the rays that it casts to `rays`. Defined in mesh_scene_cast.h.
  template <bool kDown>
  bool Cast(double x, double z, double from_y, double to_y, LayerMask layers, SnapHit& hit,
            std::uint64_t& rays) const;

 private:
  MeshScene(MeshEntry entry, Mesh mesh, const LayerNames& names);

  MeshEntry entry_;
  Mesh mesh_;
  std::vector<int> rule_layers_;
  std::vector<std::uint8_t> layers_;  // By object.
  LayerMask used_layers_;
  Box reach_;
  RTCSceneTy* scene_ = nullptr;
  mutable std::once_flag triangles_built_;
  mutable std::unique_ptr<const TriangleIndex> triangles_;
};

}  // namespace trackd
