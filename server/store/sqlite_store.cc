#include "server/store/sqlite_store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <zlib.h>

#include "absl/synchronization/mutex.h"
#include "core/errors/errors.h"
#include "core/text/text.h"
#include "proto/checksum.h"
#include "server/posix/descriptor.h"
#include "server/store/sqlite.h"
#include "server/store/sqlite_schema.h"

namespace trackd {
namespace {

constexpr size_t kMeshPartBytes = 4 << 20;

enum class Kind : std::uint8_t { kCommit = 0, kSnapshot = 1 };

std::int64_t Signed(std::uint64_t value) { return static_cast<std::int64_t>(value); }

std::int64_t Crc(std::string_view bytes) {
  return Signed(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

// From the columns name, epoch, revision, created_us and updated_us.
SessionHead HeadOf(const Sqlite::Row& row) {
  return {std::string(row.Bytes(0)), std::string(row.Bytes(1)),
          static_cast<std::uint64_t>(row.Integer(2)), absl::FromUnixMicros(row.Integer(3)),
          absl::FromUnixMicros(row.Integer(4))};
}

absl::Status PutRecord(Sqlite& db, std::int64_t session, Kind kind, const SessionHead& head,
                       const Parts& parts) {
  for (size_t i = 0; i < parts.size(); ++i) {
    RETURN_IF_ERROR(db.Run("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                           {session, static_cast<std::int64_t>(kind), Signed(head.revision),
                            Signed(i), Signed(parts.size()), absl::ToUnixMicros(head.updated),
                            Crc(parts[i]), Sqlite::Blob{parts[i]}}));
  }
  return absl::OkStatus();
}

absl::Status PutMeshes(Sqlite& db, std::int64_t session, const std::vector<MeshBlob>& meshes) {
  for (const MeshBlob& mesh : meshes) {
    ASSIGN_OR_RETURN(const std::int64_t stored,
                     db.Integer("SELECT 1 FROM mesh_parts WHERE hash = ? LIMIT 1", {mesh.hash}));
    if (stored == 0 && mesh.bytes.empty()) {
      return Error(reason::kConflict, "a mesh was deleted meanwhile; try again");
    }
    for (size_t part = 0; stored == 0 && part * kMeshPartBytes < mesh.bytes.size(); ++part) {
      RETURN_IF_ERROR(
          db.Run("INSERT INTO mesh_parts VALUES (?, ?, ?)",
                 {mesh.hash, Signed(part),
                  Sqlite::Blob{mesh.bytes.substr(part * kMeshPartBytes, kMeshPartBytes)}}));
    }
    RETURN_IF_ERROR(
        db.Run("INSERT OR IGNORE INTO session_meshes VALUES (?, ?)", {mesh.hash, session}));
  }
  return absl::OkStatus();
}

absl::Status Damaged(std::int64_t revision) {
  return Error(reason::kStoreDamaged,
               "the stored revision {} is missing or damaged; restore the store from a backup",
               revision);
}

// Replays the records of revisions `first` to `last`, each of which must be there and whole.
absl::Status Replay(Sqlite& db, std::int64_t session, Kind kind, std::int64_t first,
                    std::int64_t last, absl::FunctionRef<absl::Status(const Parts&)> replay) {
  std::int64_t revision = first;
  Parts parts;
  RETURN_IF_ERROR(
      db.Query("SELECT revision, part, parts, crc, data FROM records "
               "WHERE session = ? AND is_snapshot = ? AND revision >= ? ORDER BY revision, part",
               {session, static_cast<std::int64_t>(kind), first}, [&](const Sqlite::Row& row) {
                 if (row.Integer(0) != revision || row.Integer(1) != Signed(parts.size()) ||
                     row.Integer(3) != Crc(row.Bytes(4))) {
                   return Damaged(revision);
                 }
                 parts.emplace_back(row.Bytes(4));
                 if (Signed(parts.size()) < row.Integer(2)) return absl::OkStatus();
                 ++revision;
                 return replay(std::exchange(parts, {}));
               }));
  return revision == last + 1 ? absl::OkStatus() : Damaged(revision);
}

class SqliteStore final : public Store {
 public:
  SqliteStore(Descriptor lock, std::unique_ptr<Sqlite> writer, std::unique_ptr<Sqlite> reader)
      : lock_(std::move(lock)), writer_(std::move(writer)), reader_(std::move(reader)) {}

  absl::Status Create(const SessionHead& head, const Parts& snapshot,
                      const std::vector<MeshBlob>& meshes) override {
    return Write([&](Sqlite& db) -> absl::Status {
      ASSIGN_OR_RETURN(
          const std::int64_t session,
          db.Integer("INSERT INTO sessions VALUES (NULL, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING "
                     "RETURNING id",
                     {head.name, head.epoch, Signed(head.revision),
                      absl::ToUnixMicros(head.created), absl::ToUnixMicros(head.updated)}));
      if (session == 0) {
        return Error(reason::kSessionExists, "session {} already exists; choose another name",
                     Quote(head.name));
      }
      RETURN_IF_ERROR(PutMeshes(db, session, meshes));
      return PutRecord(db, session, Kind::kSnapshot, head, snapshot);
    });
  }

  absl::Status Append(const SessionHead& head, const Parts& commit,
                      const std::vector<MeshBlob>& meshes) override {
    return Write([&](Sqlite& db) -> absl::Status {
      ASSIGN_OR_RETURN(
          const std::int64_t session,
          db.Integer(
              "UPDATE sessions SET revision = ?1, updated_us = ?2 "
              "WHERE name = ?3 AND epoch = ?4 AND revision = ?1 - 1 RETURNING id",
              {Signed(head.revision), absl::ToUnixMicros(head.updated), head.name, head.epoch}));
      if (session == 0) return Moved(head);
      RETURN_IF_ERROR(PutMeshes(db, session, meshes));
      return PutRecord(db, session, Kind::kCommit, head, commit);
    });
  }

  absl::Status PutSnapshot(const SessionHead& head, const Parts& snapshot) override {
    return Write([&](Sqlite& db) -> absl::Status {
      ASSIGN_OR_RETURN(const std::int64_t session,
                       db.Integer("SELECT id FROM sessions WHERE name = ? AND epoch = ?",
                                  {head.name, head.epoch}));
      if (session == 0) return Moved(head);
      // The first snapshot stays, as the state that the log starts from.
      RETURN_IF_ERROR(
          db.Run("DELETE FROM records WHERE session = ?1 AND is_snapshot = 1 AND revision > "
                 "(SELECT min(revision) FROM records WHERE session = ?1 AND is_snapshot = 1)",
                 {session}));
      return PutRecord(db, session, Kind::kSnapshot, head, snapshot);
    });
  }

  absl::Status Delete(const std::string& name) override {
    return Write([&](Sqlite& db) -> absl::Status {
      ASSIGN_OR_RETURN(const std::int64_t session,
                       db.Integer("DELETE FROM sessions WHERE name = ? RETURNING id", {name}));
      if (session == 0) return UnknownSession(name);
      RETURN_IF_ERROR(db.Run("DELETE FROM records WHERE session = ?", {session}));
      RETURN_IF_ERROR(db.Run("DELETE FROM session_meshes WHERE session = ?", {session}));
      return db.Run("DELETE FROM mesh_parts WHERE hash NOT IN (SELECT hash FROM session_meshes)");
    });
  }

  absl::StatusOr<SessionHead> Load(const std::string& name,
                                   absl::FunctionRef<absl::Status(const Parts&)> replay) override {
    SessionHead head;
    RETURN_IF_ERROR(Read([&](Sqlite& db) -> absl::Status {
      std::int64_t session = 0;
      RETURN_IF_ERROR(db.Query(
          "SELECT name, epoch, revision, created_us, updated_us, id FROM sessions WHERE name = ?",
          {name}, [&](const Sqlite::Row& row) {
            head = HeadOf(row);
            session = row.Integer(5);
            return absl::OkStatus();
          }));
      if (session == 0) return UnknownSession(name);
      ASSIGN_OR_RETURN(
          const std::int64_t snapshot,
          db.Integer("SELECT max(revision) FROM records WHERE session = ? AND is_snapshot = 1",
                     {session}));
      RETURN_IF_ERROR(Replay(db, session, Kind::kSnapshot, snapshot, snapshot, replay));
      return Replay(db, session, Kind::kCommit, snapshot + 1, Signed(head.revision), replay);
    }));
    return head;
  }

  absl::StatusOr<std::vector<SessionHead>> List(const std::string& after, size_t limit) override {
    std::vector<SessionHead> heads;
    RETURN_IF_ERROR(Read([&](Sqlite& db) {
      return db.Query(
          "SELECT name, epoch, revision, created_us, updated_us FROM sessions WHERE name > ? ORDER "
          "BY name LIMIT ?",
          {after, Signed(limit)}, [&](const Sqlite::Row& row) {
            heads.push_back(HeadOf(row));
            return absl::OkStatus();
          });
    }));
    return heads;
  }

  absl::StatusOr<std::uint64_t> CountSessions() override {
    const absl::MutexLock lock(&read_mutex_);
    return reader_->Integer("SELECT count(*) FROM sessions");
  }

  absl::StatusOr<std::string> GetMesh(const std::string& hash) override {
    std::string bytes;
    RETURN_IF_ERROR(Read([&](Sqlite& db) {
      return db.Query("SELECT data FROM mesh_parts WHERE hash = ? ORDER BY part", {hash},
                      [&](const Sqlite::Row& row) {
                        bytes += row.Bytes(0);
                        return absl::OkStatus();
                      });
    }));
    if (Sha256::Of(bytes) == hash) return bytes;
    return Error(reason::kStoreDamaged,
                 "the stored mesh {} is missing or damaged; restore the store from a backup", hash);
  }

 private:
  static absl::Status Moved(const SessionHead& head) {
    return Error(reason::kConflict, "session {} was changed or deleted meanwhile; try again",
                 Quote(head.name));
  }

  absl::Status Write(absl::FunctionRef<absl::Status(Sqlite&)> body) {
    const absl::MutexLock lock(&write_mutex_);
    Sqlite& db = *writer_;
    return db.Write([&] { return body(db); });
  }

  absl::Status Read(absl::FunctionRef<absl::Status(Sqlite&)> body) {
    const absl::MutexLock lock(&read_mutex_);
    Sqlite& db = *reader_;
    return db.Read([&] { return body(db); });
  }

  Descriptor lock_;
  absl::Mutex write_mutex_;
  const std::unique_ptr<Sqlite> writer_ ABSL_PT_GUARDED_BY(write_mutex_);
  // A connection of its own, so that loading one session never holds up another's commits.
  absl::Mutex read_mutex_;
  const std::unique_ptr<Sqlite> reader_ ABSL_PT_GUARDED_BY(read_mutex_);
};

absl::StatusOr<std::unique_ptr<Store>> Open(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return Error(reason::kStoreRefused, "cannot create the folder: {}", error.message());
  Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock.valid()) return Error(reason::kStoreRefused, "cannot open the folder: {}", LastError());
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    return Error(reason::kStoreRefused, "{}",
                 errno == EWOULDBLOCK
                     ? "another trackd is using it; stop that one, or choose another --data folder"
                     : "cannot lock the folder: " + LastError());
  }
  ASSIGN_OR_RETURN(std::unique_ptr<Sqlite> writer, Sqlite::Open(folder / "trackd.db"));
  RETURN_IF_ERROR(PrepareSchema(*writer));
  writer->TidyOnClose();
  ASSIGN_OR_RETURN(std::unique_ptr<Sqlite> reader, Sqlite::Open(folder / "trackd.db"));
  return std::make_unique<SqliteStore>(std::move(lock), std::move(writer), std::move(reader));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::filesystem::path& folder) {
  absl::StatusOr<std::unique_ptr<Store>> store = Open(folder);
  if (store.ok()) return store;
  return Within(fmt::format("the store in {}", folder.string()), store.status());
}

}  // namespace trackd
