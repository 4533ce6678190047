// One session in memory: a single writer that publishes immutable views to many readers.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "absl/synchronization/mutex.h"
#include "core/track/track_manager.h"
#include "server/session/journal.h"
#include "server/session/view.h"
#include "server/store/store.h"
#include "server/telemetry/metrics.h"

namespace trackd {

// What all sessions share. It must outlive them.
struct SessionContext {
  Store& store;
  Metrics& metrics;
  std::function<absl::Time()> clock;
  TrackLimits limits;
};

// The geometry that goes with a batch's PutMesh.
struct NewMesh {
  std::shared_ptr<const MeshScene> scene;
  std::string_view bytes;
  // The mesh of that name when the import began. If it differs by now, the batch is ABORTED.
  std::optional<MeshEntry> replaces;
};

// Thread-safe. Readers never wait for the writer.
class Session {
 public:
  struct Edited {
    std::shared_ptr<const View> view;  // The revision that the batch made.
    std::vector<EditResult> results;
  };

  // Rebuilds a session from the store. NOT_FOUND if unknown, DATA_LOSS if it is damaged.
  static absl::StatusOr<std::shared_ptr<Session>> Load(const SessionContext& context,
                                                       const std::string& name);

  std::shared_ptr<const View> Current() const;

  // The current view, once it has reached `min_revision`. UNAVAILABLE if it doesn't soon.
  absl::StatusOr<std::shared_ptr<const View>> AtLeast(std::uint64_t min_revision) const;

  // Applies a batch, makes it durable and publishes it, in that order. A failure changes nothing.
  absl::StatusOr<Edited> Edit(const EditBatch& batch, const NewMesh* new_mesh = nullptr);

  // Whether the store turned out to have moved on without this object, which must then be dropped.
  bool stale() const { return stale_; }

 private:
  Session(const SessionContext& context, std::shared_ptr<const View> view, SnapshotPolicy snapshots)
      : context_(context), snapshots_(snapshots), view_(std::move(view)) {}

  void SnapshotIfDue(const View& view) ABSL_EXCLUSIVE_LOCKS_REQUIRED(write_mutex_);

  const SessionContext& context_;
  std::atomic<bool> stale_ = false;

  absl::Mutex write_mutex_ ABSL_ACQUIRED_BEFORE(view_mutex_);
  SnapshotPolicy snapshots_ ABSL_GUARDED_BY(write_mutex_);

  mutable absl::Mutex view_mutex_;  // Held only to copy or swap the pointer.
  std::shared_ptr<const View> view_ ABSL_GUARDED_BY(view_mutex_);
};

}  // namespace trackd
