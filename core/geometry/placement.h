// How a session's files lie in the wire frame. docs/formats.md, "Frames", explains it.
#pragma once

#include <string>

#include "core/geometry/vec3.h"

namespace trackd {

// A session is one place, so all its files must be converted alike. Its first file decides how.
struct Placement {
  // The frame whose files land as FindFrame()'s table says. The others are turned about the
  // vertical to agree with it. Empty means that nothing is decided, and all land as the table says.
  std::string frame;
  // The point of that frame, in its axes but in metres, that lies at the wire's (0, 0, 0).
  Vec3 origin;

  bool operator==(const Placement&) const = default;
};

}  // namespace trackd
