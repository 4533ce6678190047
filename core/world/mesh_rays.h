// Rays in any direction at one mesh, through Embree. `axes` places them in the mesh's space, within
// a few times kMaxCoordinateM of its origin. Each function adds the rays that it casts to `rays`.
#pragma once

#include <optional>
#include <span>

#include "core/world/mesh_scene.h"
#include "core/world/probe.h"

namespace trackd {

struct RayHit {
  std::uint32_t object = 0;
  Contact contact;  // In the space of the axes.
};

// The first surface along the axes' look.
std::optional<RayHit> CastRay(const MeshScene& scene, const Axes& axes, double range_m,
                              LayerMask layers, std::uint64_t& rays);

// A direction in the XZ plane, of unit length.
struct Heading {
  float x = 0;
  float z = 0;
};

// Shortens each of `ranges_m` to the first surface along its heading. None is over `range_m`.
void CastRays(const MeshScene& scene, const Axes& axes, double range_m, LayerMask layers,
              std::span<const Heading> headings, std::span<float> ranges_m, std::uint64_t& rays);

}  // namespace trackd
