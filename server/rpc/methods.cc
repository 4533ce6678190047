#include "server/rpc/methods.h"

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
namespace {

template <typename Request, typename Response>
absl::Status ServeUnary(const Endpoint& endpoint, const Peer& peer, CallMessages& messages) {
  Request request;
  if (!messages.Read(&request)) return absl::OkStatus();
  Response response;
  absl::Status status = endpoint.Unary(peer, request, response);
  if (status.ok()) messages.Write(response);
  return status;
}

template <typename Request, typename Response>
absl::Status ServeStream(const Endpoint& endpoint, const Peer& peer, CallMessages& messages) {
  Request request;
  return messages.Read(&request) ? endpoint.Stream<Response>(peer, request, messages)
                                 : absl::OkStatus();
}

template <typename Request, typename Response>
absl::Status ServeExchange(const Endpoint& endpoint, const Peer& peer, CallMessages& messages) {
  return endpoint.Exchange<Response, Request>(peer, messages);
}

}  // namespace

std::span<const RpcMethod> RpcMethods() {
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define TRACKD_METHOD(Service, Rpc, Shape, role)                       \
  {"trackd.v1." #Service, #Rpc, Role::role, RpcMethod::Kind::k##Shape, \
   Serve##Shape<v1::Rpc##Request, v1::Rpc##Response>},
  // NOLINTEND(bugprone-macro-parentheses)
  static constexpr RpcMethod kMethods[] = {TRACKD_RPCS(TRACKD_METHOD)};
  return kMethods;
}

}  // namespace trackd
