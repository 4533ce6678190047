#include "server/store/sqlite_store.h"

#include "absl/synchronization/mutex.h"
#include "core/errors/errors.h"
#include "core/text/text.h"
#include "server/store/sqlite_folder.h"
#include "server/store/sqlite_records.h"
#include "server/store/sqlite_schema.h"

namespace trackd {
namespace {

using Row = Sqlite::Row;
using Blob = Sqlite::Blob;

// From the columns name, epoch, revision, created_us and updated_us.
SessionHead HeadOf(const Row& row) {
  return {std::string(row.Bytes(0)), std::string(row.Bytes(1)),
          static_cast<std::uint64_t>(row.Integer(2)), absl::FromUnixMicros(row.Integer(3)),
          absl::FromUnixMicros(row.Integer(4))};
}

// The newest revision whose commit is beyond `keep`, or 0.
absl::StatusOr<std::int64_t> LastToDrop(const SessionRows& rows, std::uint64_t head,
                                        const Retention& keep) {
  const std::int64_t by_count = Signed(head - std::min(head, keep.commits));
  ASSIGN_OR_RETURN(
      const std::int64_t by_bytes,
      rows.db().Integer("SELECT revision FROM (SELECT revision, sum(bytes) OVER (ORDER BY revision "
                        "DESC) AS newer FROM commits WHERE session = ?1 "
                        "AND (SELECT bytes FROM sessions WHERE id = ?1) > ?2) WHERE newer > ?2 AND "
                        "revision < ?3 ORDER BY revision DESC LIMIT 1",
                        {rows.id(), Signed(keep.bytes), Signed(head)}));
  return std::max(by_count, by_bytes);
}

class SqliteStore final : public Store {
 public:
  SqliteStore(std::filesystem::path folder, Descriptor lock, const StoreLimits& limits,
              std::unique_ptr<Sqlite> writer, std::unique_ptr<Sqlite> reader)
      : folder_(std::move(folder)),
        lock_(std::move(lock)),
        limits_(limits),
        writer_(std::move(writer)),
        reader_(std::move(reader)) {}

  absl::Status Create(const SessionHead& head, const Snapshot& snapshot) override {
    return Write([&](Sqlite& db) -> absl::Status {
      ASSIGN_OR_RETURN(
          const std::int64_t id,
          db.Integer("INSERT INTO sessions VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?3, 0) ON CONFLICT DO "
                     "NOTHING RETURNING id",
                     {head.name, head.epoch, Signed(head.revision),
                      absl::ToUnixMicros(head.created), absl::ToUnixMicros(head.updated)}));
      if (id == 0)
        return Error(reason::kSessionExists, "session {} already exists; choose another name",
                     Quote(head.name));
      const SessionRows rows(db, id);
      RETURN_IF_ERROR(
          rows.Put(RecordKind::kSnapshot, head.revision, snapshot.parts, snapshot.meshes).status());
      return rows.Sweep().status();
    });
  }

  absl::Status Append(const SessionHead& head, const NewCommit& commit) override {
    return Write(head, [&](const SessionRows& rows) -> absl::Status {
      Sqlite& db = rows.db();
      const LoggedCommit& logged = commit.logged;
      const std::int64_t now_us = absl::ToUnixMicros(head.updated);
      ASSIGN_OR_RETURN(const std::int64_t stored,
                       db.Integer("SELECT revision FROM sessions WHERE id = ?", {rows.id()}));
      if (stored + 1 != Signed(head.revision)) return SessionRows::Moved(head);
      ASSIGN_OR_RETURN(const std::int64_t forwards,
                       rows.Put(RecordKind::kChange, head.revision, logged.change, commit.meshes));
      ASSIGN_OR_RETURN(const std::int64_t backwards,
                       rows.Put(RecordKind::kInverse, head.revision, logged.inverse));
      RETURN_IF_ERROR(db.Run("INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?)",
                             {rows.id(), Signed(head.revision), commit.author, forwards + backwards,
                              Crc(logged.info), Blob{logged.info}}));
      if (!commit.request_id.empty()) {
        RETURN_IF_ERROR(db.Run("INSERT INTO receipts VALUES (?, ?, ?, ?, ?, ?)",
                               {rows.id(), commit.author, commit.request_id, now_us,
                                commit.receipt.digest, Blob{commit.receipt.response}}));
      }
      ASSIGN_OR_RETURN(const std::int64_t bytes,
                       db.Integer("UPDATE sessions SET revision = revision + 1, updated_us = ?, "
                                  "bytes = bytes + ? WHERE id = ? RETURNING bytes",
                                  {now_us, forwards + backwards, rows.id()}));
      return commit.grows ? CheckSize(head, bytes) : absl::OkStatus();
    });
  }

  absl::Status Compact(const SessionHead& head, const Snapshot& snapshot, const Retention& keep,
                       std::optional<absl::Time> receipts_since) override {
    return Write(head, [&](const SessionRows& rows) -> absl::Status {
      Sqlite& db = rows.db();
      // Dropping comes first, so that it can make room in a full store.
      ASSIGN_OR_RETURN(const std::int64_t last, LastToDrop(rows, head.revision, keep));
      ASSIGN_OR_RETURN(const std::int64_t earlier,
                       db.Integer("SELECT snapshot FROM sessions WHERE id = ?", {rows.id()}));
      RETURN_IF_ERROR(rows.Drop(RecordKind::kChange, 0, last));
      RETURN_IF_ERROR(rows.Drop(RecordKind::kInverse, 0, last));
      RETURN_IF_ERROR(rows.Drop(RecordKind::kSnapshot, earlier, earlier));
      RETURN_IF_ERROR(
          db.Run("DELETE FROM commits WHERE session = ? AND revision <= ?", {rows.id(), last}));
      if (receipts_since) {
        RETURN_IF_ERROR(db.Run("DELETE FROM receipts WHERE session = ? AND time_us < ?",
                               {rows.id(), absl::ToUnixMicros(*receipts_since)}));
      }
      RETURN_IF_ERROR(
          rows.Put(RecordKind::kSnapshot, head.revision, snapshot.parts, snapshot.meshes).status());
      RETURN_IF_ERROR(db.Run("UPDATE sessions SET snapshot = ? WHERE id = ?",
                             {Signed(head.revision), rows.id()}));
      return rows.Sweep().status();
    });
  }

  absl::Status Delete(const std::string& name) override {
    return Write([&](Sqlite& db) -> absl::Status {
      ASSIGN_OR_RETURN(const std::int64_t id,
                       db.Integer("DELETE FROM sessions WHERE name = ? RETURNING id", {name}));
      if (id == 0) return UnknownSession(name);
      for (const char* sql :
           {"DELETE FROM records WHERE session = ?", "DELETE FROM commits WHERE session = ?",
            "DELETE FROM receipts WHERE session = ?", "DELETE FROM checkpoints WHERE session = ?",
            "DELETE FROM mesh_refs WHERE session = ?"}) {
        RETURN_IF_ERROR(db.Run(sql, {id}));
      }
      return SessionRows(db, id).Sweep().status();
    });
  }

  absl::StatusOr<SessionHead> Load(const std::string& name,
                                   absl::FunctionRef<absl::Status(const Parts&)> replay) override {
    SessionHead head;
    RETURN_IF_ERROR(Read([&](Sqlite& db) -> absl::Status {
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
      RETURN_IF_ERROR(
          SessionRows(db, id).Replay(RecordKind::kSnapshot, snapshot, snapshot, replay));
      return SessionRows(db, id).Replay(RecordKind::kChange, snapshot + 1, Signed(head.revision),
                                        replay);
    }));
    return head;
  }

  absl::StatusOr<std::vector<SessionHead>> List(const std::string& after, size_t limit) override {
    const absl::MutexLock lock(&read_mutex_);
    return reader_->Rows(
        "SELECT name, epoch, revision, created_us, updated_us FROM sessions WHERE name > ? ORDER "
        "BY name LIMIT ?",
        {after, Signed(limit)}, HeadOf);
  }

  absl::StatusOr<std::uint64_t> CountSessions() override {
    const absl::MutexLock lock(&read_mutex_);
    return reader_->Integer("SELECT count(*) FROM sessions");
  }

  absl::StatusOr<std::string> GetMesh(const std::string& hash) override {
    const absl::MutexLock lock(&read_mutex_);
    return ReadMesh(*reader_, hash);
  }

  absl::StatusOr<std::optional<Receipt>> FindReceipt(const SessionHead& head,
                                                     const std::string& author,
                                                     const std::string& request_id) override {
    // On the writer's connection, so that an edit never waits for a long read.
    const absl::MutexLock lock(&write_mutex_);
    ASSIGN_OR_RETURN(
        std::vector<Receipt> found,
        writer_->Rows("SELECT digest, response FROM receipts JOIN sessions ON session = id WHERE "
                      "name = ? AND epoch = ? AND author = ? AND request_id = ?",
                      {head.name, head.epoch, author, request_id}, [](const Row& row) {
                        return Receipt{std::string(row.Bytes(0)), std::string(row.Bytes(1))};
                      }));
    return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
  }

  absl::StatusOr<LoggedCommit> ReadCommit(const SessionHead& head,
                                          std::uint64_t revision) override {
    LoggedCommit commit;
    RETURN_IF_ERROR(Read(head, [&](const SessionRows& rows) -> absl::Status {
      bool kept = false;
      RETURN_IF_ERROR(rows.db().Query(
          "SELECT crc, info FROM commits WHERE session = ? AND revision = ?",
          {rows.id(), Signed(revision)}, [&](const Row& row) {
            kept = true;
            commit.info = row.Bytes(1);
            return row.Integer(0) == Crc(commit.info) ? absl::OkStatus()
                                                      : DamagedRevision(Signed(revision));
          }));
      if (!kept)
        return Error(reason::kRevisionNotKept, "the commit of revision {} is no longer kept",
                     revision);
      ASSIGN_OR_RETURN(commit.change, rows.Read(RecordKind::kChange, revision));
      ASSIGN_OR_RETURN(commit.inverse, rows.Read(RecordKind::kInverse, revision));
      return absl::OkStatus();
    }));
    return commit;
  }

  absl::Status ScanCommits(const SessionHead& head, const std::string& author,
                           absl::FunctionRef<bool(std::string_view)> visit) override {
    const absl::Status status = Read(head, [&](const SessionRows& rows) {
      return rows.db().Query(
          "SELECT revision, crc, info FROM commits WHERE session = ?1 AND revision <= ?2 AND (?3 = "
          "'' OR author = ?3) ORDER BY revision DESC",
          {rows.id(), Signed(head.revision), author}, [&](const Row& row) {
            if (row.Integer(1) != Crc(row.Bytes(2))) return DamagedRevision(row.Integer(0));
            return visit(row.Bytes(2)) ? absl::OkStatus() : absl::CancelledError();
          });
    });
    return absl::IsCancelled(status) ? absl::OkStatus() : status;
  }

  absl::Status PutCheckpoint(const SessionHead& head, const Checkpoint& checkpoint,
                             const Snapshot& snapshot) override {
    return Write(head, [&](const SessionRows& rows) -> absl::Status {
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
          rows.Put(RecordKind::kCheckpoint, checkpoint.revision, snapshot.parts, snapshot.meshes)
              .status());
      ASSIGN_OR_RETURN(const std::int64_t bytes, rows.Sweep());
      return CheckSize(head, bytes);
    });
  }

  absl::StatusOr<std::vector<Checkpoint>> ListCheckpoints(const SessionHead& head) override {
    const absl::MutexLock lock(&read_mutex_);
    ASSIGN_OR_RETURN(const SessionRows rows, SessionRows::Find(*reader_, head));
    return reader_->Rows(
        "SELECT name, revision, author, created_us FROM checkpoints WHERE session = ? ORDER BY "
        "name",
        {rows.id()}, [](const Row& row) {
          return Checkpoint{std::string(row.Bytes(0)), static_cast<std::uint64_t>(row.Integer(1)),
                            std::string(row.Bytes(2)), absl::FromUnixMicros(row.Integer(3))};
        });
  }

  absl::StatusOr<Parts> ReadCheckpoint(const SessionHead& head, std::uint64_t revision) override {
    Parts parts;
    RETURN_IF_ERROR(Read(head, [&](const SessionRows& rows) -> absl::Status {
      ASSIGN_OR_RETURN(const bool named, IsCheckpoint(rows, Signed(revision)));
      if (!named) return Error(reason::kRevisionNotKept, "revision {} has no checkpoint", revision);
      ASSIGN_OR_RETURN(parts, rows.Read(RecordKind::kCheckpoint, revision));
      return absl::OkStatus();
    }));
    return parts;
  }

  absl::Status DeleteCheckpoint(const SessionHead& head, const std::string& name) override {
    return Write(head, [&](const SessionRows& rows) -> absl::Status {
      ASSIGN_OR_RETURN(
          const std::vector<std::int64_t> deleted,
          rows.db().Rows(
              "DELETE FROM checkpoints WHERE session = ? AND name = ? RETURNING revision",
              {rows.id(), name}, [](const Row& row) { return row.Integer(0); }));
      if (deleted.empty()) return UnknownCheckpoint(name);
      ASSIGN_OR_RETURN(const bool shared, IsCheckpoint(rows, deleted[0]));
      if (!shared) RETURN_IF_ERROR(rows.Drop(RecordKind::kCheckpoint, deleted[0], deleted[0]));
      return rows.Sweep().status();
    });
  }

  absl::Status PutToken(const StoredToken& token) override {
    return Write([&](Sqlite& db) {
      return db.Run("INSERT INTO tokens VALUES (?, ?, ?)",
                    {token.id, token.hash, Blob{token.info}});
    });
  }

  absl::StatusOr<std::vector<StoredToken>> ListTokens() override {
    const absl::MutexLock lock(&read_mutex_);
    return reader_->Rows("SELECT id, hash, info FROM tokens", {}, [](const Row& row) {
      return StoredToken{std::string(row.Bytes(0)), std::string(row.Bytes(1)),
                         std::string(row.Bytes(2))};
    });
  }

  absl::Status DeleteToken(const std::string& id) override {
    return Write([&](Sqlite& db) { return db.Run("DELETE FROM tokens WHERE id = ?", {id}); });
  }

  absl::Status Backup(absl::FunctionRef<absl::Status(std::string_view)> sink) override {
    return BackUpFolder(folder_, sink);
  }

 private:
  using Body = absl::FunctionRef<absl::Status(Sqlite&)>;
  using SessionBody = absl::FunctionRef<absl::Status(const SessionRows&)>;

  static absl::StatusOr<bool> IsCheckpoint(const SessionRows& rows, std::int64_t revision) {
    return rows.db().Integer("SELECT 1 FROM checkpoints WHERE session = ? AND revision = ? LIMIT 1",
                             {rows.id(), revision});
  }

  static absl::Status InSession(Sqlite& db, const SessionHead& head, SessionBody body) {
    ASSIGN_OR_RETURN(const SessionRows rows, SessionRows::Find(db, head));
    return body(rows);
  }

  absl::Status CheckSize(const SessionHead& head, std::int64_t bytes) const {
    if (bytes <= Signed(limits_.session_bytes)) return absl::OkStatus();
    return Error(reason::kLimitExceeded,
                 "session {} would take over {} MB, this server's --max-session-mb; delete meshes "
                 "or checkpoints, and trim its history",
                 Quote(head.name), limits_.session_bytes >> 20);
  }

  absl::Status Write(Body body) {
    const absl::MutexLock lock(&write_mutex_);
    Sqlite& db = *writer_;
    return db.Write([&] { return body(db); });
  }
  absl::Status Write(const SessionHead& head, SessionBody body) {
    return Write([&](Sqlite& db) { return InSession(db, head, body); });
  }

  absl::Status Read(Body body) {
    const absl::MutexLock lock(&read_mutex_);
    Sqlite& db = *reader_;
    return db.Read([&] { return body(db); });
  }
  absl::Status Read(const SessionHead& head, SessionBody body) {
    return Read([&](Sqlite& db) { return InSession(db, head, body); });
  }

  const std::filesystem::path folder_;
  const Descriptor lock_;
  const StoreLimits limits_;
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
