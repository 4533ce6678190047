#include "core/ground/body.h"

#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/ground/layers.h"

namespace trackd {
namespace {

absl::Status NormalizePose(Pose& pose) {
  RETURN_IF_ERROR(CheckPoint("position", pose.position));
  RETURN_IF_ERROR(CheckRotation("rotation", pose.rotation));
  pose.rotation = Normalized(pose.rotation);
  return absl::OkStatus();
}

absl::Status NormalizeCollider(Collider& collider) {
  RETURN_IF_ERROR(NormalizePose(collider.pose));
  RETURN_IF_ERROR(
      CheckRange("its distance from the body", Length(collider.pose.position), 0, kMaxShapeM));
  if (collider.shape == Collider::Shape::kSphere)
    return CheckPositive("radius_m", collider.radius_m, kMaxShapeM);
  RETURN_IF_ERROR(CheckPositive("size_m.x", collider.size_m.x, kMaxShapeM));
  RETURN_IF_ERROR(CheckPositive("size_m.y", collider.size_m.y, kMaxShapeM));
  return CheckPositive("size_m.z", collider.size_m.z, kMaxShapeM);
}

}  // namespace

absl::Status Normalize(Colliders& colliders) {
  if (colliders.size() > kMaxColliders)
    return Invalid("colliders has {} entries; the most is {}", colliders.size(), kMaxColliders);
  for (size_t i = 0; i < colliders.size(); ++i) {
    if (const absl::Status status = NormalizeCollider(colliders[i]); !status.ok())
      return Within(fmt::format("collider {}", i), status);
  }
  return absl::OkStatus();
}

absl::Status Normalize(Body& body) {
  if (body.id == kNoBody) return Invalid("id is 0; give each body its own, from 1");
  RETURN_IF_ERROR(CheckRange("layer", body.layer, 0, kLayerCount - 1));
  if (body.colliders.empty()) return Invalid("colliders is empty; give it a sphere or a box");
  RETURN_IF_ERROR(NormalizePose(body.pose));
  return Normalize(body.colliders);
}

}  // namespace trackd
