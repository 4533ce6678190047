// The clients' only file that includes gRPC, which is slow to compile.
#include "client/cpp/channel.h"

#include <google/protobuf/wrappers.pb.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include "absl/strings/ascii.h"
#include "absl/time/clock.h"
#include "client/cpp/outcome.h"
#include "core/base/errors.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "proto/codec/status_codec.h"

namespace trackd {
namespace {

using AnyStub = grpc::TemplatedGenericStub<Channel::Message, Channel::Message>;
using ByteStub = grpc::TemplatedGenericStub<grpc::ByteBuffer, Channel::Message>;

grpc::ByteBuffer BufferOf(const std::string& bytes) {
  const grpc::Slice slice(bytes);
  return {&slice, 1};
}

std::shared_ptr<grpc::Channel> Connect(const ClientOptions& options) {
  const std::string& address = options.address;
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  // Despite its name, this is how long a server gets to accept a connection and greet it.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 10'000);
  // Pings notice a server that has vanished without a word, which a quiet watch would not. They
  // are frequent because nginx holds back the end of a stream until its connection is next used.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 1'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // A connection of its own, so that a new client does not inherit another's back-off.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // gRPC would send even these through the environment's http_proxy.
  if (address.starts_with("127.") || address.starts_with("localhost:") ||
      address.starts_with("[::1]")) {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  }
  const auto credentials =
      options.tls ? grpc::SslCredentials({.pem_root_certs = options.trusted_certificates})
                  : grpc::InsecureChannelCredentials();
  return grpc::CreateCustomChannel(address, credentials, arguments);
}

// gRPC aborts on a header that is not printable ASCII.
std::string ForHeader(std::string_view text, bool escapes_percent) {
  std::string escaped;
  for (const unsigned char c : absl::StripAsciiWhitespace(ToAbsl(text))) {
    escaped += absl::ascii_isgraph(c) && (c != '%' || !escapes_percent)
                   ? std::string(1, static_cast<char>(c))
                   : fmt::format("%{:02X}", c);
  }
  return escaped;
}

absl::Duration LimitOf(const CallOptions& call) {
  return call.timeout.value_or(call.rpc.pace == CallPace::kSlow ? kSlowTimeout : kQuickTimeout);
}

absl::Status CallCancelled() { return Error(reason::kCancelled, "the call was cancelled"); }

// Lets a canceller end a call, for as long as this lasts.
class CancelScope {
 public:
  CancelScope(Canceller* canceller, grpc::ClientContext& context) : canceller_(canceller) {
    if (canceller_ != nullptr) canceller_->Attach([&context] { context.TryCancel(); });
  }
  CancelScope(const CancelScope&) = delete;
  CancelScope& operator=(const CancelScope&) = delete;
  ~CancelScope() {
    if (canceller_ != nullptr) canceller_->Attach({});
  }

 private:
  Canceller* canceller_;
};

}  // namespace

// A call with more than one message. gRPC's own deadline covers only a whole call, so this uses the
// asynchronous API, on the caller's thread, to put a limit on each wait.
class Channel::Streaming final : public ByteStream {
 public:
  Streaming(const Channel& channel, CallOptions call)
      : channel_(channel.shared_from_this()),
        call_(std::move(call)),
        cancel_(call_.canceller, context_) {
    channel.Introduce(call_, context_);
    // The headers go with the first message, so starting leaves nothing to wait for.
    context_.set_initial_metadata_corked(true);
    stream_ = ByteStub(channel.channel_).PrepareCall(&context_, call_.rpc.path, &queue_);
    stream_->StartCall(this);
  }

  ~Streaming() override {
    if (ended_) return;
    // A last word lets the server count an exchange as one that went well.
    const absl::Time deadline = absl::Now() + std::min(LimitOf(call_), absl::Seconds(5));
    if (half_closed_) {
      context_.TryCancel();
    } else {
      stream_->WritesDone(this);
      Await(1, deadline);
    }
    Finish(deadline).IgnoreError();
  }

  absl::Status Ask(const std::string& request, Message& response, absl::Time deadline) override {
    if (ended_) return *ended_;
    stream_->Write(BufferOf(request), this);
    stream_->Read(&response, this);
    if (Await(2, deadline)) return absl::OkStatus();
    if (Finish(deadline).ok()) ended_ = absl::UnavailableError("the stream ended");
    return *ended_;
  }

  absl::Status ReadAll(const Message& request, Message& response,
                       absl::FunctionRef<void()> on_response) {
    absl::Time deadline = absl::Now() + LimitOf(call_);
    half_closed_ = true;
    stream_->WriteLast(BufferOf(request.SerializeAsString()), {}, this);
    Await(1, deadline);
    for (stream_->Read(&response, this); Await(1, deadline); stream_->Read(&response, this)) {
      on_response();
      if (call_.rpc.pace == CallPace::kEndless) {
        deadline = absl::InfiniteFuture();
      } else if (!call_.timeout) {
        deadline = absl::Now() + LimitOf(call_);
      }
    }
    return Finish(deadline);
  }

 private:
  // Waits for `count` operations, and says whether all worked. At `deadline` it ends the call.
  bool Await(int count, absl::Time deadline) {
    bool all_worked = true;
    while (count > 0) {
      // A server that always has a message ready would never let the wait below run out.
      if (!timed_out_ && absl::Now() >= deadline) {
        timed_out_ = true;
        context_.TryCancel();
      }
      void* tag = nullptr;
      bool worked = false;
      const absl::Time until = timed_out_ ? absl::InfiniteFuture() : deadline;
      if (queue_.AsyncNext(&tag, &worked, absl::ToChronoTime(until)) ==
          grpc::CompletionQueue::GOT_EVENT) {
        all_worked = all_worked && worked;
        --count;
      }
    }
    return all_worked && !timed_out_;
  }

  absl::Status Finish(absl::Time deadline) {
    // A message may have been dropped, even if the server's own status is OK.
    const bool cut_short = timed_out_;
    grpc::Status status;
    stream_->Finish(&status, this);
    Await(1, deadline);
    ended_ = channel_->Explain(call_, cut_short ? grpc::Status::CANCELLED : status, timed_out_);
    return *ended_;
  }

  const std::shared_ptr<const Channel> channel_;
  const CallOptions call_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  const CancelScope cancel_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<grpc::ByteBuffer, Message>> stream_;
  bool half_closed_ = false;
  bool timed_out_ = false;
  std::optional<absl::Status> ended_;
};

Channel::Channel(const ClientOptions& options)
    : address_(options.address),
      tls_(options.tls),
      token_(ForHeader(options.token, false)),
      author_(ForHeader(options.author, true)),
      channel_(Connect(options)) {}

absl::Status Channel::Unary(const CallOptions& call, const Message& request,
                            Message& response) const {
  RETURN_IF_ERROR(CheckWorthSending(call));
  return SendUnary(call, request, response);
}

absl::Status Channel::Stream(const CallOptions& call, const Message& request, Message& response,
                             absl::FunctionRef<void()> on_response) const {
  RETURN_IF_ERROR(CheckWorthSending(call));
  return Streaming(*this, call).ReadAll(request, response, on_response);
}

std::unique_ptr<Channel::ByteStream> Channel::Open(const CallOptions& call) const {
  return std::make_unique<Streaming>(*this, call);
}

absl::StatusOr<bool> Channel::IsServing(CallOptions call, const std::string& service) const {
  // On the wire these are grpc.health.v1's messages, which a program may link for itself.
  google::protobuf::StringValue request;
  request.set_value(service);
  google::protobuf::Int32Value status;
  constexpr int kServing = 1;
  call.rpc = {"/grpc.health.v1.Health/Check", CallPace::kQuick, Effect::kNone};
  RETURN_IF_ERROR(SendUnary(call, request, status));
  return status.value() == kServing;
}

absl::Status Channel::CheckWorthSending(const CallOptions& call) const {
  if (call.rpc.effect == Effect::kNone) return absl::OkStatus();
  if (call.canceller != nullptr && call.canceller->cancelled())
    return NotCommitted(CallCancelled());
  if (channel_->GetState(false) == GRPC_CHANNEL_READY) return absl::OkStatus();
  // gRPC does not say whether a call that failed was ever sent. So a harmless one connects first,
  // and a server that is simply not there leaves no doubt about the change.
  const absl::Status reached = IsServing(call, "").status();
  return IsCutOff(reached) ? NotCommitted(reached) : absl::OkStatus();
}

absl::Status Channel::SendUnary(const CallOptions& call, const Message& request,
                                Message& response) const {
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  const CancelScope cancel(call.canceller, context);
  Introduce(call, context);
  const absl::Time deadline = absl::Now() + LimitOf(call);
  context.set_deadline(absl::ToChronoTime(deadline));
  const auto reader = AnyStub(channel_).PrepareUnaryCall(&context, call.rpc.path, request, &queue);
  grpc::Status status;
  reader->StartCall();
  reader->Finish(&response, &status, &status);
  void* tag = nullptr;
  bool worked = false;
  queue.Next(&tag, &worked);
  return Explain(call, status, !status.ok() && absl::Now() >= deadline);
}

void Channel::Introduce(const CallOptions& call, grpc::ClientContext& context) const {
  // A call fails at once on a channel that is down, and then nothing sees its next try at
  // connecting through for five seconds.
  if (channel_->GetState(true) == GRPC_CHANNEL_TRANSIENT_FAILURE)
    channel_->WaitForConnected(std::chrono::system_clock::now() + std::chrono::milliseconds(100));
  // The server refuses any other name, and says why.
  if (IsPlainName(call.session)) context.AddMetadata("trackd-session", call.session);
  if (!token_.empty()) context.AddMetadata("authorization", "Bearer " + token_);
  if (!author_.empty()) context.AddMetadata("trackd-author", author_);
}

absl::Status Channel::Explain(const CallOptions& call, const grpc::Status& status,
                              bool timed_out) const {
  if (status.ok()) return absl::OkStatus();
  absl::Status decoded =
      Decode(WireStatus{status.error_code(), status.error_message(), status.error_details()});
  if (!IsCutOff(decoded)) return decoded;
  if (call.canceller != nullptr && call.canceller->cancelled()) return CallCancelled();
  if (timed_out || absl::IsDeadlineExceeded(decoded)) {
    return absl::DeadlineExceededError(fmt::format("trackd at {} has not answered in {}", address_,
                                                   absl::FormatDuration(LimitOf(call))));
  }
  if (!absl::IsUnavailable(decoded)) return decoded;
  return Within(fmt::format("cannot reach trackd at {}; check that it is running there, {} TLS",
                            address_, tls_ ? "with trusted" : "without"),
                decoded);
}

}  // namespace trackd
