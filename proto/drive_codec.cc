#include "proto/drive_codec.h"

#include "core/errors/errors.h"
#include "proto/model_codec.h"

namespace trackd {

absl::StatusOr<SpeedQuery> Decode(const v1::GetSpeedRequest& message) {
  if (!message.has_position()) return Invalid("position is missing; give the car's");
  SpeedQuery query{.position = Decode(message.position()),
                   .profile = {.line = DecodeLine(message.line()),
                               .route = {.reversed = message.route().reversed()}},
                   .hint = message.hint(),
                   .look_ahead_m = message.look_ahead_m()};
  ASSIGN_OR_RETURN(query.profile.vehicle, FindVehicle(message.vehicle()));
  for (const std::uint64_t id : message.route().branch_ids())
    query.profile.route.branches.push_back(PathId{id});
  if (message.has_hint_station()) {
    query.hint_station = {PathId{message.hint_station().path_id()},
                          message.hint_station().station_m()};
  }
  return query;
}

void Encode(const SpeedAnswer& answer, v1::GetSpeedResponse* message) {
  message->set_nearest_interface_id(Number(answer.nearest_interface));
  message->set_distance_m(answer.distance_m);
  message->set_inside_radius(answer.inside_radius);
  if (answer.node_max_speed_mps) message->set_node_max_speed_mps(*answer.node_max_speed_mps);
  message->set_target_speed_mps(answer.target_speed_mps);
  message->set_path_id(Number(answer.path));
  message->set_station_m(answer.station_m);
  message->set_lateral_m(answer.lateral_m);
  message->set_height_m(answer.height_m);
  message->set_on_track(answer.on_track);
  Encode(answer.direction, message->mutable_direction());
  Encode(answer.aim_point, message->mutable_aim_point());
  message->set_aim_at_end(answer.aim_at_end);
  message->set_hint(answer.hint);
}

}  // namespace trackd
