#include "core/base/errors.h"
#include "proto/codec/model_codec.h"
#include "server/rpc/handlers.h"
#include "trackd/v1/session_service.pb.h"

namespace trackd {
namespace {

void EncodeHead(const SessionHead& head, v1::Session* message) {
  message->set_name(head.name);
  message->set_revision(head.revision);
  message->set_epoch(head.epoch);
  Encode(head.created, message->mutable_create_time());
  Encode(head.updated, message->mutable_update_time());
}

// Up to `limit` of the sessions that the caller may use, after this name.
absl::StatusOr<std::vector<SessionHead>> ListVisible(const Call& call, std::string after,
                                                     size_t limit) {
  std::vector<SessionHead> visible;
  while (visible.size() < limit) {
    ASSIGN_OR_RETURN(const std::vector<SessionHead> heads, call.backend.store.List(after, 1000));
    if (heads.empty()) break;
    after = heads.back().name;
    for (const SessionHead& head : heads) {
      if (visible.size() < limit && call.caller.MayUse(head.name)) visible.push_back(head);
    }
  }
  return visible;
}

}  // namespace

absl::Status Handle(const Call& call, const v1::CreateSessionRequest& request,
                    v1::CreateSessionResponse& response) {
  ASSIGN_OR_RETURN(const SessionHead head, call.backend.sessions.Create(request.session()));
  EncodeHead(head, response.mutable_session());
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ListSessionsRequest& request,
                    v1::ListSessionsResponse& response) {
  const size_t page_size = PageSize(request.page_size(), 1000);
  ASSIGN_OR_RETURN(std::vector<SessionHead> heads,
                   ListVisible(call, request.page_token(), page_size + 1));
  if (heads.size() > page_size) {
    heads.pop_back();
    response.set_next_page_token(heads.back().name);
  }
  for (const SessionHead& head : heads) EncodeHead(head, response.add_sessions());
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::GetSessionRequest& request,
                    v1::GetSessionResponse& response) {
  ASSIGN_OR_RETURN(const auto view, call.backend.sessions.Read(request.session()));
  EncodeHead(view->head, response.mutable_session());
  Encode(view->workspace.settings, response.mutable_settings());
  const Layout& layout = view->layout();
  response.set_path_count(layout.paths().size());
  response.set_interface_count(layout.sections().size());
  response.set_mesh_count(view->workspace.meshes.size());
  if (!layout.paths().empty()) response.set_length_m(layout.paths()[0].length_m);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::CopySessionRequest& request,
                    v1::CopySessionResponse& response) {
  RETURN_IF_ERROR(call.caller.CheckScope(request.new_session()));
  ASSIGN_OR_RETURN(const auto view, call.backend.sessions.ReadLatest(request.session()));
  ASSIGN_OR_RETURN(const Capacity::Share memory, call.ReserveCopies(view->workspace, 2));
  ASSIGN_OR_RETURN(
      const SessionHead head,
      call.backend.sessions.Create(request.new_session(), view->workspace, view->head.revision));
  EncodeHead(head, response.mutable_session());
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::DeleteSessionRequest& request,
                    v1::DeleteSessionResponse& /*response*/) {
  return call.backend.sessions.Delete(request.session());
}

absl::Status Handle(const Call& call, const v1::GetCallerRequest& /*request*/,
                    v1::GetCallerResponse& response) {
  const Caller& caller = call.caller;
  response.set_name(caller.author);
  response.set_role(static_cast<v1::Role>(caller.role));
  response.mutable_sessions()->Assign(caller.sessions.begin(), caller.sessions.end());
  response.set_has_token(!caller.token_id.empty());
  return absl::OkStatus();
}

}  // namespace trackd
