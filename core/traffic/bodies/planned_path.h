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
  // `place` is on KeptRoute().
  PlannedPath(const DriverQueries& driver_queries, const BodyKind& kind,
              std::span<const KeptFork> kept, const Place& place);

  const DriverQueries& driver_queries() const { return *driver_queries_; }
  const BodyKind& kind() const { return *kind_; }
  const RouteView& route_view() const { return route_view_; }
  const Place& place() const { return place_; }
  void MoveTo(const Place& place);

  // The driver's, at its place. That is looked up unless it has been set since the last move.
  double TargetSpeedMps() const {
    return target_mps_ ? *target_mps_ : driver_queries_->TargetSpeedMps(place_);
  }
  void SetTargetSpeed(std::optional<double> speed_mps) { target_mps_ = speed_mps; }

  bool OverridesSwitch() const { return overrides_ != 0; }

  // A hash of the kept choices that go against the driver's route. Zero if there are none.
  std::uint64_t overrides() const { return overrides_; }

  // Whether it is other than the driver's own line and route, for which the envelope holds.
  bool Departs() const { return !plan.OnLine() || OverridesSwitch(); }

  // The vehicle's station, negated if it drives against its path's order.
  double RoadM() const { return road_m_; }

  // At `at`, which is `ahead_m` along the road from the vehicle.
  Vec3 PointAt(const Place& at, double ahead_m) const {
    return PointInChange(at, plan.changed_m + ahead_m);
  }

  // At `at`, which is `changed_m` beyond the start of the plan's change of lane.
  Vec3 PointInChange(const Place& at, double changed_m) const;

  // `kept_t` counts only for Lane::kKept.
  Vec3 PointIn(Lane lane, double kept_t, const Place& at) const;

  // Roughly the `t` of that point, at a small part of the cost, for a driver on race line `line`.
  double RoughT(Lane lane, double kept_t, const Place& at, int line) const;

  // The `t` of the lane that passes through `point`, beside the vehicle's place.
  double LaneThrough(const Vec3& point) const;

  // From the path to `point`, square to the road.
  Vec3 OffsetOf(const Vec3& point) const;

  // In world space.
  Aim AimFrom(double look_ahead_m) const;

  LanePlan plan;

 private:
  Vec3 PointAtT(double t, const Place& at) const;

  // The race line that a lane follows. Nullopt for one that lies at a fixed `t`.
  std::optional<int> LineOf(Lane lane) const;

  const DriverQueries* driver_queries_;
  const BodyKind* kind_;
  Place place_;
  double road_m_ = 0;
  std::optional<double> target_mps_;
  RouteView route_view_;
  std::uint64_t overrides_;
};

}  // namespace trackd
