// The interfaces that a Range names, as slots.
#pragma once

#include <vector>

#include "core/track/model/edits.h"
#include "core/track/model/layout.h"

namespace trackd {

struct Selection {
  std::vector<std::uint32_t> paths;  // Those that have a selected interface, and any length.
  std::vector<bool> slots;
};

// A range that has temporary ids is INVALID_ARGUMENT.
absl::StatusOr<Selection> Select(const Layout& layout, const Range& range);

}  // namespace trackd
