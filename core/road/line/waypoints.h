// Following a line node by node, for things that have no tyres: cameras, drones and crowds.
#pragma once

#include <cstdint>
#include <optional>

#include "core/road/locate/route_view.h"

namespace trackd {

// All is in world space. drive_service.proto describes each field.
struct Follower {
  Vec3 position;
  std::optional<Vec3> forward;
  double speed_mps = 0;
  InterfaceId waypoint{};
};

struct FollowOptions {
  enum class AtEnd : std::uint8_t { kAsThePathIs, kStop, kWrap };

  double tick_s = 0;
  double arrival_radius_m = 0;
  double turn_rate_rad_per_s = 0;
  bool pitch = false;
  AtEnd at_end = AtEnd::kAsThePathIs;
  int line = 0;
};

struct Followed {
  Follower follower;
  Vec3 waypoint;
  std::uint32_t arrivals = 0;
  bool finished = false;
};

absl::Status CheckFollowOptions(const FollowOptions& options);

// Moves a follower for one tick. The options must have passed their check, and the road must not be
// empty.
absl::StatusOr<Followed> FollowWaypoints(const RouteView& route_view, const Pose& pose,
                                         const FollowOptions& options, const Follower& follower);

}  // namespace trackd
