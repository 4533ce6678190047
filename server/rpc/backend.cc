#include "server/rpc/backend.h"

#include "core/base/errors.h"
#include "proto/codec/reasons.h"

namespace trackd {

absl::Status Call::GoOn() const {
  if (client_gone()) return Error(reason::kCancelled, "the call was cancelled");
  if (backend.tokens.StillHolds(caller)) return absl::OkStatus();
  return Error(reason::kBadToken, "the token has been revoked, or the server now needs one");
}

absl::StatusOr<Capacity::Share> Call::ReserveCopies(const Workspace& workspace,
                                                    size_t copies) const {
  constexpr size_t kInterfaceBytes = 1024;  // With its indexes, or as text.
  constexpr size_t kSmallBytes = 4 << 20;
  constexpr std::chrono::seconds kPatience(30);
  const Track& track = workspace.track;
  const size_t bytes =
      copies * (track.interfaces().size() * kInterfaceBytes + track.attribute_bytes());
  if (bytes < kSmallBytes) return nullptr;
  if (Capacity::Share share = backend.copy_memory.TryTake(bytes, kPatience)) return share;
  return Error(reason::kRateLimited,
               "other calls that copy large sessions have held the server's {} MB for that for {} "
               "s; try again later",
               Backend::kCopyBytesAtOnce >> 20, kPatience.count());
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
