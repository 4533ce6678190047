#include "core/trace/surfaces/surface_layers.h"

#include <bit>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/geometry/checks.h"
#include "core/track/model/model.h"

namespace trackd {
namespace {

// `taken` has the layers that may not be named again, and gains these.
absl::StatusOr<std::vector<LayerGrip>> ResolveGrips(
    const LayerNames& names, std::span<const SurfaceLayerRequest::Layer> asked,
    std::optional<double> usual_grip, LayerMask& taken) {
  std::vector<LayerGrip> layers;
  for (const auto& [name, own_grip] : asked) {
    ASSIGN_OR_RETURN(const LayerMask mask, MaskOfLayers(names, {name}));
    if ((taken.bits & mask.bits) != 0) {
      return Invalid("layer {} is named twice; it may be road, a kerb or run-off, with one grip",
                     Quote(name));
    }
    taken.bits |= mask.bits;
    const std::optional<double> grip = own_grip ? own_grip : usual_grip;
    if (!grip) return Invalid("layer {} has no grip; a zone needs one, such as 0.6", Quote(name));
    RETURN_IF_ERROR(
        Within("layer " + Quote(name), CheckRange("grip", *grip, kLeastGrip, kMostGrip)));
    layers.push_back({std::countr_zero(mask.bits), name, *grip});
  }
  return layers;
}

}  // namespace

LayerMask MaskOf(std::span<const LayerGrip> layers) {
  LayerMask mask;
  for (const LayerGrip& one : layers) mask.bits |= LayerMask::Of(one.layer).bits;
  return mask;
}

absl::StatusOr<SurfaceLayers> SurfaceLayerRequest::Resolve(const LayerNames& names,
                                                           LayerMask cast_layers) const {
  SurfaceLayers layers{.road = cast_layers};
  LayerMask taken;
  if (!road.empty()) {
    ASSIGN_OR_RETURN(taken, MaskOfLayers(names, road));
    layers.road = taken;
  }
  ASSIGN_OR_RETURN(layers.kerbs, ResolveGrips(names, kerbs, Edge().kerb_grip, taken));
  ASSIGN_OR_RETURN(layers.runoff, ResolveGrips(names, runoff, Edge().runoff_grip, taken));
  LayerMask zoned;
  ASSIGN_OR_RETURN(layers.zones, ResolveGrips(names, zones, std::nullopt, zoned));
  layers.road.bits =
      (layers.road.bits | zoned.bits) & ~(MaskOf(layers.kerbs).bits | MaskOf(layers.runoff).bits);
  return layers;
}

}  // namespace trackd
