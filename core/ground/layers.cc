#include "core/ground/layers.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "core/base/text.h"

namespace trackd {

std::optional<int> FindLayer(const LayerNames& names, std::string_view name) {
  const auto* found = std::find(names.begin(), names.end(), name);
  if (name.empty() || found == names.end()) return std::nullopt;
  return found - names.begin();
}

absl::StatusOr<LayerMask> MaskOfLayers(const LayerNames& names,
                                       const std::vector<std::string>& wanted) {
  LayerMask mask;
  for (const std::string& name : wanted) {
    const std::optional<int> layer = FindLayer(names, name);
    if (!layer) {
      std::vector<std::string> known(names.begin(), names.end());
      std::erase(known, "");
      return Error(reason::kUnknownLayer, "layer {} does not exist; this session has {}",
                   Quote(name), absl::StrJoin(known, ", "));
    }
    mask.bits |= LayerMask::Of(*layer).bits;
  }
  return mask;
}

absl::Status CheckLayerName(std::string_view name) {
  if (IsPlainName(name)) return absl::OkStatus();
  return Invalid("layer is {}; it must be {}", Quote(name), kPlainNameRule);
}

absl::Status CheckLayerNames(const LayerNames& names) {
  if (names[0] != kDefaultLayerName) {
    return Invalid("the first layer is {}; it must be \"{}\"", Quote(names[0]), kDefaultLayerName);
  }
  for (int layer = 1; layer < kLayerCount; ++layer) {
    if (names[layer].empty()) continue;
    RETURN_IF_ERROR(CheckLayerName(names[layer]));
    if (FindLayer(names, names[layer]) != layer) {
      return Invalid("layer {} is listed twice", Quote(names[layer]));
    }
  }
  return absl::OkStatus();
}

}  // namespace trackd
