#include "client/cpp/retry.h"

#include <random>

#include "absl/time/clock.h"
#include "core/base/errors.h"
#include "proto/codec/reasons.h"
#include "proto/codec/refusal.h"

namespace trackd {

bool IsTransient(const absl::Status& status) {
  const std::string cause = ReasonOf(status);
  if (cause.empty()) return IsCutOff(status);
  return (absl::IsUnavailable(status) && !IsRefusal(status)) || cause == reason::kRateLimited.name;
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
    const absl::Time started = absl::Now();
    absl::Status status = attempt();
    if (status.ok() || IsRefusal(status)) return status;
    deadline =
        std::min(deadline, (absl::IsDeadlineExceeded(status) ? started : absl::Now()) + patience);
    // gRPC says this of a server with no thread to spare, but also of a message that is too large.
    // So it is waited out only while there is an earlier try to settle.
    const bool crowded_out =
        cut_off && ReasonOf(status).empty() && absl::IsResourceExhausted(status);
    const absl::Duration pause = back_off.Next();
    if (!(IsTransient(status) || crowded_out) || absl::Now() + pause > deadline) {
      return cut_off && !IsTransient(status) && !IsGivenUp(status)
                 ? LeftOpen(status, "an earlier try was cut off, and may have taken effect")
                 : status;
    }
    cut_off = cut_off || MayHaveCommitted(status);
    absl::SleepFor(pause);
  }
}

absl::Status PersistWrite(const Client& client, const WriteId& write, bool resendable,
                          absl::Duration patience, absl::FunctionRef<absl::Status()> attempt,
                          ResponseTaker take) {
  absl::Status last;
  bool open = false;
  Persist(patience, [&] {
    last = attempt();
    open = open || MayHaveCommitted(last);
    return last;
  }).IgnoreError();
  if (last.ok() || IsRefusal(last) || !open) return last;
  // Client::Call() has already tried to settle this one.
  if (IsGivenUp(last) && MayHaveCommitted(last)) return last;
  if (!resendable || IsGivenUp(last)) return SettleWrite(client, write, last, take);
  return LeftOpen(last, fmt::format("request_id {} may have been committed", write.request_id));
}

}  // namespace trackd
