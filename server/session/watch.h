#pragma once

#include "absl/functional/function_ref.h"
#include "server/session/session.h"
#include "trackd/v1/watch_service.pb.h"

namespace trackd {

// Serves one watch on the calling thread, as watch_service.proto describes it, until `send` or
// `go_on` gives an error, the session ends, or a watch with `once` has caught up. `go_on` is asked
// several times a second.
absl::Status Follow(Session& session, const v1::WatchRequest& request,
                    absl::FunctionRef<absl::Status(const v1::WatchResponse&)> send,
                    absl::FunctionRef<absl::Status()> go_on);

}  // namespace trackd
