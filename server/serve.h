// Puts the server's parts together, and runs them until it is told to stop.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/track/track_manager.h"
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
  Retention retention;
  StoreLimits store_limits;
  QuotaLimits quota_limits;
  TrackLimits track_limits;
  RequestLimits request_limits;
};

// Returns after SIGTERM or SIGINT, or at once if the server cannot start. It waits for a database
// that is down. Call it before the process has other threads.
absl::Status Serve(const ServerConfig& config);

}  // namespace trackd
