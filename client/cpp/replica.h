// A live, local copy of one session.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "client/cpp/client.h"
#include "core/road/queries/guide.h"
#include "trackd/v1/track_service.pb.h"
#include "trackd/v1/watch_service.pb.h"

namespace trackd {

// It follows a watch on a thread of its own. When the connection is lost it reconnects with
// back-off and resumes, so it sees every commit once, or else a fresh snapshot. Thread-safe.
class Replica {
 public:
  // One revision, in track space. Immutable.
  struct State {
    std::string epoch;
    std::uint64_t revision = 0;
    Workspace workspace;
    std::shared_ptr<const Guide> guide;  // Never null. See LocalQueries.
  };

  // Each may be empty. They are called on the replica's thread, which they hold up.
  struct Listeners {
    // `commit` is null for a snapshot.
    std::function<void(const State&, const v1::Commit* commit)> changed;
    std::function<void(const v1::Presences&)> presences;
    // With OK each time it has connected and caught up, and with the error when it loses that.
    std::function<void(const absl::Status&)> connection;
  };

  // `client` must outlive the replica.
  Replica(const Client& client, std::string session, Listeners listeners = {});
  Replica(const Replica&) = delete;
  Replica& operator=(const Replica&) = delete;
  ~Replica();

  // Null until the first snapshot has come.
  std::shared_ptr<const State> Current() const;

  // The state, once it has reached `revision`. Fails if time is up, or if the replica has given up:
  // it does when the session is gone or access is refused.
  absl::StatusOr<std::shared_ptr<const State>> Await(std::uint64_t revision,
                                                     absl::Duration timeout) const;

  // Applies a batch exactly once, retrying for up to `patience`, and waits until it is here.
  // After an error it has not been applied, unless the error passes MayHaveCommitted().
  absl::StatusOr<v1::EditTrackResponse> Edit(v1::EditTrackRequest request,
                                             absl::Duration patience = absl::Seconds(30)) const;

  // Shows this editor to the others, until the next call or the replica's end. It does not block.
  void SetPresence(v1::Presence presence);

 private:
  void Follow();
  absl::Status WatchOnce(bool& caught_up);
  void Take(const v1::WatchResponse& last_part, const Change& change);
  void KeepPresence();

  const Client& client_;
  const std::string session_;
  const Listeners listeners_;
  Canceller canceller_;

  mutable absl::Mutex mutex_;
  std::shared_ptr<const State> state_ ABSL_GUARDED_BY(mutex_);
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);
  std::optional<v1::Presence> presence_ ABSL_GUARDED_BY(mutex_);
  bool presence_due_ ABSL_GUARDED_BY(mutex_) = false;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;

  std::thread follower_{[this] { Follow(); }};
  std::thread announcer_{[this] { KeepPresence(); }};
};

}  // namespace trackd
