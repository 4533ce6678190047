// The gRPC port: trackd's services, health and reflection.
#pragma once

#include <memory>
#include <string>

#include "server/rpc/backend.h"
#include "server/telemetry/metrics.h"

namespace trackd {

class RpcServer {
 public:
  // `address` is HOST:PORT, where port 0 takes any free one. The others must outlive the server.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(const std::string& address,
                                                          Backend& backend, Metrics& metrics);

  // Reports NOT_SERVING and refuses new calls. Those under way get some seconds to finish.
  ~RpcServer();

  int port() const { return port_; }

 private:
  struct Parts;

  RpcServer();

  std::unique_ptr<Parts> parts_;
  int port_ = 0;
};

}  // namespace trackd
