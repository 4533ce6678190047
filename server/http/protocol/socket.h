// One connection's bytes, plain or under TLS, as a single type. Asio compiles each operation anew
// for every type of stream and of callback, which is slow, so the rest of the port uses only this.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>  // Boost 1.74 needs it first.

// clang-format off
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
// clang-format on

#include "server/http/protocol/connections.h"

namespace trackd {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

// Only Post(), HungUp() and peer_address() may be used off the port's I/O thread. One operation
// runs at a time, and keeps the object alive. The connection closes with the last reference.
class Socket : public std::enable_shared_from_this<Socket> {
 public:
  using Done = std::function<void(ErrorCode, size_t bytes)>;

  Socket(asio::io_context& io, asio::ip::tcp::socket tcp);

  // Takes a place among `connections`, which may close it from then on. False if there is none.
  bool Join(Connections& connections);
  bool Enter(Connections::Phase phase) { return place_->Enter(phase); }

  // Runs `task` on the I/O thread.
  void Post(std::function<void()> task);

  // Reads that have not finished after this time fail.
  void SetDeadline(std::chrono::seconds from_now);

  // Shakes hands, if the client opens with TLS; otherwise the socket stays plain.
  void OfferTls(asio::ssl::context& context, const Done& done);
  bool encrypted() const { return tls_.has_value(); }

  // Reads at least one byte. `done` must keep `into` and this object alive.
  void Read(asio::mutable_buffer into, Done done);

  // Fails if the client takes nothing for a minute.
  void Write(std::string bytes, std::function<void(bool sent)> done);

  // Says that no more will be written, and drops what the client still sends until it closes. To
  // close with bytes unread would reset the connection, and could cost the client its answer.
  void Finish();

  // Whether the client has closed its end, even if there are bytes to read first.
  bool HungUp() const;

  // An IPv4 client of an IPv6 socket has its IPv4 address.
  const std::string& peer_address() const { return peer_address_; }

 private:
  bool Expired() const { return timer_.expiry() <= std::chrono::steady_clock::now(); }
  void Drain();

  // It is the last to go, as the port may be destroyed once all places are free.
  std::unique_ptr<Connections::Place> place_;
  asio::io_context& io_;
  asio::ip::tcp::socket tcp_;
  const int descriptor_ = tcp_.native_handle();
  std::optional<asio::ssl::stream<asio::ip::tcp::socket&>> tls_;
  asio::steady_timer timer_;
  std::string peer_address_;
  // Asio would not fail a further write, but wait for an event that a dead socket never has.
  bool write_failed_ = false;
  std::string bytes_;  // Those that are being written, or peeked at, or dropped.
};

}  // namespace trackd
