#include "core/world/cast.h"

#include <numbers>

#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/world/hit_search.h"

namespace trackd {
namespace {

bool InPlace(const ShapeCast& cast) {
  const auto* sphere = std::get_if<ShapeCast::Sphere>(&cast.shape);
  return sphere != nullptr && sphere->in_place;
}

absl::Status CheckValues(const ShapeCast& cast) {
  if (const auto* beam = std::get_if<ShapeCast::Beam>(&cast.shape)) {
    RETURN_IF_ERROR(CheckPositive("box.width_m", beam->width_m, kMaxShapeM));
    RETURN_IF_ERROR(CheckPositive("box.height_m", beam->height_m, kMaxShapeM));
  } else if (const auto* sphere = std::get_if<ShapeCast::Sphere>(&cast.shape)) {
    RETURN_IF_ERROR(CheckPositive("sphere.radius_m", sphere->radius_m, kMaxShapeM));
  } else if (const auto* fan = std::get_if<ShapeCast::Fan>(&cast.shape)) {
    RETURN_IF_ERROR(CheckArc("fan.arc_rad", fan->arc_rad));
    RETURN_IF_ERROR(CheckRange("fan.height_m", fan->height_m, 0, kMaxShapeM));
  }
  RETURN_IF_ERROR(CheckPoint("origin", cast.origin));
  return InPlace(cast) ? absl::OkStatus() : CheckPositive("range_m", cast.range_m, kMaxRangeM);
}

absl::StatusOr<Vec3> Unit(std::string_view field, const Vec3& v) {
  if (!std::isfinite(v.x) || !std::isfinite(v.y) || !std::isfinite(v.z) || v == Vec3{})
    return Invalid("{} is ({}, {}, {}); it must be finite, and not zero", field, v.x, v.y, v.z);
  // Scaled first, as its squares could overflow or vanish.
  const Vec3 scaled = v / std::max({std::abs(v.x), std::abs(v.y), std::abs(v.z)});
  return scaled / Length(scaled);
}

// Null if the cast is not aimed.
absl::StatusOr<const Body*> TargetOf(const CastScene& scene, const ShapeCast& cast) {
  if (cast.aim_at_body == kNoBody) return nullptr;
  if (cast.aim_at_body == cast.filter.ignore_body) {
    return Invalid("aim_at_body_id and ignore_body_id are both {}; aim at another body",
                   Number(cast.aim_at_body));
  }
  const Body* body = scene.bodies != nullptr ? scene.bodies->Find(cast.aim_at_body) : nullptr;
  if (body != nullptr) return body;
  return Error(reason::kUnknownBody,
               "aim_at_body_id is {}, and there is no such body; list the session's bodies for ids",
               Number(cast.aim_at_body));
}

absl::StatusOr<Axes> AxesOf(const ShapeCast& cast, const Body* target) {
  if (InPlace(cast)) return Axes{cast.origin};
  Vec3 look;
  if (cast.direction) {
    ASSIGN_OR_RETURN(look, Unit("direction", *cast.direction));
  } else if (target != nullptr) {
    look = DirectionOr(PoseOf(*target, target->colliders[0]).position - cast.origin, kLook);
  } else {
    return Invalid("direction is missing; give one, or aim at a body");
  }
  Vec3 up = kUp;
  if (std::holds_alternative<ShapeCast::Beam>(cast.shape) ||
      std::holds_alternative<ShapeCast::Fan>(cast.shape)) {
    ASSIGN_OR_RETURN(up, Unit("up", cast.up));
  }
  return Axes::Facing(cast.origin, look, up);
}

std::vector<Hit> Run(const CastScene& scene, const ShapeCast& cast, const Probe& probe,
                     const Axes& axes, const Body* target) {
  const bool ray = std::holds_alternative<ShapeCast::Ray>(cast.shape);
  HitSearch search(probe, axes, ray ? std::optional(cast.range_m) : std::nullopt);
  if (target == nullptr)
    return cast.all ? search.All(scene, cast.filter) : search.Nearest(scene, cast.filter);
  const bool area = InPlace(cast) || std::holds_alternative<ShapeCast::Fan>(cast.shape);
  const std::optional<Hit> hit = search.HitOn(*target);
  if (!hit || (!area && search.Blocks(scene, cast.filter, *hit))) return {};
  return {*hit};
}

}  // namespace

absl::StatusOr<std::vector<Hit>> Cast(const CastScene& scene, const ShapeCast& cast) {
  RETURN_IF_ERROR(CheckValues(cast));
  ASSIGN_OR_RETURN(const Body* target, TargetOf(scene, cast));
  ASSIGN_OR_RETURN(const Axes axes, AxesOf(cast, target));
  const auto run = [&](const Probe& probe) { return Run(scene, cast, probe, axes, target); };
  if (const auto* beam = std::get_if<ShapeCast::Beam>(&cast.shape))
    return run(BeamProbe(beam->width_m, beam->height_m, cast.range_m));
  if (const auto* fan = std::get_if<ShapeCast::Fan>(&cast.shape))
    return run(AreaProbe(fan->arc_rad, fan->height_m, cast.range_m));
  if (const auto* sphere = std::get_if<ShapeCast::Sphere>(&cast.shape)) {
    if (!sphere->in_place) return run(SweptSphereProbe(sphere->radius_m, cast.range_m));
    return run(AreaProbe(2 * std::numbers::pi, 2 * sphere->radius_m, sphere->radius_m));
  }
  return run(RayProbe(cast.range_m));
}

}  // namespace trackd
