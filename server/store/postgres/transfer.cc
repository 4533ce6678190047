#include "server/store/postgres/transfer.h"

#include "core/errors/errors.h"
#include "server/store/postgres/schema.h"
#include "server/store/session_rows.h"
#include "server/store/sqlite_folder.h"
#include "server/store/sqlite_schema.h"
#include "server/store/tables.h"

namespace trackd {
namespace {

namespace fs = std::filesystem;

// No server starts on the database while the connection lasts.
absl::StatusOr<std::unique_ptr<Postgres>> ConnectAlone(const PostgresUrl& url) {
  ASSIGN_OR_RETURN(std::unique_ptr<Postgres> db, Postgres::ConnectFirst(url));
  // The connection of a server that has just stopped can take a moment to go.
  for (int tries = 0; tries < 10; ++tries) {
    ASSIGN_OR_RETURN(const std::int64_t alone, db->Integer("SELECT pg_try_advisory_lock(?)",
                                                           {Postgres::LockKey(kServingLock)}));
    if (alone != 0) return db;
    RETURN_IF_ERROR(db->Run("SELECT pg_sleep(0.1)"));
  }
  return Error(reason::kStoreRefused, "another trackd is using {}; stop them all first",
               url.shown());
}

absl::Status Fill(const PostgresUrl& url, Sqlite& from) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Postgres> db, ConnectAlone(url));
  RETURN_IF_ERROR(PrepareSchema(*db));
  db->set_patience(absl::Minutes(5));
  return db->Transact("BEGIN", [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const std::int64_t used,
                     db->Integer("SELECT 1 FROM sessions UNION SELECT 1 FROM tokens"));
    if (used != 0) {
      return Error(reason::kStoreRefused, "{} holds a store already; give an empty database",
                   url.shown());
    }
    // Meshes that nothing refers to may be waiting for a sweep.
    RETURN_IF_ERROR(db->Run("DELETE FROM mesh_parts"));
    RETURN_IF_ERROR(from.Read([&] { return CopyTables(from, *db); }));
    return db->Script(
        "SELECT setval(pg_get_serial_sequence('sessions', 'id'), max(id)) FROM sessions; "
        "ANALYZE sessions, commits, records, receipts");
  });
}

absl::Status Retire(const absl::Status& renewed) {
  return Within("the store has been moved, but the old one could not be given new epochs", renewed);
}

}  // namespace

absl::Status MoveToPostgres(const fs::path& folder, const PostgresUrl& url) {
  std::error_code ignored;
  if (!fs::exists(folder / kDatabaseName, ignored))
    return Error(reason::kStoreRefused, "{} holds no store; check --data", folder.string());
  ASSIGN_OR_RETURN(const Descriptor lock, LockFolder(folder));
  ASSIGN_OR_RETURN(const std::unique_ptr<Sqlite> from, Sqlite::Open(folder / kDatabaseName));
  RETURN_IF_ERROR(PrepareSchema(*from));
  RETURN_IF_ERROR(CheckContents(*from));
  RETURN_IF_ERROR(Fill(url, *from));
  from->TidyOnClose();
  return Retire(from->Write([&] { return RenewEpochs(*from); }));
}

absl::Status MoveToSqlite(const PostgresUrl& url, const fs::path& folder) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Postgres> db, ConnectAlone(url));
  RETURN_IF_ERROR(CheckSchema(*db));
  db->set_patience(absl::Minutes(5));
  RETURN_IF_ERROR(AdoptCopy(folder, [&](const std::string& path) -> absl::Status {
    RETURN_IF_ERROR(db->Transact("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
                                 [&] { return CopyStore(*db, path); }));
    ASSIGN_OR_RETURN(const std::unique_ptr<Sqlite> copy, Sqlite::Open(path));
    return CheckContents(*copy);
  }));
  return Retire(db->Transact("BEGIN", [&] { return RenewEpochs(*db); }));
}

absl::Status RestoreToPostgres(const fs::path& backup, const fs::path& folder,
                               const PostgresUrl& url) {
  return UseCopy(
      folder, [&](const std::string& path) { return CopyBackup(backup, path); },
      [&](const std::string& path) -> absl::Status {
        ASSIGN_OR_RETURN(const std::unique_ptr<Sqlite> from, Sqlite::Open(path));
        return Fill(url, *from);
      });
}

}  // namespace trackd
