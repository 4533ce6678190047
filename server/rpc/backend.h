// What the handlers work with. They decode, call core or a session, and encode; they know nothing
// of gRPC, which keeps them quick to compile.
#pragma once

#include <functional>
#include <semaphore>

#include "core/base/capacity.h"
#include "core/base/workers.h"
#include "server/access/quotas.h"
#include "server/access/tokens.h"
#include "server/import/mesh_importer.h"
#include "server/import/uploads.h"
#include "server/session/session_affinity.h"
#include "server/session/sessions.h"

namespace trackd {

struct RequestLimits {
  size_t max_batch = 16'384;
  std::uint64_t max_upload_bytes = 512 << 20;  // For all the files of one import together.
  ImportLimits import;
};

struct Backend {
  static constexpr int kImportsAtOnce = 2;
  static constexpr int kJobsAtOnce = 2;
  static constexpr size_t kCopyBytesAtOnce = size_t{2} << 30;

  Store& store;
  Sessions& sessions;
  Uploads& uploads;
  Tokens& tokens;
  Quotas& quotas;
  RequestLimits limits;
  std::string program;                  // What to run as the import worker.
  SessionAffinity* affinity = nullptr;  // Null unless the store is shared.
  Workers* workers = nullptr;           // For large batches of cars. It may be null.
  // An import holds its files in memory, so others wait their turn.
  std::counting_semaphore<kImportsAtOnce> import_turns{kImportsAtOnce};
  std::counting_semaphore<kJobsAtOnce> job_turns{kJobsAtOnce};  // For tracing and optimising.
  Capacity copy_memory{kCopyBytesAtOnce};                       // See Call::ReserveCopies().
  Capacity answer_memory{kCopyBytesAtOnce};                     // See DriveScene.
  std::atomic<bool> backing_up =
      false;  // A backup takes the store's size in disk, so one at a time.
  std::atomic<bool> stopping = false;
};

// One RPC under way. Its caller has the role that it needs, and may use the session that it names.
struct Call {
  Backend& backend;
  Caller caller;
  std::function<bool()> client_gone;
  SessionAffinity::Left left;  // Null unless a proxy has routed the call by its session.

  // Why long work should stop, if it should: the client has gone, or its token has been revoked.
  absl::Status GoOn() const;

  // For work that makes about `copies` copies of a whole workspace, such as an export. It waits
  // until the server has that much memory to spare, and is RESOURCE_EXHAUSTED if that takes too
  // long.
  absl::StatusOr<Capacity::Share> ReserveCopies(const Workspace& workspace, size_t copies) const;

  // For streams that share in a session's live state: an error once that is on another replica.
  absl::Status CheckHome() const;
};

// Sends one response of a server-streaming RPC. CANCELLED if the client has gone.
template <typename Message>
using Send = absl::FunctionRef<absl::Status(const Message&)>;

// Sends one response of an exchange, and reads the next request in place of the handler's last.
// False if the client has no more.
template <typename Message>
using Reply = absl::FunctionRef<absl::StatusOr<bool>(const Message&)>;

// Writes the revision and epoch that every answer carries.
template <typename Response>
void Stamp(const View& view, Response& response) {
  response.set_revision(view.head.revision);
  response.set_epoch(view.head.epoch);
}

inline size_t PageSize(std::uint32_t asked, size_t most) {
  return std::min<size_t>(asked > 0 ? asked : 100, most);
}

absl::Status CheckBatchSize(const Backend& backend, std::string_view field, size_t size);

}  // namespace trackd
