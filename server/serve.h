// Puts the server's parts together, and runs them until it is told to stop.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/track/edit/track_manager.h"
#include "server/rpc/backend.h"

namespace trackd {

struct ServerConfig {
  std::string listen = "127.0.0.1:7450";
  std::string http = "127.0.0.1:7451";
  std::vector<std::string> http_hosts;
  std::string data = "trackd-data";
  std::string store;  // A PostgreSQL URL, or empty for SQLite in `data`.
  absl::Duration idle_unload = absl::Minutes(10);
  std::string tls_certificate_file;
  std::string tls_key_file;
  std::string admin_token_file;
  bool insecure = false;
  size_t tick_threads = 0;  // 0 means one for each core.
  Retention retention;
  StoreLimits store_limits;
  QuotaLimits quota_limits;
  TrackLimits track_limits;
  RequestLimits request_limits;
};

// What an operator does to get into a server whose store has been restored.
inline constexpr const char* kStepsAfterRestore =
    "No stored token works until an admin confirms it, as it may have been revoked since, and "
    "every "
    "call needs a token. To get in:\n"
    "  1. Unless the server has an --admin-token-file, make one, and start trackd with that flag:\n"
    "       (umask 077 && openssl rand -hex 32 > admin.token)\n"
    "  2. export TRACKD_TOKEN=$(cat admin.token); trackctl token list\n"
    "  3. Run `trackctl token confirm ID` for each token that still holds, and `trackctl token "
    "revoke ID` for the others.\n"
    "If the server never had a token and is to be open to all, run trackd once with --no-tokens "
    "and "
    "the same --data or --store.";

// Of the engine that the configuration names.
absl::StatusOr<std::unique_ptr<Store>> OpenStore(const ServerConfig& config);

// Returns after SIGTERM or SIGINT, or at once if the server cannot start. It waits for a database
// that is down. Call it before the process has other threads.
absl::Status Serve(const ServerConfig& config);

}  // namespace trackd
