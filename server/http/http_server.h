// The HTTP port, which is what browsers and Prometheus talk to. It checks which site a request
// comes from, and passes it on to the editor's files, gRPC-Web or /metrics.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/http/protocol/listener.h"
#include "server/observability/metrics.h"
#include "server/rpc/backend.h"

namespace trackd {

class WatchStreams;

struct HttpOptions {
  ListenerOptions listener;
  std::vector<std::string> other_hosts;  // Further names to answer to.
};

class HttpServer {
 public:
  // `backend`, `metrics` and `watches` must outlive the server.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const HttpOptions& options,
                                                           Backend& backend, Metrics& metrics,
                                                           WatchStreams& watches);

  // Stops, and waits until the calls under way have finished or had their time.
  ~HttpServer();

  // Closes the port and the idle connections, and ends watches. Other calls get some seconds from
  // now to finish. It does not wait for them.
  void Stop();

  int port() const { return port_; }

 private:
  struct Parts;

  explicit HttpServer(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
  int port_;
};

}  // namespace trackd
