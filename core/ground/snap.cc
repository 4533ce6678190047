#include "core/ground/snap.h"

#include "core/base/errors.h"
#include "core/geometry/checks.h"

namespace trackd {

absl::StatusOr<SnapOptions> SnapRequest::Resolve(const LayerNames& names,
                                                 LayerMask cast_layers) const {
  SnapOptions options{.layers = cast_layers, .mode = mode};
  if (!layers.empty()) {
    ASSIGN_OR_RETURN(options.layers, MaskOfLayers(names, layers));
  }
  if (max_distance_m) {
    RETURN_IF_ERROR(CheckPositive("max_distance_m", *max_distance_m));
    options.max_distance_m = *max_distance_m;
  }
  return options;
}

}  // namespace trackd
