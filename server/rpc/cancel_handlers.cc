// The RPC that settles a write whose caller has stopped waiting for it.
#include <google/protobuf/wrappers.pb.h>

#include "core/base/errors.h"
#include "server/rpc/handlers.h"
#include "server/rpc/writes.h"
#include "trackd/v1/session_service.pb.h"

namespace trackd {

absl::Status Handle(const Call& call, const v1::CancelWriteRequest& request,
                    v1::CancelWriteResponse& response) {
  RETURN_IF_ERROR(CheckSessionName(request.session()));
  if (request.request_id().empty() || request.request_id().size() > kMaxRequestIdBytes) {
    return Invalid("request_id has {} bytes; it must have 1 to {}", request.request_id().size(),
                   kMaxRequestIdBytes);
  }
  Sessions& sessions = call.backend.sessions;
  ASSIGN_OR_RETURN(
      std::optional<std::string> made,
      call.backend.store.Cancel({request.session(), call.caller.author, request.request_id()},
                                sessions.context().clock()));
  if (!made) return absl::OkStatus();

  // The commit may be another server's, and must be visible here before it is acknowledged.
  ASSIGN_OR_RETURN(const auto view, sessions.ReadLatest(request.session()));
  // Field 1 of every write's response is its revision.
  google::protobuf::UInt64Value revision;
  RETURN_IF_ERROR(ParseResponse(*made, revision));
  response.set_revision(revision.value());
  response.set_epoch(view->head.epoch);
  response.set_committed(true);
  response.set_response(*std::move(made));
  return absl::OkStatus();
}

}  // namespace trackd
