// Keeps a server in step with the others that share its store.
#pragma once

#include <deque>
#include <set>
#include <thread>

#include "server/session/session_affinity.h"
#include "server/session/sessions.h"
#include "server/store/sharing.h"

namespace trackd {

// It acts on the store's notices, and as those can be lost, also compares every loaded session with
// the store twice a second. It has several threads, so that one large mesh holds up nothing else.
class StoreFollower {
 public:
  // `refresh_tokens` is called whenever they may have changed.
  StoreFollower(Sharing& sharing, Sessions& sessions, SessionAffinity& affinity,
                std::function<absl::Status()> refresh_tokens);
  ~StoreFollower();

 private:
  // A name is as for Sharing::Listener, or kClaim alone for this server's claims. Only one thread
  // at a time attends to each.
  void Post(const std::string& name);
  void Work();
  absl::Status Attend(const std::string& name);
  absl::Status FindStale();
  absl::Status SendClaims();

  Sharing& sharing_;
  Sessions& sessions_;
  SessionAffinity& affinity_;
  const std::function<absl::Status()> refresh_tokens_;

  absl::Mutex mutex_;
  std::deque<std::string> queue_ ABSL_GUARDED_BY(mutex_);  // Those posted and not under way.
  std::set<std::string> posted_ ABSL_GUARDED_BY(mutex_);
  std::set<std::string> under_way_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> threads_;
};

}  // namespace trackd
