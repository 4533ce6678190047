#include "server/http/http_server.h"

#include <httplib.h>

#include "core/errors/errors.h"

namespace trackd {

HttpServer::HttpServer() : server_(std::make_unique<httplib::Server>()) {}

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(
    const std::string& host, int port, std::function<std::string()> metrics) {
  std::unique_ptr<HttpServer> started(new HttpServer());
  httplib::Server& server = *started->server_;
  // The library's default is SO_REUSEPORT, which lets a second server share the port.
  server.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  });
  server.set_payload_max_length(0);
  server.set_keep_alive_timeout(1);  // Stopping waits for idle connections.
  server.Get("/metrics", [metrics = std::move(metrics)](const httplib::Request& /*request*/,
                                                        httplib::Response& response) {
    response.set_content(metrics(), "text/plain; version=0.0.4; charset=utf-8");
  });
  started->port_ = port == 0                         ? server.bind_to_any_port(host)
                   : server.bind_to_port(host, port) ? port
                                                     : -1;
  if (started->port_ < 0) {
    return Invalid("cannot listen on {}:{}; the port may be taken, so choose another with --http",
                   host, port);
  }
  started->thread_ = std::thread([&server] { server.listen_after_bind(); });
  // A stop that came before the thread was running would be lost.
  while (!server.is_running()) std::this_thread::yield();
  return started;
}

HttpServer::~HttpServer() {
  server_->stop();
  if (thread_.joinable()) thread_.join();
}

}  // namespace trackd
