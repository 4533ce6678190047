#include "server/store/sqlite_schema.h"

#include "core/base/errors.h"
#include "proto/codec/reasons.h"
#include "server/store/tables.h"

namespace trackd {
namespace {

constexpr std::int64_t kApplicationId = 0x7472'6b64;  // "trkd"

}  // namespace

absl::StatusOr<std::int64_t> CheckSchema(Sqlite& database) {
  ASSIGN_OR_RETURN(const std::int64_t application, database.Integer("PRAGMA application_id"));
  ASSIGN_OR_RETURN(const std::int64_t version, database.Integer("PRAGMA user_version"));
  ASSIGN_OR_RETURN(const std::int64_t tables,
                   database.Integer("SELECT count(*) FROM sqlite_schema"));
  const bool empty = application == 0 && version == 0 && tables == 0;
  if (!empty && (application != kApplicationId || version < 1)) {
    return Error(reason::kStoreRefused,
                 "it is a database, but not a trackd store; choose another --data folder");
  }
  RETURN_IF_ERROR(CheckFormatVersion(version));
  RETURN_IF_ERROR(database.Query("PRAGMA quick_check(1)", {}, [](const Sqlite::Row& row) {
    if (row.Bytes(0) == "ok") return absl::OkStatus();
    return Error(reason::kStoreDamaged, "the store is damaged ({}); restore it from a backup",
                 row.Bytes(0));
  }));
  return version;
}

absl::Status UseWriteAheadLog(Sqlite& database) {
  return database.Script(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864");
}

absl::Status PrepareSchema(Sqlite& database) {
  ASSIGN_OR_RETURN(const std::int64_t version, CheckSchema(database));
  // This lets the file shrink, and can only be set before it has a table.
  if (version == 0) RETURN_IF_ERROR(database.Script("PRAGMA auto_vacuum = INCREMENTAL"));
  RETURN_IF_ERROR(UseWriteAheadLog(database));
  if (version == kStoreFormatVersion) return absl::OkStatus();
  return database.Write([&] {
    return database.Script(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {};",
                                       UpgradeScript(version), kApplicationId,
                                       kStoreFormatVersion));
  });
}

}  // namespace trackd
