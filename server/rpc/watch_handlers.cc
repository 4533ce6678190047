#include "core/base/errors.h"
#include "proto/codec/reasons.h"
#include "server/rpc/handlers.h"
#include "server/session/watch.h"

namespace trackd {

absl::Status Handle(const Call& call, const v1::WatchRequest& request,
                    Send<v1::WatchResponse> send) {
  Sessions& sessions = call.backend.sessions;
  ASSIGN_OR_RETURN(std::shared_ptr<Session> session, sessions.Open(request.session()));
  // The cursor may come from a server that is ahead of this one.
  if (const SessionHead head = session->Current()->head;
      !request.epoch().empty() &&
      (request.epoch() != head.epoch || request.after_revision() > head.revision)) {
    ASSIGN_OR_RETURN(session, sessions.OpenLatest(request.session()));
  }
  return Follow(*session, request, send, [&] {
    RETURN_IF_ERROR(call.CheckHome());
    return call.backend.stopping
               ? Error(reason::kStopping, "the server is stopping; watch again to resume")
               : call.GoOn();
  });
}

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
