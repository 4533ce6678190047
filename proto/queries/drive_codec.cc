#include "proto/queries/drive_codec.h"

#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/road/locate/hint.h"
#include "proto/codec/model_codec.h"

namespace trackd {
namespace {

// For a message that has a Driver's fields.
template <typename Message>
absl::StatusOr<Profile> DecodeProfile(const Message& message, const Vehicles& stored) {
  ASSIGN_OR_RETURN(const Vehicle vehicle, FindVehicle(message.vehicle(), stored));
  return Profile{vehicle, DecodeSmall(message.line()), Decode(message.route())};
}

v1::Turn EncodeTurn(Turn turn) {
  if (turn == Turn::kStraight) return v1::TURN_STRAIGHT;
  return turn == Turn::kLeft ? v1::TURN_LEFT : v1::TURN_RIGHT;
}

void EncodePreview(double reach_m, std::span<const PreviewSample> samples, v1::Preview* message) {
  message->add_reach_m(reach_m);
  const auto count = static_cast<int>(samples.size());
  for (auto* column : {message->mutable_station_m(), message->mutable_target_speed_mps(),
                       message->mutable_curvature_per_m()})
    column->Reserve(count);
  for (auto* column :
       {message->mutable_points(), message->mutable_left_walls(), message->mutable_right_walls()})
    column->Reserve(3 * count);
  for (const PreviewSample& sample : samples) {
    message->add_station_m(sample.station_m);
    AddTriple(message->mutable_points(), sample.point);
    AddTriple(message->mutable_left_walls(), sample.left_wall);
    AddTriple(message->mutable_right_walls(), sample.right_wall);
    message->add_target_speed_mps(sample.target_speed_mps);
    message->add_curvature_per_m(sample.curvature_per_m);
  }
}

}  // namespace

Route Decode(const v1::Route& message) {
  Route route{.reversed = message.reversed()};
  for (const std::uint64_t id : message.branch_ids()) route.branches.push_back(PathId{id});
  return route;
}

PreviewOptions Decode(const v1::PreviewOptions& message) {
  return {message.length_m(), message.count() > 0 ? message.count() : PreviewOptions().count};
}

absl::StatusOr<Profile> Decode(const v1::Driver& message, const Vehicles& stored) {
  ASSIGN_OR_RETURN(Profile profile, DecodeProfile(message, stored));
  if (!message.has_skill()) return profile;
  RETURN_IF_ERROR(CheckRange("skill", message.skill(), 0.01, 1));
  profile.vehicle.skill = message.skill();
  return profile;
}

absl::StatusOr<SpeedQuery> Decode(const v1::GetSpeedRequest& message, const Vehicles& stored) {
  if (!message.has_position()) return Invalid("position is missing; give the car's");
  SpeedQuery query{.position = Decode(message.position()),
                   .hint = message.hint(),
                   .look_ahead_m = message.look_ahead_m(),
                   .forward = If(message.has_forward(), Decode(message.forward())),
                   .target = If(message.has_target(), Decode(message.target())),
                   .preview = If(message.has_preview(), Decode(message.preview())),
                   .with_surface = message.with_surface()};
  ASSIGN_OR_RETURN(query.profile, DecodeProfile(message, stored));
  if (message.has_straight_within_rad()) query.straight_within_rad = message.straight_within_rad();
  if (message.has_hint_station()) {
    query.hint_station = {PathId{message.hint_station().path_id()},
                          message.hint_station().station_m()};
  }
  return query;
}

absl::StatusOr<Follower> Decode(const v1::Follower& message) {
  if (!message.has_position()) return Invalid("position is missing; give the follower's");
  return Follower{Decode(message.position()), If(message.has_forward(), Decode(message.forward())),
                  message.speed_mps(), InterfaceId{message.waypoint_id()}};
}

absl::StatusOr<FollowOptions> Decode(const v1::FollowWaypointsRequest& message) {
  using Request = v1::FollowWaypointsRequest;
  if (!Request::AtEnd_IsValid(message.at_end()))
    return Invalid("at_end is {}; it must be STOP or WRAP", static_cast<int>(message.at_end()));
  FollowOptions options{message.tick_s(), message.arrival_radius_m(), message.turn_rate_rad_per_s(),
                        message.pitch()};
  options.line = DecodeSmall(message.line());
  if (message.at_end() == Request::AT_END_STOP) options.at_end = FollowOptions::AtEnd::kStop;
  if (message.at_end() == Request::AT_END_WRAP) options.at_end = FollowOptions::AtEnd::kWrap;
  return options;
}

absl::StatusOr<SnapOptions> Decode(const v1::Ground& message, const Settings& settings) {
  const double tolerance_m = message.has_tolerance_m() ? message.tolerance_m() : kStandingM;
  RETURN_IF_ERROR(CheckPositive("ground.tolerance_m", tolerance_m));
  return SnapRequest{.layers = {message.layers().begin(), message.layers().end()},
                     .max_distance_m = tolerance_m}
      .Resolve(settings.layer_names, settings.cast_layers);
}

void Encode(const Route& route, v1::Route* message) {
  for (const PathId id : route.branches) message->add_branch_ids(Number(id));
  message->set_reversed(route.reversed);
}

void Encode(const SpeedAnswer& answer, v1::GetSpeedResponse* message) {
  const Nearest& nearest = answer.nearest;
  message->set_nearest_interface_id(Number(nearest.interface));
  message->set_distance_m(nearest.distance_m);
  message->set_inside_radius(nearest.inside_radius);
  if (nearest.node_max_speed_mps) message->set_node_max_speed_mps(*nearest.node_max_speed_mps);
  message->set_target_speed_mps(answer.target_speed_mps);
  message->set_path_id(Number(answer.path));
  message->set_station_m(answer.station_m);
  message->set_lateral_m(answer.lateral_m);
  message->set_height_m(answer.height_m);
  message->set_on_track(answer.walls.on_track);
  message->set_left_wall_m(answer.walls.left_m);
  message->set_right_wall_m(answer.walls.right_m);
  message->set_t(answer.walls.t);
  message->set_curvature_per_m(answer.curvature_per_m);
  Encode(answer.direction, message->mutable_direction());
  Encode(answer.aim.point, message->mutable_aim_point());
  message->set_aim_at_end(answer.aim.at_end);
  message->set_hint(answer.hint);
  if (answer.surface) {
    v1::RoadSurface* surface = message->mutable_surface();
    Encode(answer.surface->normal, surface->mutable_normal());
    surface->set_load_mps2(answer.surface->load_mps2);
    surface->set_grip(answer.surface->grip);
    surface->set_zone_id(Number(answer.surface->zone));
    surface->set_acceleration_mps2(answer.surface->acceleration_mps2);
  }
  if (answer.steering) {
    v1::Steering* steering = message->mutable_steering();
    steering->set_turn(EncodeTurn(answer.steering->turn));
    steering->set_behind(answer.steering->behind);
    steering->set_angle_rad(answer.steering->angle_rad);
    steering->set_curvature_per_m(answer.steering->curvature_per_m);
  }
  if (!answer.preview.empty())
    EncodePreview(answer.preview_reach_m, answer.preview, message->mutable_preview());
}

void Encode(const Followed& followed, v1::FollowWaypointsResponse::Result* message) {
  v1::Follower* follower = message->mutable_follower();
  Encode(followed.follower.position, follower->mutable_position());
  if (followed.follower.forward) Encode(*followed.follower.forward, follower->mutable_forward());
  follower->set_speed_mps(followed.follower.speed_mps);
  follower->set_waypoint_id(Number(followed.follower.waypoint));
  Encode(followed.waypoint, message->mutable_waypoint());
  message->set_arrivals(followed.arrivals);
  message->set_finished(followed.finished);
}

void Encode(const Road& road, const SpawnPose& spot, const QueryFrame& frame, v1::Spot* message) {
  Encode(frame.PoseOut(spot.pose), message->mutable_pose());
  message->set_path_id(Number(road.PathAt(spot.place).id));
  message->set_station_m(road.StationAt(spot.place));
  message->set_hint(HintFor(road, spot.place.step));
  message->set_on_mesh(spot.on_mesh);
}

void AddCarError(size_t index, const absl::Status& status, CarErrors* errors) {
  v1::CarError* error = errors->Add();
  error->set_index(index);
  error->set_reason(ReasonOf(status));
  if (errors->size() <= kCarErrorsWithMessage) error->set_message(MessageOf(status));
}

}  // namespace trackd
