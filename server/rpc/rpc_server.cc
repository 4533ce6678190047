// The server's only file that includes gRPC, which is slow to compile.
#include "server/rpc/rpc_server.h"

#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>

#include "absl/time/clock.h"
#include "core/errors/errors.h"
#include "proto/status_codec.h"
#include "server/rpc/handlers.h"
#include "server/telemetry/log.h"
#include "trackd/v1/drive_service.grpc.pb.h"
#include "trackd/v1/mesh_service.grpc.pb.h"
#include "trackd/v1/session_service.grpc.pb.h"
#include "trackd/v1/track_service.grpc.pb.h"
#include "trackd/v1/upload_service.grpc.pb.h"

namespace trackd {
namespace {

constexpr auto kGracePeriod = std::chrono::seconds(5);

// Runs one RPC's handler, with what every call needs: metrics, a log line and the error's details.
class Endpoint {
 public:
  Endpoint(const char* name, Backend& backend, Metrics& metrics)
      : name_(name), backend_(backend), metrics_(metrics), series_(metrics.AddMethod(name)) {}

  template <typename Request, typename Response>
  grpc::Status Serve(grpc::ServerContext* context, const Request& request, Response* response) {
    return Run([&] {
      if constexpr (requires { Handle(backend_, request, *response); }) {
        return Handle(backend_, request, *response);
      } else {
        return Handle(backend_, request, *response, [&] { return context->IsCancelled(); });
      }
    });
  }

  template <typename Request, typename Response>
  grpc::Status Serve(grpc::ServerContext* context, const Request& request,
                     grpc::ServerWriter<Response>* writer) {
    const auto send = [&](const Response& message) {
      return writer->Write(message) ? absl::OkStatus()
                                    : Error(reason::kCancelled, "the client has gone");
    };
    return Run([&] {
      return Handle(backend_, request,
                    Stream<Response>{send, [&] { return context->IsCancelled(); }});
    });
  }

 private:
  grpc::Status Run(absl::FunctionRef<absl::Status()> handler) {
    const absl::Time started = absl::Now();
    absl::Status status;
    try {
      status = handler();
    } catch (const std::bad_alloc&) {
      status = Error(reason::kLimitExceeded, "the server ran out of memory; try again later");
    } catch (const std::exception& error) {
      status = Error(reason::kInternal, "the server failed: {}", error.what());
    }
    const absl::Duration took = absl::Now() - started;
    metrics_.RecordCall(series_, status.code(), took);
    if (const LogLevel level = LevelOf(status); Logs(level)) {
      Log(level, "rpc",
          {{"method", name_},
           {"code", absl::StatusCodeToString(status.code())},
           {"message", MessageOf(status)},
           {"seconds", absl::ToDoubleSeconds(took)}});
    }
    if (status.ok()) return grpc::Status::OK;
    const WireStatus wire = Encode(status);
    return {static_cast<grpc::StatusCode>(wire.code), wire.message, wire.details};
  }

  // A client's own mistakes are its to report, and must not let it flood the log.
  static LogLevel LevelOf(const absl::Status& status) {
    const bool servers_fault =
        absl::IsInternal(status) || (!status.ok() && ReasonOf(status).starts_with("STORE_"));
    return servers_fault ? LogLevel::kError : LogLevel::kDebug;
  }

  std::string name_;
  Backend& backend_;
  Metrics& metrics_;
  Metrics::Method& series_;
};

template <typename Generated>
class ServiceBase : public Generated::Service {
 public:
  ServiceBase(Backend& backend, Metrics& metrics) : backend_(backend), metrics_(metrics) {}

  static const char* Name() { return Generated::service_full_name(); }

 protected:
  Endpoint MakeEndpoint(const char* name) { return {name, backend_, metrics_}; }

 private:
  Backend& backend_;
  Metrics& metrics_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define TRACKD_RPC(Rpc, Output)                                                                   \
  grpc::Status Rpc(grpc::ServerContext* context, const v1::Rpc##Request* request, Output* output) \
      override {                                                                                  \
    return Rpc##_endpoint.Serve(context, *request, output);                                       \
  }                                                                                               \
  Endpoint Rpc##_endpoint = MakeEndpoint(#Rpc)
// NOLINTEND(bugprone-macro-parentheses)
#define TRACKD_UNARY(Rpc) TRACKD_RPC(Rpc, v1::Rpc##Response)
#define TRACKD_STREAM(Rpc) TRACKD_RPC(Rpc, grpc::ServerWriter<v1::Rpc##Response>)

struct SessionService final : ServiceBase<v1::SessionService> {
  using ServiceBase::ServiceBase;
  TRACKD_UNARY(CreateSession);
  TRACKD_UNARY(ListSessions);
  TRACKD_UNARY(GetSession);
  TRACKD_UNARY(CopySession);
  TRACKD_UNARY(DeleteSession);
};

struct UploadService final : ServiceBase<v1::UploadService> {
  using ServiceBase::ServiceBase;
  TRACKD_UNARY(StartUpload);
  TRACKD_UNARY(WriteUpload);
  TRACKD_UNARY(FinishUpload);
  TRACKD_UNARY(DeleteUpload);
};

struct TrackService final : ServiceBase<v1::TrackService> {
  using ServiceBase::ServiceBase;
  TRACKD_UNARY(EditTrack);
  TRACKD_STREAM(GetTrack);
  TRACKD_UNARY(GetInterface);
  TRACKD_UNARY(GetNode);
  TRACKD_UNARY(ImportTrack);
  TRACKD_STREAM(ExportTrack);
};

struct MeshService final : ServiceBase<v1::MeshService> {
  using ServiceBase::ServiceBase;
  TRACKD_STREAM(AddMesh);
  TRACKD_UNARY(ListMeshes);
  TRACKD_UNARY(ListMeshObjects);
  TRACKD_UNARY(Snap);
};

struct DriveService final : ServiceBase<v1::DriveService> {
  using ServiceBase::ServiceBase;
  TRACKD_UNARY(GetSpeed);
};

// Later releases of gRPC log through Abseil, and have no such hook.
void SendGrpcLogsToOurs() {
#if GRPC_CPP_VERSION_MAJOR <= 1 && GRPC_CPP_VERSION_MINOR < 65
  gpr_set_log_function([](gpr_log_func_args* line) {
    Log(line->severity == GPR_LOG_SEVERITY_ERROR ? LogLevel::kWarning : LogLevel::kDebug, "grpc",
        {{"message", std::string(line->message)}});
  });
#endif
}

}  // namespace

struct RpcServer::Parts {
  std::vector<std::unique_ptr<grpc::Service>> services;
  std::unique_ptr<grpc::Server> server;
};

RpcServer::RpcServer() : parts_(std::make_unique<Parts>()) {}

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(const std::string& address,
                                                            Backend& backend, Metrics& metrics) {
  SendGrpcLogsToOurs();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  std::unique_ptr<RpcServer> started(new RpcServer());
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address, grpc::InsecureServerCredentials(), &started->port_);
  // Or a second server would quietly take half of the first one's calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  std::vector<std::string> names;
  const auto add = [&]<typename Kind>(std::unique_ptr<Kind> service) {
    names.emplace_back(Kind::Name());
    builder.RegisterService(service.get());
    started->parts_->services.push_back(std::move(service));
  };
  add(std::make_unique<SessionService>(backend, metrics));
  add(std::make_unique<UploadService>(backend, metrics));
  add(std::make_unique<TrackService>(backend, metrics));
  add(std::make_unique<MeshService>(backend, metrics));
  add(std::make_unique<DriveService>(backend, metrics));
  started->parts_->server = builder.BuildAndStart();
  if (started->parts_->server == nullptr) {
    return Invalid("cannot listen on {}; the port may be taken, so choose another with --listen",
                   address);
  }
  for (const std::string& name : names)
    started->parts_->server->GetHealthCheckService()->SetServingStatus(name, true);
  return started;
}

RpcServer::~RpcServer() {
  if (parts_->server == nullptr) return;
  parts_->server->GetHealthCheckService()->Shutdown();
  parts_->server->Shutdown(std::chrono::system_clock::now() + kGracePeriod);
}

}  // namespace trackd
