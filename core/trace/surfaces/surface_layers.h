// Which of the meshes' layers are road, zones, kerbs and run-off, and what grip each has.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/ground/layers.h"

namespace trackd {

struct LayerGrip {
  int layer = 0;
  std::string name;
  double grip = 1;
};

LayerMask MaskOf(std::span<const LayerGrip> layers);

struct SurfaceLayers {
  bool empty() const { return zones.empty() && kerbs.empty() && runoff.empty(); }

  LayerMask road = LayerMask::All();
  std::vector<LayerGrip> zones;
  std::vector<LayerGrip> kerbs;
  std::vector<LayerGrip> runoff;
};

// The same as a user gives them. plan_service.proto describes each field.
struct SurfaceLayerRequest {
  struct Layer {
    std::string name;
    std::optional<double> grip;
  };

  // A zone's layer is road too, unless it is also a kerb or run-off. NOT_FOUND if a layer is
  // unknown, and INVALID_ARGUMENT if it has two meanings, or no valid grip.
  absl::StatusOr<SurfaceLayers> Resolve(const LayerNames& names, LayerMask cast_layers) const;

  std::vector<std::string> road;  // Empty means the cast layers, but for kerbs and run-off.
  std::vector<Layer> zones;
  std::vector<Layer> kerbs;
  std::vector<Layer> runoff;
};

}  // namespace trackd
