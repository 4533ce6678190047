// Long computations that an RPC waits for.
#pragma once

#include "absl/functional/function_ref.h"
#include "core/base/progress_callback.h"
#include "server/rpc/backend.h"
#include "trackd/v1/plan_service.pb.h"

namespace trackd {

// Waits for a turn, and runs `work` on a thread of low priority, so that queries come first.
// Meanwhile it calls `report` with each stage up to STAGE_STORING, which it reaches if all went
// well. If the call is cancelled, or the server is stopping, the work's progress callback says so.
absl::Status RunJob(const Call& call, absl::FunctionRef<absl::Status(const ProgressCallback&)> work,
                    absl::FunctionRef<absl::Status(const v1::JobProgress&)> report);

}  // namespace trackd
