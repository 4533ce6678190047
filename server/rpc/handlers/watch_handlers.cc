#include "core/base/errors.h"
#include "server/rpc/handlers.h"
#include "trackd/v1/watch_service.pb.h"

namespace trackd {

absl::Status Handle(const Call& call, const v1::UpdatePresenceRequest& request,
                    v1::UpdatePresenceResponse& /*response*/) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Session> session,
                   call.backend.sessions.Open(request.session()));
  if (request.leave()) {
    session->presence().Leave(call.caller.author, request.presence().id());
  } else {
    RETURN_IF_ERROR(session->presence().Update(call.caller.author, request.presence(),
                                               session->context().clock()));
  }
  session->feed().Ring();
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ListPresenceRequest& request,
                    v1::ListPresenceResponse& response) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Session> session,
                   call.backend.sessions.Open(request.session()));
  *response.mutable_present() = session->presence().List(session->context().clock())->present();
  return absl::OkStatus();
}

}  // namespace trackd
