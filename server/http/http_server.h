// The HTTP port, which is what browsers and Prometheus talk to. It checks which site a request
// comes from, and passes it on to the editor's files, gRPC-Web or /metrics.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/http/grpc_web.h"
#include "server/http/pages.h"
#include "server/http/protocol/listener.h"
#include "server/http/protocol/site_rules.h"

namespace trackd {

class HttpServer {
 public:
  // `other_hosts` are further names to answer to. The last three must outlive the server.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(
      const ListenerOptions& options, const std::vector<std::string>& other_hosts, Backend& backend,
      Metrics& metrics, WatchStreams& watches);

  // Stops, and waits until the calls under way have finished or had their time.
  ~HttpServer() { Stop(); }

  // Closes the port and the idle connections, and ends watches. Other calls get some seconds from
  // now to finish. It does not wait for them.
  void Stop();

  int port() const { return listener_->port(); }

 private:
  HttpServer(Backend& backend, Metrics& metrics, WatchStreams& watches, HostNames hosts,
             std::unique_ptr<Listener> listener)
      : backend_(backend),
        hosts_(std::move(hosts)),
        rpcs_(backend, metrics, watches),
        pages_(backend, metrics),
        listener_(std::move(listener)) {}

  void Answer(const std::shared_ptr<HttpConnection>& connection) const;

  Backend& backend_;
  const HostNames hosts_;
  const GrpcWeb rpcs_;
  const Pages pages_;
  const std::unique_ptr<Listener> listener_;  // It has the threads, so it is the first to go.
};

}  // namespace trackd
