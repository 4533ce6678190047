// Chooses where a surveyed road gets its interfaces: far apart on a straight and close together in
// a corner, so that the straight walls between them follow the road's edges.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/trace/survey.h"
#include "core/track/model/model.h"

namespace trackd {

// The interfaces are at most `spacing_m` apart, and closer where the road turns. Walls stand half a
// percent of the width inside the edges, and stray from them by about as much, so that they keep on
// the surface. Steps change gradually, and no wall runs backwards. The first interface is at the
// first section. They have node 0 on the sections' smooth line, and no ids. RESOURCE_EXHAUSTED if
// there would be over `most`.
absl::StatusOr<std::vector<Interface>> PlaceInterfaces(std::vector<CrossSection> sections,
                                                       bool closed, double spacing_m, size_t most);

}  // namespace trackd
