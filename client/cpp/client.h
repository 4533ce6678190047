// A connection to a trackd server.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "client/cpp/exchange.h"
#include "trackd/v1/admin_service.pb.h"
#include "trackd/v1/cast_service.pb.h"
#include "trackd/v1/drive_service.pb.h"
#include "trackd/v1/history_service.pb.h"
#include "trackd/v1/mesh_service.pb.h"
#include "trackd/v1/plan_service.pb.h"
#include "trackd/v1/session_service.pb.h"
#include "trackd/v1/track_service.pb.h"
#include "trackd/v1/upload_service.pb.h"
#include "trackd/v1/watch_service.pb.h"

namespace trackd {

struct ClientOptions {
  std::string address = "127.0.0.1:7450";  // HOST:PORT.
  std::string token;
  std::string author;  // Counts only on a server that has no tokens.
  bool tls = false;
  std::string trusted_certificates;  // In PEM. Empty means the system's.
};

// Ends streaming calls from another thread: the one under way, and all later ones.
class Canceller {
 public:
  void Cancel();
  bool cancelled() const;

  // For Client: what ends the call that is under way, or empty.
  void Attach(std::function<void()> end);

 private:
  mutable absl::Mutex mutex_;
  bool cancelled_ ABSL_GUARDED_BY(mutex_) = false;
  std::function<void()> end_ ABSL_GUARDED_BY(mutex_);
};

// Call() makes the RPC that takes its request, and blocks until that ends. An error keeps the
// server's reason: see ReasonOf(). A request's session also goes in the header trackd-session, for
// a proxy to route by. Thread-safe.
class Client {
 public:
  template <typename Message>
  using Reader = absl::FunctionRef<void(const Message&)>;

  // Nothing is sent until the first call.
  explicit Client(ClientOptions options);
  ~Client();

  // OK if the server says within `timeout` that it is serving. It needs no token. `service` is
  // a name for gRPC's health service, where the empty one stands for the whole server.
  absl::Status CheckHealth(absl::Duration timeout, const std::string& service = "") const;

  absl::StatusOr<v1::CreateSessionResponse> Call(const v1::CreateSessionRequest& request) const;
  absl::StatusOr<v1::ListSessionsResponse> Call(const v1::ListSessionsRequest& request) const;
  absl::StatusOr<v1::GetSessionResponse> Call(const v1::GetSessionRequest& request) const;
  absl::StatusOr<v1::CopySessionResponse> Call(const v1::CopySessionRequest& request) const;
  absl::StatusOr<v1::DeleteSessionResponse> Call(const v1::DeleteSessionRequest& request) const;
  absl::StatusOr<v1::GetCallerResponse> Call(const v1::GetCallerRequest& request) const;

  absl::StatusOr<v1::StartUploadResponse> Call(const v1::StartUploadRequest& request) const;
  absl::StatusOr<v1::WriteUploadResponse> Call(const v1::WriteUploadRequest& request) const;
  absl::StatusOr<v1::FinishUploadResponse> Call(const v1::FinishUploadRequest& request) const;
  absl::StatusOr<v1::DeleteUploadResponse> Call(const v1::DeleteUploadRequest& request) const;

  absl::StatusOr<v1::EditTrackResponse> Call(const v1::EditTrackRequest& request) const;
  absl::StatusOr<v1::GetInterfaceResponse> Call(const v1::GetInterfaceRequest& request) const;
  absl::StatusOr<v1::GetNodeResponse> Call(const v1::GetNodeRequest& request) const;
  absl::StatusOr<v1::ImportTrackResponse> Call(const v1::ImportTrackRequest& request) const;
  absl::Status Call(const v1::GetTrackRequest& request, Reader<v1::GetTrackResponse> read,
                    Canceller* canceller = nullptr) const;
  absl::Status Call(const v1::ExportTrackRequest& request, Reader<v1::ExportTrackResponse> read,
                    Canceller* canceller = nullptr) const;
  absl::Status Call(const v1::ValidateTrackRequest& request, Reader<v1::ValidateTrackResponse> read,
                    Canceller* canceller = nullptr) const;
  absl::Status Call(const v1::GetLapsRequest& request, Reader<v1::GetLapsResponse> read,
                    Canceller* canceller = nullptr) const;

  absl::Status Call(const v1::AddMeshRequest& request, Reader<v1::AddMeshResponse> read,
                    Canceller* canceller = nullptr) const;
  absl::StatusOr<v1::ListMeshesResponse> Call(const v1::ListMeshesRequest& request) const;
  absl::StatusOr<v1::ListMeshObjectsResponse> Call(const v1::ListMeshObjectsRequest& request) const;
  absl::Status Call(const v1::GetTrianglesRequest& request, Reader<v1::GetTrianglesResponse> read,
                    Canceller* canceller = nullptr) const;
  absl::StatusOr<v1::SnapResponse> Call(const v1::SnapRequest& request) const;

  absl::Status Call(const v1::TraceRoadRequest& request, Reader<v1::TraceRoadResponse> read,
                    Canceller* canceller = nullptr) const;
  absl::Status Call(const v1::OptimizeLineRequest& request, Reader<v1::OptimizeLineResponse> read,
                    Canceller* canceller = nullptr) const;

  absl::StatusOr<v1::GetSpeedResponse> Call(const v1::GetSpeedRequest& request) const;
  absl::StatusOr<v1::QueryCarsResponse> Call(const v1::QueryCarsRequest& request) const;
  absl::StatusOr<v1::FollowWaypointsResponse> Call(const v1::FollowWaypointsRequest& request) const;
  absl::StatusOr<v1::ChooseRouteResponse> Call(const v1::ChooseRouteRequest& request) const;
  absl::StatusOr<v1::GetGridResponse> Call(const v1::GetGridRequest& request) const;
  absl::StatusOr<v1::GetRespawnResponse> Call(const v1::GetRespawnRequest& request) const;
  absl::StatusOr<v1::ListVehiclesResponse> Call(const v1::ListVehiclesRequest& request) const;
  // This client must outlive the streams. Each opens with its first request.
  std::unique_ptr<DriveStream> OpenDrive() const;
  std::unique_ptr<TrainStream> OpenTrains() const;

  absl::StatusOr<v1::UpdateBodiesResponse> Call(const v1::UpdateBodiesRequest& request) const;
  absl::StatusOr<v1::ListBodiesResponse> Call(const v1::ListBodiesRequest& request) const;
  absl::StatusOr<v1::HoldVehiclesResponse> Call(const v1::HoldVehiclesRequest& request) const;
  absl::StatusOr<v1::CastResponse> Call(const v1::CastRequest& request) const;
  absl::StatusOr<v1::ScanResponse> Call(const v1::ScanRequest& request) const;

  absl::StatusOr<v1::UpdatePresenceResponse> Call(const v1::UpdatePresenceRequest& request) const;
  absl::StatusOr<v1::ListPresenceResponse> Call(const v1::ListPresenceRequest& request) const;
  absl::Status Call(const v1::WatchRequest& request, Reader<v1::WatchResponse> read,
                    Canceller* canceller = nullptr) const;

  absl::StatusOr<v1::UndoResponse> Call(const v1::UndoRequest& request) const;
  absl::StatusOr<v1::RedoResponse> Call(const v1::RedoRequest& request) const;
  absl::StatusOr<v1::ListCommitsResponse> Call(const v1::ListCommitsRequest& request) const;
  absl::StatusOr<v1::RestoreResponse> Call(const v1::RestoreRequest& request) const;
  absl::StatusOr<v1::CreateCheckpointResponse> Call(
      const v1::CreateCheckpointRequest& request) const;
  absl::StatusOr<v1::ListCheckpointsResponse> Call(const v1::ListCheckpointsRequest& request) const;
  absl::StatusOr<v1::DeleteCheckpointResponse> Call(
      const v1::DeleteCheckpointRequest& request) const;
  absl::StatusOr<v1::TrimHistoryResponse> Call(const v1::TrimHistoryRequest& request) const;
  absl::Status Call(const v1::DiffRequest& request, Reader<v1::DiffResponse> read,
                    Canceller* canceller = nullptr) const;

  absl::StatusOr<v1::CreateTokenResponse> Call(const v1::CreateTokenRequest& request) const;
  absl::StatusOr<v1::ListTokensResponse> Call(const v1::ListTokensRequest& request) const;
  absl::StatusOr<v1::RevokeTokenResponse> Call(const v1::RevokeTokenRequest& request) const;
  absl::StatusOr<v1::ConfirmTokenResponse> Call(const v1::ConfirmTokenRequest& request) const;
  absl::Status Call(const v1::BackupRequest& request, Reader<v1::BackupResponse> read,
                    Canceller* canceller = nullptr) const;

 private:
  struct Stubs;
  template <typename Request, typename Response>
  class Remote;

  std::unique_ptr<Stubs> stubs_;
};

}  // namespace trackd
