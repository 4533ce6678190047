// The rows that hold one session's records and meshes. Call these within a transaction.
#pragma once

#include "server/store/sql.h"
#include "server/store/store.h"

namespace trackd {

// The numbers are part of the stored format.
enum class RecordKind : std::uint8_t { kChange = 0, kSnapshot = 1, kInverse = 2, kCheckpoint = 3 };

inline constexpr std::int64_t kMeshPartBytes = 4 << 20;

inline std::int64_t Signed(std::uint64_t value) { return static_cast<std::int64_t>(value); }
std::int64_t Crc(std::string_view bytes);
absl::Status DamagedRevision(std::int64_t revision);

class SessionRows {
 public:
  SessionRows(Sql& db, std::int64_t id) : db_(db), id_(id) {}

  // SESSION_MOVED if no session has this name and epoch.
  static absl::StatusOr<SessionRows> Find(Sql& db, const SessionHead& head);
  // The same, and other writers of the session wait until the transaction ends.
  static absl::StatusOr<SessionRows> Lock(Sql& db, const SessionHead& head);

  Sql& db() const { return db_; }
  std::int64_t id() const { return id_; }

  // The same rows, for records that no reader can reach yet. Its Put() calls Sql::CallPace().
  SessionRows InSlices() const;

  // Stores a record, and the meshes that it refers to.
  absl::Status Put(RecordKind kind, std::uint64_t revision, const Parts& parts,
                   const std::vector<MeshBlob>& meshes = {}) const;

  // Replays the records of revisions `first` to `last`, each of which must be there and whole.
  absl::Status Replay(RecordKind kind, std::int64_t first, std::int64_t last,
                      absl::FunctionRef<absl::Status(const Parts&)> replay) const;
  absl::StatusOr<Parts> Read(RecordKind kind, std::uint64_t revision) const;

  // Of the commits `first` to `last`. OUT_OF_RANGE unless they are all kept.
  absl::StatusOr<std::vector<std::string>> ReadInfos(std::uint64_t first, std::uint64_t last) const;

  // Notes the session's size, which is that of its records and of the meshes that they refer to.
  absl::Status SetSize(std::int64_t record_bytes) const;

 private:
  absl::Status PutMesh(const MeshBlob& mesh) const;
  absl::Status CallPace(size_t bytes) const;

  Sql& db_;
  std::int64_t id_;
  bool in_slices_ = false;
};

// DATA_LOSS unless its content has that hash.
absl::StatusOr<std::string> ReadMesh(Sql& db, const std::string& hash);

// Reads every record, commit and mesh of a store, and checks it against its sum.
absl::Status CheckContents(Sql& db);

}  // namespace trackd
