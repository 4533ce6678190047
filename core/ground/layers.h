// Collision layers, as in a game engine. Each object of a mesh is on one of 32 named layers, such
// as "road" or "kerb", and a snap or a cast sees only the layers in its mask.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace trackd {

inline constexpr int kLayerCount = 32;
inline constexpr const char* kDefaultLayerName = "default";

// By layer number. The first is "default"; a free one is empty.
using LayerNames = std::array<std::string, kLayerCount>;

struct LayerMask {
  std::uint32_t bits = 0;

  static constexpr LayerMask All() { return {~0U}; }
  static constexpr LayerMask Of(int layer) { return {1U << layer}; }

  bool operator==(const LayerMask&) const = default;
};

std::optional<int> FindLayer(const LayerNames& names, std::string_view name);

// The mask of the `wanted` layers. NOT_FOUND, with the known names, if one is unknown.
absl::StatusOr<LayerMask> MaskOfLayers(const LayerNames& names,
                                       const std::vector<std::string>& wanted);

absl::Status CheckLayerName(std::string_view name);
absl::Status CheckLayerNames(const LayerNames& names);

}  // namespace trackd
