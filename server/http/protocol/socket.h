// One connection's bytes, plain or under TLS. Nothing here waits without a limit.
#pragma once

#include <openssl/ssl.h>

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "server/http/protocol/tls_identity.h"

namespace trackd {

using Deadline = std::chrono::steady_clock::time_point;

inline Deadline After(std::chrono::nanoseconds time) {
  return std::chrono::steady_clock::now() + time;
}

inline bool HasPassed(Deadline deadline) { return std::chrono::steady_clock::now() >= deadline; }

// For one thread, but for HungUp(). Another can end any wait by calling shutdown() on the
// descriptor.
class Socket {
 public:
  // `fd` is a connected TCP socket that does not block. It must outlive this object.
  explicit Socket(int fd);

  // Shakes hands, if the client opens with TLS; otherwise the socket stays plain. False if the
  // connection is of no more use.
  bool OfferTls(const TlsIdentity& identity, Deadline deadline);
  bool encrypted() const { return tls_ != nullptr; }

  // Appends at least one byte. False at the end, on an error, or at the deadline.
  bool Read(std::string& into, Deadline deadline);

  // False on an error, or if the client takes nothing for a minute.
  bool Write(std::string_view bytes);

  // Says that no more will be written.
  void Finish();

  // Drops what the client still sends, until it closes. To close with bytes unread would reset the
  // connection, and could cost the client its answer.
  void Drain(Deadline deadline) const;

  // Whether the client has closed its end, even if there are bytes to read first.
  bool HungUp() const;

  // An IPv4 client of an IPv6 socket has its IPv4 address.
  const std::string& peer_address() const { return peer_address_; }

 private:
  bool Await(int events, Deadline deadline) const;

  // After a call that returned `result` and did nothing: waits until it is worth another try, and
  // is false if it never will be. `events` is what a plain socket would wait for.
  bool AwaitRetry(int result, int events, Deadline deadline) const;

  int fd_;
  std::string peer_address_;
  std::unique_ptr<SSL, void (*)(SSL*)> tls_{nullptr, SSL_free};
};

}  // namespace trackd
