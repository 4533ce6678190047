// The loop of every RPC that answers one session's requests in turn.
#pragma once

#include "core/base/errors.h"
#include "core/base/text.h"
#include "server/rpc/backend.h"

namespace trackd {

// Calls `answer(session, view, response)` for each request. The response is the last one, so that
// its memory is used again.
template <typename Request, typename Response, typename Answer>
absl::Status AnswerEach(const Call& call, Request& request, Reply<Response> reply,
                        const Answer& answer) {
  const std::string name = std::exchange(*request.mutable_session(), {});
  for (Response response;;) {
    if (!request.session().empty() && request.session() != name) {
      return Invalid("session is {}, and this stream is for {}; open another",
                     Quote(request.session()), Quote(name));
    }
    {
      // A stream that waits for its next request holds neither a revision nor its session.
      ASSIGN_OR_RETURN(const auto session, call.backend.sessions.Open(name));
      ASSIGN_OR_RETURN(const auto view, session->AtLeast(request.min_revision()));
      RETURN_IF_ERROR(answer(*session, *view, response));
      Stamp(*view, response);
    }
    ASSIGN_OR_RETURN(const bool more, reply(response));
    if (!more) return absl::OkStatus();
    RETURN_IF_ERROR(call.CheckHome());
  }
}

}  // namespace trackd
