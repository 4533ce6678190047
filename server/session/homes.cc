#include "server/session/homes.h"

namespace trackd {

Homes::Left Homes::Arrive(const std::string& session) {
  constexpr size_t kMaxSessions = 65'536;  // Nobody takes the claims during an outage.
  const absl::MutexLock lock(&mutex_);
  if (homes_.size() >= kMaxSessions && !homes_.contains(session)) return nullptr;
  Home& home = homes_[session];
  home.to_claim = true;
  return home.left;
}

std::vector<std::string> Homes::TakeClaims() {
  const absl::MutexLock lock(&mutex_);
  std::vector<std::string> claims;
  for (auto next = homes_.begin(); next != homes_.end();) {
    const auto entry = next++;
    if (std::exchange(entry->second.to_claim, false)) claims.push_back(entry->first);
    if (entry->second.left.use_count() == 1) homes_.erase(entry);
  }
  return claims;
}

void Homes::Yield(const std::string& session) {
  const absl::MutexLock lock(&mutex_);
  if (const auto taken = homes_.extract(session)) *taken.mapped().left = true;
}

}  // namespace trackd
