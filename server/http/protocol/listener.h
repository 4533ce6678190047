// A listening HTTP port. One thread does the reading and writing of all its connections, with Asio,
// so a connection that is idle or slow costs no thread.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/http/protocol/http_connection.h"

namespace trackd {

struct ListenerOptions {
  std::string host;
  int port = 0;  // 0 takes any free one.
  // Both in PEM. If empty, there is no TLS.
  std::string certificate_chain;
  std::string private_key;
  int max_connections = 0;
};

// Thread-safe.
class Listener {
 public:
  // Takes the port. An error names the flag that is at fault.
  static absl::StatusOr<std::unique_ptr<Listener>> Open(const ListenerOptions& options);

  // Waits for what is left of Stop()'s grace, closes all connections, and waits until no handler
  // holds one.
  virtual ~Listener() = default;

  // Begins to accept connections. Call it once.
  virtual void Start(HttpHandler handler) = 0;

  // Closes the port now, and each connection as soon as it is idle. It does not wait for those.
  virtual void Stop(absl::Duration grace) = 0;

  virtual int port() const = 0;
  virtual bool has_tls() const = 0;

  // Whether it has a certificate that is valid for this host name.
  virtual bool IsCertifiedFor(std::string_view name) const = 0;
};

}  // namespace trackd
