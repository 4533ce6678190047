// The clients' only file that includes gRPC, which is slow to compile.
#include "client/cpp/client.h"

#include <google/protobuf/wrappers.pb.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/time/clock.h"
#include "core/errors/errors.h"
#include "core/text/text.h"
#include "proto/status_codec.h"
#include "trackd/v1/admin_service.grpc.pb.h"
#include "trackd/v1/cast_service.grpc.pb.h"
#include "trackd/v1/drive_service.grpc.pb.h"
#include "trackd/v1/history_service.grpc.pb.h"
#include "trackd/v1/mesh_service.grpc.pb.h"
#include "trackd/v1/plan_service.grpc.pb.h"
#include "trackd/v1/session_service.grpc.pb.h"
#include "trackd/v1/track_service.grpc.pb.h"
#include "trackd/v1/traffic_service.grpc.pb.h"
#include "trackd/v1/upload_service.grpc.pb.h"
#include "trackd/v1/watch_service.grpc.pb.h"

namespace trackd {
namespace {

std::shared_ptr<grpc::Channel> Connect(const ClientOptions& options) {
  const std::string& address = options.address;
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  // Pings notice a server that has vanished without a word, which a quiet watch would not. They
  // are frequent because nginx holds back the end of a stream until its connection is next used.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 1'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // A connection of its own, so that a new client does not inherit another's back-off.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // gRPC would send even these through the environment's http_proxy.
  if (address.starts_with("127.") || address.starts_with("localhost:") ||
      address.starts_with("[::1]")) {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  }
  const auto credentials =
      options.tls ? grpc::SslCredentials({.pem_root_certs = options.trusted_certificates})
                  : grpc::InsecureChannelCredentials();
  return grpc::CreateCustomChannel(address, credentials, arguments);
}

// gRPC aborts on a header that is not printable ASCII.
std::string ForHeader(std::string_view text, bool escapes_percent) {
  std::string escaped;
  for (const unsigned char c : Trim(text)) {
    escaped += absl::ascii_isgraph(c) && (c != '%' || !escapes_percent)
                   ? std::string(1, static_cast<char>(c))
                   : fmt::format("%{:02X}", c);
  }
  return escaped;
}

}  // namespace

void Canceller::Cancel() {
  const absl::MutexLock lock(&mutex_);
  cancelled_ = true;
  if (end_) end_();
}

bool Canceller::cancelled() const {
  const absl::MutexLock lock(&mutex_);
  return cancelled_;
}

void Canceller::Attach(std::function<void()> end) {
  const absl::MutexLock lock(&mutex_);
  end_ = std::move(end);
  if (cancelled_ && end_) end_();
}

struct Client::Stubs {
  explicit Stubs(ClientOptions given) : options(std::move(given)) {}

  template <typename Request>
  grpc::ClientContext* Introduce(grpc::ClientContext& context, const Request& request) const {
    if constexpr (requires { request.session(); }) {
      // The server refuses any other name, and says why.
      if (IsPlainName(request.session())) context.AddMetadata("trackd-session", request.session());
    }
    return Introduce(context);
  }

  grpc::ClientContext* Introduce(grpc::ClientContext& context) const {
    // A call fails at once on a channel that is down, and then nothing sees its next try at
    // connecting through for five seconds.
    if (channel->GetState(true) == GRPC_CHANNEL_TRANSIENT_FAILURE)
      channel->WaitForConnected(std::chrono::system_clock::now() + std::chrono::milliseconds(100));
    if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
    if (!author.empty()) context.AddMetadata("trackd-author", author);
    return &context;
  }

  absl::Status Check(const grpc::Status& status) const {
    if (status.ok()) return absl::OkStatus();
    absl::Status decoded =
        Decode(WireStatus{status.error_code(), status.error_message(), status.error_details()});
    if (!absl::IsUnavailable(decoded) || !ReasonOf(decoded).empty()) return decoded;
    return Within(fmt::format("cannot reach trackd at {}; check that it is running there, {} TLS",
                              options.address, options.tls ? "with trusted" : "without"),
                  decoded);
  }

  template <typename Response>
  absl::Status Drain(grpc::ClientContext& context, grpc::ClientReader<Response>& stream,
                     Reader<Response> read, Canceller* canceller) const {
    if (canceller != nullptr) canceller->Attach([&] { context.TryCancel(); });
    const absl::Cleanup detach = [&] {
      if (canceller != nullptr) canceller->Attach({});
    };
    for (Response message; stream.Read(&message);) read(message);
    return Check(stream.Finish());
  }

  ClientOptions options;
  std::string token = ForHeader(options.token, false);
  std::string author = ForHeader(options.author, true);
  std::shared_ptr<grpc::Channel> channel = Connect(options);
  v1::SessionService::Stub session{channel};
  v1::UploadService::Stub upload{channel};
  v1::TrackService::Stub track{channel};
  v1::MeshService::Stub mesh{channel};
  v1::PlanService::Stub plan{channel};
  v1::DriveService::Stub drive{channel};
  v1::TrafficService::Stub traffic{channel};
  v1::CastService::Stub cast{channel};
  v1::WatchService::Stub watch{channel};
  v1::HistoryService::Stub history{channel};
  v1::AdminService::Stub admin{channel};
};

template <typename Request, typename Response>
class Client::Remote final : public Exchange<Request, Response> {
 public:
  template <typename Stub, typename Open>
  Remote(const Stubs& stubs, Stub& stub, Open open)
      : stubs_(stubs), open_(std::bind_front(open, &stub)) {}

  ~Remote() override {
    if (stream_ == nullptr || !ended_.ok()) return;
    // A last word lets the server count the stream as one that went well.
    stream_->WritesDone();
    stream_->Finish();
  }

  absl::Status Ask(const Request& request, Response& response) override {
    if (stream_ == nullptr) stream_ = open_(stubs_.Introduce(context_, request));
    if (!ended_.ok() || (stream_->Write(request) && stream_->Read(&response))) return ended_;
    ended_ = stubs_.Check(stream_->Finish());
    if (ended_.ok()) ended_ = absl::UnavailableError("the stream ended");
    return ended_;
  }

 private:
  using Stream = std::unique_ptr<grpc::ClientReaderWriter<Request, Response>>;

  const Stubs& stubs_;
  std::function<Stream(grpc::ClientContext*)> open_;
  grpc::ClientContext context_;
  Stream stream_;
  absl::Status ended_;
};

Client::Client(ClientOptions options) : stubs_(std::make_unique<Stubs>(std::move(options))) {}
Client::~Client() = default;

absl::Status Client::CheckHealth(absl::Duration timeout, const std::string& service) const {
  // On the wire these are grpc.health.v1's messages, which a program may link for itself.
  using Service = google::protobuf::StringValue;
  using ServingStatus = google::protobuf::Int32Value;
  constexpr int kServing = 1;
  grpc::ClientContext context;
  context.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
  grpc::CompletionQueue queue;
  Service request;
  request.set_value(service);
  ServingStatus serving;
  grpc::Status status;
  const auto call = grpc::TemplatedGenericStub<Service, ServingStatus>(stubs_->channel)
                        .PrepareUnaryCall(stubs_->Introduce(context),
                                          "/grpc.health.v1.Health/Check", request, &queue);
  call->StartCall();
  call->Finish(&serving, &status, &status);
  void* tag = nullptr;
  bool ok = false;
  queue.Next(&tag, &ok);
  if (status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED) {
    return absl::DeadlineExceededError(fmt::format("trackd at {} has not answered in {}",
                                                   stubs_->options.address,
                                                   absl::FormatDuration(timeout)));
  }
  RETURN_IF_ERROR(stubs_->Check(status));
  if (serving.value() == kServing) return absl::OkStatus();
  return Error(reason::kStopping, "trackd at {} is stopping", stubs_->options.address);
}

std::unique_ptr<DriveStream> Client::OpenDrive() const {
  return std::make_unique<Remote<v1::DriveRequest, v1::DriveResponse>>(
      *stubs_, stubs_->drive, &v1::DriveService::Stub::Drive);
}

std::unique_ptr<TrainStream> Client::OpenTrains() const {
  return std::make_unique<Remote<v1::RunTrainsRequest, v1::RunTrainsResponse>>(
      *stubs_, stubs_->traffic, &v1::TrafficService::Stub::RunTrains);
}

#define TRACKD_UNARY(service, Rpc)                                                        \
  absl::StatusOr<v1::Rpc##Response> Client::Call(const v1::Rpc##Request& request) const { \
    grpc::ClientContext context;                                                          \
    v1::Rpc##Response response;                                                           \
    RETURN_IF_ERROR(stubs_->Check(                                                        \
        stubs_->service.Rpc(stubs_->Introduce(context, request), request, &response)));   \
    return response;                                                                      \
  }

#define TRACKD_STREAM(service, Rpc)                                                                \
  absl::Status Client::Call(const v1::Rpc##Request& request, Reader<v1::Rpc##Response> read,       \
                            Canceller* canceller) const {                                          \
    grpc::ClientContext context;                                                                   \
    return stubs_->Drain(context,                                                                  \
                         *stubs_->service.Rpc(stubs_->Introduce(context, request), request), read, \
                         canceller);                                                               \
  }

TRACKD_UNARY(session, CreateSession)
TRACKD_UNARY(session, ListSessions)
TRACKD_UNARY(session, GetSession)
TRACKD_UNARY(session, CopySession)
TRACKD_UNARY(session, DeleteSession)
TRACKD_UNARY(session, GetCaller)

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
TRACKD_STREAM(track, ValidateTrack)
TRACKD_STREAM(track, GetLaps)

TRACKD_UNARY(mesh, ListMeshes)
TRACKD_UNARY(mesh, ListMeshObjects)
TRACKD_UNARY(mesh, Snap)
TRACKD_STREAM(mesh, AddMesh)
TRACKD_STREAM(mesh, GetTriangles)

TRACKD_STREAM(plan, TraceRoad)
TRACKD_STREAM(plan, OptimizeLine)

TRACKD_UNARY(drive, GetSpeed)
TRACKD_UNARY(drive, QueryCars)
TRACKD_UNARY(drive, FollowWaypoints)
TRACKD_UNARY(drive, ChooseRoute)
TRACKD_UNARY(drive, GetGrid)
TRACKD_UNARY(drive, GetRespawn)
TRACKD_UNARY(drive, ListVehicles)

TRACKD_UNARY(traffic, UpdateBodies)
TRACKD_UNARY(traffic, ListBodies)
TRACKD_UNARY(traffic, HoldVehicles)

TRACKD_UNARY(cast, Cast)
TRACKD_UNARY(cast, Scan)

TRACKD_UNARY(watch, UpdatePresence)
TRACKD_UNARY(watch, ListPresence)
TRACKD_STREAM(watch, Watch)

TRACKD_UNARY(history, Undo)
TRACKD_UNARY(history, Redo)
TRACKD_UNARY(history, ListCommits)
TRACKD_UNARY(history, Restore)
TRACKD_UNARY(history, CreateCheckpoint)
TRACKD_UNARY(history, ListCheckpoints)
TRACKD_UNARY(history, DeleteCheckpoint)
TRACKD_UNARY(history, TrimHistory)
TRACKD_STREAM(history, Diff)

TRACKD_UNARY(admin, CreateToken)
TRACKD_UNARY(admin, ListTokens)
TRACKD_UNARY(admin, RevokeToken)
TRACKD_UNARY(admin, ConfirmToken)
TRACKD_STREAM(admin, Backup)

}  // namespace trackd
