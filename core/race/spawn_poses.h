// Where to put cars: on the starting grid before a race, back on the road after a crash or a fall,
// or at a given station. Each pose faces along the route. The first two kinds have the whole car
// between the walls, on the ground and clear of holes.
#pragma once

#include <optional>
#include <vector>

#include "core/ground/ground.h"
#include "core/road/locate/route_view.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

// All that says whether a vehicle can stand somewhere. The road must not be empty.
struct Site {
  const RouteView& route_view;
  const Pose& pose;  // The track's.
  const Vehicle& vehicle;
  const Ground& world;  // If it is empty, the interfaces are the ground.
  SnapOptions ground;
};

// A vehicle with its middle and corners between the walls, and on the ground.
struct SpawnPose {
  Pose pose;  // In world space.
  Place place;
  bool on_mesh = false;
};

struct GridOptions {
  std::uint32_t count = 0;
  std::uint32_t columns = 2;
  std::optional<double> gap_m;
};

// Pole position first. drive_service.proto describes both.
absl::StatusOr<std::vector<SpawnPose>> LayGrid(const Site& site, const GridOptions& options);
absl::StatusOr<SpawnPose> FindRespawn(const Site& site, const Vec3& position, std::uint64_t hint,
                                      double run_up_m);

struct RoadPosition {
  PathId path = kNoPath;  // That means the main path.
  double station_m = 0;   // It wraps round a closed path.
  double lateral_m = 0;   // From the centreline. Positive is right, facing the path's own order.
};

// The pose there, on the ground if that has a surface near it, and else on the road's own plane. It
// may be beyond the walls, and the site's vehicle is not looked at.
absl::StatusOr<SpawnPose> PoseAt(const Site& site, const RoadPosition& position);

}  // namespace trackd
