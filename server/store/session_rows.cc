#include "server/store/session_rows.h"

#include <zlib.h>

#include "core/base/errors.h"
#include "proto/codec/checksum.h"
#include "proto/codec/reasons.h"

namespace trackd {
namespace {

std::int64_t Number(RecordKind kind) { return static_cast<std::int64_t>(kind); }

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

SessionRows SessionRows::InSlices() const {
  SessionRows rows = *this;
  rows.in_slices_ = true;
  return rows;
}

absl::Status SessionRows::CallPace(size_t bytes) const {
  return in_slices_ ? db_.CallPace(Signed(bytes)) : absl::OkStatus();
}

absl::Status SessionRows::PutMesh(const MeshBlob& mesh) const {
  // No other writer can see the reference until it is committed, so this keeps them off the mesh.
  RETURN_IF_ERROR(db_.ShareLock(mesh.hash));
  ASSIGN_OR_RETURN(
      const std::int64_t whole,
      db_.Integer("SELECT 1 FROM mesh_parts WHERE hash = ? AND part = 0", {mesh.hash}));
  if (whole != 0) return absl::OkStatus();
  if (mesh.bytes.empty())
    return Error(reason::kConflict, "a mesh was deleted meanwhile; try again");
  // The first part comes last, as it is what says that a mesh is whole.
  for (std::int64_t part = (Signed(mesh.bytes.size()) - 1) / kMeshPartBytes; part >= 0; --part) {
    const std::string_view bytes = mesh.bytes.substr(part * kMeshPartBytes, kMeshPartBytes);
    RETURN_IF_ERROR(db_.Run("INSERT INTO mesh_parts VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                            {mesh.hash, part, Sql::Blob{bytes}}));
    RETURN_IF_ERROR(CallPace(bytes.size()));
  }
  return absl::OkStatus();
}

absl::Status SessionRows::Put(RecordKind kind, std::uint64_t revision, const Parts& parts,
                              const std::vector<MeshBlob>& meshes) const {
  for (const MeshBlob& mesh : meshes) {
    RETURN_IF_ERROR(PutMesh(mesh));
    RETURN_IF_ERROR(db_.Run("INSERT INTO mesh_refs VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                            {id_, Number(kind), Signed(revision), mesh.hash}));
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    RETURN_IF_ERROR(db_.Run("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)",
                            {id_, Signed(revision), Number(kind), Signed(i), Signed(parts.size()),
                             Crc(parts[i]), Sql::Blob{parts[i]}}));
    RETURN_IF_ERROR(CallPace(parts[i].size()));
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
  RETURN_IF_ERROR(db_.Query(
      "SELECT revision, crc, info FROM commits WHERE session = ?1 AND revision BETWEEN ?2 "
      "AND ?3 AND revision > (SELECT trimmed FROM sessions WHERE id = ?1) ORDER BY revision",
      {id_, Signed(first), Signed(last)}, [&](const Sql::Row& row) {
        return row.Integer(1) == Crc(infos.emplace_back(row.Bytes(2)))
                   ? absl::OkStatus()
                   : DamagedRevision(row.Integer(0));
      }));
  if (infos.size() == last - first + 1) return infos;
  return Error(reason::kRevisionNotKept, "the commit of revision {} is no longer kept", first);
}

absl::Status SessionRows::SetSize(std::int64_t record_bytes) const {
  return db_.Run(
      "UPDATE sessions SET bytes = ?2 + (SELECT coalesce(sum(length(data)), 0) FROM mesh_parts "
      "WHERE hash IN (SELECT hash FROM mesh_refs WHERE session = ?1)) WHERE id = ?1",
      {id_, record_bytes});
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
