#include "server/http/http_server.h"

#include <sys/socket.h>

#include <optional>

#include "core/base/errors.h"
#include "server/http/grpc_web.h"
#include "server/http/pages.h"
#include "server/http/protocol/listener.h"
#include "server/http/protocol/site_rules.h"

namespace trackd {
namespace {

using Phase = Connections::Phase;

constexpr auto kHandshakeTime = std::chrono::seconds(10);
constexpr auto kDrainTime = std::chrono::seconds(30);

}  // namespace

struct HttpServer::Parts {
  // On the listener's thread.
  void Take(Descriptor socket) {
    if (connections.Add(socket) || tls) return;  // An answer under TLS would need a thread.
    const std::string busy =
        ClosingResponse(503, "the server has too many calls under way; try again later\n");
    send(socket.get(), busy.data(), busy.size(), MSG_NOSIGNAL);
  }

  // On the connection's own thread.
  void Serve(Connections::Connection& connection) const {
    Socket socket(connection.fd());
    if (tls && !socket.OfferTls(*tls, After(kHandshakeTime))) return;
    Conversation conversation(socket);
    while (conversation.ReadHead() && connection.Enter(Phase::kTransferring)) {
      Answer(conversation, connection);
      if (!conversation.keeps_alive() || !connection.Enter(Phase::kIdle)) break;
    }
    socket.Finish();
    if (connection.Enter(Phase::kIdle)) socket.Drain(After(kDrainTime));
  }

  void Answer(Conversation& conversation, Connections::Connection& connection) const {
    if (tls && !conversation.socket().encrypted())
      return conversation.Respond({400}, "this port has TLS; use https:// in place of http://\n");
    if (const absl::Status status = CheckSite(conversation); !status.ok())
      return conversation.Respond({403}, MessageOf(status) + "\n");
    // No form can send these types, and no other site's script without a CORS header from here.
    const std::optional<WebEncoding> encoding = EncodingOf(conversation.Header("content-type"));
    const bool posts = conversation.method() == "POST";
    if (posts && encoding) return rpcs.Serve(conversation, connection, *encoding);
    if (!rpcs.HasMethod(conversation.path())) return pages.Serve(conversation);
    conversation.Respond({.status = posts ? 415 : 405, .others = {{"Allow", "POST"}}},
                         "an RPC is a POST whose Content-Type is application/grpc-web+proto or "
                         "application/grpc-web-text+proto\n");
  }

  absl::Status CheckSite(const Conversation& conversation) const {
    const std::string_view host = conversation.Header("host");
    RETURN_IF_ERROR(hosts.Check(host));
    if (!conversation.HasHeader("origin")) return absl::OkStatus();
    return CheckOrigin(conversation.Header("origin"), host, tls.has_value());
  }

  Backend& backend;
  const std::optional<TlsIdentity> tls;
  const HostNames hosts;
  const GrpcWeb rpcs;
  const Pages pages;
  const int max_connections;
  // These two have the threads, so they are the first to go.
  Connections connections{max_connections,
                          [this](Connections::Connection& connection) { Serve(connection); }};
  std::unique_ptr<Listener> listener;
};

HttpServer::HttpServer(std::unique_ptr<Parts> parts)
    : parts_(std::move(parts)), port_(parts_->listener->port()) {}

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const HttpOptions& options,
                                                              Backend& backend, Metrics& metrics) {
  std::optional<TlsIdentity> tls;
  HostNames::Test certified;
  if (!options.certificate_chain.empty()) {
    ASSIGN_OR_RETURN(tls, TlsIdentity::Load(options.certificate_chain, options.private_key));
    certified = [identity = *tls](std::string_view name) { return identity.Covers(name); };
  }
  ASSIGN_OR_RETURN(const HostNames hosts,
                   HostNames::Make(options.host, options.other_hosts, certified));
  std::unique_ptr<Parts> parts(new Parts{backend, tls, hosts, GrpcWeb(backend, metrics),
                                         Pages(backend, metrics), options.max_connections});
  absl::StatusOr<std::unique_ptr<Listener>> listener =
      Listener::Start(options.host, options.port,
                      [&all = *parts](Descriptor socket) { all.Take(std::move(socket)); });
  if (!listener.ok()) {
    return Invalid("cannot listen on {}:{}: {}; choose another with --http", options.host,
                   options.port, MessageOf(listener.status()));
  }
  parts->listener = *std::move(listener);
  return std::unique_ptr<HttpServer>(new HttpServer(std::move(parts)));
}

HttpServer::~HttpServer() { Stop(); }

void HttpServer::Stop() {
  parts_->listener = nullptr;
  parts_->connections.Stop(absl::FromChrono(kGracePeriod));
  parts_->backend.stopping = true;
}

}  // namespace trackd
