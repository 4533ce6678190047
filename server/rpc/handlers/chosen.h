// Reading a session at the revision that a request names.
#pragma once

#include "core/base/errors.h"
#include "server/rpc/backend.h"
#include "server/session/history.h"

namespace trackd {

// One revision of a session, as a request's `at` and `min_revision` choose it.
struct Chosen {
  Capacity::Share memory;  // For what is made from it.
  std::shared_ptr<const View> latest;
  PastWorkspace past;

  template <typename Response>
  void Stamp(Response& response) const {
    response.set_revision(past.revision);
    response.set_epoch(latest->head.epoch);
  }
};

template <typename Request>
absl::StatusOr<Chosen> Choose(const Call& call, const Request& request) {
  Chosen chosen;
  ASSIGN_OR_RETURN(chosen.latest,
                   call.backend.sessions.Read(request.session(), request.min_revision()));
  // An export is made whole before it is sent. An earlier revision is rebuilt.
  const size_t copies = (requires { request.format(); } ? 3 : 0) + (request.has_at() ? 1 : 0);
  ASSIGN_OR_RETURN(chosen.memory, call.ReserveCopies(chosen.latest->workspace, copies));
  ASSIGN_OR_RETURN(chosen.past, WorkspaceAt(call.backend.store, *chosen.latest, request.at()));
  return chosen;
}

}  // namespace trackd
