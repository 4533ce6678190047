// The RPCs that report, list and hit a session's live bodies.
#include "absl/strings/numbers.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/geometry/checks.h"
#include "core/sim/batch/framed.h"
#include "proto/codec/model_codec.h"
#include "proto/queries/body_codec.h"
#include "proto/queries/cast_queries.h"
#include "proto/queries/drive_codec.h"
#include "proto/queries/train_runner.h"
#include "server/rpc/handlers.h"
#include "server/rpc/handlers/exchanges.h"

namespace trackd {
namespace {

// Calls `answer(targets)`.
template <typename Request, typename Response, typename Answerer>
absl::Status AnswerWithTargets(const Call& call, const Request& request, Response& response,
                               const Answerer& answer) {
  ASSIGN_OR_RETURN(const auto session, call.backend.sessions.Open(request.session()));
  ASSIGN_OR_RETURN(const auto view, session->AtLeast(request.min_revision()));
  Stamp(*view, response);
  ASSIGN_OR_RETURN(const QueryFrame frame, QueryFrameOf(request, view->workspace));
  const std::shared_ptr<const BodySet> bodies = session->LiveTraffic()->Bodies();
  return answer(Targets{view->world, *view->guide, view->pose(), *bodies, frame});
}

}  // namespace

absl::Status Handle(const Call& call, const v1::CastRequest& request, v1::CastResponse& response) {
  RETURN_IF_ERROR(CheckBatchSize(call.backend, "casts", request.casts_size()));
  return AnswerWithTargets(call, request, response, [&](const Targets& targets) {
    return Answer(targets, request, response);
  });
}

absl::Status Handle(const Call& call, const v1::ScanRequest& request, v1::ScanResponse& response) {
  RETURN_IF_ERROR(CheckBatchSize(call.backend, "scanners", request.scanners_size()));
  return AnswerWithTargets(call, request, response, [&](const Targets& targets) {
    return Answer(targets, request, response);
  });
}

absl::Status Handle(const Call& call, const v1::UpdateBodiesRequest& request,
                    v1::UpdateBodiesResponse& response) {
  constexpr size_t kMaxOwnerBytes = 64;
  RETURN_IF_ERROR(CheckBatchSize(call.backend, "bodies", request.bodies_size()));
  RETURN_IF_ERROR(CheckRange("lifetime_s", request.lifetime_s(), 0, 3600));
  if (request.owner().size() > kMaxOwnerBytes)
    return Invalid("owner has {} bytes; the most is {}", request.owner().size(), kMaxOwnerBytes);
  ASSIGN_OR_RETURN(const auto session, call.backend.sessions.Open(request.session()));
  ASSIGN_OR_RETURN(const QueryFrame frame, QueryFrameOf(request, session->Current()->workspace));
  BodyUpdate update{
      .owner =
          fmt::format("{} {}{}", call.caller.author.size(), call.caller.author, request.owner()),
      .expires_s = session->NowS() + (request.lifetime_s() > 0 ? request.lifetime_s() : 5),
      .max_bodies = MaxBodies(call.backend.limits.max_batch)};
  update.bodies.reserve(request.bodies_size());
  for (const v1::Body& message : request.bodies()) {
    absl::StatusOr<PlacedBody> body = Decode(message);
    if (!body.ok()) return Within(fmt::format("bodies[{}]", update.bodies.size()), body.status());
    ToWire(frame, *body);
    update.bodies.push_back(*std::move(body));
  }
  update.removed = DecodeIds(request.remove_ids());
  ASSIGN_OR_RETURN(const size_t count, session->LiveTraffic()->Update(update));
  response.set_body_count(count);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ListBodiesRequest& request,
                    v1::ListBodiesResponse& response) {
  const std::string& token = request.page_token();
  std::uint64_t after = 0;
  if (!token.empty() && !absl::SimpleAtoi(token, &after))
    return Invalid("page_token is {}; give the one of the last page", Quote(token));
  ASSIGN_OR_RETURN(const auto session, call.backend.sessions.Open(request.session()));
  const std::shared_ptr<const View> view = session->Current();
  ASSIGN_OR_RETURN(const QueryFrame frame, QueryFrameOf(request, view->workspace));
  const size_t page_size = PageSize(request.page_size(), 1000);
  size_t bytes = 0;
  session->LiveTraffic()->List(BodyId{after}, [&](const TrafficBody& traffic_body) {
    if (std::cmp_equal(response.entries_size(), page_size) || bytes > kPartBytes) {
      response.set_next_page_token(std::to_string(after));
      return false;
    }
    v1::ListBodiesResponse::Entry* entry = response.add_entries();
    Encode(traffic_body, view->pose(), frame, entry);
    bytes += entry->ByteSizeLong();
    after = Number(traffic_body.body.id);
    return true;
  });
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::HoldVehiclesRequest& request,
                    v1::HoldVehiclesResponse& /*response*/) {
  RETURN_IF_ERROR(CheckBatchSize(call.backend, "ids", request.ids_size()));
  ASSIGN_OR_RETURN(const auto session, call.backend.sessions.Open(request.session()));
  return session->LiveTraffic()->Hold(DecodeIds(request.ids()), request.held());
}

absl::Status Handle(const Call& call, v1::RunTrainsRequest& request,
                    Reply<v1::RunTrainsResponse> reply) {
  TrainRunner runner(MaxBodies(call.backend.limits.max_batch));
  return AnswerEach(call, request, reply,
                    [&](Session& session, const View& view, v1::RunTrainsResponse& response) {
                      return runner.Answer(view.workspace, view.guide, session.LiveTraffic(),
                                           request, response);
                    });
}

}  // namespace trackd
