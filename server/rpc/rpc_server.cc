// The server's only file that includes gRPC, which is slow to compile.
#include "server/rpc/rpc_server.h"

#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>

#include <set>

#include "absl/time/clock.h"
#include "core/errors/errors.h"
#include "core/text/text.h"
#include "proto/status_codec.h"
#include "server/rpc/handlers.h"
#include "server/rpc/health_service.h"
#include "server/telemetry/log.h"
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

constexpr auto kGracePeriod = std::chrono::seconds(5);

std::string_view Header(const grpc::ServerContext& context, const char* name) {
  const auto found = context.client_metadata().find(name);
  return found != context.client_metadata().end()
             ? std::string_view(found->second.data(), found->second.size())
             : "";
}

std::string_view BearerOf(const grpc::ServerContext& context) {
  constexpr std::string_view kScheme = "bearer ";
  const std::string_view header = Header(context, "authorization");
  return LowerCase(header.substr(0, kScheme.size())) == kScheme
             ? Trim(header.substr(kScheme.size()))
             : "";
}

// Whose quota a call comes out of.
std::string ClientOf(const grpc::ServerContext& context, const Caller& caller) {
  if (!caller.token_id.empty()) return caller.token_id;
  const std::string peer = context.peer();
  return peer.substr(0, peer.rfind(':'));
}

// The exchanges under way. One that waits for its next request would hold up the server's stop.
class Exchanges {
 public:
  class Entry {
   public:
    Entry(Exchanges& all, grpc::ServerContext& context) : all_(all), context_(context) {
      const absl::MutexLock lock(&all_.mutex_);
      all_.open_.insert(&context_);
      if (all_.ended_) context_.TryCancel();
    }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() {
      const absl::MutexLock lock(&all_.mutex_);
      all_.open_.erase(&context_);
    }

   private:
    Exchanges& all_;
    grpc::ServerContext& context_;
  };

  void EndAll() {
    const absl::MutexLock lock(&mutex_);
    ended_ = true;
    for (grpc::ServerContext* context : open_) context->TryCancel();
  }

 private:
  absl::Mutex mutex_;
  std::set<grpc::ServerContext*> open_ ABSL_GUARDED_BY(mutex_);
  bool ended_ ABSL_GUARDED_BY(mutex_) = false;
};

// What all endpoints share.
struct Host {
  Backend& backend;
  Metrics& metrics;
  Exchanges& exchanges;
};

// Runs one RPC's handler, with what every call needs: access, quotas, metrics, a log line and the
// error's details.
class Endpoint {
 public:
  Endpoint(const char* name, Role role, const Host& host)
      : name_(name),
        role_(role),
        backend_(host.backend),
        metrics_(host.metrics),
        exchanges_(host.exchanges),
        series_(metrics_.AddMethod(name)) {}

  template <typename Request, typename Response>
  grpc::Status Serve(grpc::ServerContext* context, const Request& request, Response* response) {
    return Run(*context, SessionOf(request),
               [&](const Call& call) { return Handle(call, request, *response); });
  }

  template <typename Request, typename Response>
  grpc::Status Serve(grpc::ServerContext* context, const Request& request,
                     grpc::ServerWriter<Response>* writer) {
    return Run(*context, SessionOf(request), [&](const Call& call) -> absl::Status {
      ASSIGN_OR_RETURN(const Quotas::Place place,
                       backend_.quotas.OpenStream(ClientOf(*context, call.caller)));
      return Handle(call, request, Send<Response>([&](const Response& message) -> absl::Status {
                      RETURN_IF_ERROR(call.GoOn());
                      return writer->Write(message)
                                 ? absl::OkStatus()
                                 : Error(reason::kCancelled, "the client has gone");
                    }));
    });
  }

  template <typename Request, typename Response>
  grpc::Status Serve(grpc::ServerContext* context,
                     grpc::ServerReaderWriter<Response, Request>* stream) {
    return Run([&]() -> absl::Status {
      // The session is known only from the first request, and no thread waits for a stranger's.
      ASSIGN_OR_RETURN(const Call call, Admit(*context));
      const std::string client = ClientOf(*context, call.caller);
      ASSIGN_OR_RETURN(const Quotas::Place place, backend_.quotas.OpenStream(client));
      const Exchanges::Entry entry(exchanges_, *context);
      Request request;
      if (!stream->Read(&request)) return call.GoOn();
      RETURN_IF_ERROR(CheckScope(call.caller, SessionOf(request)));
      const auto reply = [&](const Response& response) -> absl::StatusOr<bool> {
        const bool more = stream->Write(response) && stream->Read(&request);
        RETURN_IF_ERROR(call.GoOn());
        if (more) RETURN_IF_ERROR(backend_.quotas.AdmitRequest(client));
        return more;
      };
      return Handle(call, request, Reply<Response>(reply));
    });
  }

 private:
  using Handler = absl::FunctionRef<absl::Status(const Call&)>;

  template <typename Request>
  static const std::string* SessionOf(const Request& request) {
    if constexpr (requires { request.session(); }) return &request.session();
    return nullptr;
  }

  absl::StatusOr<Call> Admit(const grpc::ServerContext& context) {
    ASSIGN_OR_RETURN(Caller caller,
                     backend_.tokens.Identify(BearerOf(context), Header(context, "trackd-author")));
    RETURN_IF_ERROR(backend_.quotas.AdmitRequest(ClientOf(context, caller)));
    RETURN_IF_ERROR(caller.CheckRole(role_));
    return Call{backend_, std::move(caller), [&] { return context.IsCancelled(); }};
  }

  absl::Status CheckScope(const Caller& caller, const std::string* session) const {
    if (session != nullptr) return caller.CheckScope(*session);
    // What names no session concerns the whole server. Only a viewer's list is filtered instead.
    return role_ != Role::kViewer ? caller.CheckUnscoped() : absl::OkStatus();
  }

  grpc::Status Run(const grpc::ServerContext& context, const std::string* session,
                   Handler handler) {
    return Run([&]() -> absl::Status {
      ASSIGN_OR_RETURN(const Call call, Admit(context));
      RETURN_IF_ERROR(CheckScope(call.caller, session));
      return handler(call);
    });
  }

  grpc::Status Run(absl::FunctionRef<absl::Status()> body) {
    const absl::Time started = absl::Now();
    absl::Status status;
    try {
      status = body();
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
  Role role_;
  Backend& backend_;
  Metrics& metrics_;
  Exchanges& exchanges_;
  Metrics::Method& series_;
};

template <typename Generated>
class ServiceBase : public Generated::Service {
 public:
  explicit ServiceBase(const Host& host) : host_(host) {}

  static const char* Name() { return Generated::service_full_name(); }

 protected:
  Endpoint MakeEndpoint(const char* name, Role role) { return {name, role, host_}; }

 private:
  Host host_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define TRACKD_RPC(Rpc, role, Output)                                                             \
  grpc::Status Rpc(grpc::ServerContext* context, const v1::Rpc##Request* request, Output* output) \
      override {                                                                                  \
    return Rpc##_endpoint.Serve(context, *request, output);                                       \
  }                                                                                               \
  Endpoint Rpc##_endpoint = MakeEndpoint(#Rpc, Role::role);
#define TRACKD_UNARY(Rpc, role) TRACKD_RPC(Rpc, role, v1::Rpc##Response)
#define TRACKD_STREAM(Rpc, role) TRACKD_RPC(Rpc, role, grpc::ServerWriter<v1::Rpc##Response>)
#define TRACKD_EXCHANGE(Rpc, role)                                                        \
  grpc::Status Rpc(grpc::ServerContext* context,                                          \
                   grpc::ServerReaderWriter<v1::Rpc##Response, v1::Rpc##Request>* stream) \
      override {                                                                          \
    return Rpc##_endpoint.Serve(context, stream);                                         \
  }                                                                                       \
  Endpoint Rpc##_endpoint = MakeEndpoint(#Rpc, Role::role);
#define TRACKD_SERVICE(Name, RPCS)                     \
  struct Name final : ServiceBase<v1::Name> {          \
    using ServiceBase::ServiceBase;                    \
    RPCS(TRACKD_UNARY, TRACKD_STREAM, TRACKD_EXCHANGE) \
  }
// NOLINTEND(bugprone-macro-parentheses)

TRACKD_SERVICE(SessionService, TRACKD_SESSION_RPCS);
TRACKD_SERVICE(UploadService, TRACKD_UPLOAD_RPCS);
TRACKD_SERVICE(TrackService, TRACKD_TRACK_RPCS);
TRACKD_SERVICE(MeshService, TRACKD_MESH_RPCS);
TRACKD_SERVICE(PlanService, TRACKD_PLAN_RPCS);
TRACKD_SERVICE(DriveService, TRACKD_DRIVE_RPCS);
TRACKD_SERVICE(TrafficService, TRACKD_TRAFFIC_RPCS);
TRACKD_SERVICE(CastService, TRACKD_CAST_RPCS);
TRACKD_SERVICE(WatchService, TRACKD_WATCH_RPCS);
TRACKD_SERVICE(HistoryService, TRACKD_HISTORY_RPCS);
TRACKD_SERVICE(AdminService, TRACKD_ADMIN_RPCS);

std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const RpcOptions& options) {
  if (options.certificate_chain.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({options.private_key, options.certificate_chain});
  return grpc::SslServerCredentials(tls);
}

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
  Backend* backend = nullptr;
  Exchanges exchanges;
  HealthService health;
  std::vector<std::unique_ptr<grpc::Service>> services;
  std::unique_ptr<grpc::Server> server;
};

RpcServer::RpcServer() : parts_(std::make_unique<Parts>()) {}

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(const RpcOptions& options,
                                                            Backend& backend, Metrics& metrics) {
  SendGrpcLogsToOurs();

  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  std::unique_ptr<RpcServer> started(new RpcServer());
  grpc::ServerBuilder builder;
  started->parts_->backend = &backend;
  builder.AddListeningPort(options.address, CredentialsOf(options), &started->port_);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(options.max_threads));
  // Pings free the streams of clients that have vanished, and clients may ping to the same end.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  // Or a second server would quietly take half of the first one's calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  const Host host{backend, metrics, started->parts_->exchanges};
  builder.RegisterService(&started->parts_->health);
  const auto add = [&]<typename Kind>(std::unique_ptr<Kind> service) {
    started->parts_->health.Add(Kind::Name());
    builder.RegisterService(service.get());
    started->parts_->services.push_back(std::move(service));
  };
  add(std::make_unique<SessionService>(host));
  add(std::make_unique<UploadService>(host));
  add(std::make_unique<TrackService>(host));
  add(std::make_unique<MeshService>(host));
  add(std::make_unique<PlanService>(host));
  add(std::make_unique<DriveService>(host));
  add(std::make_unique<TrafficService>(host));
  add(std::make_unique<CastService>(host));
  add(std::make_unique<WatchService>(host));
  add(std::make_unique<HistoryService>(host));
  add(std::make_unique<AdminService>(host));

  started->parts_->server = builder.BuildAndStart();
  if (started->parts_->server == nullptr) {
    return Invalid("cannot listen on {}; the port may be taken, so choose another with --listen{}",
                   options.address,
                   options.private_key.empty()
                       ? ""
                       : ", or the TLS certificate and key may not be a pair in PEM");
  }
  return started;
}

RpcServer::~RpcServer() {
  if (parts_->server == nullptr) return;
  parts_->health.Stop();
  parts_->backend->stopping = true;
  parts_->exchanges.EndAll();
  parts_->server->Shutdown(std::chrono::system_clock::now() + kGracePeriod);
}

}  // namespace trackd
