#include "server/store/tables.h"

#include <array>

#include "absl/time/clock.h"
#include "core/base/errors.h"
#include "proto/codec/checksum.h"
#include "proto/codec/reasons.h"

namespace trackd {
namespace {

constexpr const char* kVersion1 = R"sql(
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

// A Change of this version may also have a session's placement and a mesh's scale.
constexpr const char* kVersion2 = R"sql(
  -- The commits up to this revision are not kept, even if they still have rows.
  ALTER TABLE sessions ADD COLUMN trimmed INTEGER NOT NULL DEFAULT 0;

  -- 1 from a restore until an admin confirms the token.
  ALTER TABLE tokens ADD COLUMN unconfirmed INTEGER NOT NULL DEFAULT 0;

  -- It has a row if the store has been restored, and so callers need a token even if it has none.
  CREATE TABLE restored (time_us INTEGER NOT NULL) STRICT;

  -- The requests that were given up before they were committed, and so never may be. session is a
  -- name, as an import can be cancelled before it has created its session.
  CREATE TABLE cancellations (
    session TEXT NOT NULL,
    author TEXT NOT NULL,
    request_id TEXT NOT NULL,
    time_us INTEGER NOT NULL,
    PRIMARY KEY (session, author, request_id)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX cancellations_by_time ON cancellations (time_us);

  CREATE INDEX mesh_refs_by_hash ON mesh_refs (hash);
)sql";

constexpr std::array<const char*, kStoreFormatVersion> kUpgrades = {kVersion1, kVersion2};

struct Table {
  const char* name;
  // For each version, a letter for each column that it added: integer, text or blob. A column that
  // is added to a table is 0 in the rows that it has.
  std::array<std::string_view, kStoreFormatVersion> columns;

  std::string ColumnsIn(std::int64_t version) const {
    std::string types;
    for (std::int64_t i = 0; i < version; ++i) types += columns.at(i);
    return types;
  }
};

constexpr std::array<Table, 10> kShapes = {{{"sessions", {"ittiiiii", "i"}},
                                            {"commits", {"iitiib"}},
                                            {"records", {"iiiiiib"}},
                                            {"checkpoints", {"ititi"}},
                                            {"receipts", {"ittitb"}},
                                            {"mesh_parts", {"tib"}},
                                            {"mesh_refs", {"iiit"}},
                                            {"tokens", {"ttb", "i"}},
                                            {"restored", {"", "i"}},
                                            {"cancellations", {"", "ttti"}}}};

Sql::Value ValueOf(const Sql::Row& row, int column, char type) {
  if (type == 'i') return row.Integer(column);
  if (type == 't') return row.Bytes(column);
  return Sql::Blob{row.Bytes(column)};
}

}  // namespace

std::string UpgradeScript(std::int64_t version) {
  std::string script;
  for (; version < kStoreFormatVersion; ++version) script += kUpgrades.at(version);
  return script;
}

absl::Status CheckFormatVersion(std::int64_t version) {
  if (version <= kStoreFormatVersion) return absl::OkStatus();
  return Error(reason::kStoreRefused,
               "it has format version {}, and this trackd reads up to {}; use a newer trackd",
               version, kStoreFormatVersion);
}

absl::Status CopyTables(Sql& from, std::int64_t version, Sql& to) {
  for (const Table& table : kShapes) {
    const std::string types = table.ColumnsIn(version);
    if (types.empty()) continue;
    std::string insert = fmt::format("INSERT INTO {} VALUES (?", table.name);
    for (size_t i = 1; i < table.ColumnsIn(kStoreFormatVersion).size(); ++i)
      insert += i < types.size() ? ", ?" : ", 0";
    insert += ")";
    const std::string select = fmt::format("SELECT * FROM {}", table.name);
    RETURN_IF_ERROR(from.Query(select.c_str(), {}, [&](const Sql::Row& row) {
      std::vector<Sql::Value> values;
      values.reserve(types.size());
      for (const char type : types)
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

absl::Status MarkRestored(Sql& db) {
  RETURN_IF_ERROR(RenewEpochs(db));
  RETURN_IF_ERROR(db.Script("UPDATE tokens SET unconfirmed = 1; DELETE FROM restored"));
  return db.Run("INSERT INTO restored VALUES (?)", {absl::ToUnixMicros(absl::Now())});
}

}  // namespace trackd
