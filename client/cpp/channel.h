// The client's side of gRPC, for messages of any type: headers, time limits and errors. It is
// Client's, and knows nothing of what each RPC means.
#pragma once

#include <google/protobuf/message.h>

#include <memory>
#include <optional>
#include <string>

#include "client/cpp/client.h"

namespace grpc {
class Channel;
class ClientContext;
class Status;
}  // namespace grpc

namespace trackd {

// What one call is made with, besides its messages.
struct CallOptions {
  Rpc rpc;
  std::string session;                    // For a proxy to route by. It may be empty.
  std::optional<absl::Duration> timeout;  // As in ClientOptions.
  Canceller* canceller = nullptr;
};

// Thread-safe.
class Channel : public std::enable_shared_from_this<Channel> {
 public:
  using Message = google::protobuf::Message;

  // A stream on which each request, in binary form, gets one response. After an error it is over.
  class ByteStream {
   public:
    virtual ~ByteStream() = default;
    virtual absl::Status Ask(const std::string& request, Message& response,
                             absl::Time deadline) = 0;
  };

  explicit Channel(const ClientOptions& options);

  const std::string& address() const { return address_; }

  absl::Status Unary(const CallOptions& call, const Message& request, Message& response) const;

  // Reads each of the server's messages into `response`, and then calls `on_response`.
  absl::Status Stream(const CallOptions& call, const Message& request, Message& response,
                      absl::FunctionRef<void()> on_response) const;

  // The stream keeps the channel alive.
  std::unique_ptr<ByteStream> Open(const CallOptions& call) const;

  // Whether the server says that it is serving. Of `call`, the RPC is not used.
  absl::StatusOr<bool> IsServing(CallOptions call, const std::string& service) const;

 private:
  class Streaming;

  // An error, marked by NotCommitted(), if `call` would change the store and is known not to get
  // there.
  absl::Status CheckWorthSending(const CallOptions& call) const;
  absl::Status SendUnary(const CallOptions& call, const Message& request, Message& response) const;
  void Introduce(const CallOptions& call, grpc::ClientContext& context) const;
  absl::Status Explain(const CallOptions& call, const grpc::Status& status, bool timed_out) const;

  const std::string address_;
  const bool tls_;
  const std::string token_;
  const std::string author_;
  const std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace trackd
