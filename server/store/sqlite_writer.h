// The one connection that writes a SQLite store, which all sessions share.
//
// It sees to two things. A long write is committed in slices, between which the other writers have
// their turns. And writes that add to the store leave the disk's reserve to those that free room.
#pragma once

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <memory>
#include <mutex>
#include <set>

#include "server/store/disk_reserve.h"
#include "server/store/sql_store.h"
#include "server/store/sqlite.h"

namespace trackd {

// Thread-safe.
class SqliteWriter {
 public:
  using Body = absl::FunctionRef<absl::Status(Sql&)>;

  // Creates or upgrades the store in a folder that the caller has locked.
  static absl::StatusOr<std::unique_ptr<SqliteWriter>> Open(const std::filesystem::path& folder,
                                                            std::uint64_t max_bytes);

  // Runs one quick statement that reads.
  absl::Status LookUp(Body body);

  // Commits what `body` does if it returns OK. If not, the slices that it has ended with
  // Sql::CallPace() stay, and `sliced` says whether there are any.
  absl::Status Write(Space space, Body body, bool* sliced = nullptr);

  // How many more bytes the store can take. If the disk is short of room, it first gives it back up
  // to `most_bytes` of the pages that deleting has freed.
  std::int64_t Reclaim(std::int64_t most_bytes);

  // Folds a log that has grown long into the main file, while others go on writing.
  void CheckpointLongLog();

  std::int64_t reserve_bytes() const { return reserve_.size(); }

 private:
  class Turn;

  struct Usage {
    std::int64_t pages_bytes = 0;   // The database's size, once the log has been folded in.
    std::int64_t unused_bytes = 0;  // Of those, in free pages.
    std::int64_t spare_bytes = 0;   // On the disk after that, with the reserve's.
  };

  SqliteWriter(const std::filesystem::path& folder, std::uint64_t max_bytes);

  absl::Status Connect();
  std::unique_lock<std::mutex> Lock();

  // These need the lock.
  absl::StatusOr<Usage> Measure();
  bool DiskIsTight() const { return spare_bytes_ < 2 * reserve_.size(); }
  absl::Status Admit(Space space, std::int64_t pages_bytes_before);
  void CheckpointLog();
  void EmptyLog();

  const std::filesystem::path path_;
  const std::int64_t max_bytes_;

  // How many have asked for the lock, and how many have had it.
  std::atomic<std::uint64_t> arrived_ = 0;
  std::uint64_t served_ = 0;
  std::condition_variable served_more_;

  std::mutex mutex_;  // Guards the next group.
  DiskReserve reserve_;
  std::unique_ptr<Sqlite> db_;
  std::int64_t page_bytes_ = 0;
  std::int64_t spare_bytes_ = 0;  // As last measured.
  int reserve_users_ = 0;
  bool reclaiming_ = false;
  std::multiset<std::string, std::less<>> shared_locks_;

  std::atomic<std::int64_t> log_bytes_ = 0;
  std::atomic<std::int64_t> checkpointed_bytes_ =
      0;  // Of the log's, those that the main file has too.
  std::mutex checkpoint_mutex_;
  std::unique_ptr<Sqlite> checkpointer_;  // The connection of CheckpointLongLog().
};

}  // namespace trackd
