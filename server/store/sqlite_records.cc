#include "server/store/sqlite_records.h"

#include <zlib.h>

#include "core/errors/errors.h"
#include "core/text/text.h"
#include "proto/checksum.h"

namespace trackd {
namespace {

constexpr size_t kMeshPartBytes = 4 << 20;

std::int64_t Number(RecordKind kind) { return static_cast<std::int64_t>(kind); }

absl::Status PutMesh(Sqlite& db, const MeshBlob& mesh) {
  ASSIGN_OR_RETURN(const std::int64_t stored,
                   db.Integer("SELECT 1 FROM mesh_parts WHERE hash = ? LIMIT 1", {mesh.hash}));
  if (stored != 0) return absl::OkStatus();
  if (mesh.bytes.empty())
    return Error(reason::kConflict, "a mesh was deleted meanwhile; try again");
  for (size_t part = 0; part * kMeshPartBytes < mesh.bytes.size(); ++part) {
    RETURN_IF_ERROR(
        db.Run("INSERT INTO mesh_parts VALUES (?, ?, ?)",
               {mesh.hash, Signed(part),
                Sqlite::Blob{mesh.bytes.substr(part * kMeshPartBytes, kMeshPartBytes)}}));
  }
  return absl::OkStatus();
}

}  // namespace

std::int64_t Crc(std::string_view bytes) {
  return Signed(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

absl::Status DamagedRevision(std::int64_t revision) {
  return Error(reason::kStoreDamaged,
               "the stored revision {} is missing or damaged; restore the store from a backup",
               revision);
}

absl::Status SessionRows::Moved(const SessionHead& head) {
  return Error(reason::kSessionMoved, "session {} was deleted or replaced meanwhile",
               Quote(head.name));
}

absl::StatusOr<SessionRows> SessionRows::Find(Sqlite& db, const SessionHead& head) {
  ASSIGN_OR_RETURN(
      const std::int64_t id,
      db.Integer("SELECT id FROM sessions WHERE name = ? AND epoch = ?", {head.name, head.epoch}));
  if (id == 0) return Moved(head);
  return SessionRows(db, id);
}

absl::StatusOr<std::int64_t> SessionRows::Put(RecordKind kind, std::uint64_t revision,
                                              const Parts& parts,
                                              const std::vector<MeshBlob>& meshes) const {
  size_t bytes = 0;
  for (const MeshBlob& mesh : meshes) {
    RETURN_IF_ERROR(PutMesh(db_, mesh));
    RETURN_IF_ERROR(db_.Run("INSERT OR IGNORE INTO mesh_refs VALUES (?, ?, ?, ?)",
                            {id_, Number(kind), Signed(revision), mesh.hash}));
    bytes += mesh.bytes.size();
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    RETURN_IF_ERROR(db_.Run("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)",
                            {id_, Signed(revision), Number(kind), Signed(i), Signed(parts.size()),
                             Crc(parts[i]), Sqlite::Blob{parts[i]}}));
    bytes += parts[i].size();
  }
  return Signed(bytes);
}

absl::Status SessionRows::Replay(RecordKind kind, std::int64_t first, std::int64_t last,
                                 absl::FunctionRef<absl::Status(const Parts&)> replay) const {
  std::int64_t revision = first;
  Parts parts;
  RETURN_IF_ERROR(db_.Query(
      "SELECT revision, part, parts, crc, data FROM records "
      "WHERE session = ? AND revision BETWEEN ? AND ? AND kind = ? ORDER BY revision, kind, part",
      {id_, first, last, Number(kind)}, [&](const Sqlite::Row& row) {
        if (row.Integer(0) != revision || row.Integer(1) != Signed(parts.size()) ||
            row.Integer(3) != Crc(row.Bytes(4))) {
          return DamagedRevision(revision);
        }
        parts.emplace_back(row.Bytes(4));
        if (Signed(parts.size()) < row.Integer(2)) return absl::OkStatus();
        ++revision;
        return replay(std::exchange(parts, {}));
      }));
  return revision == last + 1 ? absl::OkStatus() : DamagedRevision(revision);
}

absl::StatusOr<Parts> SessionRows::Read(RecordKind kind, std::uint64_t revision) const {
  Parts read;
  RETURN_IF_ERROR(Replay(kind, Signed(revision), Signed(revision), [&](const Parts& parts) {
    read = parts;
    return absl::OkStatus();
  }));
  return read;
}

absl::Status SessionRows::Drop(RecordKind kind, std::int64_t first, std::int64_t last) const {
  const Sqlite::Values range = {id_, Number(kind), first, last};
  RETURN_IF_ERROR(db_.Run(
      "DELETE FROM records WHERE session = ? AND kind = ? AND revision BETWEEN ? AND ?", range));
  return db_.Run(
      "DELETE FROM mesh_refs WHERE session = ? AND kind = ? AND revision BETWEEN ? AND ?", range);
}

absl::StatusOr<std::int64_t> SessionRows::Sweep() const {
  RETURN_IF_ERROR(db_.Run("DELETE FROM mesh_parts WHERE hash NOT IN (SELECT hash FROM mesh_refs)"));
  return db_.Integer(
      "UPDATE sessions SET bytes = (SELECT total(length(data)) FROM records WHERE session = ?1) + "
      "(SELECT total(length(data)) FROM mesh_parts WHERE hash IN (SELECT hash FROM mesh_refs WHERE "
      "session = ?1)) "
      "WHERE id = ?1 RETURNING bytes",
      {id_});
}

absl::StatusOr<std::string> ReadMesh(Sqlite& db, const std::string& hash) {
  std::string bytes;
  RETURN_IF_ERROR(db.Query("SELECT data FROM mesh_parts WHERE hash = ? ORDER BY part", {hash},
                           [&](const Sqlite::Row& row) {
                             bytes += row.Bytes(0);
                             return absl::OkStatus();
                           }));
  if (Sha256::Of(bytes) == hash) return bytes;
  return Error(reason::kStoreDamaged,
               "the stored mesh {} is missing or damaged; restore the store from a backup", hash);
}

}  // namespace trackd
