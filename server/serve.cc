#include "server/serve.h"

#include <arpa/inet.h>
#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/base/thread_pool.h"
#include "server/http/http_server.h"
#include "server/observability/log.h"
#include "server/posix/descriptor.h"
#include "server/posix/heap_keeper.h"
#include "server/rpc/rpc_server.h"
#include "server/rpc/watch_streams.h"
#include "server/session/store_follower.h"
#include "server/store/postgres/postgres_store.h"
#include "server/store/sqlite_store.h"

namespace trackd {
namespace {

// Each port has room for every stream, and for this many other calls or connections.
constexpr int kCallsBesideStreams = 512;

struct Address {
  std::string host;  // An IPv6 address is in brackets.
  int port = 0;

  std::string BareHost() const {
    return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
  }
  std::string WithPort(int actual) const { return fmt::format("{}:{}", host, actual); }
  bool IsLoopback() const {
    in_addr v4{};
    return host == "localhost" || host == "[::1]" ||
           (inet_pton(AF_INET, host.c_str(), &v4) == 1 && ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET);
  }
};

absl::StatusOr<Address> ParseAddress(std::string_view flag, const std::string& text) {
  const size_t colon = text.rfind(':');
  Address address{text.substr(0, colon)};
  if (colon != std::string::npos && colon > 0 &&
      absl::SimpleAtoi(text.substr(colon + 1), &address.port) && address.port >= 0 &&
      address.port <= 0xFFFF) {
    return address;
  }
  return Invalid("{} is {}; it must be HOST:PORT, such as 127.0.0.1:7450", flag, Quote(text));
}

// Empty if no file is named.
absl::StatusOr<std::string> ReadSecretFile(std::string_view flag, const std::string& path) {
  if (path.empty()) return "";
  std::ifstream file(path);
  std::string content;
  if (!file) return Invalid("{}: cannot read {}: {}", flag, path, LastError());
  std::getline(file, content, '\0');
  absl::StripAsciiWhitespace(&content);
  if (content.empty()) return Invalid("{}: {} is empty", flag, path);
  return content;
}

absl::StatusOr<RpcOptions> RpcOptionsOf(const ServerConfig& config) {
  RpcOptions options{.address = config.listen,
                     .max_threads = config.quota_limits.streams + kCallsBesideStreams};
  if (config.tls_certificate_file.empty() != config.tls_key_file.empty())
    return Invalid("--tls-cert and --tls-key go together; give both");
  ASSIGN_OR_RETURN(options.certificate_chain,
                   ReadSecretFile("--tls-cert", config.tls_certificate_file));
  ASSIGN_OR_RETURN(options.private_key, ReadSecretFile("--tls-key", config.tls_key_file));
  return options;
}

ListenerOptions HttpOptionsOf(const Address& http, const RpcOptions& rpc) {
  return {.host = http.BareHost(),
          .port = http.port,
          .certificate_chain = rpc.certificate_chain,
          .private_key = rpc.private_key,
          .max_connections = rpc.max_threads};
}

std::string EditorUrl(const ServerConfig& config, const Address& http, int port) {
  const bool everywhere = http.host == "0.0.0.0" || http.host == "[::]";
  return fmt::format("{}://{}:{}/", config.tls_key_file.empty() ? "http" : "https",
                     everywhere ? "localhost" : http.host, port);
}

absl::Status CheckExposure(const ServerConfig& config, const Address& listen, const Address& http,
                           const Tokens& tokens) {
  if (listen.IsLoopback() && http.IsLoopback()) return absl::OkStatus();
  if (!tokens.Required() && !config.insecure) {
    return Invalid(
        "listening beyond loopback with no tokens would let anyone change every session; give "
        "--admin-token-file, create a token first, or pass --insecure");
  }
  if (!tokens.Required() || config.tls_key_file.empty()) {
    Log(LogLevel::kWarning, "open_to_network",
        {{"message", tokens.Required()
                         ? "there is no TLS, so tokens travel in the clear"
                         : "there are no tokens, so anyone can change every session"}});
  }
  return absl::OkStatus();
}

// Blocked in every thread, so that only the main loop sees them.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // A closed socket and a file that outgrows its quota are errors of one call, not of the server.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return signals;
}

// Each connection and each upload holds a descriptor.
void RaiseDescriptorLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

struct Stored {
  std::unique_ptr<Store> store;
  std::unique_ptr<Tokens> tokens;
  std::string shown = "sqlite";
};

absl::StatusOr<Stored> OpenStored(const ServerConfig& config, const std::string& admin_token) {
  Stored stored;
  ASSIGN_OR_RETURN(stored.store, OpenStore(config));
  if (const auto url = PostgresUrl::Parse(config.store); url.ok()) stored.shown = url->shown();
  ASSIGN_OR_RETURN(stored.tokens, Tokens::Load(*stored.store, admin_token));
  return stored;
}

// Nothing can be served before the tokens are known. The store is null after a signal to stop.
absl::StatusOr<Stored> AwaitStored(const ServerConfig& config, const std::string& admin_token,
                                   const sigset_t& stop_signals) {
  const timespec pause{.tv_nsec = 250'000'000};
  absl::Status logged;
  do {
    absl::StatusOr<Stored> stored = OpenStored(config, admin_token);
    if (config.store.empty() || !absl::IsUnavailable(stored.status())) return stored;
    if (std::exchange(logged, stored.status()) != stored.status())
      Log(LogLevel::kWarning, "waiting_for_store", {{"error", MessageOf(logged)}});
  } while (sigtimedwait(&stop_signals, nullptr, &pause) < 0);
  return Stored();
}

// Maintains the store, and logs when it needs an operator. It has a thread, as the store may be
// slow.
class StoreUpkeep {
 public:
  StoreUpkeep(Store& store, const Tokens& tokens) : store_(store), tokens_(tokens) {
    LogChanges();
    thread_ = std::jthread([this] {
      while (!stop_.WaitForNotificationWithTimeout(absl::Seconds(1))) {
        store_.Maintain();
        LogChanges();
      }
    });
  }
  ~StoreUpkeep() { stop_.Notify(); }

 private:
  void LogChanges() {
    const bool was_full = std::exchange(full_, store_.Full());
    if (full_ && !was_full) {
      Log(LogLevel::kError, "store_full",
          {{"message",
            "edits fail for lack of room; delete sessions, trim their history, free some of the "
            "disk or raise --max-store-mb"}});
    }
    if (was_full && !full_) Log(LogLevel::kInfo, "store_has_room");
    const bool awaited = std::exchange(await_admin_, tokens_.AwaitAdmin());
    if (await_admin_ && !awaited)
      Log(LogLevel::kWarning, "tokens_unconfirmed", {{"message", kStepsAfterRestore}});
  }

  Store& store_;
  const Tokens& tokens_;
  bool full_ = false;
  bool await_admin_ = false;
  absl::Notification stop_;
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenStore(const ServerConfig& config) {
  if (config.store.empty()) return OpenSqliteStore(config.data, config.store_limits);
  ASSIGN_OR_RETURN(const PostgresUrl url, PostgresUrl::Parse(config.store));
  return OpenPostgresStore(url, config.data, config.store_limits);
}

absl::Status Serve(const ServerConfig& config) {
  // Debian builds Abseil with its deadlock search on, which takes one global lock for every other.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  ASSIGN_OR_RETURN(const Address listen, ParseAddress("--listen", config.listen));
  ASSIGN_OR_RETURN(const Address http, ParseAddress("--http", config.http));
  const sigset_t stop_signals = BlockStopSignals();
  RaiseDescriptorLimit();
  HeapKeeper heap;

  ASSIGN_OR_RETURN(const RpcOptions rpc_options, RpcOptionsOf(config));
  ASSIGN_OR_RETURN(const std::string admin_token,
                   ReadSecretFile("--admin-token-file", config.admin_token_file));
  ASSIGN_OR_RETURN(const Stored stored, AwaitStored(config, admin_token, stop_signals));
  if (stored.store == nullptr) return absl::OkStatus();
  Store& store = *stored.store;
  Tokens& tokens = *stored.tokens;
  RETURN_IF_ERROR(CheckExposure(config, listen, http, tokens));
  const StoreUpkeep upkeep(store, tokens);

  Metrics metrics;
  Sessions sessions({store, metrics, absl::Now, config.track_limits, config.retention});
  Sharing* const sharing = store.sharing();
  SessionAffinity affinity;
  std::optional<StoreFollower> follower;
  if (sharing != nullptr)
    follower.emplace(*sharing, sessions, affinity, [&] { return tokens.Refresh(); });
  Uploads uploads(config.data, config.request_limits.max_upload_bytes, absl::Now);
  Quotas quotas(config.quota_limits, absl::Now);
  ThreadPool workers(config.tick_threads > 0 ? config.tick_threads : ThreadPool::Cores());
  // This path stays the running program even if an upgrade has replaced the file.
  Backend backend{store,
                  sessions,
                  uploads,
                  tokens,
                  quotas,
                  config.request_limits,
                  "/proc/self/exe",
                  sharing != nullptr ? &affinity : nullptr,
                  &workers};
  WatchStreams watches(backend, metrics, rpc_options.max_threads);
  ASSIGN_OR_RETURN(const auto http_server,
                   HttpServer::Start(HttpOptionsOf(http, rpc_options), config.http_hosts, backend,
                                     metrics, watches));
  ASSIGN_OR_RETURN(const auto rpc_server, RpcServer::Start(rpc_options, backend, metrics, watches));
  Log(LogLevel::kInfo, "listening",
      {{"grpc", listen.WithPort(rpc_server->port())},
       {"http", http.WithPort(http_server->port())},
       {"editor", EditorUrl(config, http, http_server->port())},
       {"data", config.data},
       {"store", stored.shown},
       {"version", TRACKD_VERSION}});

  const timespec tick{.tv_sec = 1};
  while (sigtimedwait(&stop_signals, nullptr, &tick) < 0) {
    // During an outage, a session that left memory could not come back.
    if (sharing == nullptr || sharing->Reachable()) sessions.UnloadIdle(config.idle_unload);
    uploads.DeleteIdle();
    quotas.ForgetIdle();
    heap.Tick();
  }
  Log(LogLevel::kInfo, "stopping");
  // The gRPC port stops as it is destroyed, and the two grace periods run side by side.
  http_server->Stop();
  return absl::OkStatus();
}

}  // namespace trackd
