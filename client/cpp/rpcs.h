// The RPCs that Client::Call() makes, one to a line, with what a client must know of each.
#pragma once

#include <cstdint>

namespace trackd {

// How long a call may take, unless the caller has given a timeout.
enum class CallPace : std::uint8_t {
  kQuick,    // It is answered within kQuickTimeout.
  kSlow,     // It may take any time, but is never silent for kSlowTimeout.
  kEndless,  // Its first message comes within kQuickTimeout, and later ones whenever there is news.
};

// What a call does to the server's store.
enum class Effect : std::uint8_t {
  kNone,    // Nothing. It reads, or changes only live state.
  kChange,  // It makes a change that has no request id, and so cannot be settled.
  kCommit,  // It makes a commit, which CancelWrite can settle.
};

struct Rpc {
  const char* path;
  CallPace pace;
  Effect effect;
};

}  // namespace trackd

#define TRACKD_CLIENT_RPCS(UNARY, STREAM)          \
  UNARY(Session, CreateSession, kQuick, kChange)   \
  UNARY(Session, ListSessions, kQuick, kNone)      \
  UNARY(Session, GetSession, kQuick, kNone)        \
  UNARY(Session, CopySession, kSlow, kChange)      \
  UNARY(Session, DeleteSession, kSlow, kChange)    \
  UNARY(Session, GetCaller, kQuick, kNone)         \
  UNARY(Session, CancelWrite, kQuick, kNone)       \
  UNARY(Upload, StartUpload, kQuick, kNone)        \
  UNARY(Upload, WriteUpload, kQuick, kNone)        \
  UNARY(Upload, FinishUpload, kQuick, kNone)       \
  UNARY(Upload, DeleteUpload, kQuick, kNone)       \
  UNARY(Track, EditTrack, kQuick, kCommit)         \
  UNARY(Track, GetInterface, kQuick, kNone)        \
  UNARY(Track, GetNode, kQuick, kNone)             \
  UNARY(Track, ImportTrack, kSlow, kCommit)        \
  STREAM(Track, GetTrack, kSlow, kNone)            \
  STREAM(Track, ExportTrack, kSlow, kNone)         \
  STREAM(Track, ValidateTrack, kSlow, kNone)       \
  STREAM(Track, GetLaps, kSlow, kNone)             \
  STREAM(Mesh, AddMesh, kSlow, kCommit)            \
  UNARY(Mesh, ListMeshes, kQuick, kNone)           \
  UNARY(Mesh, ListMeshObjects, kQuick, kNone)      \
  STREAM(Mesh, GetTriangles, kSlow, kNone)         \
  UNARY(Mesh, Snap, kQuick, kNone)                 \
  STREAM(Plan, TraceRoad, kSlow, kCommit)          \
  STREAM(Plan, TraceSurfaces, kSlow, kCommit)      \
  STREAM(Plan, OptimizeLine, kSlow, kCommit)       \
  UNARY(Drive, GetSpeed, kQuick, kNone)            \
  UNARY(Drive, QueryCars, kQuick, kNone)           \
  UNARY(Drive, FollowWaypoints, kQuick, kNone)     \
  UNARY(Drive, ChooseRoute, kQuick, kNone)         \
  UNARY(Drive, GetGrid, kQuick, kNone)             \
  UNARY(Drive, GetRespawn, kQuick, kNone)          \
  UNARY(Drive, GetPoses, kQuick, kNone)            \
  UNARY(Drive, GetStandings, kQuick, kNone)        \
  UNARY(Drive, ListVehicles, kQuick, kNone)        \
  UNARY(Traffic, UpdateBodies, kQuick, kNone)      \
  UNARY(Traffic, ListBodies, kQuick, kNone)        \
  UNARY(Traffic, HoldVehicles, kQuick, kNone)      \
  UNARY(Cast, Cast, kQuick, kNone)                 \
  UNARY(Cast, Scan, kQuick, kNone)                 \
  STREAM(Watch, Watch, kEndless, kNone)            \
  UNARY(Watch, UpdatePresence, kQuick, kNone)      \
  UNARY(Watch, ListPresence, kQuick, kNone)        \
  UNARY(History, Undo, kQuick, kCommit)            \
  UNARY(History, Redo, kQuick, kCommit)            \
  UNARY(History, ListCommits, kQuick, kNone)       \
  STREAM(History, Diff, kSlow, kNone)              \
  UNARY(History, Restore, kSlow, kCommit)          \
  UNARY(History, CreateCheckpoint, kSlow, kChange) \
  UNARY(History, ListCheckpoints, kQuick, kNone)   \
  UNARY(History, DeleteCheckpoint, kSlow, kChange) \
  UNARY(History, TrimHistory, kSlow, kChange)      \
  UNARY(Admin, CreateToken, kQuick, kChange)       \
  UNARY(Admin, ListTokens, kQuick, kNone)          \
  UNARY(Admin, RevokeToken, kQuick, kChange)       \
  UNARY(Admin, ConfirmToken, kQuick, kChange)      \
  STREAM(Admin, Backup, kSlow, kNone)
