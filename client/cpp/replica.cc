#include "client/cpp/replica.h"

#include "client/cpp/retry.h"
#include "core/base/errors.h"
#include "proto/codec/change_codec.h"
#include "proto/codec/reasons.h"

namespace trackd {

Replica::Replica(const Client& client, std::string session, Listeners listeners)
    : client_(client), session_(std::move(session)), listeners_(std::move(listeners)) {}

Replica::~Replica() {
  {
    const absl::MutexLock lock(&mutex_);
    stopping_ = true;
  }
  canceller_.Cancel();
  follower_.join();
  announcer_.join();
}

std::shared_ptr<const Replica::State> Replica::Current() const {
  const absl::MutexLock lock(&mutex_);
  return state_;
}

absl::StatusOr<std::shared_ptr<const Replica::State>> Replica::Await(std::uint64_t revision,
                                                                     absl::Duration timeout) const {
  const absl::MutexLock lock(&mutex_);
  const auto settled = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return !failure_.ok() || (state_ != nullptr && state_->revision >= revision);
  };
  if (!mutex_.AwaitWithTimeout(absl::Condition(&settled), timeout)) {
    return absl::DeadlineExceededError(
        fmt::format("the replica has not reached revision {} in time", revision));
  }
  if (!failure_.ok()) return failure_;
  return state_;
}

absl::StatusOr<v1::EditTrackResponse> Replica::Edit(v1::EditTrackRequest request,
                                                    absl::Duration patience) const {
  request.set_session(session_);
  // Its ids come from this replica, and would mean something else in a session that has been
  // replaced.
  if (const std::shared_ptr<const State> state = Current();
      state != nullptr && request.write().expected_epoch().empty()) {
    request.mutable_write()->set_expected_epoch(state->epoch);
  }
  ASSIGN_OR_RETURN(v1::EditTrackResponse response,
                   CallPatiently(client_, std::move(request), patience));
  // The edit is made either way, so a replica that lags is no reason to report a failure.
  Await(response.revision(), patience).IgnoreError();
  return response;
}

void Replica::SetPresence(v1::Presence presence) {
  const absl::MutexLock lock(&mutex_);
  presence.set_id(presence_ ? presence_->id() : RandomToken());
  presence_ = std::move(presence);
  presence_due_ = true;
}

void Replica::Follow() {
  for (BackOff back_off;;) {
    bool caught_up = false;
    const absl::Status status = WatchOnce(caught_up);
    if (caught_up) back_off.Reset();
    // A session that has moved may still be there. If it is not, the next try says so.
    const bool hopeless = !IsTransient(status) && ReasonOf(status) != reason::kSessionMoved.name;
    if (canceller_.cancelled()) return;
    if (listeners_.connection && (caught_up || hopeless)) listeners_.connection(status);
    const absl::MutexLock lock(&mutex_);
    if (hopeless) failure_ = status;
    if (hopeless || mutex_.AwaitWithTimeout(absl::Condition(&stopping_), back_off.Next())) return;
  }
}

absl::Status Replica::WatchOnce(bool& caught_up) {
  v1::WatchRequest request;
  request.set_session(session_);
  if (const std::shared_ptr<const State> state = Current()) {
    request.set_epoch(state->epoch);
    request.set_after_revision(state->revision);
  }
  Change change;  // The parts so far. They are dropped with the connection.
  const absl::Status status = client_.Call(
      request,
      [&](const v1::WatchResponse& message) {
        if (message.has_snapshot() || message.has_change()) {
          DecodePart(message.has_snapshot() ? message.snapshot() : message.change(), change);
          if (!message.more()) Take(message, std::exchange(change, {}));
        }
        if (!message.has_presences()) return;
        if (!std::exchange(caught_up, true)) {
          if (listeners_.connection) listeners_.connection(absl::OkStatus());
          const absl::MutexLock lock(&mutex_);
          presence_due_ = true;  // The server may be a new one.
        }
        if (listeners_.presences) listeners_.presences(message.presences());
      },
      &canceller_);
  return status.ok() ? absl::UnavailableError("the watch ended") : status;
}

void Replica::Take(const v1::WatchResponse& last_part, const Change& change) {
  auto state = std::make_shared<State>(State{last_part.epoch(), last_part.revision()});
  const std::shared_ptr<const State> before = last_part.has_change() ? Current() : nullptr;
  if (before != nullptr) state->workspace = before->workspace;
  state->workspace.Apply(change);
  state->guide = before != nullptr ? Guide::After(before->guide, before->workspace.vehicles,
                                                  state->workspace, change)
                                   : std::make_shared<Guide>(state->workspace.track);
  {
    const absl::MutexLock lock(&mutex_);
    state_ = state;
  }
  if (listeners_.changed)
    listeners_.changed(*state, last_part.has_change() ? &last_part.commit() : nullptr);
}

void Replica::KeepPresence() {
  constexpr absl::Duration kRenewEvery = absl::Seconds(5);
  // The destructor waits for this thread, and a late presence is of no use.
  const Client client =
      client_.WithTimeout(std::min(client_.timeout().value_or(kRenewEvery), kRenewEvery));
  v1::UpdatePresenceRequest request;
  request.set_session(session_);
  while (!request.leave()) {
    {
      const absl::MutexLock lock(&mutex_);
      const auto due = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
        return presence_due_ || stopping_;
      };
      mutex_.AwaitWithTimeout(absl::Condition(&due), kRenewEvery);
      presence_due_ = false;
      request.set_leave(stopping_);
      if (!presence_) continue;
      *request.mutable_presence() = *presence_;
    }
    client.Call(request).IgnoreError();  // It is sent again soon, or else expires.
  }
}

}  // namespace trackd
