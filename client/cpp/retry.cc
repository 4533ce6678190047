#include "client/cpp/retry.h"

#include <random>

#include "absl/time/clock.h"
#include "core/errors/errors.h"
#include "core/errors/refusal.h"

namespace trackd {

bool IsTransient(const absl::Status& status) {
  const std::string cause = ReasonOf(status);
  // Without a reason, an error is the transport's: a server that stops cancels its calls.
  const bool dropped = cause.empty() && (absl::IsCancelled(status) || absl::IsInternal(status) ||
                                         absl::IsUnknown(status));
  return absl::IsUnavailable(status) || cause == reason::kRateLimited.name || dropped;
}

absl::Duration BackOff::Next() {
  thread_local std::minstd_rand random(std::random_device{}());
  const absl::Duration pause = longest_ * std::uniform_real_distribution(0.5, 1.0)(random);
  longest_ = std::min(2 * longest_, absl::Seconds(2));
  return pause;
}

absl::Status Persist(absl::Duration patience, absl::FunctionRef<absl::Status()> attempt) {
  absl::Time deadline = absl::InfiniteFuture();
  // A try ended with no word from the server, or from its database, which may have carried it out.
  bool cut_off = false;
  for (BackOff back_off;;) {
    absl::Status status = attempt();
    if (status.ok() || IsRefusal(status)) return status;
    deadline = std::min(deadline, absl::Now() + patience);
    const bool from_transport = ReasonOf(status).empty();
    // gRPC says this of a server with no thread to spare, but also of a message that is too large.
    // So it is waited out only while there is an earlier try to settle.
    const bool crowded_out = cut_off && from_transport && absl::IsResourceExhausted(status);
    const absl::Duration pause = back_off.Next();
    if (!(IsTransient(status) || crowded_out) || absl::Now() + pause > deadline) {
      return cut_off && !IsTransient(status)
                 ? Within("an earlier try was cut off, and may have taken effect", status)
                 : status;
    }
    cut_off = cut_off || from_transport || ReasonOf(status) == reason::kStoreUnavailable.name;
    absl::SleepFor(pause);
  }
}

}  // namespace trackd
