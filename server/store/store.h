// The seam round the disk: sessions as logs of commits with snapshots, meshes by hash, and tokens.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace trackd {

class Sharing;

// A change or a snapshot. The store does not look inside.
using Parts = std::vector<std::string>;

struct SessionHead {
  std::string name;
  std::string epoch;
  std::uint64_t revision = 0;
  absl::Time created;
  absl::Time updated;
};

// A mesh that a record refers to. Without bytes, it must be in the store already.
struct MeshBlob {
  std::string hash;
  std::string_view bytes;
};

// A whole session at one revision.
struct Snapshot {
  Parts parts;
  std::vector<MeshBlob> meshes;
};

struct LoggedCommit {
  std::string info;  // A trackd.v1.Commit.
  Parts change;
  Parts inverse;
};

// What a request got, for when it comes again.
struct Receipt {
  std::string digest;  // Of the request.
  std::string response;
};

struct NewCommit {
  std::string author;
  LoggedCommit logged;
  std::vector<MeshBlob> meshes;  // Those of the change and of its inverse.
  std::string request_id;        // If not empty, `receipt` is kept under it.
  Receipt receipt;
  bool grows = true;  // One that only deletes is taken even from a session that is over its size.
};

// How much of the log to keep. The latest commit stays even if it alone is over `bytes`.
struct Retention {
  std::uint64_t commits = 10'000;
  std::uint64_t bytes = std::uint64_t{1} << 30;
};

struct Checkpoint {
  std::string name;
  std::uint64_t revision = 0;
  std::string author;
  absl::Time created;
};

// Names one write, whichever try of it.
struct RequestKey {
  std::string session;
  std::string author;
  std::string id;
};

struct StoredToken {
  std::string id;
  std::string hash;          // Of its secret.
  std::string info;          // A trackd.v1.Token.
  bool unconfirmed = false;  // It came back in a restore, and no admin has confirmed it since.
};

struct StoreLimits {
  std::uint64_t total_bytes = std::uint64_t{64} << 30;
  std::uint64_t session_bytes = std::uint64_t{8} << 30;
};

// Thread-safe. Each write is atomic, and durable when it returns OK. One that fails leaves the
// store as it was, except that after UNAVAILABLE from a shared store it may have been made. Damaged
// data gives DATA_LOSS, and is never returned. However large a write is, it holds up other sessions
// only for moments. Deleting, compacting and changing tokens work when the store is full.
//
// A `head` names a session by its name and epoch. If there is no such session any more, the error
// is SESSION_MOVED.
class Store {
 public:
  virtual ~Store() = default;

  // `snapshot` is the session at `head.revision`. ALREADY_EXISTS if the name is taken.
  virtual absl::Status Create(const SessionHead& head, const Snapshot& snapshot) = 0;

  // Adds the commit that makes `head.revision`. The stored session must be one revision behind.
  virtual absl::Status Append(const SessionHead& head, const NewCommit& commit) = 0;

  // Lets later loads start from `head.revision`, and drops the commits that are beyond `keep`, the
  // meshes that only they refer to, and any receipts from before `receipts_since`. If there is no
  // room for the snapshot, it drops what loading does not need, and succeeds.
  virtual absl::Status Compact(const SessionHead& head, const Snapshot& snapshot,
                               const Retention& keep, std::optional<absl::Time> receipts_since) = 0;

  // Also deletes the meshes that no other session refers to. NOT_FOUND if unknown.
  virtual absl::Status Delete(const std::string& name) = 0;

  // Calls `replay` for the latest snapshot and then for each later change, in order, and stops at
  // its first error. NOT_FOUND if unknown.
  virtual absl::StatusOr<SessionHead> Load(
      const std::string& name, absl::FunctionRef<absl::Status(const Parts&)> replay) = 0;

  // Up to `limit` sessions whose names come after `after`, in order of name.
  virtual absl::StatusOr<std::vector<SessionHead>> List(const std::string& after, size_t limit) = 0;

  virtual absl::StatusOr<std::uint64_t> CountSessions() = 0;

  virtual absl::StatusOr<std::string> GetMesh(const std::string& hash) = 0;

  virtual absl::StatusOr<std::optional<Receipt>> FindReceipt(const SessionHead& head,
                                                             const std::string& author,
                                                             const std::string& request_id) = 0;

  static constexpr absl::Duration kCancellationLifetime = absl::Hours(7 * 24);

  // The request's response if it has been committed. If not, Append() refuses it from now on with
  // WRITE_CANCELLED, on every server. The session need not exist.
  virtual absl::StatusOr<std::optional<std::string>> Cancel(const RequestKey& request,
                                                            absl::Time now) = 0;
  virtual absl::Status CheckNotCancelled(const RequestKey& request) = 0;

  // OUT_OF_RANGE if it is not kept.
  virtual absl::StatusOr<LoggedCommit> ReadCommit(const SessionHead& head,
                                                  std::uint64_t revision) = 0;

  // Calls `visit` with the info of each kept commit up to `head.revision`, newest first, until it
  // returns false. An empty `author` means any.
  virtual absl::Status ScanCommits(const SessionHead& head, const std::string& author,
                                   absl::FunctionRef<bool(std::string_view)> visit) = 0;

  // ALREADY_EXISTS if the name is taken.
  virtual absl::Status PutCheckpoint(const SessionHead& head, const Checkpoint& checkpoint,
                                     const Snapshot& snapshot) = 0;
  virtual absl::StatusOr<std::vector<Checkpoint>> ListCheckpoints(const SessionHead& head) = 0;
  virtual absl::StatusOr<Parts> ReadCheckpoint(const SessionHead& head, std::uint64_t revision) = 0;
  virtual absl::Status DeleteCheckpoint(const SessionHead& head, const std::string& name) = 0;

  virtual absl::Status PutToken(const StoredToken& token) = 0;
  virtual absl::StatusOr<std::vector<StoredToken>> ListTokens() = 0;
  virtual absl::Status ConfirmToken(const std::string& id) = 0;
  virtual absl::Status DeleteToken(const std::string& id) = 0;

  // A store that was restored may have had tokens that it does not know of, so callers need one.
  virtual absl::StatusOr<bool> WasRestored() = 0;
  // Takes that back. STORE_REFUSED if it holds any token.
  virtual absl::Status AllowNoTokens() = 0;

  // Gives `sink` a consistent copy of everything, piece by piece, without holding up writes.
  virtual absl::Status Backup(absl::FunctionRef<absl::Status(std::string_view)> sink) = 0;

  // Whether writes that add to it are failing, or about to, for lack of room. It never waits.
  virtual bool Full() const = 0;

  // Measures the room that is left, and frees what it can. Call it about once a second.
  virtual void Maintain() = 0;

  // Null unless other servers may be using the store too.
  virtual Sharing* sharing() { return nullptr; }
};

absl::Status UnknownSession(std::string_view name);
absl::Status SessionMoved(std::string_view name);
absl::Status UnknownCheckpoint(std::string_view name);

}  // namespace trackd
