// Decides whether a store counts as full, for health, metrics and the log.
#pragma once

#include <atomic>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"

namespace trackd {

bool IsStoreFull(const absl::Status& status);

// A store is full while it has next to no room. It is also full from when it refuses a write for
// lack of room, until a write succeeds or its room has grown. Thread-safe.
class Fullness {
 public:
  // Less room than `least_bytes` is next to none, and a smaller gain is no growth.
  explicit Fullness(std::int64_t least_bytes) : least_bytes_(least_bytes) {}

  void NoteRoom(std::int64_t bytes);

  // How a write to a session ended. After a failure, first note the room that is left.
  void NoteWrite(const absl::Status& status);

  bool full() const { return low_ || refused_; }

 private:
  const std::int64_t least_bytes_;
  std::atomic<bool> low_ = false;
  std::atomic<bool> refused_ = false;
  absl::Mutex mutex_;
  std::int64_t room_ ABSL_GUARDED_BY(mutex_) = 0;
  std::int64_t room_when_refused_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace trackd
