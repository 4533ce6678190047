// The way that one vehicle in traffic is steered along: its route, the forks that it has settled,
// and its lane.
#pragma once

#include "core/road/queries/driver_queries.h"
#include "core/traffic/bodies/traffic_state.h"

namespace trackd {

// The pilot's way, but with the forks as they were kept.
RouteView KeptRoute(const DriverQueries& driver_queries, std::span<const KeptFork> kept);

// Points are in track space. `pilot` and `kind` must outlive it.
class PlannedPath {
 public:
  // `way` is from KeptRoute().
  PlannedPath(const DriverQueries& driver_queries, const BodyKind& kind, RouteView route_view,
              const Place& place);

  const DriverQueries& driver_queries() const { return *driver_queries_; }
  const RouteView& route_view() const { return route_view_; }
  const Place& place() const { return place_; }

  bool OverridesSwitch() const { return overrides_switch_; }

  // Whether it is other than the pilot's own line and way, for which the envelope holds.
  bool Departs() const { return !plan.OnLine() || overrides_switch_; }

  // At `at`, which is `ahead_m` along the road from the vehicle.
  Vec3 PointAt(const Place& at, double ahead_m) const;
  Vec3 PointIn(Lane lane, const Place& at) const;

  // The `t` of the lane that passes through `point`, beside the vehicle's place.
  double LaneThrough(const Vec3& point) const;

  // From the way to `point`, square to the road.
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
