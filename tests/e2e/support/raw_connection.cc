#include "tests/e2e/support/raw_connection.h"

#include <sys/socket.h>

#include <array>
#include <csignal>
#include <stdexcept>
#include <utility>

namespace trackd {

RawConnection::RawConnection(const std::string& address, int tls_version)
    : stream_(BIO_new_connect(address.c_str()), BIO_free_all) {
  std::signal(SIGPIPE, SIG_IGN);
  if (BIO_do_connect(stream_.get()) != 1) throw std::runtime_error("cannot connect to " + address);
  const timeval patience{.tv_sec = 30};
  setsockopt(static_cast<int>(BIO_get_fd(stream_.get(), nullptr)), SOL_SOCKET, SO_RCVTIMEO,
             &patience, sizeof(patience));
  if (tls_version == 0) return;
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_client_method()),
                                                             SSL_CTX_free);
  SSL_CTX_set_security_level(context.get(), 0);  // Or it would not offer an old version.
  SSL_CTX_set_min_proto_version(context.get(), tls_version);
  SSL_CTX_set_max_proto_version(context.get(), tls_version);
  stream_.reset(BIO_push(BIO_new_ssl(context.get(), 1), stream_.release()));
  if (BIO_do_handshake(stream_.get()) != 1) throw std::runtime_error("the handshake failed");
}

bool RawConnection::Send(std::string_view bytes) {
  const int size = static_cast<int>(bytes.size());
  return BIO_write(stream_.get(), bytes.data(), size) == size;
}

std::string RawConnection::ReadThrough(std::string_view words) {
  while (unread_.find(words) == std::string::npos) {
    if (!ReadMore()) return std::exchange(unread_, "");
  }
  std::string read = unread_.substr(0, unread_.find(words) + words.size());
  unread_.erase(0, read.size());
  return read;
}

std::string RawConnection::ReadToEnd() {
  while (ReadMore()) {
  }
  if (BIO_should_retry(stream_.get())) throw std::runtime_error("the server did not close");
  return std::exchange(unread_, "");
}

bool RawConnection::ReadMore() {
  std::array<char, 4096> buffer{};
  const int got = BIO_read(stream_.get(), buffer.data(), buffer.size());
  if (got > 0) unread_.append(buffer.data(), got);
  return got > 0;
}

}  // namespace trackd
