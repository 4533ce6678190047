#include "server/http/grpc_web.h"

#include <future>

#include "core/base/text.h"
#include "server/rpc/methods.h"
#include "server/rpc/watch_streams.h"
#include "trackd/v1/watch_service.pb.h"

namespace trackd {

// One call's request and response.
class WebCall final : public WatchPeer {
 public:
  using Message = CallMessages::Message;

  WebCall(std::shared_ptr<HttpConnection> connection, WebEncoding encoding)
      : connection_(std::move(connection)), encoding_(encoding) {}

  HttpConnection& connection() const { return *connection_; }

  std::string_view Header(const char* name) const override {
    return connection_->request().Header(name);
  }
  std::string Address() const override { return connection_->request().peer_address; }
  bool Gone() const override { return IsLate() || connection_->HungUp(); }

  // Reads the request's body, for Parse(). `done` must keep this object alive.
  void ReadBody(std::function<void(const absl::Status&)> done) {
    if (connection_->request().headers.contains("grpc-timeout")) {
      const absl::StatusOr<std::chrono::nanoseconds> timeout = ParseTimeout(Header("grpc-timeout"));
      if (!timeout.ok()) return done(timeout.status());
      deadline_ = Clock::now() + *timeout;
    }
    connection_->ReadBody(MaxBodyBytes(kMaxRequestBytes, encoding_),
                          [this, done = std::move(done)](absl::StatusOr<std::string> body) {
                            if (body.ok()) body_ = std::move(*body);
                            done(body.ok() ? absl::OkStatus() : body.status());
                          });
  }

  // False if the call has been refused and finished.
  bool Parse(const Endpoint& endpoint, Message& request) {
    const absl::Status status = Unframe(request);
    if (!status.ok()) Finish(endpoint.Refuse(status));
    return status.ok();
  }

  // Sends one of a stream's responses, and waits until the client has taken it.
  bool Write(const Message& response) {
    auto sent = std::make_shared<std::promise<bool>>();
    std::future<bool> result = sent->get_future();
    connection_->SendPart(head_, Frame(response),
                          [sent = std::move(sent)](bool ok) { sent->set_value(ok); });
    return result.get();
  }

  void Send(const v1::WatchResponse& message, std::function<void(bool)> done) override {
    connection_->SendPart(head_, Frame(message), std::move(done));
  }

  // Keeps the only response, to go with the trailers.
  void Hold(const Message& response) { held_ = Frame(response); }

  void Finish(absl::Status status) override {
    if (absl::IsCancelled(status) && IsLate())
      status = Error(reason::kDeadlineExceeded, "the call's grpc-timeout has passed");
    connection_->Respond(head_, std::move(held_) + FrameTrailers(status, encoding_));
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool IsLate() const { return Clock::now() >= deadline_; }

  absl::Status Unframe(Message& request) {
    ASSIGN_OR_RETURN(const std::string message,
                     UnframeRequest(std::move(body_), encoding_, kMaxRequestBytes));
    if (!request.ParseFromString(message))
      return Invalid("the message is not a {} in Protobuf's binary form", request.GetTypeName());
    return IsLate() ? Error(reason::kCancelled, "the call was cancelled") : absl::OkStatus();
  }

  std::string Frame(const Message& message) const {
    return FrameMessage(message.SerializeAsString(), encoding_);
  }

  const std::shared_ptr<HttpConnection> connection_;
  const WebEncoding encoding_;
  // The last header keeps nginx from holding a stream's messages back.
  const ResponseHead head_{.content_type = ContentTypeOf(encoding_),
                           .others = {{"X-Accel-Buffering", "no"}}};
  Clock::time_point deadline_ = Clock::time_point::max();
  std::string body_;
  std::string held_;
};

namespace {

class WebMessages final : public CallMessages {
 public:
  WebMessages(const Endpoint& endpoint, WebCall& call, bool streams)
      : endpoint_(endpoint), call_(call), streams_(streams) {}

  bool finished() const { return finished_; }

  bool Read(Message* request) override {
    finished_ = !call_.Parse(endpoint_, *request);
    return !finished_;
  }

  bool Write(const Message& response) override {
    if (streams_) return call_.Write(response);
    call_.Hold(response);
    return true;
  }

 private:
  const Endpoint& endpoint_;
  WebCall& call_;
  bool streams_;
  bool finished_ = false;
};

}  // namespace

GrpcWeb::GrpcWeb(Backend& backend, Metrics& metrics, WatchStreams& watches)
    : tokens_(backend.tokens) {
  for (const RpcMethod& rpc : RpcMethods()) {
    Method method{{rpc.name, rpc.role, backend, metrics}};
    if (rpc.kind != RpcMethod::Kind::kExchange) {
      method.run = [&rpc](const Endpoint& endpoint, const std::shared_ptr<WebCall>& call) {
        WebMessages messages(endpoint, *call, rpc.kind == RpcMethod::Kind::kStream);
        absl::Status status = rpc.serve(endpoint, *call, messages);
        if (!messages.finished()) call->Finish(std::move(status));
      };
    }
    methods_.emplace(fmt::format("/{}/{}", rpc.service, rpc.name), std::move(method));
  }
  const auto watch = [&watches](const Endpoint& endpoint, const std::shared_ptr<WebCall>& call) {
    if (v1::WatchRequest request; call->Parse(endpoint, request)) watches.Start(call, request);
  };
  methods_.emplace("/trackd.v1.WatchService/Watch", Method{watches.endpoint(), watch});
}

void GrpcWeb::Serve(const std::shared_ptr<HttpConnection>& connection, WebEncoding encoding) const {
  const auto call = std::make_shared<WebCall>(connection, encoding);
  const std::string& path = connection->request().path;
  if (!HasMethod(path)) {
    return call->Finish(Error(reason::kUnimplemented,
                              "there is no RPC {}; a path is /trackd.v1.SERVICE/METHOD",
                              Quote(path)));
  }
  const Method& method = methods_.at(path);
  if (!method.run) {
    return call->Finish(method.endpoint.Refuse(Error(
        reason::kUnimplemented,
        "this RPC streams both ways, which gRPC-Web cannot; call it on the server's gRPC port")));
  }
  // A stranger's body is not read, and so cannot fill the server's memory. To be sure that a token
  // is unknown takes a look at the store, which may block.
  if (tokens_.Identify(BearerOf(call->Header("authorization")), call->Header("trackd-author")).ok())
    return ReadAndRun(method, call);
  connection->RunOnWorker([&method, call] {
    const absl::Status known = method.endpoint.Identify(*call).status();
    known.ok() ? ReadAndRun(method, call) : call->Finish(method.endpoint.Refuse(known));
  });
}

void GrpcWeb::ReadAndRun(const Method& method, const std::shared_ptr<WebCall>& call) {
  call->ReadBody([&method, call](const absl::Status& read) {
    if (!read.ok()) return call->Finish(method.endpoint.Refuse(read));
    call->connection().RunOnWorker([&method, call] { method.run(method.endpoint, call); });
  });
}

}  // namespace trackd
