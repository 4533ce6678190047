// How a session's files lie in the wire frame. docs/formats.md, "Frames", explains it.
#pragma once

#include <string>
#include <string_view>

#include "core/geometry/vec3.h"

namespace trackd {

// As a placement's frame: each file lands by its own row of the table, and no file changes that.
// Sessions of format version 1 have it, because nothing says which files their tracks came from.
inline constexpr std::string_view kSeparateFrames = "separate";

// A session is one place, so all its files must be converted alike. Its first file decides how.
struct Placement {
  // The frame whose files land as FindFrame()'s table says. The others are turned about the
  // vertical to agree with it. Empty means that nothing is decided, and all land as the table says.
  std::string frame;
  // The point of that frame, in its axes but in metres, that lies at the wire's (0, 0, 0).
  Vec3 origin;
  // Whether an editor set it. If a file did, it lasts only while something lies by it.
  bool is_chosen = false;

  bool has_frame() const { return !frame.empty() && frame != kSeparateFrames; }

  bool operator==(const Placement&) const = default;
};

}  // namespace trackd
