// Keeps other web sites from using the server through their visitors' browsers.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace trackd {

// The names that the server answers to. Any site can point a name of its own at this server, and a
// browser would then take the server for part of that site. Thread-safe.
class HostNames {
 public:
  using Test = std::function<bool(std::string_view name)>;

  // IP addresses, `localhost` and the names under it always count. So do `listening_on`, those
  // `listed`, and any that is `certified`, which may be null.
  static absl::StatusOr<HostNames> Make(std::string_view listening_on,
                                        const std::vector<std::string>& listed, Test certified);

  // `host` is a Host header, with any port. PERMISSION_DENIED unless it is one of the names.
  absl::Status Check(std::string_view host) const;

 private:
  HostNames() = default;

  std::vector<std::string> names_;
  Test certified_;
};

// PERMISSION_DENIED unless the Origin header is of a page from `host`, the Host header. An https
// page may use a port without TLS, as a proxy may have ended it.
absl::Status CheckOrigin(std::string_view origin, std::string_view host, bool encrypted);

}  // namespace trackd
