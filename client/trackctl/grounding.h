// The options that say how new or moved interfaces are put on the ground, for the commands that
// make interfaces and those that make branches.
#pragma once

#include <vector>

#include "client/trackctl/requests.h"

namespace trackd {

inline Parameter WallsParameter() {
  return {"--walls", Takes::kNothing, "", "Snap the walls too, which gives the banking"};
}

// --no-snap, --walls and the options of a snap.
inline std::vector<Parameter> GroundingParameters() {
  return Concat({{{"--no-snap", Takes::kNothing, "", "Leave it where it is put, not on the ground"},
                  WallsParameter()},
                 SnapParameters()});
}

inline absl::Status ReadGrounding(const Invocation& call, v1::Grounding* grounding) {
  grounding->set_skip(call.Has("--no-snap"));
  grounding->set_walls(call.Has("--walls"));
  return ReadSnapOptions(call, grounding->mutable_options());
}

}  // namespace trackd
