// What the RPCs of PlanService share: each computes from one revision, and then makes one commit.
#pragma once

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "server/rpc/handlers/job.h"
#include "server/rpc/handlers/writes.h"

namespace trackd {

// `work(view, on_progress)` computes from one revision. `plan(then, now)` gives
// the batch, unless an edit has come between. `describe` is as for Commit().
template <typename Request, typename Response, typename Work, typename Plan, typename Describe>
absl::Status Serve(const Call& call, const Request& request, v1::Commit::Kind kind,
                   Send<Response> send, const Work& work, const Plan& plan,
                   const Describe& describe) {
  Response response;
  ASSIGN_OR_RETURN(const Write write, BeginWrite(call, kind, request, request.write()));
  const auto attempt = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const auto then, call.backend.sessions.ReadLatest(request.session()));
    // The job has a thread of its own, where only the progress callback knows of the caller.
    const auto interruptible_work = [&](const ProgressCallback& on_progress) {
      return RunInterruptibly([&] { return on_progress(0); },
                              [&] { return work(*then, on_progress); });
    };
    RETURN_IF_ERROR(RunJob(call, interruptible_work, [&](const v1::JobProgress& progress) {
      *response.mutable_progress() = progress;
      return send(response);
    }));
    Write planned = write;
    planned.plan = [&](const View& now) -> absl::StatusOr<EditBatch> {
      if (now.head.epoch == then->head.epoch) return plan(then->workspace, now.workspace);
      return Error(reason::kConflict, "the session was replaced while the job ran; run it again");
    };
    return Commit(call, request.session(), false, std::move(planned), response, describe);
  };
  RETURN_IF_ERROR(AttemptOnce(call, request.session(), write, response, attempt));
  response.mutable_progress()->set_stage(v1::JobProgress::STAGE_DONE);
  response.mutable_progress()->set_done(1);
  return send(response);
}

}  // namespace trackd
