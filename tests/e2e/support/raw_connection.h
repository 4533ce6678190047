// A TCP connection to a test's server, for what an HTTP client would not send or let a test see.
#pragma once

#include <openssl/ssl.h>

#include <memory>
#include <string>
#include <string_view>

namespace trackd {

// It hangs up when it goes. A read gives up after half a minute.
class RawConnection {
 public:
  // `address` is HOST:PORT. With a `tls_version` such as TLS1_2_VERSION it speaks only that, and
  // trusts any certificate. Throws if it cannot connect.
  explicit RawConnection(const std::string& address, int tls_version = 0);

  // False if the server did not take it all.
  bool Send(std::string_view bytes);

  // What comes next, up to and with `words`. If they never come, it is all that did.
  std::string ReadThrough(std::string_view words);

  // What comes until the server closes. Throws if it does not.
  std::string ReadToEnd();

 private:
  bool ReadMore();

  std::unique_ptr<BIO, void (*)(BIO*)> stream_;
  std::string unread_;
};

}  // namespace trackd
