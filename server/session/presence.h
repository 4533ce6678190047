// The editors who have a session open, with their cursors and selections, for the others to see. An
// entry expires unless it is renewed, and none is ever stored.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace trackd {

namespace v1 {
class Presence;
class Presences;
}  // namespace v1

// Who is in one session. Thread-safe.
class PresenceBoard {
 public:
  static constexpr absl::Duration kLifetime = absl::Seconds(15);
  static constexpr size_t kCapacity = 256;

  absl::Status Update(const std::string& author, v1::Presence presence, absl::Time now);
  void Leave(const std::string& author, const std::string& id);

  // Those whose time is not up. It is the same object for as long as nothing has changed.
  std::shared_ptr<const v1::Presences> List(absl::Time now);

 private:
  struct Entry {
    std::string message;
    absl::Time expires;
  };

  void Expire(absl::Time now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  absl::Mutex mutex_;
  std::map<std::pair<std::string, std::string>, Entry> entries_ ABSL_GUARDED_BY(mutex_);
  absl::Time next_expiry_ ABSL_GUARDED_BY(mutex_);                     // None expires sooner.
  std::shared_ptr<const v1::Presences> list_ ABSL_GUARDED_BY(mutex_);  // Null when out of date.
};

}  // namespace trackd
