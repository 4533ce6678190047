#include "server/store/sqlite_store.h"

#include "absl/synchronization/mutex.h"
#include "core/errors/errors.h"
#include "server/store/sql_store.h"
#include "server/store/sqlite_folder.h"
#include "server/store/sqlite_schema.h"

namespace trackd {
namespace {

class SqliteStore final : public SqlStore {
 public:
  SqliteStore(std::filesystem::path folder, Descriptor lock, const StoreLimits& limits,
              std::unique_ptr<Sqlite> writer, std::unique_ptr<Sqlite> reader)
      : SqlStore(limits),
        folder_(std::move(folder)),
        lock_(std::move(lock)),
        writer_(std::move(writer)),
        reader_(std::move(reader)) {}

  absl::Status Backup(absl::FunctionRef<absl::Status(std::string_view)> sink) override {
    return SendCopy(folder_, sink, [&](const std::string& copy) -> absl::Status {
      ASSIGN_OR_RETURN(const std::unique_ptr<Sqlite> db, Sqlite::Open(folder_ / kDatabaseName));
      return db->Run("VACUUM INTO ?", {copy});
    });
  }

 private:
  absl::Status Transact(Access access, Body body) override {
    if (access == Access::kRead) {
      const absl::MutexLock lock(&read_mutex_);
      Sqlite& db = *reader_;
      return db.Read([&] { return body(db); });
    }
    const absl::MutexLock lock(&write_mutex_);
    Sqlite& db = *writer_;
    return access == Access::kLookUp ? body(db) : db.Write([&] { return body(db); });
  }

  const std::filesystem::path folder_;
  const Descriptor lock_;
  absl::Mutex write_mutex_;
  const std::unique_ptr<Sqlite> writer_ ABSL_PT_GUARDED_BY(write_mutex_);
  // A connection of its own, so that loading one session never holds up another's commits.
  absl::Mutex read_mutex_;
  const std::unique_ptr<Sqlite> reader_ ABSL_PT_GUARDED_BY(read_mutex_);
};

absl::StatusOr<std::unique_ptr<Store>> Open(const std::filesystem::path& folder,
                                            const StoreLimits& limits) {
  ASSIGN_OR_RETURN(Descriptor lock, LockFolder(folder));
  ASSIGN_OR_RETURN(std::unique_ptr<Sqlite> writer, Sqlite::Open(folder / kDatabaseName));
  RETURN_IF_ERROR(PrepareSchema(*writer));
  ASSIGN_OR_RETURN(const std::int64_t page_bytes, writer->Integer("PRAGMA page_size"));
  RETURN_IF_ERROR(
      writer->Script(fmt::format("PRAGMA max_page_count = {}", limits.total_bytes / page_bytes)));
  writer->TidyOnClose();
  ASSIGN_OR_RETURN(std::unique_ptr<Sqlite> reader, Sqlite::Open(folder / kDatabaseName));
  return std::make_unique<SqliteStore>(folder, std::move(lock), limits, std::move(writer),
                                       std::move(reader));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::filesystem::path& folder,
                                                       const StoreLimits& limits) {
  absl::StatusOr<std::unique_ptr<Store>> store = Open(folder, limits);
  if (store.ok()) return store;
  return Within(fmt::format("the store in {}", folder.string()), store.status());
}

}  // namespace trackd
