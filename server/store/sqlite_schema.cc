#include "server/store/sqlite_schema.h"

#include "core/errors/errors.h"

namespace trackd {
namespace {

constexpr std::int64_t kApplicationId = 0x7472'6b64;  // "trkd"

constexpr const char* kTables = R"sql(
  CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    epoch TEXT NOT NULL,
    revision INTEGER NOT NULL,
    created_us INTEGER NOT NULL,
    updated_us INTEGER NOT NULL
  ) STRICT;

  -- A commit (is_snapshot = 0) leads to its revision; a snapshot is that revision, whole. The data
  -- of each part is a trackd.v1.Change, and crc is zlib's CRC-32 of it.
  CREATE TABLE records (
    session INTEGER NOT NULL,
    is_snapshot INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    part INTEGER NOT NULL,
    parts INTEGER NOT NULL,
    time_us INTEGER NOT NULL,
    crc INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (session, is_snapshot, revision, part)
  ) STRICT;

  -- Joined, the parts are a trackd.internal.MeshData whose SHA-256 is the hash.
  CREATE TABLE mesh_parts (
    hash TEXT NOT NULL,
    part INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (hash, part)
  ) STRICT;

  -- The meshes that a session's records refer to.
  CREATE TABLE session_meshes (
    hash TEXT NOT NULL,
    session INTEGER NOT NULL,
    PRIMARY KEY (hash, session)
  ) STRICT, WITHOUT ROWID;
)sql";

}  // namespace

absl::Status PrepareSchema(Sqlite& database) {
  ASSIGN_OR_RETURN(const std::int64_t application, database.Integer("PRAGMA application_id"));
  ASSIGN_OR_RETURN(const std::int64_t version, database.Integer("PRAGMA user_version"));
  ASSIGN_OR_RETURN(const std::int64_t tables,
                   database.Integer("SELECT count(*) FROM sqlite_schema"));
  const bool empty = application == 0 && version == 0 && tables == 0;
  if (!empty && (application != kApplicationId || version < 1)) {
    return Error(reason::kStoreRefused,
                 "it is a database, but not a trackd store; choose another --data folder");
  }
  if (version > kStoreFormatVersion) {
    return Error(reason::kStoreRefused,
                 "it has format version {}, and this trackd reads up to {}; use a newer trackd",
                 version, kStoreFormatVersion);
  }
  RETURN_IF_ERROR(
      database.Script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA "
                      "journal_size_limit = 67108864"));
  if (!empty) return absl::OkStatus();
  return database.Write([&] {
    return database.Script(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {};",
                                       kTables, kApplicationId, kStoreFormatVersion));
  });
}

}  // namespace trackd
