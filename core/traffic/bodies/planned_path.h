// The path that one vehicle in traffic is steered along. It is the racing line of its route, unless
// the vehicle is in a passing lane, or is committed to a fork whose switch has since been thrown.
#pragma once

#include "core/road/queries/driver_queries.h"
#include "core/traffic/bodies/traffic_state.h"

namespace trackd {

// The driver's route, but with the choices in `kept` at their forks.
RouteView KeptRoute(const DriverQueries& driver_queries, std::span<const KeptFork> kept);

// Points are in track space. `driver_queries` and `kind` must outlive it.
class PlannedPath {
 public:
  // `route_view` is from KeptRoute().
  PlannedPath(const DriverQueries& driver_queries, const BodyKind& kind, RouteView route_view,
              const Place& place);

  const DriverQueries& driver_queries() const { return *driver_queries_; }
  const RouteView& route_view() const { return route_view_; }
  const Place& place() const { return place_; }

  bool OverridesSwitch() const { return overrides_switch_; }

  // Whether it is other than the driver's own line and route, for which the envelope holds.
  bool Departs() const { return !plan.OnLine() || overrides_switch_; }

  // At `at`, which is `ahead_m` along the road from the vehicle.
  Vec3 PointAt(const Place& at, double ahead_m) const;
  Vec3 PointIn(Lane lane, const Place& at) const;

  // The `t` of the lane that passes through `point`, beside the vehicle's place.
  double LaneThrough(const Vec3& point) const;

  // From the path to `point`, square to the road.
  Vec3 OffsetOf(const Vec3& point) const;

  // In world space.
  Aim AimFrom(double look_ahead_m) const;

  // The choices that it makes within this distance.
  std::vector<KeptFork> ForksWithin(double distance_m) const;

  LanePlan plan;

 private:
  Vec3 PointAtT(double t, const Place& at) const;

  const DriverQueries* driver_queries_;
  const BodyKind* kind_;
  RouteView route_view_;
  Place place_;
  bool overrides_switch_;
};

}  // namespace trackd
