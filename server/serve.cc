#include "server/serve.h"

#include <sys/resource.h>

#include <csignal>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "core/errors/errors.h"
#include "core/text/text.h"
#include "server/http/http_server.h"
#include "server/rpc/rpc_server.h"
#include "server/store/sqlite_store.h"
#include "server/telemetry/log.h"

namespace trackd {
namespace {

struct Address {
  std::string host;  // An IPv6 address is in brackets.
  int port = 0;

  std::string BareHost() const {
    return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
  }
  std::string WithPort(int actual) const { return fmt::format("{}:{}", host, actual); }
  bool IsLoopback() const {
    return host == "localhost" || host == "[::1]" || host.starts_with("127.");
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

}  // namespace

absl::Status Serve(const ServerConfig& config) {
  ASSIGN_OR_RETURN(const Address listen, ParseAddress("--listen", config.listen));
  ASSIGN_OR_RETURN(const Address http, ParseAddress("--http", config.http));
  const sigset_t stop_signals = BlockStopSignals();
  RaiseDescriptorLimit();

  ASSIGN_OR_RETURN(const std::unique_ptr<Store> store, OpenSqliteStore(config.data));
  Metrics metrics;
  Sessions sessions({*store, metrics, absl::Now, config.track_limits});
  Uploads uploads(config.data, config.request_limits.max_upload_bytes, absl::Now);
  // This path stays the running program even if an upgrade has replaced the file.
  Backend backend{sessions, uploads, config.request_limits, "/proc/self/exe"};
  ASSIGN_OR_RETURN(const auto http_server, HttpServer::Start(http.BareHost(), http.port, [&] {
                     sessions.UpdateGauges();
                     return metrics.Render();
                   }));
  ASSIGN_OR_RETURN(const auto rpc_server, RpcServer::Start(config.listen, backend, metrics));
  if (!listen.IsLoopback()) {
    Log(LogLevel::kWarning, "open_to_network",
        {{"message",
          "anyone who can reach " + config.listen + " can read and change every session"}});
  }
  Log(LogLevel::kInfo, "listening",
      {{"grpc", listen.WithPort(rpc_server->port())},
       {"http", http.WithPort(http_server->port())},
       {"data", config.data},
       {"version", TRACKD_VERSION}});

  const timespec tick{.tv_sec = 1};
  while (sigtimedwait(&stop_signals, nullptr, &tick) < 0) {
    sessions.UnloadIdle(config.idle_unload);
    uploads.DeleteIdle();
  }
  Log(LogLevel::kInfo, "stopping");
  return absl::OkStatus();
}

}  // namespace trackd
