// Embree with nothing round it: the baseline of the benchmarks of snaps and casts.
#pragma once

#include "core/ground/mesh.h"
#include "core/world/embree.h"

namespace trackd {

// A mesh's triangles in Embree, with the scene flags that trackd uses, and nothing else.
class BareScene {
 public:
  explicit BareScene(Mesh mesh) : mesh_(std::move(mesh)) {
    mesh_.vertices.reserve(mesh_.vertices.size() + 1);
    mesh_.triangles.reserve(mesh_.triangles.size() + 1);
    rtcSetSceneFlags(scene_, RTC_SCENE_FLAG_ROBUST);
    RTCGeometry geometry = rtcNewGeometry(device_, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                               mesh_.vertices.data(), 0, 12, mesh_.vertices.size());
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                               mesh_.triangles.data(), 0, 12, mesh_.triangles.size());
    rtcSetGeometryMask(geometry, 1);
    rtcCommitGeometry(geometry);
    rtcAttachGeometry(scene_, geometry);
    rtcReleaseGeometry(geometry);
    rtcCommitScene(scene_);
  }
  BareScene(const BareScene&) = delete;
  BareScene& operator=(const BareScene&) = delete;
  ~BareScene() {
    rtcReleaseScene(scene_);
    rtcReleaseDevice(device_);
  }

  // How far the first surface is, or `range_m`. `from` is measured from the mesh's origin.
  float Range(const std::array<float, 3>& from, const std::array<float, 3>& look,
              float range_m) const {
    RTCRayHit cast;
    cast.ray = {.org_x = from[0],
                .org_y = from[1],
                .org_z = from[2],
                .dir_x = look[0],
                .dir_y = look[1],
                .dir_z = look[2],
                .tfar = range_m,
                .mask = ~0U};
    cast.hit.geomID = cast.hit.instID[0] = RTC_INVALID_GEOMETRY_ID;
    Intersect(scene_, cast);
    return cast.ray.tfar;
  }

  // The height of the first surface on the way, or NaN.
  double Cast(const Vec3& from, double to_y) const {
    RTCRayHit cast;
    cast.ray = {.org_x = static_cast<float>(from.x),
                .org_y = static_cast<float>(from.y),
                .org_z = static_cast<float>(from.z),
                .dir_y = to_y < from.y ? -1.0F : 1.0F,
                .tfar = static_cast<float>(std::abs(to_y - from.y)),
                .mask = ~0U};
    cast.hit.geomID = cast.hit.instID[0] = RTC_INVALID_GEOMETRY_ID;
    Intersect(scene_, cast);
    return cast.hit.geomID != RTC_INVALID_GEOMETRY_ID
               ? cast.ray.org_y + cast.ray.dir_y * cast.ray.tfar
               : std::nanf("");
  }

 private:
  Mesh mesh_;
  RTCDevice device_ = rtcNewDevice(nullptr);
  RTCScene scene_ = rtcNewScene(device_);
};

}  // namespace trackd
