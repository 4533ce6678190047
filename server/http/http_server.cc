#include "server/http/http_server.h"

#include <optional>

#include "core/base/errors.h"
#include "server/http/grpc_web.h"
#include "server/http/pages.h"
#include "server/http/protocol/site_rules.h"

namespace trackd {

struct HttpServer::Parts {
  void Answer(const std::shared_ptr<HttpConnection>& connection) const {
    const RequestHead& request = connection->request();
    if (tls && !request.encrypted)
      return connection->Respond({400}, "this port has TLS; use https:// in place of http://\n");
    if (const absl::Status status = CheckSite(request); !status.ok())
      return connection->Respond({403}, MessageOf(status) + "\n");
    // No form can send these types, and no other site's script without a CORS header from here.
    const std::optional<WebEncoding> encoding = EncodingOf(request.Header("content-type"));
    const bool posts = request.method == "POST";
    if (posts && encoding) return rpcs.Serve(connection, *encoding);
    if (!rpcs.HasMethod(request.path)) return pages.Serve(connection);
    connection->Respond({.status = posts ? 415 : 405, .others = {{"Allow", "POST"}}},
                        "an RPC is a POST whose Content-Type is application/grpc-web+proto or "
                        "application/grpc-web-text+proto\n");
  }

  absl::Status CheckSite(const RequestHead& request) const {
    const std::string_view host = request.Header("host");
    RETURN_IF_ERROR(hosts.Check(host));
    if (!request.headers.contains("origin")) return absl::OkStatus();
    return CheckOrigin(request.Header("origin"), host, tls);
  }

  Backend& backend;
  const bool tls;
  const HostNames hosts;
  const GrpcWeb rpcs;
  const Pages pages;
  const std::unique_ptr<Listener> listener;  // It has the threads, so it is the first to go.
};

HttpServer::HttpServer(std::unique_ptr<Parts> parts)
    : parts_(std::move(parts)), port_(parts_->listener->port()) {}

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const HttpOptions& options,
                                                              Backend& backend, Metrics& metrics,
                                                              WatchStreams& watches) {
  ASSIGN_OR_RETURN(std::unique_ptr<Listener> listener, Listener::Open(options.listener));
  const auto certified = [&port = *listener](std::string_view name) {
    return port.IsCertifiedFor(name);
  };
  ASSIGN_OR_RETURN(const HostNames hosts,
                   HostNames::Make(options.listener.host, options.other_hosts, certified));
  std::unique_ptr<Parts> parts(new Parts{backend, !options.listener.certificate_chain.empty(),
                                         hosts, GrpcWeb(backend, metrics, watches),
                                         Pages(backend, metrics), std::move(listener)});
  parts->listener->Start(std::bind_front(&Parts::Answer, parts.get()));
  return std::unique_ptr<HttpServer>(new HttpServer(std::move(parts)));
}

HttpServer::~HttpServer() { Stop(); }

void HttpServer::Stop() {
  parts_->listener->Stop(absl::FromChrono(kGracePeriod));
  parts_->backend.stopping = true;
}

}  // namespace trackd
