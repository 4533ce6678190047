// One function for each RPC. The .proto files say what they do.
#pragma once

#include "server/rpc/backend.h"

// Every RPC: its service, whether it streams its responses, or both ways as an exchange, and the
// least role that may call it. Watch has no handler, as a handler holds a thread. See
// watch_streams.h.
#define TRACKD_RPCS(RPC)                                \
  RPC(SessionService, CreateSession, Unary, kEditor)    \
  RPC(SessionService, ListSessions, Unary, kViewer)     \
  RPC(SessionService, GetSession, Unary, kViewer)       \
  RPC(SessionService, CopySession, Unary, kEditor)      \
  RPC(SessionService, DeleteSession, Unary, kAdmin)     \
  RPC(SessionService, GetCaller, Unary, kViewer)        \
  RPC(SessionService, CancelWrite, Unary, kEditor)      \
  RPC(UploadService, StartUpload, Unary, kEditor)       \
  RPC(UploadService, WriteUpload, Unary, kEditor)       \
  RPC(UploadService, FinishUpload, Unary, kEditor)      \
  RPC(UploadService, DeleteUpload, Unary, kEditor)      \
  RPC(TrackService, EditTrack, Unary, kEditor)          \
  RPC(TrackService, GetTrack, Stream, kViewer)          \
  RPC(TrackService, GetInterface, Unary, kViewer)       \
  RPC(TrackService, GetNode, Unary, kViewer)            \
  RPC(TrackService, ImportTrack, Unary, kEditor)        \
  RPC(TrackService, ExportTrack, Stream, kViewer)       \
  RPC(TrackService, ValidateTrack, Stream, kViewer)     \
  RPC(TrackService, GetLaps, Stream, kViewer)           \
  RPC(MeshService, AddMesh, Stream, kEditor)            \
  RPC(MeshService, ListMeshes, Unary, kViewer)          \
  RPC(MeshService, ListMeshObjects, Unary, kViewer)     \
  RPC(MeshService, GetTriangles, Stream, kViewer)       \
  RPC(MeshService, Snap, Unary, kViewer)                \
  RPC(PlanService, TraceRoad, Stream, kEditor)          \
  RPC(PlanService, TraceSurfaces, Stream, kEditor)      \
  RPC(PlanService, OptimizeLine, Stream, kEditor)       \
  RPC(DriveService, GetSpeed, Unary, kBot)              \
  RPC(DriveService, QueryCars, Unary, kBot)             \
  RPC(DriveService, Drive, Exchange, kBot)              \
  RPC(DriveService, FollowWaypoints, Unary, kBot)       \
  RPC(DriveService, ChooseRoute, Unary, kBot)           \
  RPC(DriveService, GetGrid, Unary, kBot)               \
  RPC(DriveService, GetRespawn, Unary, kBot)            \
  RPC(DriveService, GetPoses, Unary, kBot)              \
  RPC(DriveService, GetStandings, Unary, kViewer)       \
  RPC(DriveService, ListVehicles, Unary, kViewer)       \
  RPC(TrafficService, UpdateBodies, Unary, kBot)        \
  RPC(TrafficService, ListBodies, Unary, kViewer)       \
  RPC(TrafficService, HoldVehicles, Unary, kBot)        \
  RPC(TrafficService, RunTrains, Exchange, kBot)        \
  RPC(CastService, Cast, Unary, kViewer)                \
  RPC(CastService, Scan, Unary, kViewer)                \
  RPC(WatchService, UpdatePresence, Unary, kViewer)     \
  RPC(WatchService, ListPresence, Unary, kViewer)       \
  RPC(HistoryService, Undo, Unary, kEditor)             \
  RPC(HistoryService, Redo, Unary, kEditor)             \
  RPC(HistoryService, ListCommits, Unary, kViewer)      \
  RPC(HistoryService, Diff, Stream, kViewer)            \
  RPC(HistoryService, Restore, Unary, kEditor)          \
  RPC(HistoryService, CreateCheckpoint, Unary, kEditor) \
  RPC(HistoryService, ListCheckpoints, Unary, kViewer)  \
  RPC(HistoryService, DeleteCheckpoint, Unary, kEditor) \
  RPC(HistoryService, TrimHistory, Unary, kAdmin)       \
  RPC(AdminService, CreateToken, Unary, kAdmin)         \
  RPC(AdminService, ListTokens, Unary, kAdmin)          \
  RPC(AdminService, RevokeToken, Unary, kAdmin)         \
  RPC(AdminService, ConfirmToken, Unary, kAdmin)        \
  RPC(AdminService, Backup, Stream, kAdmin)

// A file that includes a service's messages is slow to compile, so each includes only its own.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define TRACKD_HANDLER(Service, Rpc, Shape, role) \
  namespace v1 {                                  \
  class Rpc##Request;                             \
  class Rpc##Response;                            \
  }                                               \
  Shape##Handler<v1::Rpc##Request, v1::Rpc##Response> Handle;
// NOLINTEND(bugprone-macro-parentheses)

namespace trackd {

template <typename Request, typename Response>
using UnaryHandler = absl::Status(const Call& call, const Request& request, Response& response);
template <typename Request, typename Response>
using StreamHandler = absl::Status(const Call& call, const Request& request, Send<Response> send);
template <typename Request, typename Response>
using ExchangeHandler = absl::Status(const Call& call, Request& request, Reply<Response> reply);

TRACKD_RPCS(TRACKD_HANDLER)

}  // namespace trackd
