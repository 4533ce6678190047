// What the handlers work with. They decode, call core or a session, and encode; they know nothing
// of gRPC, which keeps them quick to compile.
#pragma once

#include <functional>
#include <semaphore>

#include "server/import/mesh_importer.h"
#include "server/import/uploads.h"
#include "server/session/sessions.h"

namespace trackd {

struct RequestLimits {
  size_t max_batch = 16'384;
  std::uint64_t max_upload_bytes = 512 << 20;  // For all the files of one import together.
  ImportLimits import;
};

struct Backend {
  static constexpr int kImportsAtOnce = 2;

  Sessions& sessions;
  Uploads& uploads;
  RequestLimits limits;
  std::string program;  // What to run as the import worker.
  // An import holds its files in memory, so others wait their turn.
  std::counting_semaphore<kImportsAtOnce> import_turns{kImportsAtOnce};
};

// Whether the client has gone, or the server is stopping.
using Cancelled = std::function<bool()>;

// The response of a server-streaming RPC.
template <typename Message>
struct Stream {
  std::function<absl::Status(const Message&)> send;  // CANCELLED if the client has gone.
  Cancelled cancelled;
};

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
