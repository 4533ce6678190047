#include "client/cpp/outcome.h"

#include <algorithm>

#include "absl/strings/cord.h"
#include "absl/time/clock.h"
#include "client/cpp/retry.h"
#include "core/base/errors.h"
#include "proto/codec/reasons.h"
#include "proto/codec/refusal.h"
#include "trackd/v1/session_service.pb.h"

namespace trackd {
namespace {

// A payload of an error, for what the client knows beyond its code and its reason.
constexpr const char* kOutcomeKey = "trackd/outcome";
constexpr const char* kOutcomeOpen = "open";
constexpr const char* kOutcomeNotCommitted = "not committed";

// Repeats the question while the server is away, but only for a caller that has given up: after a
// lost connection, it is the caller that decides how long to wait for a new one.
absl::StatusOr<v1::CancelWriteResponse> AskToCancel(const Client& client, const WriteId& write,
                                                    bool patiently) {
  v1::CancelWriteRequest request;
  request.set_session(write.session);
  request.set_request_id(write.request_id);
  // Even after a very short timeout, there must be time for a proxy to pass over a frozen replica.
  const absl::Duration limit =
      std::clamp(client.timeout().value_or(kQuickTimeout), absl::Seconds(5), kQuickTimeout);
  const absl::Time deadline = absl::Now() + limit;
  auto answer = client.WithTimeout(limit).Call(request);
  for (BackOff back_off; patiently && IsTransient(answer.status());) {
    const absl::Duration pause = back_off.Next();
    if (absl::Now() + pause >= deadline) break;
    absl::SleepFor(pause);
    answer = client.WithTimeout(absl::Ceil(deadline - absl::Now(), absl::Seconds(1))).Call(request);
  }
  return answer;
}

}  // namespace

bool MayHaveCommitted(const absl::Status& status) {
  if (const auto known = status.GetPayload(kOutcomeKey)) return *known == kOutcomeOpen;
  return IsCutOff(status) || ReasonOf(status) == reason::kStoreUnavailable.name;
}

bool IsCutOff(const absl::Status& status) {
  if (status.ok()) return false;
  const std::string cause = ReasonOf(status);
  // Without a reason, an error is the transport's: a server that stops cancels its calls.
  return cause == reason::kCancelled.name ||
         (cause.empty() &&
          (absl::IsUnavailable(status) || absl::IsCancelled(status) || absl::IsInternal(status) ||
           absl::IsUnknown(status) || absl::IsDeadlineExceeded(status)));
}

bool IsGivenUp(const absl::Status& status) {
  return absl::IsDeadlineExceeded(status) || ReasonOf(status) == reason::kCancelled.name;
}

absl::Status NotCommitted(absl::Status status) {
  status.SetPayload(kOutcomeKey, absl::Cord(kOutcomeNotCommitted));
  return status;
}

absl::Status LeftOpen(const absl::Status& status, std::string_view advice) {
  absl::Status open(status.code(), fmt::format("{}; {}", MessageOf(status), advice));
  status.ForEachPayload(
      [&](absl::string_view key, const absl::Cord& value) { open.SetPayload(key, value); });
  open.SetPayload(kOutcomeKey, absl::Cord(kOutcomeOpen));
  return open;
}

absl::Status SettleWrite(const Client& client, const WriteId& write, const absl::Status& failure,
                         ResponseTaker take) {
  const absl::StatusOr<v1::CancelWriteResponse> answer =
      AskToCancel(client, write, IsGivenUp(failure));
  if (!answer.ok()) {
    const std::string why = IsCutOff(answer.status()) ? "" : ": " + MessageOf(answer.status());
    return LeftOpen(failure,
                    fmt::format("request_id {} may have been committed, and the server could not "
                                "be asked{}",
                                write.request_id, why));
  }
  if (!answer->committed()) {
    const std::string why =
        IsCutOff(failure) ? std::string(reason::kWriteCancelled.name) : ReasonOf(failure);
    return NotCommitted(
        Error({failure.code(), why}, "{}; nothing was changed", MessageOf(failure)));
  }
  if (take(answer->response())) return absl::OkStatus();
  return Error(reason::kRequestIdReused, "request_id {} was used for another kind of request",
               write.request_id);
}

}  // namespace trackd
