#include "server/store/session_rows.h"

#include <zlib.h>

#include <array>

#include "core/errors/errors.h"
#include "proto/checksum.h"

namespace trackd {
namespace {

constexpr size_t kMeshPartBytes = 4 << 20;

std::int64_t Number(RecordKind kind) { return static_cast<std::int64_t>(kind); }

absl::Status PutMesh(Sql& db, const MeshBlob& mesh) {
  // No sweep can see the reference until it is committed, so this keeps them off the mesh.
  RETURN_IF_ERROR(db.ShareLock(mesh.hash));
  ASSIGN_OR_RETURN(const std::int64_t stored,
                   db.Integer("SELECT 1 FROM mesh_parts WHERE hash = ? LIMIT 1", {mesh.hash}));
  if (stored != 0) return absl::OkStatus();
  if (mesh.bytes.empty())
    return Error(reason::kConflict, "a mesh was deleted meanwhile; try again");
  for (size_t part = 0; part * kMeshPartBytes < mesh.bytes.size(); ++part) {
    RETURN_IF_ERROR(db.Run("INSERT INTO mesh_parts VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                           {mesh.hash, Signed(part),
                            Sql::Blob{mesh.bytes.substr(part * kMeshPartBytes, kMeshPartBytes)}}));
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

absl::StatusOr<SessionRows> SessionRows::Find(Sql& db, const SessionHead& head) {
  ASSIGN_OR_RETURN(
      const std::int64_t id,
      db.Integer("SELECT id FROM sessions WHERE name = ? AND epoch = ?", {head.name, head.epoch}));
  if (id == 0) return SessionMoved(head.name);
  return SessionRows(db, id);
}

absl::StatusOr<SessionRows> SessionRows::Lock(Sql& db, const SessionHead& head) {
  ASSIGN_OR_RETURN(
      const std::int64_t id,
      db.Integer("UPDATE sessions SET bytes = bytes WHERE name = ? AND epoch = ? RETURNING id",
                 {head.name, head.epoch}));
  if (id == 0) return SessionMoved(head.name);
  return SessionRows(db, id);
}

absl::Status SessionRows::Put(RecordKind kind, std::uint64_t revision, const Parts& parts,
                              const std::vector<MeshBlob>& meshes) const {
  for (const MeshBlob& mesh : meshes) {
    RETURN_IF_ERROR(PutMesh(db_, mesh));
    RETURN_IF_ERROR(db_.Run("INSERT INTO mesh_refs VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                            {id_, Number(kind), Signed(revision), mesh.hash}));
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    RETURN_IF_ERROR(db_.Run("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)",
                            {id_, Signed(revision), Number(kind), Signed(i), Signed(parts.size()),
                             Crc(parts[i]), Sql::Blob{parts[i]}}));
  }
  return absl::OkStatus();
}

absl::Status SessionRows::Replay(RecordKind kind, std::int64_t first, std::int64_t last,
                                 absl::FunctionRef<absl::Status(const Parts&)> replay) const {
  std::int64_t revision = first;
  Parts parts;
  RETURN_IF_ERROR(db_.Query(
      "SELECT revision, part, parts, crc, data FROM records "
      "WHERE session = ? AND revision BETWEEN ? AND ? AND kind = ? ORDER BY revision, kind, part",
      {id_, first, last, Number(kind)}, [&](const Sql::Row& row) {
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

absl::StatusOr<std::vector<std::string>> SessionRows::ReadInfos(std::uint64_t first,
                                                                std::uint64_t last) const {
  std::vector<std::string> infos;
  RETURN_IF_ERROR(
      db_.Query("SELECT revision, crc, info FROM commits WHERE session = ? AND revision BETWEEN ? "
                "AND ? ORDER BY revision",
                {id_, Signed(first), Signed(last)}, [&](const Sql::Row& row) {
                  return row.Integer(1) == Crc(infos.emplace_back(row.Bytes(2)))
                             ? absl::OkStatus()
                             : DamagedRevision(row.Integer(0));
                }));
  if (infos.size() == last - first + 1) return infos;
  return Error(reason::kRevisionNotKept, "the commit of revision {} is no longer kept", first);
}

absl::Status SessionRows::Drop(RecordKind kind, std::int64_t first, std::int64_t last) const {
  const std::array<Sql::Value, 4> range = {id_, Number(kind), first, last};
  RETURN_IF_ERROR(db_.Run(
      "DELETE FROM records WHERE session = ? AND kind = ? AND revision BETWEEN ? AND ?", range));
  return db_.Run(
      "DELETE FROM mesh_refs WHERE session = ? AND kind = ? AND revision BETWEEN ? AND ?", range);
}

absl::StatusOr<std::int64_t> SessionRows::Sweep() const {
  ASSIGN_OR_RETURN(const std::vector<std::string> unused,
                   db_.Texts("SELECT hash FROM mesh_parts EXCEPT SELECT hash FROM mesh_refs"));
  for (const std::string& hash : unused) {
    // Another writer may be about to refer to it, or may just have done so.
    ASSIGN_OR_RETURN(const bool alone, db_.TryLock(hash));
    if (!alone) continue;
    RETURN_IF_ERROR(
        db_.Run("DELETE FROM mesh_parts WHERE hash = ?1 AND NOT EXISTS "
                "(SELECT 1 FROM mesh_refs WHERE hash = ?1)",
                {hash}));
  }
  return db_.Integer(
      "UPDATE sessions SET bytes = "
      "(SELECT coalesce(sum(length(data)), 0) FROM records WHERE session = ?1) + "
      "(SELECT coalesce(sum(length(data)), 0) FROM mesh_parts WHERE hash IN "
      "(SELECT hash FROM mesh_refs WHERE session = ?1)) WHERE id = ?1 RETURNING bytes",
      {id_});
}

absl::StatusOr<std::string> ReadMesh(Sql& db, const std::string& hash) {
  std::string bytes;
  RETURN_IF_ERROR(db.Query("SELECT data FROM mesh_parts WHERE hash = ? ORDER BY part", {hash},
                           [&](const Sql::Row& row) {
                             bytes += row.Bytes(0);
                             return absl::OkStatus();
                           }));
  if (Sha256::Of(bytes) == hash) return bytes;
  return Error(reason::kStoreDamaged,
               "the stored mesh {} is missing or damaged; restore the store from a backup", hash);
}

absl::Status CheckContents(Sql& db) {
  RETURN_IF_ERROR(db.Query(
      "SELECT revision, crc, data FROM records UNION ALL SELECT revision, crc, info FROM commits",
      {}, [](const Sql::Row& row) {
        return row.Integer(1) == Crc(row.Bytes(2)) ? absl::OkStatus()
                                                   : DamagedRevision(row.Integer(0));
      }));
  ASSIGN_OR_RETURN(const std::vector<std::string> hashes,
                   db.Texts("SELECT DISTINCT hash FROM mesh_refs"));
  for (const std::string& hash : hashes) RETURN_IF_ERROR(ReadMesh(db, hash).status());
  return absl::OkStatus();
}

}  // namespace trackd
