#include "server/http/protocol/socket.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <poll.h>

#include <algorithm>
#include <array>

namespace trackd {
namespace {

constexpr std::chrono::milliseconds kStallTime = std::chrono::minutes(1);
constexpr int kBytesAtOnce = 16 << 10;  // A TLS record.

void SetTcpOptions(int fd) {
  const auto set = [fd](int level, int name, int value) {
    setsockopt(fd, level, name, &value, sizeof(value));
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  // These end the connection of a client that has vanished, whether or not it is being written to.
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, kStallTime.count());
}

std::string PeerAddressOf(int fd) {
  union {
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
  } peer{};
  socklen_t size = sizeof(peer);
  if (getpeername(fd, &peer.any, &size) != 0) return "";
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (peer.any.sa_family == AF_INET) {
    inet_ntop(AF_INET, &peer.v4.sin_addr, text.data(), text.size());
  } else if (IN6_IS_ADDR_V4MAPPED(&peer.v6.sin6_addr)) {
    inet_ntop(AF_INET, &peer.v6.sin6_addr.s6_addr[12], text.data(), text.size());
  } else {
    inet_ntop(AF_INET6, &peer.v6.sin6_addr, text.data(), text.size());
  }
  return text.data();
}

}  // namespace

Socket::Socket(int fd) : fd_(fd), peer_address_(PeerAddressOf(fd)) { SetTcpOptions(fd); }

bool Socket::OfferTls(const TlsIdentity& identity, Deadline deadline) {
  char first = 0;
  if (!Await(POLLIN, deadline) || recv(fd_, &first, 1, MSG_PEEK) != 1) return false;
  if (first != SSL3_RT_HANDSHAKE) return true;
  tls_.reset(SSL_new(identity.context()));
  if (tls_ == nullptr || SSL_set_fd(tls_.get(), fd_) != 1) return false;
  while (true) {
    ERR_clear_error();
    const int result = SSL_accept(tls_.get());
    if (result == 1) return true;
    if (!AwaitRetry(result, POLLIN, deadline)) return false;
  }
}

bool Socket::Read(std::string& into, Deadline deadline) {
  std::array<char, kBytesAtOnce> buffer;
  while (!HasPassed(deadline)) {
    ERR_clear_error();
    const int got = encrypted() ? SSL_read(tls_.get(), buffer.data(), buffer.size())
                                : static_cast<int>(recv(fd_, buffer.data(), buffer.size(), 0));
    if (got > 0) {
      into.append(buffer.data(), got);
      return true;
    }
    if (!AwaitRetry(got, POLLIN, deadline)) break;
  }
  return false;
}

bool Socket::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const int size = static_cast<int>(std::min<size_t>(bytes.size(), 1 << 30));
    ERR_clear_error();
    const int sent = encrypted() ? SSL_write(tls_.get(), bytes.data(), size)
                                 : static_cast<int>(send(fd_, bytes.data(), size, MSG_NOSIGNAL));
    if (sent > 0) {
      bytes.remove_prefix(sent);
    } else if (!AwaitRetry(sent, POLLOUT, After(kStallTime))) {
      return false;
    }
  }
  return true;
}

void Socket::Finish() {
  if (encrypted()) SSL_shutdown(tls_.get());
  shutdown(fd_, SHUT_WR);
}

void Socket::Drain(Deadline deadline) const {
  std::array<char, kBytesAtOnce> buffer;
  while (Await(POLLIN, deadline) && recv(fd_, buffer.data(), buffer.size(), 0) > 0) {
  }
}

bool Socket::HungUp() const {
  pollfd watched{fd_, POLLRDHUP, 0};
  return poll(&watched, 1, 0) > 0;
}

bool Socket::Await(int events, Deadline deadline) const {
  pollfd watched{fd_, static_cast<int16_t>(events), 0};
  while (true) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (left.count() <= 0) return false;
    const int ready = poll(&watched, 1, static_cast<int>(left.count()));
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

bool Socket::AwaitRetry(int result, int events, Deadline deadline) const {
  if (!encrypted()) return result < 0 && errno == EAGAIN && Await(events, deadline);
  const int error = SSL_get_error(tls_.get(), result);
  return (error == SSL_ERROR_WANT_READ && Await(POLLIN, deadline)) ||
         (error == SSL_ERROR_WANT_WRITE && Await(POLLOUT, deadline));
}

}  // namespace trackd
