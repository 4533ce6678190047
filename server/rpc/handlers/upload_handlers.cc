#include "core/base/errors.h"
#include "server/rpc/handlers.h"
#include "trackd/v1/upload_service.pb.h"

namespace trackd {

absl::Status Handle(const Call& call, const v1::StartUploadRequest& request,
                    v1::StartUploadResponse& response) {
  RETURN_IF_ERROR(CheckSessionName(request.session()));
  ASSIGN_OR_RETURN(*response.mutable_upload_id(),
                   call.backend.uploads.Start(request.session(), request.size_bytes()));
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::WriteUploadRequest& request,
                    v1::WriteUploadResponse& response) {
  ASSIGN_OR_RETURN(const std::uint64_t received,
                   call.backend.uploads.Write(request.session(), request.upload_id(),
                                              request.offset_bytes(), request.data()));
  response.set_received_bytes(received);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::FinishUploadRequest& request,
                    v1::FinishUploadResponse& /*response*/) {
  return call.backend.uploads.Finish(request.session(), request.upload_id(), request.sha256());
}

absl::Status Handle(const Call& call, const v1::DeleteUploadRequest& request,
                    v1::DeleteUploadResponse& /*response*/) {
  return call.backend.uploads.Delete(request.session(), request.upload_id());
}

}  // namespace trackd
