#include "client/cpp/retry.h"

#include <random>

#include "absl/time/clock.h"
#include "core/errors/errors.h"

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
  const absl::Time deadline = absl::Now() + patience;
  for (BackOff back_off;;) {
    absl::Status status = attempt();
    const absl::Duration pause = back_off.Next();
    if (!IsTransient(status) || absl::Now() + pause > deadline) return status;
    absl::SleepFor(pause);
  }
}

}  // namespace trackd
