// One session in memory: a single writer that publishes immutable views to many readers.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "absl/synchronization/mutex.h"
#include "core/base/capacity.h"
#include "core/track/edit/track_manager.h"
#include "server/observability/metrics.h"
#include "server/session/feed.h"
#include "server/session/journal.h"
#include "server/session/presence.h"
#include "server/session/rejected_request_cache.h"
#include "server/session/view.h"
#include "server/store/store.h"
#include "trackd/v1/change.pb.h"

namespace trackd {

class RaceControl;
class Traffic;
struct PreparedWrite;

// What all sessions share. It must outlive them.
struct SessionContext {
  Store& store;
  Metrics& metrics;
  std::function<absl::Time()> clock;
  TrackLimits limits;
  Retention retention;
};

// The geometry that goes with a batch's PutMesh.
struct NewMesh {
  std::shared_ptr<const MeshScene> scene;
  std::string_view bytes;
  // The mesh of that name when the import began. If it differs by now, the batch is ABORTED.
  std::optional<MeshEntry> replaces;
};

// What a write made, while it is not yet durable.
struct Outcome {
  const View& view;
  const std::vector<EditResult>& results;
  const std::string& summary;
};

// A request that makes one commit.
struct Write {
  EditBatch batch;
  // If set, it gives the batch, from the revision that the batch will be applied to. Other writes
  // wait meanwhile, so it must be quick.
  std::function<absl::StatusOr<EditBatch>(const View&)> plan;
  // The same for a batch that takes long to make or to apply. Other writes go on meanwhile, and
  // what they change keeps their values. If the two cannot be merged, it is called again.
  std::function<absl::StatusOr<EditBatch>(const View&)> slow_plan;
  const NewMesh* new_mesh = nullptr;

  std::string author;
  v1::Commit::Kind kind = v1::Commit::KIND_EDIT;
  std::string gesture;
  Expectations expected;
  std::string expected_epoch;

  std::string request_id;
  std::string digest;  // Of the request, to tell a retry from another use of its id.
  std::function<std::string(const Outcome&)> respond;  // What the request and its retries get.
};

// Thread-safe. Readers never wait for the writer.
class Session {
 public:
  static constexpr absl::Duration kReceiptLifetime = absl::Hours(1);
  static constexpr size_t kSlowWritesAtOnce = 3;  // Each holds a copy of what it changes.

  // Rebuilds a session from the store. NOT_FOUND if unknown, DATA_LOSS if it is damaged.
  static absl::StatusOr<std::shared_ptr<Session>> Load(const SessionContext& context,
                                                       const std::string& name);

  std::shared_ptr<const View> Current() const;

  // The current view, once it has reached `min_revision`. UNAVAILABLE if it doesn't soon.
  absl::StatusOr<std::shared_ptr<const View>> AtLeast(std::uint64_t min_revision) const;

  // Applies a batch, makes it durable and publishes it, in that order, and returns the response.
  // A failure changes nothing, and neither does a retry. Once one try of a request is refused, so
  // are its others: see RejectedRequestCache. It can be interrupted until the store has been given
  // the commit.
  absl::StatusOr<std::string> Commit(const Write& write);

  // The response or the refusal that this request has had before, if it is a retry.
  absl::StatusOr<std::optional<std::string>> Recall(const Write& write);

  // For a try that ended in `failure` before it got to Commit(). Returns the response if another
  // try has been committed meanwhile, and else `failure`, which then counts as Commit()'s own.
  absl::StatusOr<std::string> Settle(const Write& write, const absl::Status& failure);

  // Takes in what other servers have committed to a shared store. SESSION_MOVED, and the session
  // ends, if they have deleted or replaced it.
  absl::Status CatchUp();

  absl::Status TrimHistory(std::uint64_t keep_commits);

  // The store no longer has this session, or has moved on without this object, which must be
  // dropped.
  void End();
  bool ended() const { return ended_; }

  const SessionContext& context() const { return context_; }
  Feed& feed() { return feed_; }
  PresenceBoard& presence() { return presence_; }

  // Its bodies. LiveTraffic() first removes those whose owners have gone silent.
  const std::shared_ptr<Traffic>& traffic() const { return traffic_; }
  const std::shared_ptr<Traffic>& LiveTraffic() const;

  const std::shared_ptr<RaceControl>& race() const { return race_; }

  // The same, without the cars of streams that have gone silent. A stream's cars are reported to
  // this one, which also dates the report.
  const std::shared_ptr<RaceControl>& LiveRace() const;
  double NowS() const;  // By the clock that they expire by.

 private:
  Session(const SessionContext& context, std::shared_ptr<const View> view,
          CompactionPolicy compaction);

  absl::StatusOr<std::optional<std::string>> FindResponse(const Write& write)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(write_mutex_);
  absl::StatusOr<std::optional<std::string>> FindAnswer(const Write& write)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(write_mutex_);
  // `prepared` is what was worked out before the lock was taken, or null.
  absl::StatusOr<std::string> CommitInTurn(const Write& write,
                                           const absl::StatusOr<PreparedWrite>* prepared)
      ABSL_LOCKS_EXCLUDED(write_mutex_);
  absl::StatusOr<std::string> CommitAfresh(const Write& write,
                                           const absl::StatusOr<PreparedWrite>* prepared,
                                           absl::Time started)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(write_mutex_);
  // Notes `failure` if it is a refusal, and returns the error to answer with.
  absl::Status Refuse(const Write& write, const absl::Status& failure)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(write_mutex_);
  // If another server gets in before `attempt`, it catches up and runs that again in its turn.
  absl::StatusOr<std::string> Contend(absl::FunctionRef<absl::StatusOr<std::string>()> attempt)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(write_mutex_);
  absl::Status CatchUpLocked() ABSL_EXCLUSIVE_LOCKS_REQUIRED(write_mutex_);
  absl::Status TakeInMissed() ABSL_EXCLUSIVE_LOCKS_REQUIRED(write_mutex_);
  void Show(std::shared_ptr<const View> view) ABSL_EXCLUSIVE_LOCKS_REQUIRED(write_mutex_);
  absl::Status Publish(std::shared_ptr<const View> view, NewCommit commit)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(write_mutex_);
  absl::Status Compact(const Retention& keep) ABSL_EXCLUSIVE_LOCKS_REQUIRED(write_mutex_);

  const SessionContext& context_;
  Sharing* const sharing_;  // Null unless the store is shared.
  std::atomic<bool> ended_ = false;
  Feed feed_;
  PresenceBoard presence_;
  std::shared_ptr<Traffic> traffic_;
  std::shared_ptr<RaceControl> race_;

  Capacity slow_write_turns_{kSlowWritesAtOnce};
  absl::Mutex write_mutex_ ABSL_ACQUIRED_BEFORE(view_mutex_);
  CompactionPolicy compaction_ ABSL_GUARDED_BY(write_mutex_);
  RejectedRequestCache refusals_ ABSL_GUARDED_BY(write_mutex_);
  absl::Time receipts_expired_ ABSL_GUARDED_BY(write_mutex_) = absl::InfinitePast();

  mutable absl::Mutex view_mutex_;  // Held only to copy or swap the pointer.
  std::shared_ptr<const View> view_ ABSL_GUARDED_BY(view_mutex_);
};

}  // namespace trackd
