#include "server/session/homes.h"

#include <fmt/format.h>

#include "absl/strings/numbers.h"

namespace trackd {

Homes::Left Homes::Arrive(const std::string& session, absl::Time now) {
  constexpr size_t kMaxSessions = 65'536;  // Nobody takes the claims during an outage.
  const absl::MutexLock lock(&mutex_);
  if (homes_.size() >= kMaxSessions && !homes_.contains(session)) return nullptr;
  Home& home = homes_[session];
  home.last_call = now;
  home.claim_at = absl::InfinitePast();
  return home.left;
}

std::vector<std::string> Homes::TakeClaims(absl::Time now) {
  constexpr absl::Duration kRepeatEvery = absl::Seconds(3);
  const absl::MutexLock lock(&mutex_);
  std::vector<std::string> claims;
  for (auto next = homes_.begin(); next != homes_.end();) {
    const auto entry = next++;
    auto& [session, home] = *entry;
    if (home.claim_at <= now) {
      claims.push_back(
          fmt::format("{} {}", session, absl::ToInt64Milliseconds(now - home.last_call)));
      home.claim_at = now + kRepeatEvery;
    }
    if (home.left.use_count() == 1) homes_.erase(entry);
  }
  return claims;
}

void Homes::Hear(std::string_view claim, absl::Time now) {
  const size_t space = claim.find(' ');
  std::int64_t age_ms = 0;
  if (space == std::string_view::npos ||
      !absl::SimpleAtoi(std::string(claim.substr(space + 1)), &age_ms))
    return;
  const absl::MutexLock lock(&mutex_);
  const auto entry = homes_.find(std::string(claim.substr(0, space)));
  if (entry == homes_.end() || now - entry->second.last_call < absl::Milliseconds(age_ms)) return;
  *entry->second.left = true;
  homes_.erase(entry);
}

}  // namespace trackd
