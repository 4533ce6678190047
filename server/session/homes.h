// Gathers a session's streams on the replica that the proxy chooses for it.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"

namespace trackd {

// A proxy moves no open stream. So when a replica returns, new calls would go to it while the older
// streams, and their bodies, stay where they had fled to. To prevent that, a replica claims each
// session that calls are routed to it for, and the others end their routed streams of that session.
// Thread-safe.
class Homes {
 public:
  // Becomes true when another replica claims the session.
  using Left = std::shared_ptr<const std::atomic<bool>>;

  // The proxy has sent a call for `session` here. Null if too many sessions are waiting.
  Left Arrive(const std::string& session);

  // The sessions that calls have arrived for since the last time.
  std::vector<std::string> TakeClaims();

  // Another replica has claimed it.
  void Yield(const std::string& session);

 private:
  struct Home {
    std::shared_ptr<std::atomic<bool>> left = std::make_shared<std::atomic<bool>>(false);
    bool to_claim = false;
  };

  absl::Mutex mutex_;
  absl::flat_hash_map<std::string, Home> homes_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace trackd
