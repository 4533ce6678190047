#include "server/store/sqlite_store.h"

#include <map>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/synchronization/mutex.h"
#include "core/base/errors.h"
#include "server/store/fullness.h"
#include "server/store/leftovers.h"
#include "server/store/sql_store.h"
#include "server/store/sqlite_folder.h"
#include "server/store/sqlite_writer.h"

namespace trackd {
namespace {

// How much of the file one call, or one second's maintenance, gives back to the disk.
constexpr std::int64_t kReclaimBytes = 64 << 20;

class SqliteStore final : public SqlStore {
 public:
  SqliteStore(std::filesystem::path folder, Descriptor lock, const StoreLimits& limits,
              std::unique_ptr<SqliteWriter> writer)
      : SqlStore(limits),
        folder_(std::move(folder)),
        lock_(std::move(lock)),
        writer_(std::move(writer)),
        fullness_(std::min(writer_->reserve_bytes() / 32, Signed(limits.total_bytes / 16))) {}

  // Deletes what the writes of a server that was killed have left.
  absl::Status Recover();

  absl::Status Backup(absl::FunctionRef<absl::Status(std::string_view)> sink) override {
    return SendCopy(folder_, sink, [&](const std::string& copy) -> absl::Status {
      ASSIGN_OR_RETURN(const std::unique_ptr<Sqlite> db, Sqlite::Open(folder_ / kDatabaseName));
      return db->Run("VACUUM INTO ?", {copy});
    });
  }

  bool Full() const override { return fullness_.full(); }
  void Maintain() override;

 private:
  static constexpr size_t kMaxReaders = 8;

  absl::Status Transact(Access access, Body body) override;
  absl::Status Write(const SessionWrite& write, WriteBody body) override;
  absl::Status Read(Body body);

  // Runs `body` while no other thread writes the session of this name.
  absl::Status Alone(const std::string& name, absl::FunctionRef<absl::Status()> body);
  // Deletes the leftovers of the last write under this name, if it has any. Call it in Alone().
  absl::Status Tidy(const std::string& name);

  const std::filesystem::path folder_;
  const Descriptor lock_;
  const std::unique_ptr<SqliteWriter> writer_;
  Fullness fullness_;

  absl::Mutex mutex_;
  std::set<std::string> being_written_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, std::int64_t> untidy_ ABSL_GUARDED_BY(mutex_);  // Ids, by name.

  // Connections of their own, so that loading one session holds up no other. Null stands for the
  // right to open one.
  absl::Mutex readers_mutex_;
  std::vector<std::unique_ptr<Sqlite>> readers_ ABSL_GUARDED_BY(readers_mutex_) =
      std::vector<std::unique_ptr<Sqlite>>(kMaxReaders);
};

absl::Status SqliteStore::Transact(Access access, Body body) {
  if (access == Access::kRead) return Read(body);
  return access == Access::kLookUp ? writer_->LookUp(body) : writer_->Write(Space::kFrees, body);
}

absl::Status SqliteStore::Read(Body body) {
  std::unique_ptr<Sqlite> db;
  {
    const auto any = [&]() ABSL_SHARED_LOCKS_REQUIRED(readers_mutex_) { return !readers_.empty(); };
    const absl::MutexLock lock(&readers_mutex_, absl::Condition(&any));
    db = std::move(readers_.back());
    readers_.pop_back();
  }
  const absl::Cleanup give_back = [&] {
    const absl::MutexLock lock(&readers_mutex_);
    readers_.push_back(std::move(db));
  };
  if (db == nullptr) {
    ASSIGN_OR_RETURN(db, Sqlite::Open(folder_ / kDatabaseName));
  }
  return db->Read([&] { return body(*db); });
}

absl::Status SqliteStore::Alone(const std::string& name, absl::FunctionRef<absl::Status()> body) {
  {
    const auto free = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
      return !being_written_.contains(name);
    };
    const absl::MutexLock lock(&mutex_, absl::Condition(&free));
    being_written_.insert(name);
  }
  const absl::Cleanup done = [&] {
    const absl::MutexLock lock(&mutex_);
    being_written_.erase(name);
  };
  return body();
}

absl::Status SqliteStore::Tidy(const std::string& name) {
  std::int64_t id = 0;
  {
    const absl::MutexLock lock(&mutex_);
    const auto found = untidy_.find(name);
    if (found == untidy_.end()) return absl::OkStatus();
    id = found->second;
  }
  RETURN_IF_ERROR(writer_->Write(Space::kFrees, [&](Sql& db) {
    RETURN_IF_ERROR(DeleteLeftovers(db, id));
    return DeleteUnusedMeshes(db);
  }));
  const absl::MutexLock lock(&mutex_);
  untidy_.erase(name);
  return absl::OkStatus();
}

absl::Status SqliteStore::Write(const SessionWrite& write, WriteBody body) {
  const auto attempt = [&] {
    // The rows of a write that failed would be in the way of this one's.
    RETURN_IF_ERROR(Tidy(write.name));
    std::int64_t id = 0;
    bool made = false;
    bool sliced = false;
    const absl::Cleanup note_leftovers = [&] {
      if (made ? !write.obsoletes_rows : !sliced) return;
      const absl::MutexLock lock(&mutex_);
      untidy_[write.name] = id;
    };
    absl::Status status =
        writer_->Write(write.space, [&](Sql& db) { return body(db, id); }, &sliced);
    made = status.ok();
    return status;
  };
  absl::Status status = Alone(write.name, [&] {
    absl::Status made = attempt();
    Tidy(write.name).IgnoreError();  // It changes no answer, and Maintain() tries again.
    return made;
  });
  if (IsStoreFull(status) || write.space == Space::kFrees ||
      (write.obsoletes_rows && fullness_.full()))
    fullness_.NoteRoom(writer_->Reclaim(kReclaimBytes));
  fullness_.NoteWrite(status);
  return status;
}

absl::Status SqliteStore::Recover() {
  if (!writer_->Write(Space::kFrees, DeleteAllLeftovers).ok()) {
    // A store that cannot be written to is still served, and each session is tidied once it can be.
    RETURN_IF_ERROR(Read([&](Sql& db) -> absl::Status {
      ASSIGN_OR_RETURN(const std::vector<std::int64_t> gone, FindSessionsGone(db));
      ASSIGN_OR_RETURN(const auto existing,
                       db.Rows("SELECT name, id FROM sessions", {}, [](const Sql::Row& row) {
                         return std::pair(std::string(row.Bytes(0)), row.Integer(1));
                       }));
      const absl::MutexLock lock(&mutex_);
      untidy_.insert(existing.begin(), existing.end());
      for (const std::int64_t id : gone) untidy_[fmt::format("*{}", id)] = id;
      return absl::OkStatus();
    }));
  }
  fullness_.NoteRoom(writer_->Reclaim(0));
  return absl::OkStatus();
}

void SqliteStore::Maintain() {
  std::vector<std::string> names;
  {
    const absl::MutexLock lock(&mutex_);
    for (const auto& [name, id] : untidy_) {
      if (!being_written_.contains(name)) names.push_back(name);
    }
  }
  for (const std::string& name : names) {
    if (!Alone(name, [&] { return Tidy(name); }).ok()) break;
  }
  writer_->CheckpointLongLog();
  fullness_.NoteRoom(writer_->Reclaim(kReclaimBytes));
}

absl::StatusOr<std::unique_ptr<Store>> Open(const std::filesystem::path& folder,
                                            const StoreLimits& limits) {
  ASSIGN_OR_RETURN(Descriptor lock, LockFolder(folder));
  ASSIGN_OR_RETURN(std::unique_ptr<SqliteWriter> writer,
                   SqliteWriter::Open(folder, limits.total_bytes));
  auto store = std::make_unique<SqliteStore>(folder, std::move(lock), limits, std::move(writer));
  RETURN_IF_ERROR(store->Recover());
  return store;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::filesystem::path& folder,
                                                       const StoreLimits& limits) {
  absl::StatusOr<std::unique_ptr<Store>> store = Open(folder, limits);
  if (store.ok()) return store;
  return Within(fmt::format("the store in {}", folder.string()), store.status());
}

}  // namespace trackd
