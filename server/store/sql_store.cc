#include "server/store/sql_store.h"

#include "core/errors/errors.h"
#include "core/text/text.h"
#include "server/store/sharing.h"

namespace trackd {
namespace {

using Row = Sql::Row;
using Blob = Sql::Blob;

// The newest revision whose commit is beyond `keep`, or 0.
absl::StatusOr<std::int64_t> LastToDrop(const SessionRows& rows, std::uint64_t head,
                                        const Retention& keep) {
  const std::int64_t by_count = Signed(head - std::min(head, keep.commits));
  ASSIGN_OR_RETURN(
      const std::int64_t by_bytes,
      rows.db().Integer("SELECT revision FROM (SELECT revision, sum(bytes) OVER (ORDER BY revision "
                        "DESC) AS newer FROM commits WHERE session = ?1 "
                        "AND (SELECT bytes FROM sessions WHERE id = ?1) > ?2) AS sums "
                        "WHERE newer > ?2 AND revision < ?3 ORDER BY revision DESC LIMIT 1",
                        {rows.id(), Signed(keep.bytes), Signed(head)}));
  return std::max(by_count, by_bytes);
}

std::int64_t SizeOf(const NewCommit& commit) {
  size_t bytes = 0;
  for (const MeshBlob& mesh : commit.meshes) bytes += mesh.bytes.size();
  for (const std::string& part : commit.logged.change) bytes += part.size();
  for (const std::string& part : commit.logged.inverse) bytes += part.size();
  return Signed(bytes);
}

absl::StatusOr<bool> IsCheckpoint(const SessionRows& rows, std::int64_t revision) {
  return rows.db().Integer("SELECT 1 FROM checkpoints WHERE session = ? AND revision = ? LIMIT 1",
                           {rows.id(), revision});
}

}  // namespace

SessionHead SqlStore::HeadOf(const Row& row) {
  return {std::string(row.Bytes(0)), std::string(row.Bytes(1)),
          static_cast<std::uint64_t>(row.Integer(2)), absl::FromUnixMicros(row.Integer(3)),
          absl::FromUnixMicros(row.Integer(4))};
}

absl::Status SqlStore::InSession(Access access, const SessionHead& head, SessionBody body) {
  return Transact(access, [&](Sql& db) -> absl::Status {
    ASSIGN_OR_RETURN(const SessionRows rows, access == Access::kRead ? SessionRows::Find(db, head)
                                                                     : SessionRows::Lock(db, head));
    return body(rows);
  });
}

absl::Status SqlStore::CheckSize(Sql& db, const SessionHead& head, std::int64_t bytes) {
  if (bytes <= Signed(limits_.session_bytes)) return CheckRoom(db);
  return Error(reason::kLimitExceeded,
               "session {} would take over {} MB, this server's --max-session-mb; delete meshes "
               "or checkpoints, and trim its history",
               Quote(head.name), limits_.session_bytes >> 20);
}

absl::Status SqlStore::Create(const SessionHead& head, const Snapshot& snapshot) {
  return Transact(Access::kWrite, [&](Sql& db) -> absl::Status {
    ASSIGN_OR_RETURN(
        const std::int64_t id,
        db.Integer("INSERT INTO sessions (name, epoch, revision, created_us, updated_us, snapshot, "
                   "bytes) VALUES (?1, ?2, ?3, ?4, ?5, ?3, 0) ON CONFLICT DO NOTHING RETURNING id",
                   {head.name, head.epoch, Signed(head.revision), absl::ToUnixMicros(head.created),
                    absl::ToUnixMicros(head.updated)}));
    if (id == 0)
      return Error(reason::kSessionExists, "session {} already exists; choose another name",
                   Quote(head.name));
    const SessionRows rows(db, id);
    RETURN_IF_ERROR(
        rows.Put(RecordKind::kSnapshot, head.revision, snapshot.parts, snapshot.meshes));
    RETURN_IF_ERROR(rows.Sweep().status());
    return CheckRoom(db);
  });
}

absl::Status SqlStore::Append(const SessionHead& head, const NewCommit& commit) {
  return Transact(Access::kCommit, [&](Sql& db) -> absl::Status {
    const LoggedCommit& logged = commit.logged;
    const std::int64_t now_us = absl::ToUnixMicros(head.updated);
    const std::int64_t size = SizeOf(commit);
    ASSIGN_OR_RETURN(
        const auto swapped,
        db.Rows("UPDATE sessions SET revision = ?3, updated_us = ?4, bytes = bytes + ?5 "
                "WHERE name = ?1 AND epoch = ?2 AND revision = ?3 - 1 RETURNING id, bytes",
                {head.name, head.epoch, Signed(head.revision), now_us, size},
                [](const Row& row) { return std::pair(row.Integer(0), row.Integer(1)); }));
    if (swapped.empty()) return SessionMoved(head.name);
    const SessionRows rows(db, swapped[0].first);
    RETURN_IF_ERROR(Admit(rows, head, commit));
    if (commit.grows) RETURN_IF_ERROR(CheckSize(db, head, swapped[0].second));
    RETURN_IF_ERROR(rows.Put(RecordKind::kChange, head.revision, logged.change, commit.meshes));
    RETURN_IF_ERROR(rows.Put(RecordKind::kInverse, head.revision, logged.inverse));
    RETURN_IF_ERROR(db.Run("INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?)",
                           {rows.id(), Signed(head.revision), commit.author, size, Crc(logged.info),
                            Blob{logged.info}}));
    RETURN_IF_ERROR(Announce(db, head.name));
    if (commit.request_id.empty()) return absl::OkStatus();
    return db.Run("INSERT INTO receipts VALUES (?, ?, ?, ?, ?, ?)",
                  {rows.id(), commit.author, commit.request_id, now_us, commit.receipt.digest,
                   Blob{commit.receipt.response}});
  });
}

absl::Status SqlStore::Compact(const SessionHead& head, const Snapshot& snapshot,
                               const Retention& keep, std::optional<absl::Time> receipts_since) {
  return InSession(Access::kWrite, head, [&](const SessionRows& rows) -> absl::Status {
    Sql& db = rows.db();
    // Dropping comes first, so that it can make room in a full store.
    ASSIGN_OR_RETURN(const std::int64_t last, LastToDrop(rows, head.revision, keep));
    RETURN_IF_ERROR(rows.Drop(RecordKind::kChange, 0, last));
    RETURN_IF_ERROR(rows.Drop(RecordKind::kInverse, 0, last));
    RETURN_IF_ERROR(
        db.Run("DELETE FROM commits WHERE session = ? AND revision <= ?", {rows.id(), last}));
    if (receipts_since) {
      RETURN_IF_ERROR(db.Run("DELETE FROM receipts WHERE session = ? AND time_us < ?",
                             {rows.id(), absl::ToUnixMicros(*receipts_since)}));
    }
    ASSIGN_OR_RETURN(const std::int64_t stored,
                     db.Integer("SELECT snapshot FROM sessions WHERE id = ?", {rows.id()}));
    // Another server's later snapshot stays, as the commits that lead to it may be gone.
    if (stored <= Signed(head.revision)) {
      RETURN_IF_ERROR(rows.Drop(RecordKind::kSnapshot, stored, stored));
      RETURN_IF_ERROR(
          rows.Put(RecordKind::kSnapshot, head.revision, snapshot.parts, snapshot.meshes));
      RETURN_IF_ERROR(db.Run("UPDATE sessions SET snapshot = ? WHERE id = ?",
                             {Signed(head.revision), rows.id()}));
    }
    return rows.Sweep().status();
  });
}

absl::Status SqlStore::Delete(const std::string& name) {
  return Transact(Access::kWrite, [&](Sql& db) -> absl::Status {
    ASSIGN_OR_RETURN(const std::int64_t id,
                     db.Integer("DELETE FROM sessions WHERE name = ? RETURNING id", {name}));
    if (id == 0) return UnknownSession(name);
    for (const char* sql :
         {"DELETE FROM records WHERE session = ?", "DELETE FROM commits WHERE session = ?",
          "DELETE FROM receipts WHERE session = ?", "DELETE FROM checkpoints WHERE session = ?",
          "DELETE FROM mesh_refs WHERE session = ?"}) {
      RETURN_IF_ERROR(db.Run(sql, {id}));
    }
    RETURN_IF_ERROR(Announce(db, name));
    return SessionRows(db, id).Sweep().status();
  });
}

absl::StatusOr<SessionHead> SqlStore::Load(const std::string& name,
                                           absl::FunctionRef<absl::Status(const Parts&)> replay) {
  return Get(Access::kRead, [&](Sql& db) -> absl::StatusOr<SessionHead> {
    SessionHead head;
    std::int64_t id = 0;
    std::int64_t snapshot = 0;
    RETURN_IF_ERROR(
        db.Query("SELECT name, epoch, revision, created_us, updated_us, id, snapshot FROM "
                 "sessions WHERE name = ?",
                 {name}, [&](const Row& row) {
                   head = HeadOf(row);
                   id = row.Integer(5);
                   snapshot = row.Integer(6);
                   return absl::OkStatus();
                 }));
    if (id == 0) return UnknownSession(name);
    const SessionRows rows(db, id);
    RETURN_IF_ERROR(rows.Replay(RecordKind::kSnapshot, snapshot, snapshot, replay));
    RETURN_IF_ERROR(rows.Replay(RecordKind::kChange, snapshot + 1, Signed(head.revision), replay));
    return head;
  });
}

absl::StatusOr<std::vector<SessionHead>> SqlStore::List(const std::string& after, size_t limit) {
  return Get(Access::kRead, [&](Sql& db) {
    return db.Rows(
        "SELECT name, epoch, revision, created_us, updated_us FROM sessions WHERE name > ? ORDER "
        "BY name LIMIT ?",
        {after, Signed(limit)}, HeadOf);
  });
}

absl::StatusOr<std::uint64_t> SqlStore::CountSessions() {
  return Get(Access::kRead, [](Sql& db) { return db.Integer("SELECT count(*) FROM sessions"); });
}

absl::StatusOr<std::string> SqlStore::GetMesh(const std::string& hash) {
  return Get(Access::kRead, [&](Sql& db) { return ReadMesh(db, hash); });
}

absl::StatusOr<std::optional<Receipt>> SqlStore::FindReceipt(const SessionHead& head,
                                                             const std::string& author,
                                                             const std::string& request_id) {
  std::optional<Receipt> found;
  RETURN_IF_ERROR(Transact(Access::kLookUp, [&](Sql& db) {
    return db.Query(
        "SELECT digest, response FROM receipts WHERE session = (SELECT id FROM sessions WHERE "
        "name = ? AND epoch = ?) AND author = ? AND request_id = ?",
        {head.name, head.epoch, author, request_id}, [&](const Row& row) {
          found = Receipt{std::string(row.Bytes(0)), std::string(row.Bytes(1))};
          return absl::OkStatus();
        });
  }));
  return found;
}

absl::StatusOr<LoggedCommit> SqlStore::ReadCommit(const SessionHead& head, std::uint64_t revision) {
  LoggedCommit commit;
  RETURN_IF_ERROR(InSession(Access::kRead, head, [&](const SessionRows& rows) -> absl::Status {
    ASSIGN_OR_RETURN(std::vector<std::string> infos, rows.ReadInfos(revision, revision));
    commit.info = std::move(infos[0]);
    ASSIGN_OR_RETURN(commit.change, rows.Read(RecordKind::kChange, revision));
    ASSIGN_OR_RETURN(commit.inverse, rows.Read(RecordKind::kInverse, revision));
    return absl::OkStatus();
  }));
  return commit;
}

absl::Status SqlStore::ScanCommits(const SessionHead& head, const std::string& author,
                                   absl::FunctionRef<bool(std::string_view)> visit) {
  const absl::Status status = InSession(Access::kRead, head, [&](const SessionRows& rows) {
    // In pages, as a database server sends all that it was asked for.
    for (std::int64_t from = Signed(head.revision), before = -1; from != before;) {
      before = from;
      RETURN_IF_ERROR(rows.db().Query(
          "SELECT revision, crc, info FROM commits WHERE session = ?1 AND revision <= ?2 AND "
          "(author = ?3 OR length(?3) = 0) ORDER BY revision DESC LIMIT 128",
          {rows.id(), before, author}, [&](const Row& row) {
            if (row.Integer(1) != Crc(row.Bytes(2))) return DamagedRevision(row.Integer(0));
            from = row.Integer(0) - 1;
            return visit(row.Bytes(2)) ? absl::OkStatus() : absl::CancelledError();
          }));
    }
    return absl::OkStatus();
  });
  return absl::IsCancelled(status) ? absl::OkStatus() : status;
}

absl::Status SqlStore::PutCheckpoint(const SessionHead& head, const Checkpoint& checkpoint,
                                     const Snapshot& snapshot) {
  return InSession(Access::kWrite, head, [&](const SessionRows& rows) -> absl::Status {
    ASSIGN_OR_RETURN(
        const std::int64_t added,
        rows.db().Integer(
            "INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING 1",
            {rows.id(), checkpoint.name, Signed(checkpoint.revision), checkpoint.author,
             absl::ToUnixMicros(checkpoint.created)}));
    if (added == 0)
      return Error(reason::kCheckpointExists,
                   "checkpoint {} already exists; delete it, or choose another name",
                   Quote(checkpoint.name));
    // Checkpoints of one revision share its record.
    RETURN_IF_ERROR(rows.Drop(RecordKind::kCheckpoint, Signed(checkpoint.revision),
                              Signed(checkpoint.revision)));
    RETURN_IF_ERROR(
        rows.Put(RecordKind::kCheckpoint, checkpoint.revision, snapshot.parts, snapshot.meshes));
    ASSIGN_OR_RETURN(const std::int64_t bytes, rows.Sweep());
    return CheckSize(rows.db(), head, bytes);
  });
}

absl::StatusOr<std::vector<Checkpoint>> SqlStore::ListCheckpoints(const SessionHead& head) {
  return Get(Access::kRead, [&](Sql& db) -> absl::StatusOr<std::vector<Checkpoint>> {
    ASSIGN_OR_RETURN(const SessionRows rows, SessionRows::Find(db, head));
    return db.Rows(
        "SELECT name, revision, author, created_us FROM checkpoints WHERE session = ? ORDER BY "
        "name",
        {rows.id()}, [](const Row& row) {
          return Checkpoint{std::string(row.Bytes(0)), static_cast<std::uint64_t>(row.Integer(1)),
                            std::string(row.Bytes(2)), absl::FromUnixMicros(row.Integer(3))};
        });
  });
}

absl::StatusOr<Parts> SqlStore::ReadCheckpoint(const SessionHead& head, std::uint64_t revision) {
  return Get(Access::kRead, [&](Sql& db) -> absl::StatusOr<Parts> {
    ASSIGN_OR_RETURN(const SessionRows rows, SessionRows::Find(db, head));
    ASSIGN_OR_RETURN(const bool named, IsCheckpoint(rows, Signed(revision)));
    if (!named) return Error(reason::kRevisionNotKept, "revision {} has no checkpoint", revision);
    return rows.Read(RecordKind::kCheckpoint, revision);
  });
}

absl::Status SqlStore::DeleteCheckpoint(const SessionHead& head, const std::string& name) {
  return InSession(Access::kWrite, head, [&](const SessionRows& rows) -> absl::Status {
    ASSIGN_OR_RETURN(
        const std::vector<std::int64_t> deleted,
        rows.db().Rows("DELETE FROM checkpoints WHERE session = ? AND name = ? RETURNING revision",
                       {rows.id(), name}, [](const Row& row) { return row.Integer(0); }));
    if (deleted.empty()) return UnknownCheckpoint(name);
    ASSIGN_OR_RETURN(const bool shared, IsCheckpoint(rows, deleted[0]));
    if (!shared) RETURN_IF_ERROR(rows.Drop(RecordKind::kCheckpoint, deleted[0], deleted[0]));
    return rows.Sweep().status();
  });
}

absl::Status SqlStore::PutToken(const StoredToken& token) {
  return Transact(Access::kCommit, [&](Sql& db) {
    RETURN_IF_ERROR(Announce(db, Sharing::kTokens));
    return db.Run("INSERT INTO tokens VALUES (?, ?, ?)", {token.id, token.hash, Blob{token.info}});
  });
}

absl::StatusOr<std::vector<StoredToken>> SqlStore::ListTokens() {
  return Get(Access::kLookUp, [](Sql& db) {
    return db.Rows("SELECT id, hash, info FROM tokens ORDER BY id", {}, [](const Row& row) {
      return StoredToken{std::string(row.Bytes(0)), std::string(row.Bytes(1)),
                         std::string(row.Bytes(2))};
    });
  });
}

absl::Status SqlStore::DeleteToken(const std::string& id) {
  return Transact(Access::kCommit, [&](Sql& db) {
    RETURN_IF_ERROR(Announce(db, Sharing::kTokens));
    return db.Run("DELETE FROM tokens WHERE id = ?", {id});
  });
}

}  // namespace trackd
