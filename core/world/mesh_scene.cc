#include "core/world/mesh_scene.h"

#include <span>

#include "core/base/errors.h"
#include "core/world/embree.h"
#include "core/world/triangle_index.h"

namespace trackd {
namespace {

// Shared by all scenes, and kept until the process ends.
RTCDevice Device() {
  static RTCDevice device = rtcNewDevice(nullptr);
  return device;
}

std::vector<int> LayersOfRules(const MeshEntry& entry, const LayerNames& names) {
  std::vector<int> layers;
  layers.reserve(entry.rules.size());
  for (const LayerRule& rule : entry.rules)
    layers.push_back(FindLayer(names, rule.layer).value_or(0));
  return layers;
}

}  // namespace

MeshScene::MeshScene(MeshEntry entry, Mesh mesh, const LayerNames& names)
    : entry_(std::move(entry)),
      mesh_(std::move(mesh)),
      rule_layers_(LayersOfRules(entry_, names)),
      reach_(mesh_.Bounds()) {
  constexpr Vec3 kMargin{0.125, 0.125, 0.125};
  reach_ = {reach_.low - kMargin, reach_.high + kMargin};
  for (const MeshObject& object : mesh_.objects) {
    const auto rule = std::find_if(entry_.rules.begin(), entry_.rules.end(),
                                   [&](const LayerRule& r) { return r.Matches(object); });
    layers_.push_back(rule != entry_.rules.end() ? rule_layers_[rule - entry_.rules.begin()] : 0);
    used_layers_.bits |= LayerMask::Of(layers_.back()).bits;
  }
  // Embree loads 16 bytes at a time, and so reads a little beyond the last element.
  mesh_.vertices.reserve(mesh_.vertices.size() + 1);
}

MeshScene::~MeshScene() {
  if (scene_ != nullptr) rtcReleaseScene(scene_);
}

absl::StatusOr<std::shared_ptr<const MeshScene>> MeshScene::Build(MeshEntry entry, Mesh mesh,
                                                                  const LayerNames& names) {
  if (Device() == nullptr ||
      rtcGetDeviceProperty(Device(), RTC_DEVICE_PROPERTY_RAY_MASK_SUPPORTED) == 0) {
    return Error(reason::kInternal, "Embree did not start, or was built without ray masks");
  }
  std::shared_ptr<MeshScene> built(new MeshScene(std::move(entry), std::move(mesh), names));
  Mesh& kept = built->mesh_;
  built->scene_ = rtcNewScene(Device());
  // Without this, about 1% of the rays that are aimed at a shared vertex pass through.
  rtcSetSceneFlags(built->scene_, RTC_SCENE_FLAG_ROBUST);
  for (std::uint32_t i = 0; i < kept.objects.size(); ++i) {
    const MeshObject& object = kept.objects[i];
    // Embree checks every vertex that a geometry is given, so each gets only as many as it may
    // use, and indices that count from the first of those.
    RTCGeometry geometry = rtcNewGeometry(Device(), RTC_GEOMETRY_TYPE_TRIANGLE);
    const auto triangles =
        std::span(kept.triangles).subspan(object.first_triangle, object.triangle_count);
    std::uint32_t low = triangles[0][0];
    std::uint32_t high = low;
    for (const auto& [a, b, c] : triangles) {
      low = std::min({low, a, b, c});
      high = std::max({high, a, b, c});
    }
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                               &kept.vertices[low], 0, sizeof(kept.vertices[0]), high - low + 1);
    auto* indices = static_cast<std::uint32_t*>(
        rtcSetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                                sizeof(triangles[0]), triangles.size()));
    for (size_t k = 0; indices != nullptr && k < triangles.size() * 3; ++k) {
      indices[k] = triangles[k / 3][k % 3] - low;
    }
    rtcSetGeometryMask(geometry, LayerMask::Of(built->layers_[i]).bits);
    rtcCommitGeometry(geometry);
    rtcAttachGeometryByID(built->scene_, geometry, i);
    rtcReleaseGeometry(geometry);
  }
  rtcCommitScene(built->scene_);
  const RTCError error = rtcGetDeviceError(Device());
  if (error == RTC_ERROR_NONE) return built;
  return Error(error == RTC_ERROR_OUT_OF_MEMORY ? reason::kLimitExceeded : reason::kInternal,
               "Embree could not index the mesh (error {})", static_cast<int>(error));
}

const TriangleIndex& MeshScene::triangles() const {
  std::call_once(triangles_built_, [this] { triangles_ = std::make_unique<TriangleIndex>(mesh_); });
  return *triangles_;
}

bool MeshScene::Serves(const MeshEntry& entry, const LayerNames& names) const {
  return entry == entry_ && LayersOfRules(entry, names) == rule_layers_;
}

}  // namespace trackd
