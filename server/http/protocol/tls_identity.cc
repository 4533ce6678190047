#include "server/http/protocol/tls_identity.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "core/base/errors.h"

namespace trackd {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

Owned<BIO> Reader(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free_all};
}

// Without this, OpenSSL would ask the terminal for an encrypted key's password.
int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

bool UseChain(SSL_CTX* context, const std::string& pem) {
  const Owned<BIO> reader = Reader(pem);
  const auto next = [&] {
    return Owned<X509>(PEM_read_bio_X509(reader.get(), nullptr, NoPassword, nullptr), X509_free);
  };
  const Owned<X509> own = next();
  if (own == nullptr || SSL_CTX_use_certificate(context, own.get()) != 1) return false;
  while (const Owned<X509> issuer = next()) {
    if (SSL_CTX_add1_chain_cert(context, issuer.get()) != 1) return false;
  }
  ERR_clear_error();  // The end of the text counts as one.
  return true;
}

bool UseKey(SSL_CTX* context, const std::string& pem) {
  const Owned<EVP_PKEY> key(
      PEM_read_bio_PrivateKey(Reader(pem).get(), nullptr, NoPassword, nullptr), EVP_PKEY_free);
  return key != nullptr && SSL_CTX_use_PrivateKey(context, key.get()) == 1 &&
         SSL_CTX_check_private_key(context) == 1;
}

const char* TlsError() {
  const char* words = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return words != nullptr ? words : "no reason given";
}

}  // namespace

absl::StatusOr<TlsIdentity> TlsIdentity::Load(const std::string& certificate_chain,
                                              const std::string& private_key) {
  TlsIdentity identity;
  identity.context_.reset(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* context = identity.context();
  // For TLS 1.2, only ciphers with forward secrecy and authentication, as gRPC has.
  if (context == nullptr || SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) != 1 ||
      SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20") != 1)
    return Error(reason::kInternal, "cannot set up TLS: {}", TlsError());
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
  if (!UseChain(context, certificate_chain))
    return Invalid("--tls-cert must hold a certificate chain in PEM ({})", TlsError());
  if (!UseKey(context, private_key)) {
    return Invalid("--tls-key must hold the certificate's key in PEM, with no password ({})",
                   TlsError());
  }
  return identity;
}

bool TlsIdentity::Covers(std::string_view name) const {
  return X509_check_host(SSL_CTX_get0_certificate(context()), name.data(), name.size(),
                         X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS, nullptr) == 1;
}

}  // namespace trackd
