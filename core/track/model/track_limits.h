// How large edits may make a track. One that is over a limit can still be made smaller.
#pragma once

#include <cstddef>

namespace trackd {

struct TrackLimits {
  size_t max_interfaces = 200'000;
  size_t max_attribute_bytes = size_t{1280} << 20;  // See AttributeBytes().
};

}  // namespace trackd
