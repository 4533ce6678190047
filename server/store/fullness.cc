#include "server/store/fullness.h"

#include "core/base/errors.h"
#include "proto/codec/reasons.h"

namespace trackd {

bool IsStoreFull(const absl::Status& status) {
  return !status.ok() && ReasonOf(status) == reason::kStoreFull.name;
}

void Fullness::NoteRoom(std::int64_t bytes) {
  const absl::MutexLock lock(&mutex_);
  room_ = bytes;
  low_ = bytes < least_bytes_;
  if (bytes >= room_when_refused_ + least_bytes_) refused_ = false;
}

void Fullness::NoteWrite(const absl::Status& status) {
  if (status.ok()) refused_ = false;
  if (!IsStoreFull(status)) return;
  const absl::MutexLock lock(&mutex_);
  room_when_refused_ = room_;
  refused_ = true;
}

}  // namespace trackd
