#include "core/errors/errors.h"
#include "proto/drive_codec.h"
#include "server/rpc/handlers.h"

namespace trackd {

absl::Status Handle(const Call& call, const v1::GetSpeedRequest& request,
                    v1::GetSpeedResponse& response) {
  ASSIGN_OR_RETURN(const auto view,
                   call.backend.sessions.Read(request.session(), request.min_revision()));
  ASSIGN_OR_RETURN(const SpeedQuery query, Decode(request));
  ASSIGN_OR_RETURN(const SpeedAnswer answer, view->guide->Answer(view->pose(), query));
  Stamp(*view, response);
  Encode(answer, &response);
  return absl::OkStatus();
}

}  // namespace trackd
