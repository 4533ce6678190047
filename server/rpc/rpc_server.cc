#include "server/rpc/rpc_server.h"

#include <grpc/grpc.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/support/async_stream.h>

#include <map>
#include <optional>
#include <set>
#include <thread>

#include "core/base/errors.h"
#include "proto/codec/status_codec.h"
#include "server/rpc/endpoint.h"
#include "server/rpc/health_service.h"
#include "server/rpc/library_logs.h"
#include "server/rpc/methods.h"
#include "server/rpc/watch_streams.h"
#include "trackd/v1/watch_service.pb.h"

namespace trackd {
namespace {

template <typename Base = Peer>
class GrpcPeer : public Base {
 public:
  explicit GrpcPeer(const grpc::ServerContext& context) : context_(context) {}

  std::string_view Header(const char* name) const override {
    const auto found = context_.client_metadata().find(name);
    return found != context_.client_metadata().end()
               ? std::string_view(found->second.data(), found->second.size())
               : "";
  }

  // gRPC writes "ipv4:1.2.3.4:5" or "ipv6:[::1]:5", and later releases escape the brackets.
  std::string Address() const override {
    const std::string uri = context_.peer();
    std::string_view address = std::string_view(uri).substr(0, uri.rfind(':'));
    address.remove_prefix(address.find(':') + 1);
    if (address.starts_with('[')) address.remove_prefix(1);
    if (address.starts_with("%5B")) address.remove_prefix(3);
    return std::string(address.substr(0, address.find_first_of("%]")));
  }

  bool Gone() const override { return context_.IsCancelled(); }

 private:
  const grpc::ServerContext& context_;
};

grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  const WireStatus wire = Encode(status);
  return {static_cast<grpc::StatusCode>(wire.code), wire.message, wire.details};
}

// Watch alone uses gRPC's asynchronous API. Each operation's tag is the function to call when it is
// complete.
using Completion = std::function<void(bool ok)>;

void* TagOf(Completion completion) { return new Completion(std::move(completion)); }

// A thread that waits on an ordinary queue also takes other calls' bytes off their sockets, which
// costs each of those a change of threads. One that waits on this queue leaves the sockets alone.
std::unique_ptr<grpc::CompletionQueue> MakeNonPollingQueue() {
  const grpc_completion_queue_attributes kind = {GRPC_CQ_CURRENT_VERSION, GRPC_CQ_NEXT,
                                                 GRPC_CQ_NON_POLLING};
  return std::make_unique<grpc::CompletionQueue>(
      grpc_completion_queue_create(grpc_completion_queue_factory_lookup(&kind), &kind, nullptr));
}

// Runs completions until `deadline`, or if that is zero, those that are ready. False once the
// queue has been shut down and is empty.
bool RunCompletions(grpc::CompletionQueue& queue, std::chrono::system_clock::time_point deadline) {
  void* tag = nullptr;
  bool ok = false;
  do {
    const auto found = queue.AsyncNext(&tag, &ok, deadline);
    if (found != grpc::CompletionQueue::GOT_EVENT) return found == grpc::CompletionQueue::TIMEOUT;
    (*std::unique_ptr<Completion>(static_cast<Completion*>(tag)))(ok);
  } while (deadline == decltype(deadline)() || std::chrono::system_clock::now() < deadline);
  return true;
}

// gRPC announces new calls only on an ordinary queue, so `arrivals` is looked at, never waited on.
void RunWatchQueues(grpc::CompletionQueue& arrivals, grpc::CompletionQueue& progress) {
  constexpr std::chrono::milliseconds kLookEvery(5);
  for (bool open = true; open;) {
    open = RunCompletions(arrivals, {});
    open |= RunCompletions(progress, std::chrono::system_clock::now() + kLookEvery);
  }
}

// What the watches of this port share. gRPC allows no operation on a queue that has been shut down,
// so that is left to the last owner.
struct WatchPort {
  ~WatchPort() {
    arrivals.Shutdown();
    progress.Shutdown();
  }

  GrpcService& service;
  int method;
  grpc::ServerCompletionQueue& arrivals;
  grpc::CompletionQueue& progress;  // For all that follows a call's arrival.
  WatchStreams& streams;
};

class GrpcWatch final : public GrpcPeer<WatchPeer>, public std::enable_shared_from_this<GrpcWatch> {
 public:
  explicit GrpcWatch(std::shared_ptr<WatchPort> port)
      : GrpcPeer(context_), port_(std::move(port)) {}

  // Serves the next call, and so on until the server shuts down.
  static void Accept(const std::shared_ptr<WatchPort>& port) {
    const auto call = std::make_shared<GrpcWatch>(port);
    void* const over = TagOf([call](bool /*ok*/) { call->over_ = true; });
    call->context_.AsyncNotifyWhenDone(over);
    void* const arrived = TagOf([call, over](bool ok) {
      // gRPC does not report the end of a call that never began.
      if (!ok) return delete static_cast<Completion*>(over);
      Accept(call->port_);
      // A proxy counts the server's pings as signs of life only once it has these headers.
      call->writer_.SendInitialMetadata(
          TagOf([call](bool /*ok*/) { call->port_->streams.Start(call, call->request_); }));
    });
    port->service.RequestAsyncServerStreaming(port->method, &call->context_, &call->request_,
                                              &call->writer_, &port->progress, &port->arrivals,
                                              arrived);
  }

  bool Gone() const override { return over_; }

  void Send(const v1::WatchResponse& message, Completion done) override {
    writer_.Write(message, TagOf(std::move(done)));
  }

  void Finish(absl::Status status) override {
    writer_.Finish(ToGrpc(status), TagOf([self = shared_from_this()](bool /*ok*/) {}));
  }

 private:
  const std::shared_ptr<WatchPort> port_;
  grpc::ServerContext context_;
  v1::WatchRequest request_;
  grpc::ServerAsyncWriter<v1::WatchResponse> writer_{&context_};
  std::atomic<bool> over_ = false;
};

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

GrpcService::Handler HandlerOf(const RpcMethod& method, Endpoint endpoint, Exchanges& exchanges) {
  return [&method, &exchanges, endpoint = std::move(endpoint)](grpc::ServerContext& context,
                                                               CallMessages& messages) {
    std::optional<Exchanges::Entry> entry;
    if (method.kind == RpcMethod::Kind::kExchange) entry.emplace(exchanges, context);
    return ToGrpc(method.serve(endpoint, GrpcPeer<>(context), messages));
  };
}

std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const RpcOptions& options) {
  if (options.certificate_chain.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({options.private_key, options.certificate_chain});
  return grpc::SslServerCredentials(tls);
}

}  // namespace

struct RpcServer::Parts {
  Backend* backend = nullptr;
  Exchanges exchanges;
  HealthService health;
  std::map<std::string, GrpcService> services;  // By name.
  std::unique_ptr<grpc::ServerCompletionQueue> watch_arrivals;
  std::unique_ptr<grpc::CompletionQueue> watch_progress;
  std::unique_ptr<grpc::Server> server;
  std::jthread watch_thread;  // It ends once `watch_port` and the last watch have gone.
  std::shared_ptr<WatchPort> watch_port;
};

RpcServer::RpcServer() : parts_(std::make_unique<Parts>()) {}

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(const RpcOptions& options,
                                                            Backend& backend, Metrics& metrics,
                                                            WatchStreams& watches) {
  CaptureLibraryLogs();

  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  std::unique_ptr<RpcServer> started(new RpcServer());
  grpc::ServerBuilder builder;
  started->parts_->backend = &backend;
  builder.AddListeningPort(options.address, CredentialsOf(options), &started->port_);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(options.max_threads));
  // Pings free the streams of clients that have vanished, and clients may ping to the same end.
  // They are frequent so that a proxy can soon tell a quiet replica from a lost one.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 1'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 50'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 500);
  // Or a second server would quietly take half of the first one's calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  Parts& parts = *started->parts_;
  parts.health.ReportOn(backend.store);
  builder.RegisterService(&parts.health.service());
  for (const RpcMethod& method : RpcMethods()) {
    GrpcService& service = parts.services.try_emplace(method.service, method.service).first->second;
    service.Add(method.name, method.kind,
                HandlerOf(method, {method.name, method.role, backend, metrics}, parts.exchanges));
  }
  GrpcService& watch_service = parts.services.at("trackd.v1.WatchService");
  const int watch_method = watch_service.AddAsyncStream("Watch");
  for (auto& [name, service] : parts.services) {
    parts.health.Add(name);
    builder.RegisterService(&service);
  }
  // Given a queue that is "frequently polled", gRPC would leave all reading of sockets to its
  // thread, and every other call would pay for a change of threads.
  parts.watch_arrivals = builder.AddCompletionQueue(/*is_frequently_polled=*/false);

  parts.server = builder.BuildAndStart();
  if (parts.server == nullptr) {
    return Invalid("cannot listen on {}; the port may be taken, so choose another with --listen{}",
                   options.address,
                   options.private_key.empty()
                       ? ""
                       : ", or the TLS certificate and key may not be a pair in PEM");
  }
  parts.watch_progress = MakeNonPollingQueue();
  parts.watch_port.reset(new WatchPort{watch_service, watch_method, *parts.watch_arrivals,
                                       *parts.watch_progress, watches});
  GrpcWatch::Accept(parts.watch_port);
  parts.watch_thread = std::jthread(RunWatchQueues, std::ref(*parts.watch_arrivals),
                                    std::ref(*parts.watch_progress));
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
