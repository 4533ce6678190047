// One function for each RPC. The .proto files say what they do.
#pragma once

#include "server/rpc/backend.h"

// A file that includes a service's messages is slow to compile, so each includes only its own.
#define TRACKD_DECLARE_MESSAGES(Rpc) \
  namespace v1 {                     \
  class Rpc##Request;                \
  class Rpc##Response;               \
  }
#define TRACKD_UNARY_HANDLER(Rpc)                                        \
  TRACKD_DECLARE_MESSAGES(Rpc)                                           \
  absl::Status Handle(Backend& backend, const v1::Rpc##Request& request, \
                      v1::Rpc##Response& response)
#define TRACKD_STREAM_HANDLER(Rpc)                                       \
  TRACKD_DECLARE_MESSAGES(Rpc)                                           \
  absl::Status Handle(Backend& backend, const v1::Rpc##Request& request, \
                      const Stream<v1::Rpc##Response>& stream)

namespace trackd {

TRACKD_UNARY_HANDLER(CreateSession);
TRACKD_UNARY_HANDLER(ListSessions);
TRACKD_UNARY_HANDLER(GetSession);
TRACKD_UNARY_HANDLER(CopySession);
TRACKD_UNARY_HANDLER(DeleteSession);

TRACKD_UNARY_HANDLER(StartUpload);
TRACKD_UNARY_HANDLER(WriteUpload);
TRACKD_UNARY_HANDLER(FinishUpload);
TRACKD_UNARY_HANDLER(DeleteUpload);

TRACKD_UNARY_HANDLER(EditTrack);
TRACKD_STREAM_HANDLER(GetTrack);
TRACKD_UNARY_HANDLER(GetInterface);
TRACKD_UNARY_HANDLER(GetNode);
TRACKD_STREAM_HANDLER(ExportTrack);

// Unary, but it may have to wait its turn.
TRACKD_DECLARE_MESSAGES(ImportTrack)
absl::Status Handle(Backend& backend, const v1::ImportTrackRequest& request,
                    v1::ImportTrackResponse& response, const Cancelled& cancelled);

TRACKD_STREAM_HANDLER(AddMesh);
TRACKD_UNARY_HANDLER(ListMeshes);
TRACKD_UNARY_HANDLER(ListMeshObjects);
TRACKD_UNARY_HANDLER(Snap);

TRACKD_UNARY_HANDLER(GetSpeed);

}  // namespace trackd
