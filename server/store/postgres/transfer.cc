#include "server/store/postgres/transfer.h"

#include "core/base/errors.h"
#include "proto/codec/reasons.h"
#include "server/store/leftovers.h"
#include "server/store/postgres/origin.h"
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

absl::Status Fill(const PostgresUrl& url, Sqlite& from, std::int64_t version) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Postgres> db, ConnectAlone(url));
  RETURN_IF_ERROR(PrepareSchema(*db));
  ASSIGN_OR_RETURN(const Origin origin, Origin::Of(*db));
  db->set_patience(absl::Minutes(5));
  return db->Transact("BEGIN", [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const std::int64_t used,
                     db->Integer("SELECT 1 FROM sessions UNION SELECT 1 FROM tokens"));
    if (used != 0) {
      return Error(reason::kStoreRefused, "{} holds a store already; give an empty database",
                   url.shown());
    }
    // A store with no sessions can still have these.
    RETURN_IF_ERROR(
        db->Script("DELETE FROM mesh_parts; DELETE FROM cancellations; DELETE FROM restored"));
    RETURN_IF_ERROR(from.Read([&] { return CopyTables(from, version, *db); }));
    RETURN_IF_ERROR(DeleteAllLeftovers(*db));
    RETURN_IF_ERROR(origin.Record());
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
  ASSIGN_OR_RETURN(const std::int64_t version, CheckSchema(*from));
  if (version == 0)
    return Error(reason::kStoreRefused, "{} holds no store; check --data", folder.string());
  RETURN_IF_ERROR(CheckContents(*from));
  RETURN_IF_ERROR(Fill(url, *from, version));
  from->TidyOnClose();
  return Retire(from->Write([&] { return RenewEpochs(*from); }));
}

absl::Status MoveToSqlite(const PostgresUrl& url, const fs::path& folder) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Postgres> db, ConnectAlone(url));
  ASSIGN_OR_RETURN(const std::int64_t version, CheckSchema(*db));
  if (version > 1) {
    // A move must not hide a restore that no server has seen yet.
    ASSIGN_OR_RETURN(const Origin origin, Origin::Of(*db));
    RETURN_IF_ERROR(origin.Recover().status());
  }
  db->set_patience(absl::Minutes(5));
  RETURN_IF_ERROR(AdoptCopy(folder, [&](const std::string& path) -> absl::Status {
    RETURN_IF_ERROR(db->Transact("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
                                 [&] { return CopyStore(*db, version, path); }));
    ASSIGN_OR_RETURN(const std::unique_ptr<Sqlite> copy, Sqlite::Open(path));
    return CheckContents(*copy);
  }));
  return Retire(db->Transact("BEGIN", [&] { return RenewEpochs(*db); }));
}

absl::Status RestoreToPostgres(const fs::path& backup, const fs::path& folder,
                               const PostgresUrl& url, const RestoreOptions& options,
                               Restored* found) {
  return UseCopy(
      folder, [&](const std::string& path) { return CopyBackup(backup, path, options, found); },
      [&](const std::string& path) -> absl::Status {
        ASSIGN_OR_RETURN(const std::unique_ptr<Sqlite> from, Sqlite::Open(path));
        return Fill(url, *from, kStoreFormatVersion);
      });
}

}  // namespace trackd
