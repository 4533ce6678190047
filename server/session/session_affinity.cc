#include "server/session/session_affinity.h"

#include <fmt/format.h>

#include "absl/strings/numbers.h"

namespace trackd {

SessionAffinity::Left SessionAffinity::Arrive(const std::string& session, absl::Time now) {
  constexpr size_t kMaxSessions = 65'536;  // Nobody takes the claims during an outage.
  const absl::MutexLock lock(&mutex_);
  if (affinity_.size() >= kMaxSessions && !affinity_.contains(session)) return nullptr;
  Home& home = affinity_[session];
  home.last_call = now;
  home.claim_at = absl::InfinitePast();
  return home.left;
}

std::vector<std::string> SessionAffinity::TakeClaims(absl::Time now) {
  constexpr absl::Duration kRepeatEvery = absl::Seconds(3);
  const absl::MutexLock lock(&mutex_);
  std::vector<std::string> claims;
  for (auto next = affinity_.begin(); next != affinity_.end();) {
    const auto entry = next++;
    auto& [session, home] = *entry;
    if (home.claim_at <= now) {
      claims.push_back(
          fmt::format("{} {}", session, absl::ToInt64Milliseconds(now - home.last_call)));
      home.claim_at = now + kRepeatEvery;
    }
    if (home.left.use_count() == 1) affinity_.erase(entry);
  }
  return claims;
}

void SessionAffinity::Hear(std::string_view claim, absl::Time now) {
  const size_t space = claim.find(' ');
  std::int64_t age_ms = 0;
  if (space == std::string_view::npos ||
      !absl::SimpleAtoi(std::string(claim.substr(space + 1)), &age_ms))
    return;
  const absl::MutexLock lock(&mutex_);
  const auto entry = affinity_.find(std::string(claim.substr(0, space)));
  if (entry == affinity_.end() || now - entry->second.last_call < absl::Milliseconds(age_ms))
    return;
  *entry->second.left = true;
  affinity_.erase(entry);
}

}  // namespace trackd
