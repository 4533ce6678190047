// The errors that settle what became of a write.
#pragma once

#include "absl/status/status.h"

namespace trackd {

// Whether this error is a verdict on the request itself: on its content, or on how that fits the
// session. The others are about the connection, the caller's rights, the server's load or its
// store, and another try of the same request may get past them.
bool IsRefusal(const absl::Status& status);

}  // namespace trackd
