// The RPC that settles a write whose caller has stopped waiting for it.
#include <google/protobuf/wrappers.pb.h>

#include "core/base/errors.h"
#include "server/rpc/handlers.h"
#include "server/rpc/handlers/writes.h"
#include "trackd/v1/change.pb.h"
#include "trackd/v1/session_service.pb.h"

namespace trackd {
namespace {

// A write's response is kept for an hour, but its commit has its id for as long as that is kept.
absl::Status FindInHistory(const Call& call, const v1::CancelWriteRequest& request,
                           v1::CancelWriteResponse& response) {
  const auto view = call.backend.sessions.ReadLatest(request.session());
  if (!view.ok()) return absl::IsNotFound(view.status()) ? absl::OkStatus() : view.status();
  const SessionHead& head = (*view)->head;
  v1::Commit commit;
  return call.backend.store.ScanCommits(head, call.caller.author, [&](std::string_view info) {
    if (!commit.ParseFromArray(info.data(), static_cast<int>(info.size())) ||
        commit.request_id() != request.request_id())
      return true;
    response.set_revision(commit.revision());
    response.set_epoch(head.epoch);
    response.set_committed(true);
    return false;
  });
}

}  // namespace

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
  if (!made) return FindInHistory(call, request, response);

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
