// The certificate and key that the HTTP port shows to its clients.
#pragma once

#include <openssl/ssl.h>

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace trackd {

// Thread-safe.
class TlsIdentity {
 public:
  // Both are in PEM.
  static absl::StatusOr<TlsIdentity> Load(const std::string& certificate_chain,
                                          const std::string& private_key);

  // Whether the certificate is valid for this host name.
  bool Covers(std::string_view name) const;

  SSL_CTX* context() const { return context_.get(); }

 private:
  TlsIdentity() = default;

  std::shared_ptr<SSL_CTX> context_;
};

}  // namespace trackd
