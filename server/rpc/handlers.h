// One function for each RPC. The .proto files say what they do.
#pragma once

#include "server/rpc/backend.h"

// Every RPC of each service: whether it streams its responses, or both ways as an exchange, and the
// least role that may call it.
#define TRACKD_SESSION_RPCS(UNARY, STREAM, EXCHANGE) \
  UNARY(CreateSession, kEditor)                      \
  UNARY(ListSessions, kViewer)                       \
  UNARY(GetSession, kViewer)                         \
  UNARY(CopySession, kEditor)                        \
  UNARY(DeleteSession, kAdmin)                       \
  UNARY(GetCaller, kViewer)                          \
  UNARY(CancelWrite, kEditor)

#define TRACKD_UPLOAD_RPCS(UNARY, STREAM, EXCHANGE) \
  UNARY(StartUpload, kEditor)                       \
  UNARY(WriteUpload, kEditor)                       \
  UNARY(FinishUpload, kEditor)                      \
  UNARY(DeleteUpload, kEditor)

#define TRACKD_TRACK_RPCS(UNARY, STREAM, EXCHANGE) \
  UNARY(EditTrack, kEditor)                        \
  STREAM(GetTrack, kViewer)                        \
  UNARY(GetInterface, kViewer)                     \
  UNARY(GetNode, kViewer)                          \
  UNARY(ImportTrack, kEditor)                      \
  STREAM(ExportTrack, kViewer)                     \
  STREAM(ValidateTrack, kViewer)                   \
  STREAM(GetLaps, kViewer)

#define TRACKD_MESH_RPCS(UNARY, STREAM, EXCHANGE) \
  STREAM(AddMesh, kEditor)                        \
  UNARY(ListMeshes, kViewer)                      \
  UNARY(ListMeshObjects, kViewer)                 \
  STREAM(GetTriangles, kViewer)                   \
  UNARY(Snap, kViewer)

#define TRACKD_PLAN_RPCS(UNARY, STREAM, EXCHANGE) \
  STREAM(TraceRoad, kEditor)                      \
  STREAM(OptimizeLine, kEditor)

#define TRACKD_DRIVE_RPCS(UNARY, STREAM, EXCHANGE) \
  UNARY(GetSpeed, kBot)                            \
  UNARY(QueryCars, kBot)                           \
  EXCHANGE(Drive, kBot)                            \
  UNARY(FollowWaypoints, kBot)                     \
  UNARY(ChooseRoute, kBot)                         \
  UNARY(GetGrid, kBot)                             \
  UNARY(GetRespawn, kBot)                          \
  UNARY(ListVehicles, kViewer)

#define TRACKD_TRAFFIC_RPCS(UNARY, STREAM, EXCHANGE) \
  UNARY(UpdateBodies, kBot)                          \
  UNARY(ListBodies, kViewer)                         \
  UNARY(HoldVehicles, kBot)                          \
  EXCHANGE(RunTrains, kBot)

#define TRACKD_CAST_RPCS(UNARY, STREAM, EXCHANGE) \
  UNARY(Cast, kViewer)                            \
  UNARY(Scan, kViewer)

// Watch itself has no handler, as a handler holds a thread. See watch_streams.h.
#define TRACKD_WATCH_RPCS(UNARY, STREAM, EXCHANGE) \
  UNARY(UpdatePresence, kViewer)                   \
  UNARY(ListPresence, kViewer)

#define TRACKD_HISTORY_RPCS(UNARY, STREAM, EXCHANGE) \
  UNARY(Undo, kEditor)                               \
  UNARY(Redo, kEditor)                               \
  UNARY(ListCommits, kViewer)                        \
  STREAM(Diff, kViewer)                              \
  UNARY(Restore, kEditor)                            \
  UNARY(CreateCheckpoint, kEditor)                   \
  UNARY(ListCheckpoints, kViewer)                    \
  UNARY(DeleteCheckpoint, kEditor)                   \
  UNARY(TrimHistory, kAdmin)

#define TRACKD_ADMIN_RPCS(UNARY, STREAM, EXCHANGE) \
  UNARY(CreateToken, kAdmin)                       \
  UNARY(ListTokens, kAdmin)                        \
  UNARY(RevokeToken, kAdmin)                       \
  UNARY(ConfirmToken, kAdmin)                      \
  STREAM(Backup, kAdmin)

// A file that includes a service's messages is slow to compile, so each includes only its own.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define TRACKD_HANDLER(Rpc, Input, Output) \
  namespace v1 {                           \
  class Rpc##Request;                      \
  class Rpc##Response;                     \
  }                                        \
  absl::Status Handle(const Call& call, Input v1::Rpc##Request& request, Output);
// NOLINTEND(bugprone-macro-parentheses)
#define TRACKD_UNARY_HANDLER(Rpc, role) TRACKD_HANDLER(Rpc, const, v1::Rpc##Response& response)
#define TRACKD_STREAM_HANDLER(Rpc, role) TRACKD_HANDLER(Rpc, const, Send<v1::Rpc##Response> send)
#define TRACKD_EXCHANGE_HANDLER(Rpc, role) TRACKD_HANDLER(Rpc, , Reply<v1::Rpc##Response> reply)

namespace trackd {

TRACKD_SESSION_RPCS(TRACKD_UNARY_HANDLER, TRACKD_STREAM_HANDLER, TRACKD_EXCHANGE_HANDLER)
TRACKD_UPLOAD_RPCS(TRACKD_UNARY_HANDLER, TRACKD_STREAM_HANDLER, TRACKD_EXCHANGE_HANDLER)
TRACKD_TRACK_RPCS(TRACKD_UNARY_HANDLER, TRACKD_STREAM_HANDLER, TRACKD_EXCHANGE_HANDLER)
TRACKD_MESH_RPCS(TRACKD_UNARY_HANDLER, TRACKD_STREAM_HANDLER, TRACKD_EXCHANGE_HANDLER)
TRACKD_PLAN_RPCS(TRACKD_UNARY_HANDLER, TRACKD_STREAM_HANDLER, TRACKD_EXCHANGE_HANDLER)
TRACKD_DRIVE_RPCS(TRACKD_UNARY_HANDLER, TRACKD_STREAM_HANDLER, TRACKD_EXCHANGE_HANDLER)
TRACKD_TRAFFIC_RPCS(TRACKD_UNARY_HANDLER, TRACKD_STREAM_HANDLER, TRACKD_EXCHANGE_HANDLER)
TRACKD_CAST_RPCS(TRACKD_UNARY_HANDLER, TRACKD_STREAM_HANDLER, TRACKD_EXCHANGE_HANDLER)
TRACKD_WATCH_RPCS(TRACKD_UNARY_HANDLER, TRACKD_STREAM_HANDLER, TRACKD_EXCHANGE_HANDLER)
TRACKD_HISTORY_RPCS(TRACKD_UNARY_HANDLER, TRACKD_STREAM_HANDLER, TRACKD_EXCHANGE_HANDLER)
TRACKD_ADMIN_RPCS(TRACKD_UNARY_HANDLER, TRACKD_STREAM_HANDLER, TRACKD_EXCHANGE_HANDLER)

}  // namespace trackd
