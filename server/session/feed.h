// What a session's watchers share: its latest commits, so that they seldom need the store, and the
// signal that there is news.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "absl/synchronization/mutex.h"
#include "server/session/listeners.h"
#include "server/store/store.h"

namespace trackd {

// A watcher holds only a revision number, so one that stops reading costs nothing. Thread-safe.
class Feed {
 public:
  static constexpr size_t kMaxCommits = 1024;
  static constexpr size_t kMaxBytes = 8 << 20;

  // If `revision` does not follow the one before, the earlier commits are dropped.
  void Push(std::uint64_t revision, LoggedCommit commit);

  // Null if it is not among the latest; the store may still have it.
  std::shared_ptr<const LoggedCommit> Find(std::uint64_t revision) const;

  // For a commit that Find() does not have. Watchers who want the same one at once share one copy,
  // which the first of them gets from `read`.
  absl::StatusOr<std::shared_ptr<const LoggedCommit>> ReadShared(
      std::uint64_t revision, absl::FunctionRef<absl::StatusOr<LoggedCommit>()> read);

  // Calls every listener. It follows a commit, a change of presence, and the session's end.
  void Ring() { listeners_.Notify(); }
  Listeners::Subscription Listen(std::function<void()> listener) {
    return listeners_.Add(std::move(listener));
  }

 private:
  mutable absl::Mutex mutex_;
  std::deque<std::shared_ptr<const LoggedCommit>> commits_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t newest_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;

  absl::Mutex reading_mutex_;
  std::map<std::uint64_t, std::weak_ptr<const LoggedCommit>> being_sent_
      ABSL_GUARDED_BY(reading_mutex_);

  Listeners listeners_;
};

}  // namespace trackd
