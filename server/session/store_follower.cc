#include "server/session/store_follower.h"

#include "absl/time/clock.h"
#include "core/base/errors.h"
#include "server/observability/log.h"

namespace trackd {

StoreFollower::StoreFollower(Sharing& sharing, Sessions& sessions, SessionAffinity& affinity,
                             std::function<absl::Status()> refresh_tokens)
    : sharing_(sharing),
      sessions_(sessions),
      affinity_(affinity),
      refresh_tokens_(std::move(refresh_tokens)) {
  constexpr int kThreads = 4;
  for (int i = 0; i < kThreads; ++i) threads_.emplace_back([this] { Work(); });
  sharing_.Listen([this](const std::string& name) {
    if (name.starts_with(Sharing::kClaim)) {
      affinity_.Hear(name.substr(1), absl::Now());
      return;
    }
    if (name.empty()) {
      Post(Sharing::kTokens);
      Post(Sharing::kClaim);
    }
    Post(name);
  });
}

StoreFollower::~StoreFollower() {
  sharing_.Listen(nullptr);
  const absl::MutexLock lock(&mutex_);
  stopping_ = true;
}

void StoreFollower::Post(const std::string& name) {
  const absl::MutexLock lock(&mutex_);
  if (!posted_.insert(name).second || under_way_.contains(name)) return;
  // A revocation waits for no session.
  queue_.insert(name == Sharing::kTokens ? queue_.begin() : queue_.end(), name);
}

void StoreFollower::Work() {
  const auto wanted = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return stopping_ || !queue_.empty();
  };
  while (true) {
    std::string name;
    {
      const absl::MutexLock lock(&mutex_, absl::Condition(&wanted));
      if (stopping_) return;
      name = std::move(queue_.front());
      queue_.pop_front();
      under_way_.insert(posted_.extract(name));
    }
    absl::Status status;
    try {
      status = Attend(name);
    } catch (const std::exception& error) {
      status = Error(reason::kInternal, "{}", error.what());
    }
    // The next comparison brings another try. An outage has a line of its own in the log.
    if (!status.ok() && !absl::IsUnavailable(status) && !absl::IsAborted(status))
      Log(LogLevel::kWarning, "catch_up_failed", {{"session", name}, {"error", MessageOf(status)}});
    const absl::MutexLock lock(&mutex_);
    under_way_.erase(name);
    if (posted_.contains(name)) queue_.push_back(name);
  }
}

absl::Status StoreFollower::Attend(const std::string& name) {
  if (name.empty()) return FindStale();
  if (name == Sharing::kTokens) return refresh_tokens_();
  if (name == Sharing::kClaim) return SendClaims();
  const std::shared_ptr<Session> session = sessions_.Loaded(name);
  return session != nullptr ? session->CatchUp() : absl::OkStatus();
}

absl::Status StoreFollower::SendClaims() {
  const std::vector<std::string> claims = affinity_.TakeClaims(absl::Now());
  return claims.empty() ? absl::OkStatus() : sharing_.Claim(claims);
}

absl::Status StoreFollower::FindStale() {
  const std::vector<std::string> names = sessions_.LoadedNames();
  if (names.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<SessionHead> heads, sharing_.Heads(names));
  absl::flat_hash_map<std::string, SessionHead> stored;
  for (const SessionHead& head : heads) stored[head.name] = head;
  for (const std::string& name : names) {
    const std::shared_ptr<Session> session = sessions_.Loaded(name);
    if (session == nullptr) continue;
    const SessionHead own = session->Current()->head;
    if (own.epoch != stored[name].epoch || own.revision != stored[name].revision) Post(name);
  }
  return absl::OkStatus();
}

}  // namespace trackd
