// The seam round the disk: sessions as logs of commits with snapshots, and meshes by hash.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace trackd {

// A commit or a snapshot. The store does not look inside.
using Parts = std::vector<std::string>;

struct SessionHead {
  std::string name;
  std::string epoch;
  std::uint64_t revision = 0;
  absl::Time created;
  absl::Time updated;
};

// A mesh that a session refers to. Without bytes, it must be in the store already.
struct MeshBlob {
  std::string hash;
  std::string_view bytes;
};

// Thread-safe. Each write is atomic, and durable when it returns OK. One that fails leaves the
// store as it was. Damaged data gives DATA_LOSS, and is never returned.
class Store {
 public:
  virtual ~Store() = default;

  // `snapshot` is the session at `head.revision`. ALREADY_EXISTS if the name is taken.
  virtual absl::Status Create(const SessionHead& head, const Parts& snapshot,
                              const std::vector<MeshBlob>& meshes) = 0;

  // Adds the commit that makes `head.revision`. ABORTED unless the stored session has that epoch
  // and is one revision behind.
  virtual absl::Status Append(const SessionHead& head, const Parts& commit,
                              const std::vector<MeshBlob>& meshes) = 0;

  // Lets later loads start from `head.revision`.
  virtual absl::Status PutSnapshot(const SessionHead& head, const Parts& snapshot) = 0;

  // Also deletes the meshes that no other session refers to. NOT_FOUND if unknown.
  virtual absl::Status Delete(const std::string& name) = 0;

  // Calls `replay` for the latest snapshot and then for each later commit, in order, and stops at
  // its first error. NOT_FOUND if unknown.
  virtual absl::StatusOr<SessionHead> Load(
      const std::string& name, absl::FunctionRef<absl::Status(const Parts&)> replay) = 0;

  // Up to `limit` sessions whose names come after `after`, in order of name.
  virtual absl::StatusOr<std::vector<SessionHead>> List(const std::string& after, size_t limit) = 0;

  virtual absl::StatusOr<std::uint64_t> CountSessions() = 0;

  virtual absl::StatusOr<std::string> GetMesh(const std::string& hash) = 0;
};

absl::Status UnknownSession(std::string_view name);

}  // namespace trackd
