#include "server/rpc/backend.h"

#include "core/errors/errors.h"

namespace trackd {

absl::Status Call::GoOn() const {
  if (client_gone()) return Error(reason::kCancelled, "the call was cancelled");
  if (backend.tokens.StillHolds(caller)) return absl::OkStatus();
  return Error(reason::kBadToken, "the token has been revoked, or the server now needs one");
}

absl::Status Call::CheckHome() const {
  if (left == nullptr || !*left) return absl::OkStatus();
  return Error(reason::kRerouted,
               "the proxy now sends this session to another replica; open the stream again");
}

absl::Status CheckBatchSize(const Backend& backend, std::string_view field, size_t size) {
  if (size <= backend.limits.max_batch) return absl::OkStatus();
  return Error(reason::kLimitExceeded,
               "{} has {} entries; this server's --max-batch is {}, so send them in parts", field,
               size, backend.limits.max_batch);
}

}  // namespace trackd
