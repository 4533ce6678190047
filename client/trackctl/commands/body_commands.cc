// Commands on a session's live bodies.
#include "client/cpp/transfers.h"
#include "client/trackctl/frame_option.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/geometry/checks.h"
#include "proto/codec/model_codec.h"

namespace trackd {
namespace {

constexpr double kDefaultLifetimeS = 600;

// Each body has an owner to itself, and so its own lifetime.
std::string OwnerOf(const Invocation& call) { return fmt::format("trackctl {}", call.Whole("ID")); }

absl::Status SendUpdate(const Invocation& call, v1::UpdateBodiesRequest& request) {
  request.set_owner(OwnerOf(call));
  request.set_lifetime_s(call.Number("--lifetime", kDefaultLifetimeS));
  RETURN_IF_ERROR(CheckPositive("--lifetime", request.lifetime_s(), 3600));
  ASSIGN_OR_RETURN(const v1::UpdateBodiesResponse response, call.client.Call(request));
  return Print(call, response,
               request.bodies().empty() ? fmt::format("removed body {}", call.Whole("ID"))
                                        : fmt::format("body {} is there for {} s", call.Whole("ID"),
                                                      request.lifetime_s()));
}

absl::Status BodySet(const Invocation& call) {
  if (!call.Has("--at")) return Invalid("give the body's position with --at=X,Y,Z");
  if (!call.Has("--box") && !call.Has("--sphere")) return Invalid("give --box or --sphere");
  auto request = ForSession<v1::UpdateBodiesRequest>(call);
  v1::Body& body = *request.add_bodies();
  body.set_id(call.Whole("ID"));
  ASSIGN_OR_RETURN(const QueryFrame frame, ReadFrame(call, request));
  RETURN_IF_ERROR(ReadPose(call, frame, body.mutable_pose()));
  if (call.Has("--layer")) {
    ASSIGN_OR_RETURN(const int layer, ReadLayer(call, call.Text("--layer")));
    body.set_layer(layer);
  }
  if (call.Has("--box")) ReadVec3(call.Text("--box"), body.add_colliders()->mutable_box_size_m());
  if (call.Has("--sphere")) body.add_colliders()->set_sphere_radius_m(call.Number("--sphere"));
  if (call.Has("--shield")) {
    v1::Collider& shield = *body.add_colliders();
    shield.set_sphere_radius_m(call.Number("--shield"));
    shield.set_shield(true);
  }
  body.set_obstacle(call.Has("--obstacle"));
  return SendUpdate(call, request);
}

absl::Status BodyRemove(const Invocation& call) {
  auto request = ForSession<v1::UpdateBodiesRequest>(call);
  request.add_remove_ids(call.Whole("ID"));
  // An update that changes nothing says whether the body is this owner's.
  auto probe = ForSession<v1::UpdateBodiesRequest>(call);
  probe.set_owner(OwnerOf(call));
  ASSIGN_OR_RETURN(const v1::UpdateBodiesResponse owned, call.client.Call(probe));
  if (owned.body_count() == 0) {
    return Error(reason::kUnknownBody, "you have set no body {}; only its owner can remove one",
                 call.Whole("ID"));
  }
  return SendUpdate(call, request);
}

std::string DescribeAdvice(const v1::ListBodiesResponse::Entry& entry) {
  switch (entry.hindrance()) {
    case v1::HINDRANCE_UNSPECIFIED:
      return entry.body().obstacle() ? "obstacle" : "";
    case v1::HINDRANCE_YIELDING:
      return fmt::format("yields to {}", entry.yields_to_id());
    case v1::HINDRANCE_STANDSTILL:
      return fmt::format("stuck for good, waiting for {}", entry.yields_to_id());
    case v1::HINDRANCE_HELD:
      return "stopped";
    case v1::HINDRANCE_STATION:
      return "at a station";
    case v1::HINDRANCE_DEAD_END:
      return "at the end of its line";
    case v1::HINDRANCE_SIGNAL:
      return "at a signal";
    default:
      return "runs free";
  }
}

absl::Status BodyList(const Invocation& call) {
  auto request = ForSession<v1::ListBodiesRequest>(call);
  RETURN_IF_ERROR(ReadFrame(call, request).status());
  ASSIGN_OR_RETURN(const v1::ListBodiesResponse response, FetchAllPages(call.client, request));
  std::vector<std::vector<std::string>> rows = {{"ID", "LAYER", "POSITION", "COLLIDERS", "SPEED"}};
  for (const v1::ListBodiesResponse::Entry& entry : response.entries()) {
    const v1::Body& body = entry.body();
    rows.push_back({std::to_string(body.id()), std::to_string(body.layer()),
                    Describe(body.pose().position()), std::to_string(body.colliders_size()),
                    Rounded(Length(Decode(body.velocity_mps()))), DescribeAdvice(entry)});
  }
  return Print(call, response, Table(rows));
}

template <bool kHeld>
absl::Status Hold(const Invocation& call) {
  auto request = ForSession<v1::HoldVehiclesRequest>(call);
  request.add_ids(call.Whole("ID"));
  request.set_held(kHeld);
  ASSIGN_OR_RETURN(const v1::HoldVehiclesResponse response, call.client.Call(request));
  return Print(call, response,
               fmt::format("{} {}", kHeld ? "stopped" : "started", call.Whole("ID")));
}

}  // namespace

std::vector<Command> BodyCommands() {
  const Parameter id{"ID", Takes::kWhole, "ID", "The body's"};
  return {{"body list", "List the bodies, cars and trains that are live",
           InSession({FrameParameter()}), BodyList},
          {"body set", "Put a body somewhere, for a while",
           InSession({id,
                      {"--at", Takes::kTriple, "X,Y,Z", "Its middle (required)"},
                      FrameParameter(),
                      {"--box", Takes::kTriple, "X,Y,Z", "A collider with these sides, in metres"},
                      {"--sphere", Takes::kNumber, "RADIUS", "A collider"},
                      {"--shield", Takes::kNumber, "RADIUS", "A sphere that is a shield"},
                      {"--layer", Takes::kText, "LAYER", "By name or number; 0 by default"},
                      {"--obstacle", Takes::kNothing, "", "Vehicles stop for it, or pass it"},
                      {"--lifetime", Takes::kNumber, "SECONDS", "Up to 3,600; 600 by default"}},
                     RotationParameters()),
           BodySet},
          {"body remove", "Remove a body that you have set", InSession({id}), BodyRemove},
          {"train stop", "Stop a train or a car, whoever runs it", InSession({id}), Hold<true>},
          {"train start", "Let it go on", InSession({id}), Hold<false>}};
}

}  // namespace trackd
