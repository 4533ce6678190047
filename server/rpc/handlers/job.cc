#include "server/rpc/handlers/job.h"

#include <sys/resource.h>
#include <unistd.h>

#include <future>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"
#include "proto/codec/reasons.h"

namespace trackd {
namespace {

constexpr auto kPollPeriod = std::chrono::milliseconds(100);
constexpr int kPollsPerReport = 10;
constexpr int kNiceness = 19;

absl::Status CheckStillWanted(const Call& call) {
  return call.backend.stopping ? Error(reason::kStopping, "the server is stopping; try again")
                               : call.GoOn();
}

}  // namespace

absl::Status RunJob(const Call& call, absl::FunctionRef<absl::Status(const ProgressCallback&)> work,
                    absl::FunctionRef<absl::Status(const v1::JobProgress&)> report) {
  const auto tell = [&](v1::JobProgress::Stage stage, double done) {
    RETURN_IF_ERROR(CheckStillWanted(call));
    v1::JobProgress progress;
    progress.set_stage(stage);
    progress.set_done(done);
    return report(progress);
  };
  RETURN_IF_ERROR(tell(v1::JobProgress::STAGE_WAITING, 0));
  // Saying so again lets a client tell a long queue from a server that has gone silent.
  for (int polls = 1; !call.backend.job_turns.try_acquire_for(kPollPeriod); ++polls) {
    RETURN_IF_ERROR(polls % kPollsPerReport == 0 ? tell(v1::JobProgress::STAGE_WAITING, 0)
                                                 : CheckStillWanted(call));
  }

  std::atomic<double> done = 0;
  std::atomic<bool> abandoned = false;
  // The turn ends with the work, so a client that is slow to read holds up no other's job.
  std::future<absl::Status> result = std::async(std::launch::async, [&] {
    const absl::Cleanup end_turn = [&] { call.backend.job_turns.release(); };
    // On Linux, each thread has a priority of its own.
    setpriority(PRIO_PROCESS, gettid(), kNiceness);
    return work([&](double share) {
      done = std::clamp(share, done.load(), 1.0);
      return abandoned ? Error(reason::kCancelled, "the job was cancelled") : absl::OkStatus();
    });
  });
  // This runs before the future's destructor, which waits for the thread.
  const absl::Cleanup abandon = [&] { abandoned = true; };
  do {
    RETURN_IF_ERROR(tell(v1::JobProgress::STAGE_WORKING, done));
  } while (result.wait_for(kPollPeriod) != std::future_status::ready);
  RETURN_IF_ERROR(result.get());
  return tell(v1::JobProgress::STAGE_STORING, 1);
}

}  // namespace trackd
