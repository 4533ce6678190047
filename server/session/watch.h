// Decides what one watcher is told next: a snapshot, then every commit in order, and who is
// present. It hands out one message at a time, so the client sets the pace and no thread waits for
// it.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "server/session/session.h"
#include "trackd/v1/watch_service.pb.h"

namespace trackd {

// One watch, as watch_service.proto describes it. Not thread-safe.
class Watcher {
 public:
  // What Next() is likely to spend its time on.
  enum class Work : std::uint8_t { kSmallMessage, kLargeMessage, kStoreRead };

  Watcher(std::shared_ptr<Session> session, const v1::WatchRequest& request);

  // None if the watcher has been told everything. Ask again when the session's feed rings, and
  // several times a second, as a presence expires silently. SESSION_MOVED if the session has ended.
  absl::StatusOr<std::optional<v1::WatchResponse>> Next();

  Work NextWork() const;

  // Whether a watch with `once` has had its last message.
  bool finished() const { return once_ && presences_ != nullptr; }

 private:
  // The part of a snapshot that is not yet encoded. Hundreds may join at once, so the interfaces
  // are encoded a slice at a time, from pages that the session shares. Sending may take for ever,
  // so no view is held.
  struct Unsent {
    Change rest;  // All but the interfaces. It goes with the first slice.
    InterfaceTable interfaces;
    std::deque<std::pair<std::uint64_t, std::uint64_t>> id_ranges;  // The first and last of each.
  };

  bool HasPart() const { return parts_ != nullptr && next_part_ < parts_->size(); }
  absl::StatusOr<v1::WatchResponse> TakePart();
  v1::WatchResponse Stamped() const;
  void BeginSnapshot();
  void EncodeSlice();
  absl::Status BeginCommit();

  const std::shared_ptr<Session> session_;
  const SessionHead head_;
  const bool once_;
  bool needs_snapshot_;
  std::uint64_t revision_;  // What the watcher has once the current snapshot or commit is sent.
  // Presence is told on reaching this revision, so that a busy editor cannot put it off for ever.
  std::optional<std::uint64_t> goal_;
  std::optional<Unsent> snapshot_;
  std::shared_ptr<const LoggedCommit> commit_;  // Null unless `parts_` are a commit's.
  std::shared_ptr<const Parts> parts_;
  size_t next_part_ = 0;
  std::shared_ptr<const v1::Presences> presences_;  // As it was last told.
};

}  // namespace trackd
