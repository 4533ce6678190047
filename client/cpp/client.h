// A connection to a trackd server, with one overload of Call() for each RPC.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "client/cpp/exchange.h"
#include "client/cpp/rpcs.h"

namespace trackd {

// A service's messages are slow to compile, so they are only declared here. Include those that you
// use, or messages.h for all.
namespace v1 {
#define TRACKD_DECLARE_MESSAGES(Service, Name, pace, effect) \
  class Name##Request;                                       \
  class Name##Response;
TRACKD_CLIENT_RPCS(TRACKD_DECLARE_MESSAGES, TRACKD_DECLARE_MESSAGES)
#undef TRACKD_DECLARE_MESSAGES
}  // namespace v1

// The defaults of ClientOptions::timeout. rpcs.h says which each call has.
inline constexpr absl::Duration kQuickTimeout = absl::Seconds(30);
inline constexpr absl::Duration kSlowTimeout = absl::Minutes(10);

struct ClientOptions {
  std::string address = "127.0.0.1:7450";  // HOST:PORT.
  std::string token;
  std::string author;  // Counts only on a server that has no tokens.
  bool tls = false;
  std::string trusted_certificates;  // In PEM. Empty means the system's.

  // The longest that a whole call may take before it is DEADLINE_EXCEEDED. For a watch it limits
  // the wait for the first message, and for a DriveStream each Ask(). It may be infinite. Without
  // it, most calls get kQuickTimeout, and imports, jobs and transfers run for as long as the server
  // is not silent for kSlowTimeout.
  std::optional<absl::Duration> timeout;

  // For how long a DriveStream or a TrainStream that has lost the server tries to go on with a new
  // connection, within the timeout. With zero it fails at once.
  absl::Duration reconnect_patience = absl::Seconds(10);
};

// Ends calls from another thread: the one under way, and all later ones. Give it to one call at a
// time.
class Canceller {
 public:
  void Cancel();
  bool cancelled() const;

  // For Client: what ends the call that is under way, or empty.
  void Attach(std::function<void()> end);

 private:
  mutable absl::Mutex mutex_;
  bool cancelled_ ABSL_GUARDED_BY(mutex_) = false;
  std::function<void()> end_ ABSL_GUARDED_BY(mutex_);
};

class Channel;

// Call() makes the RPC that takes its request, and blocks until that ends. An error keeps the
// server's reason: see ReasonOf(). A request's session also goes in the header trackd-session, for
// a proxy to route by. Thread-safe. Copies share one connection.
//
// When a call that makes a commit is cancelled or times out, Call() asks the server what became of
// it, which can take a few seconds more. If the commit was made, the call succeeds after all. If
// not, the error's reason is WRITE_CANCELLED, and it never will be. If the server cannot say, the
// error passes MayHaveCommitted(). A request with no `write.request_id` is given one for this.
class Client {
 public:
  template <typename Message>
  using Reader = absl::FunctionRef<void(const Message&)>;

  // Nothing is sent until the first call.
  explicit Client(ClientOptions options);

  // A copy with another timeout, as in client.WithTimeout(absl::Seconds(1)).Call(request).
  Client WithTimeout(absl::Duration timeout) const;
  const std::optional<absl::Duration>& timeout() const { return timeout_; }

  // OK if the server says within `timeout` that it is serving. It needs no token. `service` is
  // a name for gRPC's health service, where the empty one stands for the whole server.
  absl::Status CheckHealth(absl::Duration timeout, const std::string& service = "") const;

  // NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define TRACKD_DECLARE_UNARY(Service, Name, pace, effect)                   \
  absl::StatusOr<v1::Name##Response> Call(const v1::Name##Request& request, \
                                          Canceller* canceller = nullptr) const;
#define TRACKD_DECLARE_STREAM(Service, Name, pace, effect)                             \
  absl::Status Call(const v1::Name##Request& request, Reader<v1::Name##Response> read, \
                    Canceller* canceller = nullptr) const;
  // NOLINTEND(bugprone-macro-parentheses)
  TRACKD_CLIENT_RPCS(TRACKD_DECLARE_UNARY, TRACKD_DECLARE_STREAM)
#undef TRACKD_DECLARE_UNARY
#undef TRACKD_DECLARE_STREAM

  // Each stream opens with its first request. Once that has been answered, it reconnects by itself,
  // and its cars or trains go on as if nothing had happened.
  //
  // The answer to a batch of cars may have up to 256 MB, here and for QueryCars. The server sends
  // it in parts.
  std::unique_ptr<DriveStream> OpenDrive() const;
  std::unique_ptr<TrainStream> OpenTrains() const;

  // The same, but `canceller` can end the stream, also while it reconnects. It must outlive that.
  std::unique_ptr<DriveStream> OpenCancellableDrive(Canceller& canceller) const;
  std::unique_ptr<TrainStream> OpenCancellableTrains(Canceller& canceller) const;

 private:
  std::shared_ptr<const Channel> channel_;
  std::optional<absl::Duration> timeout_;
  absl::Duration reconnect_patience_;
};

}  // namespace trackd
