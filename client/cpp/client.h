// A connection to a trackd server.
#pragma once

#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "trackd/v1/drive_service.pb.h"
#include "trackd/v1/mesh_service.pb.h"
#include "trackd/v1/session_service.pb.h"
#include "trackd/v1/track_service.pb.h"
#include "trackd/v1/upload_service.pb.h"

namespace trackd {

inline constexpr const char* kDefaultServer = "127.0.0.1:7450";

// Call() makes the RPC that takes its request, and blocks until that ends. An error keeps the
// server's reason: see ReasonOf(). Thread-safe.
class Client {
 public:
  template <typename Message>
  using Reader = absl::FunctionRef<void(const Message&)>;

  // `address` is HOST:PORT. Nothing is sent until the first call.
  explicit Client(const std::string& address);
  ~Client();

  absl::StatusOr<v1::CreateSessionResponse> Call(const v1::CreateSessionRequest& request) const;
  absl::StatusOr<v1::ListSessionsResponse> Call(const v1::ListSessionsRequest& request) const;
  absl::StatusOr<v1::GetSessionResponse> Call(const v1::GetSessionRequest& request) const;
  absl::StatusOr<v1::CopySessionResponse> Call(const v1::CopySessionRequest& request) const;
  absl::StatusOr<v1::DeleteSessionResponse> Call(const v1::DeleteSessionRequest& request) const;

  absl::StatusOr<v1::StartUploadResponse> Call(const v1::StartUploadRequest& request) const;
  absl::StatusOr<v1::WriteUploadResponse> Call(const v1::WriteUploadRequest& request) const;
  absl::StatusOr<v1::FinishUploadResponse> Call(const v1::FinishUploadRequest& request) const;
  absl::StatusOr<v1::DeleteUploadResponse> Call(const v1::DeleteUploadRequest& request) const;

  absl::StatusOr<v1::EditTrackResponse> Call(const v1::EditTrackRequest& request) const;
  absl::StatusOr<v1::GetInterfaceResponse> Call(const v1::GetInterfaceRequest& request) const;
  absl::StatusOr<v1::GetNodeResponse> Call(const v1::GetNodeRequest& request) const;
  absl::StatusOr<v1::ImportTrackResponse> Call(const v1::ImportTrackRequest& request) const;
  absl::Status Call(const v1::GetTrackRequest& request, Reader<v1::GetTrackResponse> read) const;
  absl::Status Call(const v1::ExportTrackRequest& request,
                    Reader<v1::ExportTrackResponse> read) const;

  absl::Status Call(const v1::AddMeshRequest& request, Reader<v1::AddMeshResponse> read) const;
  absl::StatusOr<v1::ListMeshesResponse> Call(const v1::ListMeshesRequest& request) const;
  absl::StatusOr<v1::ListMeshObjectsResponse> Call(const v1::ListMeshObjectsRequest& request) const;
  absl::StatusOr<v1::SnapResponse> Call(const v1::SnapRequest& request) const;

  absl::StatusOr<v1::GetSpeedResponse> Call(const v1::GetSpeedRequest& request) const;

 private:
  struct Stubs;

  std::unique_ptr<Stubs> stubs_;
};

}  // namespace trackd
