#include "core/track/model/settings.h"

#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/geometry/frame.h"

namespace trackd {

absl::Status CheckColour(std::string_view field, const Colour& colour) {
  for (const double channel : {colour.r, colour.g, colour.b, colour.a}) {
    RETURN_IF_ERROR(Within(field, CheckRange("a channel", channel, 0, 1)));
  }
  return absl::OkStatus();
}

absl::Status CheckSettings(const Settings& settings) {
  RETURN_IF_ERROR(CheckPositive("spacing_m", settings.spacing_m));
  RETURN_IF_ERROR(CheckColour("wall_colour", settings.wall_colour));
  RETURN_IF_ERROR(CheckColour("node_colour", settings.node_colour));
  RETURN_IF_ERROR(Within("placement", CheckPlacement(settings.placement)));
  return CheckRange("gizmo_mask", settings.gizmo_mask, 0, kAllGizmos);
}

}  // namespace trackd
