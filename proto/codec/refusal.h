// Tells a client whether a failed write is worth sending again. A refusal is final, whereas after
// any other error a retry with the same request id may succeed.
#pragma once

#include "absl/status/status.h"
#include "core/base/errors.h"

namespace trackd {

namespace reason {
// The write was given up in time. A client that gave it up reports this with the code of its cause,
// such as CANCELLED or DEADLINE_EXCEEDED.
inline constexpr Reason kWriteCancelled{Code::kFailedPrecondition, "WRITE_CANCELLED"};
}  // namespace reason

// Whether this error is a verdict on the request itself: on its content, or on how that fits the
// session. The others are about the connection, the caller's rights, the server's load or its
// store, and another try of the same request may get past them.
bool IsRefusal(const absl::Status& status);

}  // namespace trackd
