#include "core/errors/errors.h"
#include "proto/model_codec.h"
#include "server/rpc/handlers.h"
#include "trackd/v1/session_service.pb.h"

namespace trackd {
namespace {

void EncodeTime(absl::Time time, google::protobuf::Timestamp* message) {
  // The store keeps microseconds, and a time should read the same after a restart.
  const timespec parts = absl::ToTimespec(absl::FromUnixMicros(absl::ToUnixMicros(time)));
  message->set_seconds(parts.tv_sec);
  message->set_nanos(static_cast<std::int32_t>(parts.tv_nsec));
}

void EncodeHead(const SessionHead& head, v1::Session* message) {
  message->set_name(head.name);
  message->set_revision(head.revision);
  message->set_epoch(head.epoch);
  EncodeTime(head.created, message->mutable_create_time());
  EncodeTime(head.updated, message->mutable_update_time());
}

}  // namespace

absl::Status Handle(Backend& backend, const v1::CreateSessionRequest& request,
                    v1::CreateSessionResponse& response) {
  ASSIGN_OR_RETURN(const SessionHead head, backend.sessions.Create(request.session()));
  EncodeHead(head, response.mutable_session());
  return absl::OkStatus();
}

absl::Status Handle(Backend& backend, const v1::ListSessionsRequest& request,
                    v1::ListSessionsResponse& response) {
  const size_t page_size = PageSize(request.page_size(), 1000);
  ASSIGN_OR_RETURN(std::vector<SessionHead> heads,
                   backend.sessions.List(request.page_token(), page_size + 1));
  if (heads.size() > page_size) {
    heads.pop_back();
    response.set_next_page_token(heads.back().name);
  }
  for (const SessionHead& head : heads) EncodeHead(head, response.add_sessions());
  return absl::OkStatus();
}

absl::Status Handle(Backend& backend, const v1::GetSessionRequest& request,
                    v1::GetSessionResponse& response) {
  ASSIGN_OR_RETURN(const auto view, backend.sessions.Read(request.session()));
  EncodeHead(view->head, response.mutable_session());
  Encode(view->workspace.settings, response.mutable_settings());
  const Layout& layout = view->layout();
  response.set_path_count(layout.paths().size());
  response.set_interface_count(layout.sections().size());
  response.set_mesh_count(view->workspace.meshes.size());
  if (!layout.paths().empty()) response.set_length_m(layout.paths()[0].length_m);
  return absl::OkStatus();
}

absl::Status Handle(Backend& backend, const v1::CopySessionRequest& request,
                    v1::CopySessionResponse& response) {
  ASSIGN_OR_RETURN(const auto view, backend.sessions.Read(request.session()));
  ASSIGN_OR_RETURN(
      const SessionHead head,
      backend.sessions.Create(request.new_session(), view->workspace, view->head.revision));
  EncodeHead(head, response.mutable_session());
  return absl::OkStatus();
}

absl::Status Handle(Backend& backend, const v1::DeleteSessionRequest& request,
                    v1::DeleteSessionResponse& /*response*/) {
  return backend.sessions.Delete(request.session());
}

}  // namespace trackd
