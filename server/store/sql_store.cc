#include "server/store/sql_store.h"

#include "core/base/errors.h"
#include "core/base/text.h"
#include "proto/codec/reasons.h"
#include "server/store/fullness.h"
#include "server/store/leftovers.h"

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

std::int64_t SizeOf(const Parts& parts) {
  size_t bytes = 0;
  for (const std::string& part : parts) bytes += part.size();
  return Signed(bytes);
}

std::int64_t SizeOf(const NewCommit& commit) {
  std::int64_t bytes = SizeOf(commit.logged.change) + SizeOf(commit.logged.inverse);
  for (const MeshBlob& mesh : commit.meshes) bytes += Signed(mesh.bytes.size());
  return bytes;
}

absl::Status PutRecords(const SessionRows& rows, std::uint64_t revision, const NewCommit& commit) {
  RETURN_IF_ERROR(rows.Put(RecordKind::kChange, revision, commit.logged.change, commit.meshes));
  return rows.Put(RecordKind::kInverse, revision, commit.logged.inverse);
}

// Another server's later snapshot stays, as the commits that lead to it may be gone.
absl::Status PutSnapshot(const SessionRows& rows, std::uint64_t revision,
                         const Snapshot& snapshot) {
  ASSIGN_OR_RETURN(const std::int64_t stored,
                   rows.db().Integer("SELECT snapshot FROM sessions WHERE id = ?", {rows.id()}));
  if (stored >= Signed(revision)) return absl::OkStatus();
  RETURN_IF_ERROR(
      rows.InSlices().Put(RecordKind::kSnapshot, revision, snapshot.parts, snapshot.meshes));
  return rows.db().Run("UPDATE sessions SET snapshot = ? WHERE id = ?",
                       {Signed(revision), rows.id()});
}

// Returns the session's id, which is a new one if `id` is 0.
absl::StatusOr<std::int64_t> InsertSession(Sql& db, const SessionHead& head, std::int64_t id) {
  std::vector<Sql::Value> values = {head.name, head.epoch, Signed(head.revision),
                                    absl::ToUnixMicros(head.created),
                                    absl::ToUnixMicros(head.updated)};
  if (id != 0) values.emplace_back(id);
  const std::string insert = fmt::format(
      "INSERT INTO sessions (name, epoch, revision, created_us, updated_us, snapshot, bytes{}) "
      "VALUES (?1, ?2, ?3, ?4, ?5, ?3, 0{}) ON CONFLICT DO NOTHING RETURNING id",
      id != 0 ? ", id" : "", id != 0 ? ", ?6" : "");
  ASSIGN_OR_RETURN(id, db.Integer(insert.c_str(), values));
  if (id != 0) return id;
  return Error(reason::kSessionExists, "session {} already exists; choose another name",
               Quote(head.name));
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

absl::Status SqlStore::ReadSession(const SessionHead& head, SessionBody body) {
  return Transact(Access::kRead, [&](Sql& db) -> absl::Status {
    ASSIGN_OR_RETURN(const SessionRows rows, SessionRows::Find(db, head));
    return body(rows);
  });
}

absl::Status SqlStore::WriteSession(const SessionWrite& write, const SessionHead& head,
                                    SessionBody body) {
  return Write(write, [&](Sql& db, std::int64_t& id) -> absl::Status {
    ASSIGN_OR_RETURN(const SessionRows rows, SessionRows::Lock(db, head));
    id = rows.id();
    return body(rows);
  });
}

absl::Status SqlStore::CheckSize(const SessionHead& head, std::int64_t bytes) const {
  if (bytes <= Signed(limits_.session_bytes)) return absl::OkStatus();
  return Error(reason::kLimitExceeded,
               "session {} would take over {} MB, this server's --max-session-mb; delete meshes "
               "or checkpoints, and trim its history",
               Quote(head.name), limits_.session_bytes >> 20);
}

absl::Status SqlStore::Create(const SessionHead& head, const Snapshot& snapshot) {
  return Write({head.name}, [&](Sql& db, std::int64_t& id) -> absl::Status {
    ASSIGN_OR_RETURN(id, InsertSession(db, head, 0));
    // No id is given out twice, so this one stays the session's while its row is away.
    const bool hide = db.WritesInSlices();
    if (hide) RETURN_IF_ERROR(db.Run("DELETE FROM sessions WHERE id = ?", {id}));
    const SessionRows rows = SessionRows(db, id).InSlices();
    RETURN_IF_ERROR(
        rows.Put(RecordKind::kSnapshot, head.revision, snapshot.parts, snapshot.meshes));
    if (hide) RETURN_IF_ERROR(InsertSession(db, head, id).status());
    RETURN_IF_ERROR(rows.SetSize(SizeOf(snapshot.parts)));
    return CheckRoom(db);
  });
}

absl::Status SqlStore::PutAhead(Sql& db, const SessionHead& head, const NewCommit& commit,
                                std::int64_t& id) {
  std::int64_t bytes = 0;
  RETURN_IF_ERROR(
      db.Query("SELECT id, bytes FROM sessions WHERE name = ? AND epoch = ? AND revision = ? - 1",
               {head.name, head.epoch, Signed(head.revision)}, [&](const Row& row) {
                 id = row.Integer(0);
                 bytes = row.Integer(1);
                 return absl::OkStatus();
               }));
  if (id == 0) return SessionMoved(head.name);
  if (commit.grows) RETURN_IF_ERROR(CheckSize(head, bytes + SizeOf(commit)));
  return PutRecords(SessionRows(db, id).InSlices(), head.revision, commit);
}

absl::Status SqlStore::Append(const SessionHead& head, const NewCommit& commit) {
  const SessionWrite write{.name = head.name, .access = Access::kCommit};
  return Write(write, [&](Sql& db, std::int64_t& id) -> absl::Status {
    const LoggedCommit& logged = commit.logged;
    const std::int64_t now_us = absl::ToUnixMicros(head.updated);
    const std::int64_t size = SizeOf(commit);
    const bool ahead = db.WritesInSlices() && size > Sql::kSliceBytes;
    if (ahead) RETURN_IF_ERROR(PutAhead(db, head, commit, id));
    ASSIGN_OR_RETURN(
        const auto swapped,
        db.Rows("UPDATE sessions SET revision = ?3, updated_us = ?4, bytes = bytes + ?5 "
                "WHERE name = ?1 AND epoch = ?2 AND revision = ?3 - 1 RETURNING id, bytes",
                {head.name, head.epoch, Signed(head.revision), now_us, size},
                [](const Row& row) { return std::pair(row.Integer(0), row.Integer(1)); }));
    if (swapped.empty()) return SessionMoved(head.name);
    id = swapped[0].first;
    const SessionRows rows(db, id);
    RETURN_IF_ERROR(Admit(rows, head, commit));
    RETURN_IF_ERROR(CheckNotCancelledIn(db, {head.name, commit.author, commit.request_id}));
    if (commit.grows) {
      RETURN_IF_ERROR(CheckSize(head, swapped[0].second));
      RETURN_IF_ERROR(CheckRoom(db));
    }
    if (!ahead) RETURN_IF_ERROR(PutRecords(rows, head.revision, commit));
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
  std::int64_t last = 0;
  RETURN_IF_ERROR(ReadSession(head, [&](const SessionRows& rows) -> absl::Status {
    ASSIGN_OR_RETURN(last, LastToDrop(rows, head.revision, keep));
    return absl::OkStatus();
  }));
  const auto compact = [&](Space space, bool with_snapshot) {
    const SessionWrite write{.name = head.name, .space = space, .obsoletes_rows = true};
    return WriteSession(write, head, [&](const SessionRows& rows) {
      if (receipts_since)
        RETURN_IF_ERROR(DeleteReceiptsBefore(rows.db(), rows.id(), *receipts_since));
      if (with_snapshot) RETURN_IF_ERROR(PutSnapshot(rows, head.revision, snapshot));
      return rows.db().Run("UPDATE sessions SET trimmed = ?2 WHERE id = ?1 AND trimmed < ?2",
                           {rows.id(), last});
    });
  };
  if (absl::Status status = compact(Space::kGrows, true); !IsStoreFull(status)) return status;
  // Trimming alone may make room for the snapshot. The history is as it should be either way.
  RETURN_IF_ERROR(compact(Space::kFrees, false));
  compact(Space::kFrees, true).IgnoreError();
  return absl::OkStatus();
}

absl::Status SqlStore::Delete(const std::string& name) {
  const SessionWrite write{.name = name, .space = Space::kFrees, .obsoletes_rows = true};
  return Write(write, [&](Sql& db, std::int64_t& id) -> absl::Status {
    ASSIGN_OR_RETURN(id, db.Integer("DELETE FROM sessions WHERE name = ? RETURNING id", {name}));
    return id == 0 ? UnknownSession(name) : Announce(db, name);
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
  RETURN_IF_ERROR(ReadSession(head, [&](const SessionRows& rows) -> absl::Status {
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
  const absl::Status status = ReadSession(head, [&](const SessionRows& rows) {
    // In pages, as a database server sends all that it was asked for.
    for (std::int64_t from = Signed(head.revision), before = -1; from != before;) {
      before = from;
      RETURN_IF_ERROR(rows.db().Query(
          "SELECT revision, crc, info FROM commits WHERE session = ?1 AND revision <= ?2 AND "
          "revision > (SELECT trimmed FROM sessions WHERE id = ?1) AND "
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
  return WriteSession({head.name}, head, [&](const SessionRows& rows) -> absl::Status {
    Sql& db = rows.db();
    ASSIGN_OR_RETURN(const std::int64_t taken,
                     db.Integer("SELECT 1 FROM checkpoints WHERE session = ? AND name = ?",
                                {rows.id(), checkpoint.name}));
    if (taken != 0)
      return Error(reason::kCheckpointExists,
                   "checkpoint {} already exists; delete it, or choose another name",
                   Quote(checkpoint.name));
    // Checkpoints of one revision share its record.
    ASSIGN_OR_RETURN(const bool shared, IsCheckpoint(rows, Signed(checkpoint.revision)));
    ASSIGN_OR_RETURN(std::int64_t bytes,
                     db.Integer("SELECT bytes FROM sessions WHERE id = ?", {rows.id()}));
    bytes += shared ? 0 : SizeOf(snapshot.parts);
    RETURN_IF_ERROR(CheckSize(head, bytes));
    if (!shared) {
      RETURN_IF_ERROR(rows.InSlices().Put(RecordKind::kCheckpoint, checkpoint.revision,
                                          snapshot.parts, snapshot.meshes));
    }
    RETURN_IF_ERROR(db.Run("INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?)",
                           {rows.id(), checkpoint.name, Signed(checkpoint.revision),
                            checkpoint.author, absl::ToUnixMicros(checkpoint.created)}));
    RETURN_IF_ERROR(db.Run("UPDATE sessions SET bytes = ? WHERE id = ?", {bytes, rows.id()}));
    return CheckRoom(db);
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
  const SessionWrite write{.name = head.name, .space = Space::kFrees, .obsoletes_rows = true};
  return WriteSession(write, head, [&](const SessionRows& rows) -> absl::Status {
    ASSIGN_OR_RETURN(
        const std::int64_t deleted,
        rows.db().Integer("DELETE FROM checkpoints WHERE session = ? AND name = ? RETURNING 1",
                          {rows.id(), name}));
    return deleted != 0 ? absl::OkStatus() : UnknownCheckpoint(name);
  });
}

}  // namespace trackd
