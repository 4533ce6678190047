#include "server/http/protocol/socket.h"

#include <netinet/tcp.h>
#include <poll.h>

#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>

namespace trackd {
namespace {

constexpr auto kHandshakeTime = std::chrono::seconds(10);
constexpr auto kStallTime = std::chrono::seconds(60);
constexpr auto kDrainTime = std::chrono::seconds(30);

void SetTcpOptions(int descriptor) {
  const auto set = [descriptor](int level, int name, int value) {
    setsockopt(descriptor, level, name, &value, sizeof(value));
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  // These end the connection of a client that has vanished, whether or not it is being written to.
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, std::chrono::milliseconds(kStallTime).count());
}

std::string PeerAddressOf(const asio::ip::tcp::socket& tcp) {
  ErrorCode error;
  const asio::ip::address address = tcp.remote_endpoint(error).address();
  if (error) return "";
  if (address.is_v6() && address.to_v6().is_v4_mapped())
    return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6()).to_string();
  const std::string text = address.to_string();
  return text.substr(0, text.find('%'));  // Without the zone, as on the gRPC port.
}

}  // namespace

Socket::Socket(asio::io_context& io, asio::ip::tcp::socket tcp)
    : io_(io), tcp_(std::move(tcp)), timer_(io), peer_address_(PeerAddressOf(tcp_)) {
  SetTcpOptions(descriptor_);
}

bool Socket::Join(Connections& connections) {
  // A shutdown fails every read and write, and leaves the descriptor valid for HungUp().
  place_ = connections.Add([this, weak = weak_from_this()] {
    Post([weak] {
      ErrorCode ignored;
      if (const auto self = weak.lock()) self->tcp_.shutdown(self->tcp_.shutdown_both, ignored);
    });
  });
  return place_ != nullptr;
}

void Socket::Post(std::function<void()> task) { asio::post(io_, std::move(task)); }

void Socket::SetDeadline(std::chrono::seconds from_now) {
  timer_.expires_after(from_now);
  timer_.async_wait([weak = weak_from_this()](ErrorCode error) {
    if (const auto self = weak.lock(); self && self->Expired()) self->tcp_.cancel(error);
  });
}

void Socket::OfferTls(asio::ssl::context& context, const Done& done) {
  SetDeadline(kHandshakeTime);
  bytes_.resize(1);
  Done peeked = [this, self = shared_from_this(), &context, done](ErrorCode error, size_t) {
    if (error || bytes_[0] != SSL3_RT_HANDSHAKE) return done(error, 0);
    tls_.emplace(tcp_, context);
    tls_->async_handshake(tls_->server, [self, done](ErrorCode failure) { done(failure, 0); });
  };
  tcp_.async_receive(asio::buffer(bytes_), tcp_.message_peek, std::move(peeked));
}

void Socket::Read(asio::mutable_buffer into, Done done) {
  if (Expired()) return done(asio::error::timed_out, 0);
  if (tls_) return tls_->async_read_some(into, std::move(done));
  tcp_.async_read_some(into, std::move(done));
}

void Socket::Write(std::string bytes, std::function<void(bool)> done) {
  if (write_failed_) return done(false);
  bytes_ = std::move(bytes);
  // Asio asks this before each piece, so any progress starts the time anew.
  const auto next_piece = [this](ErrorCode error, size_t /*sent*/) -> size_t {
    SetDeadline(kStallTime);
    return error ? 0 : bytes_.size();
  };
  Done written = [self = shared_from_this(), done = std::move(done)](ErrorCode error, size_t) {
    std::string().swap(self->bytes_);
    self->write_failed_ = error.failed();
    done(!error);
  };
  if (tls_) return asio::async_write(*tls_, asio::buffer(bytes_), next_piece, std::move(written));
  asio::async_write(tcp_, asio::buffer(bytes_), next_piece, std::move(written));
}

void Socket::Finish() {
  if (write_failed_) return;
  SetDeadline(kDrainTime);
  const auto end_tcp = [this, self = shared_from_this()](ErrorCode error) {
    tcp_.shutdown(tcp_.shutdown_send, error);
    bytes_.resize(16 << 10);
    if (Enter(Connections::Phase::kIdle)) Drain();
  };
  if (!tls_) return end_tcp({});
  SSL_set_shutdown(tls_->native_handle(), SSL_RECEIVED_SHUTDOWN);  // Waits for no reply.
  tls_->async_shutdown(end_tcp);
}

void Socket::Drain() {
  tcp_.async_read_some(asio::buffer(bytes_),
                       Done([self = shared_from_this()](ErrorCode error, size_t) {
                         if (!error && !self->Expired()) self->Drain();
                       }));
}

// Asio can only wait for bytes, and a client may send its next request before this one's answer.
bool Socket::HungUp() const {
  pollfd watched{descriptor_, POLLRDHUP, 0};
  return poll(&watched, 1, 0) > 0;
}

}  // namespace trackd
