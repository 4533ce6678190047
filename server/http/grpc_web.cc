#include "server/http/grpc_web.h"

#include "core/base/text.h"
#include "server/rpc/services.h"
#include "trackd/v1/admin_service.pb.h"
#include "trackd/v1/cast_service.pb.h"
#include "trackd/v1/drive_service.pb.h"
#include "trackd/v1/history_service.pb.h"
#include "trackd/v1/mesh_service.pb.h"
#include "trackd/v1/plan_service.pb.h"
#include "trackd/v1/session_service.pb.h"
#include "trackd/v1/track_service.pb.h"
#include "trackd/v1/traffic_service.pb.h"
#include "trackd/v1/upload_service.pb.h"
#include "trackd/v1/watch_service.pb.h"

namespace trackd {

// One call's request and response.
class WebCall final : public Peer {
 public:
  using Message = google::protobuf::MessageLite;

  WebCall(Conversation& conversation, Connections::Connection& connection, WebEncoding encoding)
      : conversation_(conversation), connection_(connection), encoding_(encoding) {}

  std::string_view Header(const char* name) const override { return conversation_.Header(name); }
  std::string Address() const override { return conversation_.socket().peer_address(); }
  bool Gone() const override { return HasPassed(deadline_) || conversation_.socket().HungUp(); }

  // Reads the request, unless it is a stranger's, who so cannot fill the server's memory.
  absl::Status Begin(const Endpoint& endpoint, Message& request) {
    absl::Status status = endpoint.Identify(*this).status();
    if (status.ok()) status = Read(request);
    return status.ok() ? status : endpoint.Refuse(status);
  }

  // Sends one of a stream's responses.
  bool Write(const Message& response) { return conversation_.SendPart(head_, Frame(response)); }

  // Keeps the only response, to go with the trailers.
  void Hold(const Message& response) { held_ = Frame(response); }

  void End(absl::Status status) {
    connection_.Enter(Connections::Phase::kTransferring);
    if (absl::IsCancelled(status) && HasPassed(deadline_))
      status = Error(reason::kDeadlineExceeded, "the call's grpc-timeout has passed");
    conversation_.SendLastPart(head_, held_.append(FrameTrailers(status, encoding_)));
  }

 private:
  absl::Status Read(Message& request) {
    if (conversation_.HasHeader("grpc-timeout")) {
      ASSIGN_OR_RETURN(const auto timeout, ParseTimeout(Header("grpc-timeout")));
      deadline_ = After(timeout);
    }
    ASSIGN_OR_RETURN(std::string body,
                     conversation_.ReadBody(MaxBodyBytes(kMaxRequestBytes, encoding_)));
    ASSIGN_OR_RETURN(const std::string message,
                     UnframeRequest(std::move(body), encoding_, kMaxRequestBytes));
    if (!request.ParseFromString(message))
      return Invalid("the message is not a {} in Protobuf's binary form", request.GetTypeName());
    if (!connection_.Enter(Connections::Phase::kCalling) || HasPassed(deadline_))
      return Error(reason::kCancelled, "the call was cancelled");
    return absl::OkStatus();
  }

  std::string Frame(const Message& message) const {
    return FrameMessage(message.SerializeAsString(), encoding_);
  }

  Conversation& conversation_;
  Connections::Connection& connection_;
  const WebEncoding encoding_;
  // The last header keeps nginx from holding a stream's messages back.
  const ResponseHead head_{.content_type = ContentTypeOf(encoding_),
                           .others = {{"X-Accel-Buffering", "no"}}};
  Deadline deadline_ = Deadline::max();
  std::string held_;
};

namespace {

template <typename Request, typename Response>
absl::Status RunUnary(const Endpoint& endpoint, WebCall& call) {
  Request request;
  RETURN_IF_ERROR(call.Begin(endpoint, request));
  Response response;
  RETURN_IF_ERROR(endpoint.Unary(call, request, response));
  call.Hold(response);
  return absl::OkStatus();
}

template <typename Request, typename Response>
absl::Status RunStream(const Endpoint& endpoint, WebCall& call) {
  Request request;
  RETURN_IF_ERROR(call.Begin(endpoint, request));
  return endpoint.Stream<Response>(call, request, call);
}

absl::Status RefuseExchange(const Endpoint& endpoint, WebCall& /*call*/) {
  return endpoint.Refuse(Error(
      reason::kUnimplemented,
      "this RPC streams both ways, which gRPC-Web cannot; call it on the server's gRPC port"));
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define TRACKD_UNARY(Rpc, role) \
  add(#Rpc, Role::role, RunUnary<v1::Rpc##Request, v1::Rpc##Response>);
#define TRACKD_STREAM(Rpc, role) \
  add(#Rpc, Role::role, RunStream<v1::Rpc##Request, v1::Rpc##Response>);
#define TRACKD_EXCHANGE(Rpc, role) add(#Rpc, Role::role, RefuseExchange);
#define TRACKD_SERVICE(Name, RPCS) \
  service = #Name;                 \
  RPCS(TRACKD_UNARY, TRACKD_STREAM, TRACKD_EXCHANGE)
// NOLINTEND(bugprone-macro-parentheses)

GrpcWeb::GrpcWeb(Backend& backend, Metrics& metrics) {
  std::string_view service;
  const auto add = [&](const char* name, Role role, decltype(Method::run) run) {
    methods_.emplace(fmt::format("/trackd.v1.{}/{}", service, name),
                     Method{{name, role, backend, metrics}, run});
  };
  TRACKD_SERVICES(TRACKD_SERVICE)
}

void GrpcWeb::Serve(Conversation& conversation, Connections::Connection& connection,
                    WebEncoding encoding) const {
  WebCall call(conversation, connection, encoding);
  const auto found = methods_.find(conversation.path());
  call.End(found != methods_.end()
               ? found->second.run(found->second.endpoint, call)
               : Error(reason::kUnimplemented,
                       "there is no RPC {}; a path is /trackd.v1.SERVICE/METHOD",
                       Quote(conversation.path())));
}

}  // namespace trackd
