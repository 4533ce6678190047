// Gathers a session's streams on the replica that the proxy chooses for it.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace trackd {

// A proxy moves no open stream. So when a replica returns, new calls would go to it while the older
// streams, and their bodies, stay where they had fled to. To prevent that, a replica claims each
// session that calls are routed to it for, and the others end their routed streams of that session.
// A claim can be lost, so it is repeated while streams are open. It says how long ago the last call
// came, and the later call wins.
// Thread-safe.
class SessionAffinity {
 public:
  // Becomes true when another replica claims the session.
  using Left = std::shared_ptr<const std::atomic<bool>>;

  // The proxy has sent a call for `session` here. Null if too many sessions are waiting.
  Left Arrive(const std::string& session, absl::Time now);

  // The claims that are due, each as a session's name, a space, and its last call's age in ms.
  std::vector<std::string> TakeClaims(absl::Time now);

  // Takes in another replica's claim.
  void Hear(std::string_view claim, absl::Time now);

 private:
  struct Home {
    std::shared_ptr<std::atomic<bool>> left = std::make_shared<std::atomic<bool>>(false);
    absl::Time last_call;
    absl::Time claim_at;
  };

  absl::Mutex mutex_;
  absl::flat_hash_map<std::string, Home> affinity_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace trackd
