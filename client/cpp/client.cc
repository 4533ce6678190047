// The clients' only file that includes gRPC, which is slow to compile.
#include "client/cpp/client.h"

#include <grpcpp/grpcpp.h>

#include "core/errors/errors.h"
#include "proto/status_codec.h"
#include "trackd/v1/drive_service.grpc.pb.h"
#include "trackd/v1/mesh_service.grpc.pb.h"
#include "trackd/v1/session_service.grpc.pb.h"
#include "trackd/v1/track_service.grpc.pb.h"
#include "trackd/v1/upload_service.grpc.pb.h"

namespace trackd {
namespace {

std::shared_ptr<grpc::Channel> Connect(const std::string& address) {
  grpc::ChannelArguments arguments;
  // A connection of its own, so that a new client does not inherit another's back-off.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // gRPC would send even these through the environment's http_proxy.
  if (address.starts_with("127.") || address.starts_with("localhost:") ||
      address.starts_with("[::1]")) {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  }
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

}  // namespace

struct Client::Stubs {
  explicit Stubs(std::string server) : address(std::move(server)) {}

  absl::Status Check(const grpc::Status& status) const {
    if (status.ok()) return absl::OkStatus();
    absl::Status decoded =
        Decode(WireStatus{status.error_code(), status.error_message(), status.error_details()});
    if (!absl::IsUnavailable(decoded) || !ReasonOf(decoded).empty()) return decoded;
    return Within(fmt::format("cannot reach trackd at {}; check that it is running there", address),
                  decoded);
  }

  template <typename Response>
  absl::Status Drain(grpc::ClientReader<Response>& stream, Reader<Response> read) const {
    for (Response message; stream.Read(&message);) read(message);
    return Check(stream.Finish());
  }

  std::string address;
  std::shared_ptr<grpc::Channel> channel = Connect(address);
  v1::SessionService::Stub session{channel};
  v1::UploadService::Stub upload{channel};
  v1::TrackService::Stub track{channel};
  v1::MeshService::Stub mesh{channel};
  v1::DriveService::Stub drive{channel};
};

Client::Client(const std::string& address) : stubs_(std::make_unique<Stubs>(address)) {}
Client::~Client() = default;

#define TRACKD_UNARY(service, Rpc)                                                        \
  absl::StatusOr<v1::Rpc##Response> Client::Call(const v1::Rpc##Request& request) const { \
    grpc::ClientContext context;                                                          \
    v1::Rpc##Response response;                                                           \
    RETURN_IF_ERROR(stubs_->Check(stubs_->service.Rpc(&context, request, &response)));    \
    return response;                                                                      \
  }

#define TRACKD_STREAM(service, Rpc)                                                          \
  absl::Status Client::Call(const v1::Rpc##Request& request, Reader<v1::Rpc##Response> read) \
      const {                                                                                \
    grpc::ClientContext context;                                                             \
    return stubs_->Drain(*stubs_->service.Rpc(&context, request), read);                     \
  }

TRACKD_UNARY(session, CreateSession)
TRACKD_UNARY(session, ListSessions)
TRACKD_UNARY(session, GetSession)
TRACKD_UNARY(session, CopySession)
TRACKD_UNARY(session, DeleteSession)

TRACKD_UNARY(upload, StartUpload)
TRACKD_UNARY(upload, WriteUpload)
TRACKD_UNARY(upload, FinishUpload)
TRACKD_UNARY(upload, DeleteUpload)

TRACKD_UNARY(track, EditTrack)
TRACKD_UNARY(track, GetInterface)
TRACKD_UNARY(track, GetNode)
TRACKD_UNARY(track, ImportTrack)
TRACKD_STREAM(track, GetTrack)
TRACKD_STREAM(track, ExportTrack)

TRACKD_UNARY(mesh, ListMeshes)
TRACKD_UNARY(mesh, ListMeshObjects)
TRACKD_UNARY(mesh, Snap)
TRACKD_STREAM(mesh, AddMesh)

TRACKD_UNARY(drive, GetSpeed)

}  // namespace trackd
