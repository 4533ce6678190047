// Commands that ask what a driver would.
#include "client/trackctl/frame_option.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "core/base/errors.h"
#include "proto/codec/model_codec.h"
#include "proto/queries/drive_codec.h"

namespace trackd {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string DescribeSteering(const v1::Steering& steering) {
  const char* turn = steering.turn() == v1::TURN_STRAIGHT ? "straight"
                     : steering.turn() == v1::TURN_LEFT   ? "left"
                                                          : "right";
  return fmt::format("{}, {}; wheels at {} rad", turn, steering.behind() ? "behind" : "ahead",
                     Rounded(steering.angle_rad()));
}

std::string DescribePreview(const v1::Preview& preview) {
  Rows rows = {{"STATION", "TARGET SPEED", "CURVATURE", "LINE"}};
  for (int i = 0; i < preview.station_m_size(); ++i) {
    v1::Vec3 point;
    Encode(TripleAt(preview.points(), i), &point);
    rows.push_back({Rounded(preview.station_m(i)), Rounded(preview.target_speed_mps(i)),
                    fmt::format("{:.5f}", preview.curvature_per_m(i)), Describe(point)});
  }
  return fmt::format("\n\nthe next {} m\n{}", Rounded(preview.reach_m(0)), Table(rows));
}

std::string DescribeSurface(const v1::RoadSurface& surface) {
  return fmt::format("grip {}, load {} m/s^2, normal {}{}", Rounded(surface.grip()),
                     Rounded(surface.load_mps2()), Describe(surface.normal()),
                     surface.zone_id() != 0 ? fmt::format(", in zone {}", surface.zone_id()) : "");
}

std::string DescribeAnswer(const v1::GetSpeedResponse& r, const QueryFrame& frame) {
  Rows rows = {
      {"target speed", Rounded(r.target_speed_mps()) + " m/s"},
      {"acceleration", Rounded(r.surface().acceleration_mps2()) + " m/s^2"},
      {"place", fmt::format("path {}, station {} m, {} m {} of the middle, {} the track",
                            r.path_id(), Rounded(r.station_m()), Rounded(std::abs(r.lateral_m())),
                            frame.Signed(r.lateral_m()) < 0 ? "left" : "right",
                            r.on_track() ? "on" : "off")},
      {"walls", fmt::format("{} m to the left one, {} m to the right; t is {}",
                            Rounded(r.left_wall_m()), Rounded(r.right_wall_m()), Rounded(r.t()))},
      {"surface", DescribeSurface(r.surface())},
      {"nearest interface",
       fmt::format("{}, {} m away, {} its radius", r.nearest_interface_id(),
                   Rounded(r.distance_m()), r.inside_radius() ? "inside" : "outside")},
      {"its node's max speed",
       r.has_node_max_speed_mps() ? Rounded(r.node_max_speed_mps()) + " m/s" : "none"},
      {"road direction", Describe(r.direction())},
      {"line's curvature", fmt::format("{:.5f} /m", r.curvature_per_m() + 0.0)},
      {"aim point", Describe(r.aim_point()) + (r.aim_at_end() ? ", where the road ends" : "")},
      {"hint", std::to_string(r.hint())}};
  if (r.has_steering()) rows.push_back({"steering", DescribeSteering(r.steering())});
  return Table(rows) + (r.has_preview() ? DescribePreview(r.preview()) : "");
}

absl::Status Speed(const Invocation& call) {
  if (!call.Has("--at")) return Invalid("give the car's position with --at=X,Y,Z");
  if (call.Has("--hint-path") && !call.Has("--hint-station"))
    return Invalid("--hint-path needs --hint-station");
  auto request = ForSession<v1::GetSpeedRequest>(call);
  ASSIGN_OR_RETURN(const QueryFrame frame, ReadFrame(call, request));
  ReadVec3(call.Text("--at"), request.mutable_position());
  ASSIGN_OR_RETURN(const v1::Driver driver, ReadDriver(call));
  request.set_vehicle(driver.vehicle());
  request.set_line(driver.line());
  *request.mutable_route() = driver.route();
  request.set_look_ahead_m(call.Number("--look-ahead"));
  request.set_with_surface(true);
  if (call.Has("--hint-station")) {
    request.mutable_hint_station()->set_station_m(call.Number("--hint-station"));
    request.mutable_hint_station()->set_path_id(call.Whole("--hint-path"));
  }
  if (call.Has("--hint")) request.set_hint(call.Whole("--hint"));
  if (call.Has("--forward")) ReadVec3(call.Text("--forward"), request.mutable_forward());
  if (call.Has("--target")) ReadVec3(call.Text("--target"), request.mutable_target());
  if (call.Has("--preview") || call.Has("--samples")) {
    request.mutable_preview()->set_length_m(call.Number("--preview"));
    request.mutable_preview()->set_count(call.Whole32("--samples"));
  }
  ASSIGN_OR_RETURN(const v1::GetSpeedResponse response, call.client.Call(request));
  return Print(call, response, DescribeAnswer(response, frame));
}

absl::Status Cars(const Invocation& call) {
  auto request = ForSession<v1::QueryCarsRequest>(call);
  v1::CarBatch& batch = *request.mutable_cars();
  RETURN_IF_ERROR(ReadFrame(call, batch).status());
  ASSIGN_OR_RETURN(const std::vector<Vec3> points, ReadPoints(call));
  for (const Vec3& point : points) AddTriple(batch.mutable_positions(), point);
  ASSIGN_OR_RETURN(*batch.add_drivers(), ReadDriver(call));
  batch.add_look_ahead_m(call.Number("--look-ahead"));
  for (const v1::Output output : {v1::OUTPUT_STATION, v1::OUTPUT_TARGET_SPEED, v1::OUTPUT_PATH,
                                  v1::OUTPUT_OFFSET, v1::OUTPUT_WALLS, v1::OUTPUT_DIRECTION,
                                  v1::OUTPUT_CURVATURE, v1::OUTPUT_NEAREST, v1::OUTPUT_AIM})
    batch.add_outputs(output);
  ASSIGN_OR_RETURN(const v1::QueryCarsResponse response, call.client.Call(request));
  const v1::CarAnswers& a = response.cars();
  if (std::cmp_equal(a.errors_size(), points.size())) return Invalid("{}", a.errors(0).message());
  Rows rows = {{"CAR", "PATH", "STATION", "LATERAL", "ON TRACK", "TARGET SPEED"}};
  for (int i = 0; i < a.station_m_size(); ++i) {
    rows.push_back({std::to_string(i), std::to_string(a.path_ids(i)), Rounded(a.station_m(i)),
                    Rounded(a.lateral_m(i)), a.on_track(i) ? "yes" : "no",
                    Rounded(a.target_speed_mps(i))});
  }
  std::string notes;
  for (const v1::CarError& error : a.errors()) {
    rows[error.index() + 1].resize(1);
    notes += fmt::format("\ncar {}: {}", error.index(),
                         error.message().empty() ? error.reason() : error.message());
  }
  return Print(call, response, Table(rows) + notes);
}

absl::Status Follow(const Invocation& call) {
  if (!call.Has("--at")) return Invalid("give the follower's position with --at=X,Y,Z");
  const std::string at_end = call.Text("--at-end");
  if (!at_end.empty() && at_end != "stop" && at_end != "wrap")
    return Invalid("--at-end must be stop or wrap");
  using Request = v1::FollowWaypointsRequest;
  auto request = ForSession<Request>(call);
  RETURN_IF_ERROR(ReadFrame(call, request).status());
  v1::Follower& follower = *request.add_followers();
  ReadVec3(call.Text("--at"), follower.mutable_position());
  if (call.Has("--forward")) ReadVec3(call.Text("--forward"), follower.mutable_forward());
  follower.set_speed_mps(call.Number("--speed", 10));
  follower.set_waypoint_id(call.Whole("--waypoint"));
  request.set_tick_s(call.Number("--tick", 1));
  request.set_arrival_radius_m(call.Number("--radius", 1));
  request.set_turn_rate_rad_per_s(call.Number("--turn-rate", 2));
  request.set_pitch(call.Has("--pitch"));
  if (!at_end.empty())
    request.set_at_end(at_end == "stop" ? Request::AT_END_STOP : Request::AT_END_WRAP);
  ASSIGN_OR_RETURN(const v1::Driver driver, ReadDriver(call));
  request.set_line(driver.line());
  *request.mutable_route() = driver.route();

  Rows rows = {{"TIME", "POSITION", "WAYPOINT"}};
  v1::FollowWaypointsResponse all;
  for (std::uint64_t tick = 1; tick <= (call.Has("--ticks") ? call.Whole("--ticks") : 10); ++tick) {
    ASSIGN_OR_RETURN(const v1::FollowWaypointsResponse response, call.client.Call(request));
    if (!response.errors().empty()) return Invalid("{}", response.errors(0).message());
    all.MergeFrom(response);
    follower = response.results(0).follower();
    const bool finished = response.results(0).finished();
    rows.push_back({Rounded(request.tick_s() * static_cast<double>(tick)),
                    Describe(follower.position()),
                    std::to_string(follower.waypoint_id()) + (finished ? ", finished" : "")});
    if (finished) break;
  }
  return Print(call, all, Table(rows));
}

}  // namespace

std::vector<Command> DriveCommands() {
  const Parameter look_ahead{"--look-ahead", Takes::kNumber, "M", "How far ahead the aim point is"};
  return {
      {"speed", "Say where a car is, where to steer and how fast it may go",
       InSession(
           {{"--at", Takes::kTriple, "X,Y,Z", "The car's position (required)"},
            FrameParameter(),
            look_ahead,
            {"--forward", Takes::kTriple, "X,Y,Z", "Where it faces, for steering"},
            {"--target", Takes::kTriple, "X,Y,Z", "A point to steer to, in place of the aim point"},
            {"--preview", Takes::kNumber, "M", "List this much of the road ahead"},
            {"--samples", Takes::kWhole, "N", "In so many samples; 16 by default"},
            {"--hint-station", Takes::kNumber, "S",
             "Roughly where the car is, to keep it on its own road"},
            {"--hint-path", Takes::kWhole, "ID",
             "The path of --hint-station; the main one by default"},
            {"--hint", Takes::kWhole, "HINT",
             "The hint of an earlier answer, in place of --hint-station"}},
           DriverParameters()),
       Speed},
      {"cars", "Say where many cars are, and how fast they may go",
       InSession(Concat({PointParameters(), {FrameParameter(), look_ahead}}), DriverParameters()),
       Cars},
      {"follow", "Move something from node to node, and list where it gets to",
       InSession(
           {{"--at", Takes::kTriple, "X,Y,Z", "Where it starts (required)"},
            FrameParameter(),
            {"--forward", Takes::kTriple, "X,Y,Z", "Where it faces; at its waypoint by default"},
            {"--waypoint", Takes::kWhole, "ID", "The interface that it heads for first"},
            {"--speed", Takes::kNumber, "M/S", "10 by default"},
            {"--turn-rate", Takes::kNumber, "RAD/S", "2 by default"},
            {"--radius", Takes::kNumber, "M", "Within this, a waypoint is reached; 1 by default"},
            {"--pitch", Takes::kNothing, "", "It climbs and dives too"},
            {"--at-end", Takes::kText, "stop|wrap", "By default it stops only at an open end"},
            {"--tick", Takes::kNumber, "S", "How long a tick is; 1 by default, and at most"},
            {"--ticks", Takes::kWhole, "N", "How many; 10 by default"},
            LineParameter()},
           RouteParameters()),
       Follow}};
}

}  // namespace trackd
