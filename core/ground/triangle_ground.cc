#include "core/ground/triangle_ground.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/geometry/checks.h"

namespace trackd {

Triangle GroundPatch::TriangleAt(size_t index) const {
  const auto corner = [&](size_t which) {
    const auto& [x, y, z] = vertices[triangles[index][which]];
    return origin + Vec3{x, y, z};
  };
  return {corner(0), corner(1), corner(2)};
}

absl::Status CheckPatch(const GroundPatch& patch) {
  RETURN_IF_ERROR(CheckRange("a layer", patch.layer, 0, kLayerCount - 1));
  for (const auto& [x, y, z] : patch.vertices) {
    const Vec3 vertex = patch.origin + Vec3{x, y, z};
    if (!InBounds(vertex)) return CheckPoint("a vertex", vertex);
  }
  for (const auto& [a, b, c] : patch.triangles) {
    if (std::max({a, b, c}) >= patch.vertices.size()) return Invalid("a triangle lacks a vertex");
  }
  return absl::OkStatus();
}

void TriangleGround::BuildIndex() const {
  const Uninterruptible kept_for_later_callers;
  std::vector<Box> boxes;
  members_.clear();
  for (std::uint32_t patch = 0; patch < patches_.size(); ++patch) {
    for (std::uint32_t triangle = 0; triangle < patches_[patch].triangles.size(); ++triangle) {
      members_.push_back({patch, triangle});
      Box& box = boxes.emplace_back();
      for (const Vec3& corner : patches_[patch].TriangleAt(triangle)) box.Add(corner);
    }
  }
  if (!boxes.empty()) tree_ = BoxTree(boxes);
}

std::optional<SnapHit> TriangleGround::Snap(const Vec3& point, const SnapOptions& options) const {
  std::call_once(indexed_, [this] { BuildIndex(); });
  SurfaceSearch search(point, options);
  tree_.Walk([&](const Box& box) { return search.Measure(box); }, 0,
             [&](std::uint32_t index) {
               const GroundPatch& patch = patches_[members_[index].patch];
               if (search.Sees(patch.layer))
                 search.Offer(patch.TriangleAt(members_[index].triangle), patch.layer);
             });
  return search.hit();
}

std::optional<SnapHit> MovedGround::Snap(const Vec3& point, const SnapOptions& options) const {
  if (was_ == is_) return ground_.Snap(point, options);
  std::optional<SnapHit> hit = ground_.Snap(was_.ToWorld(is_.ToLocal(point)), options);
  if (!hit) return hit;
  hit->position = is_.ToWorld(was_.ToLocal(hit->position));
  hit->normal = Rotate(is_.rotation * Inverse(was_.rotation), hit->normal);
  return hit;
}

}  // namespace trackd
