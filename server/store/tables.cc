#include "server/store/tables.h"

#include <array>

#include "core/errors/errors.h"
#include "proto/checksum.h"

namespace trackd {

const char* const kTables = R"sql(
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

namespace {

struct Table {
  const char* name;
  std::string_view columns;  // A letter for each: integer, text or blob.
};

constexpr std::array<Table, 8> kShapes = {{{"sessions", "ittiiiii"},
                                           {"commits", "iitiib"},
                                           {"records", "iiiiiib"},
                                           {"checkpoints", "ititi"},
                                           {"receipts", "ittitb"},
                                           {"mesh_parts", "tib"},
                                           {"mesh_refs", "iiit"},
                                           {"tokens", "ttb"}}};

Sql::Value ValueOf(const Sql::Row& row, int column, char type) {
  if (type == 'i') return row.Integer(column);
  if (type == 't') return row.Bytes(column);
  return Sql::Blob{row.Bytes(column)};
}

}  // namespace

absl::Status CheckFormatVersion(std::int64_t version) {
  if (version <= kStoreFormatVersion) return absl::OkStatus();
  return Error(reason::kStoreRefused,
               "it has format version {}, and this trackd reads up to {}; use a newer trackd",
               version, kStoreFormatVersion);
}

absl::Status CopyTables(Sql& from, Sql& to) {
  for (const Table& table : kShapes) {
    std::string insert = fmt::format("INSERT INTO {} VALUES (?", table.name);
    for (size_t i = 1; i < table.columns.size(); ++i) insert += ", ?";
    insert += ")";
    const std::string select = fmt::format("SELECT * FROM {}", table.name);
    RETURN_IF_ERROR(from.Query(select.c_str(), {}, [&](const Sql::Row& row) {
      std::vector<Sql::Value> values;
      values.reserve(table.columns.size());
      for (const char type : table.columns)
        values.push_back(ValueOf(row, static_cast<int>(values.size()), type));
      return to.Run(insert.c_str(), values);
    }));
  }
  return absl::OkStatus();
}

absl::Status RenewEpochs(Sql& db) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, db.Texts("SELECT name FROM sessions"));
  for (const std::string& name : names)
    RETURN_IF_ERROR(db.Run("UPDATE sessions SET epoch = ? WHERE name = ?", {RandomToken(), name}));
  return absl::OkStatus();
}

}  // namespace trackd
