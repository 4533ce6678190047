// The options and the result of a snap: a vertical ray cast that finds the surface above or below a
// point. Where a road passes under a bridge there are several surfaces, and the mode picks one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/geometry/vec3.h"
#include "core/ground/layers.h"

namespace trackd {

enum class SnapMode : std::uint8_t {
  kNearest,  // The surface closest to the point's own height; the lower, if two are.
  kTop,      // The highest surface.
};

struct SnapOptions {
  LayerMask layers = LayerMask::All();
  SnapMode mode = SnapMode::kNearest;
  double max_distance_m = kInfinity;  // Up or down from the given point. Positive.
};

// Options as a user gives them.
struct SnapRequest {
  std::vector<std::string> layers;  // Empty means the session's cast layers.
  SnapMode mode = SnapMode::kNearest;
  std::optional<double> max_distance_m;

  absl::StatusOr<SnapOptions> Resolve(const LayerNames& names, LayerMask cast_layers) const;
};

struct SnapHit {
  Vec3 position;
  Vec3 normal;  // Unit length, on the upper side.
  int layer = 0;
  std::uint32_t mesh = 0;    // Index into World::meshes().
  std::uint32_t object = 0;  // Index into that mesh's objects.
};

}  // namespace trackd
