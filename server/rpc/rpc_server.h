// The gRPC port: trackd's services, health and reflection.
#pragma once

#include <memory>
#include <string>

#include "server/observability/metrics.h"
#include "server/rpc/backend.h"

namespace trackd {

class WatchStreams;

struct RpcOptions {
  std::string address;  // HOST:PORT, where port 0 takes any free one.
  // Both in PEM. If empty, there is no TLS.
  std::string certificate_chain;
  std::string private_key;
  int max_threads = 0;  // Each call under way has one, unless it is a Watch.
};

class RpcServer {
 public:
  // `backend`, `metrics` and `watches` must outlive the server.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(const RpcOptions& options,
                                                          Backend& backend, Metrics& metrics,
                                                          WatchStreams& watches);

  // Reports NOT_SERVING and refuses new calls, and ends watches and drives. Other calls get some
  // seconds to finish.
  ~RpcServer();

  int port() const { return port_; }

 private:
  struct Parts;

  RpcServer();

  std::unique_ptr<Parts> parts_;
  int port_ = 0;
};

}  // namespace trackd
