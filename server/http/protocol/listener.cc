#include "server/http/protocol/listener.h"

#include <openssl/x509v3.h>

// Boost 1.74 needs <utility> first, which the first header includes.
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/post.hpp>
#include <thread>

#include "absl/synchronization/notification.h"
#include "core/base/errors.h"
#include "server/http/protocol/socket.h"
#include "server/posix/worker_pool.h"

namespace trackd {
namespace {

using Tcp = asio::ip::tcp;

class AsioListener final : public Listener {
 public:
  explicit AsioListener(int max_connections)
      : workers_(max_connections), connections_(std::in_place, max_connections) {}

  ~AsioListener() override {
    Stop(absl::ZeroDuration());
    connections_.reset();
    keep_running_.reset();
  }

  absl::Status UseTls(const std::string& certificate_chain, const std::string& private_key) {
    tls_context_ = tls_.emplace(asio::ssl::context::tls_server).native_handle();
    // For TLS 1.2, only ciphers with forward secrecy and authentication, as gRPC has.
    if (SSL_CTX_set_min_proto_version(tls_context_, TLS1_2_VERSION) != 1 ||
        SSL_CTX_set_cipher_list(tls_context_, "ECDHE+AESGCM:ECDHE+CHACHA20") != 1)
      return Error(reason::kInternal, "cannot set up TLS 1.2 and its ciphers");
    tls_->set_options(SSL_OP_NO_RENEGOTIATION);
    // Without this, OpenSSL would ask the terminal for an encrypted key's password.
    SSL_CTX_set_default_passwd_cb(tls_context_, [](char*, int, int, void*) { return -1; });
    ErrorCode error;
    tls_->use_certificate_chain(asio::buffer(certificate_chain), error);
    if (error)
      return Invalid("--tls-cert must hold a certificate chain in PEM ({})", error.message());
    tls_->use_private_key(asio::buffer(private_key), asio::ssl::context::pem, error);
    if (!error && SSL_CTX_check_private_key(tls_context_) == 1) return absl::OkStatus();
    return Invalid("--tls-key must hold the certificate's key in PEM, with no password ({})",
                   error ? error.message() : "it is another key");
  }

  ErrorCode Listen(const std::string& host, int port) {
    ErrorCode error;
    for (const auto& found : Tcp::resolver(io_).resolve(host, std::to_string(port),
                                                        Tcp::resolver::numeric_service, error)) {
      ErrorCode ignored;
      acceptor_.close(ignored);
      acceptor_.open(found.endpoint().protocol(), error);
      // A restart need not wait for the last server's connections to time out.
      acceptor_.set_option(Tcp::acceptor::reuse_address(true), ignored);
      acceptor_.set_option(asio::ip::v6_only(false), ignored);
      if (!error) acceptor_.bind(found.endpoint(), error);
      if (!error) acceptor_.listen(Tcp::acceptor::max_listen_connections, error);
      if (!error) port_ = acceptor_.local_endpoint(error).port();
      // To go on to the name's next address would leave two servers under one name.
      if (!error || error == asio::error::address_in_use) break;
    }
    return error;
  }

  void Start(HttpHandler handler) override {
    handler_ = std::move(handler);
    Accept();
    thread_ = std::jthread([this] {
      while (!RunLoggingFailure([this] { io_.run(); })) {
      }
    });
  }

  void Stop(absl::Duration grace) override {
    connections_->Stop(grace);
    asio::post(io_, std::function<void()>([this] { acceptor_.close(); }));
    if (thread_.joinable()) closed_.WaitForNotification();
  }

  int port() const override { return port_; }
  bool has_tls() const override { return tls_.has_value(); }

  bool IsCertifiedFor(std::string_view name) const override {
    return tls_ && X509_check_host(SSL_CTX_get0_certificate(tls_context_), name.data(), name.size(),
                                   X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS, nullptr) == 1;
  }

 private:
  void Accept() {
    acceptor_.async_accept(accepted_, [this](ErrorCode error) {
      if (!acceptor_.is_open()) return closed_.Notify();
      if (error) {
        // Descriptors or memory have run out, and to try again at once would only spin.
        pause_.expires_after(std::chrono::milliseconds(20));
        return pause_.async_wait([this](ErrorCode /*never*/) { Accept(); });
      }
      Tcp::socket tcp = std::move(accepted_);
      Accept();
      Serve(std::make_shared<Socket>(io_, std::move(tcp)));
    });
  }

  void Serve(const std::shared_ptr<Socket>& socket) {
    if (!socket->Join(*connections_)) {
      if (tls_) return;  // A server that is full spends nothing on handshakes.
      return socket->Write(
          ClosingResponse(503, "the server has too many calls under way; try again later\n"),
          [](bool /*sent*/) {});
    }
    if (!tls_) return ServeHttp(socket, handler_, workers_);
    socket->OfferTls(*tls_, [this, socket](ErrorCode error, size_t /*bytes*/) {
      if (!error) ServeHttp(socket, handler_, workers_);
    });
  }

  asio::io_context io_{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running_{io_.get_executor()};
  std::optional<asio::ssl::context> tls_;
  SSL_CTX* tls_context_ = nullptr;
  Tcp::acceptor acceptor_{io_};
  Tcp::socket accepted_{io_};
  asio::steady_timer pause_{io_};
  absl::Notification closed_;  // No more connections will be added.
  int port_ = 0;
  HttpHandler handler_;
  WorkerPool workers_;
  std::optional<Connections> connections_;  // It goes while the I/O thread still runs.
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Open(const ListenerOptions& options) {
  auto listener = std::make_unique<AsioListener>(options.max_connections);
  if (!options.certificate_chain.empty())
    RETURN_IF_ERROR(listener->UseTls(options.certificate_chain, options.private_key));
  if (const ErrorCode error = listener->Listen(options.host, options.port)) {
    return Invalid("cannot listen on {}:{}: {}; choose another with --http", options.host,
                   options.port,
                   error == asio::error::address_in_use ? "the port is taken" : error.message());
  }
  return listener;
}

}  // namespace trackd
