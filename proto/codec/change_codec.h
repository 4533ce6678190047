// Converts a Change to and from trackd.v1.Change, which both the store and the watch stream carry.
// A change can be a whole track, so it is cut into parts that each fit in a gRPC message.
#pragma once

#include "absl/functional/function_ref.h"
#include "core/track/model/workspace.h"
#include "trackd/v1/change.pb.h"

namespace trackd {

// Calls `take` for each part, of about kPartBytes. There is at least one.
void EncodeInParts(const Change& change, absl::FunctionRef<void(const v1::Change&)> take);

// Adds a part to `change`. Parts must be given in order.
void DecodePart(const v1::Change& part, Change& change);

}  // namespace trackd
