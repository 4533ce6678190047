#include "server/http/http_server.h"

#include "core/base/errors.h"

namespace trackd {

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(
    const ListenerOptions& options, const std::vector<std::string>& other_hosts, Backend& backend,
    Metrics& metrics, WatchStreams& watches) {
  ASSIGN_OR_RETURN(std::unique_ptr<Listener> listener, Listener::Open(options));
  const auto certified = std::bind_front(&Listener::IsCertifiedFor, listener.get());
  ASSIGN_OR_RETURN(const HostNames hosts, HostNames::Make(options.host, other_hosts, certified));
  std::unique_ptr<HttpServer> server(
      new HttpServer(backend, metrics, watches, hosts, std::move(listener)));
  server->listener_->Start(std::bind_front(&HttpServer::Answer, server.get()));
  return server;
}

void HttpServer::Stop() {
  listener_->Stop(absl::FromChrono(kGracePeriod));
  backend_.stopping = true;
}

void HttpServer::Answer(const std::shared_ptr<HttpConnection>& connection) const {
  const RequestHead& request = connection->request();
  if (listener_->has_tls() && !request.encrypted)
    return connection->Respond({400}, "this port has TLS; use https:// in place of http://\n");
  absl::Status allowed = hosts_.Check(request.Header("host"));
  if (allowed.ok() && request.headers.contains("origin"))
    allowed = CheckOrigin(request.Header("origin"), request.Header("host"), request.encrypted);
  if (!allowed.ok()) return connection->Respond({403}, MessageOf(allowed) + "\n");
  // No form can send these types, and no other site's script without a CORS header from here.
  const std::optional<WebEncoding> encoding = EncodingOf(request.Header("content-type"));
  const bool posts = request.method == "POST";
  if (posts && encoding) return rpcs_.Serve(connection, *encoding);
  if (!rpcs_.HasMethod(request.path)) return pages_.Serve(connection);
  connection->Respond({.status = posts ? 415 : 405, .others = {{"Allow", "POST"}}},
                      "an RPC is a POST whose Content-Type is application/grpc-web+proto or "
                      "application/grpc-web-text+proto\n");
}

}  // namespace trackd
