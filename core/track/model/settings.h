// A session's settings, which all its editors share: the default spacing of new interfaces, the
// layers that snaps see, how the track is drawn, and how imported files are placed.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "core/geometry/placement.h"
#include "core/ground/layers.h"

namespace trackd {

// Each channel is from 0 to 1.
struct Colour {
  double r = 0;
  double g = 0;
  double b = 0;
  double a = 1;

  bool operator==(const Colour&) const = default;
};

// One bit each for the interface, creation, editing and nodes gizmos and panels.
inline constexpr std::uint32_t kAllGizmos = 0b1111;

// Stores hold a session's settings in full from its start, so these defaults may change.
struct Settings {
  double spacing_m = 10;
  LayerMask cast_layers = LayerMask::All();
  LayerNames layer_names = {kDefaultLayerName};
  Colour wall_colour{1, 0.25, 0.25};
  Colour node_colour{0.25, 0.75, 1};
  std::uint32_t gizmo_mask = kAllGizmos;
  Placement placement;

  bool operator==(const Settings&) const = default;
};

absl::Status CheckColour(std::string_view field, const Colour& colour);
absl::Status CheckSettings(const Settings& settings);

}  // namespace trackd
