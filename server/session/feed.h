// What a session's watchers share: its latest commits, and a bell that rings when there is news.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "absl/synchronization/mutex.h"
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

  void Ring();

  // Waits until the bell has rung more than `heard` times, or time is up, and returns how often.
  std::uint64_t Await(std::uint64_t heard, absl::Duration timeout) const;

 private:
  mutable absl::Mutex mutex_;
  std::deque<std::shared_ptr<const LoggedCommit>> commits_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t newest_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;

  absl::Mutex reading_mutex_;
  std::map<std::uint64_t, std::weak_ptr<const LoggedCommit>> being_sent_
      ABSL_GUARDED_BY(reading_mutex_);

  // The standard one wakes all waiters with one system call; Abseil's would cost the editor one
  // each.
  mutable std::mutex bell_mutex_;
  mutable std::condition_variable bell_;
  std::uint64_t rings_ = 0;
};

}  // namespace trackd
