// MeshScene::Cast(), for its callers to inline. It is apart from mesh_scene.h so that only they
// include Embree.
#pragma once

#include "core/world/embree.h"
#include "core/world/mesh_scene.h"

namespace trackd {

template <bool kDown>
[[gnu::always_inline]] inline bool MeshScene::Cast(double x, double z, double from_y, double to_y,
                                                   LayerMask layers, SnapHit& hit,
                                                   std::uint64_t& rays) const {
  // Clamping keeps the ray finite, and starts it close to the mesh, where single precision is good.
  from_y = kDown ? std::min(from_y, reach_.high.y) : std::max(from_y, reach_.low.y);
  to_y = kDown ? std::max(to_y, reach_.low.y) : std::min(to_y, reach_.high.y);
  const double length_m = kDown ? from_y - to_y : to_y - from_y;
  // Written so that NaN fails.
  if (!(length_m > 0 && x >= reach_.low.x && x <= reach_.high.x && z >= reach_.low.z &&
        z <= reach_.high.z && HasAnyOf(layers))) {
    return false;
  }

  RTCRayHit cast;
  cast.ray = {.org_x = static_cast<float>(x - mesh_.origin.x),
              .org_y = static_cast<float>(from_y - mesh_.origin.y),
              .org_z = static_cast<float>(z - mesh_.origin.z),
              .dir_y = kDown ? -1.0F : 1.0F,
              .tfar = static_cast<float>(length_m),
              .mask = layers.bits};
  cast.hit.geomID = RTC_INVALID_GEOMETRY_ID;
  cast.hit.instID[0] = RTC_INVALID_GEOMETRY_ID;
  ++rays;
  Intersect(scene_, cast);
  if (cast.hit.geomID == RTC_INVALID_GEOMETRY_ID) return false;

  const double travelled_m = cast.ray.tfar;
  hit.position.y = mesh_.origin.y + cast.ray.org_y + (kDown ? -travelled_m : travelled_m);
  hit.normal = {cast.hit.Ng_x, cast.hit.Ng_y, cast.hit.Ng_z};
  hit.object = cast.hit.geomID;

  return true;
}

}  // namespace trackd
