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
    updated_us INTEGER NOT NULL,
    snapshot INTEGER NOT NULL,  -- The revision that loading starts from.
    bytes INTEGER NOT NULL      -- Of its records and meshes.
  ) STRICT;

  -- The kept commits. info is a trackd.v1.Commit, and each crc is zlib's CRC-32.
  CREATE TABLE commits (
    session INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    author TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    crc INTEGER NOT NULL,
    info BLOB NOT NULL,
    PRIMARY KEY (session, revision)
  ) STRICT, WITHOUT ROWID;

  -- The data of each part is a trackd.v1.Change. By kind, the record is the change that led to its
  -- revision (0), the snapshot (1), that change's inverse (2), or a checkpoint's snapshot (3).
  CREATE TABLE records (
    session INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    part INTEGER NOT NULL,
    parts INTEGER NOT NULL,
    crc INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (session, revision, kind, part)
  ) STRICT;

  CREATE TABLE checkpoints (
    session INTEGER NOT NULL,
    name TEXT NOT NULL,
    revision INTEGER NOT NULL,
    author TEXT NOT NULL,
    created_us INTEGER NOT NULL,
    PRIMARY KEY (session, name)
  ) STRICT, WITHOUT ROWID;

  -- What each request with an id was answered. digest is the SHA-256 of the request.
  CREATE TABLE receipts (
    session INTEGER NOT NULL,
    author TEXT NOT NULL,
    request_id TEXT NOT NULL,
    time_us INTEGER NOT NULL,
    digest TEXT NOT NULL,
    response BLOB NOT NULL,
    PRIMARY KEY (session, author, request_id)
  ) STRICT, WITHOUT ROWID;

  -- Joined, the parts are a trackd.internal.MeshData whose SHA-256 is the hash.
  CREATE TABLE mesh_parts (
    hash TEXT NOT NULL,
    part INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (hash, part)
  ) STRICT;

  -- The meshes that each record refers to. A change's are its inverse's too.
  CREATE TABLE mesh_refs (
    session INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    hash TEXT NOT NULL,
    PRIMARY KEY (session, kind, revision, hash)
  ) STRICT, WITHOUT ROWID;

  -- hash is the SHA-256 of the secret, and info is a trackd.v1.Token.
  CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL,
    info BLOB NOT NULL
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
  RETURN_IF_ERROR(database.Query("PRAGMA quick_check(1)", {}, [](const Sqlite::Row& row) {
    if (row.Bytes(0) == "ok") return absl::OkStatus();
    return Error(reason::kStoreDamaged, "the store is damaged ({}); restore it from a backup",
                 row.Bytes(0));
  }));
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
