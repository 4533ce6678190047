// The way that one vehicle in traffic is steered along: its route, the forks that it has settled,
// and its lane.
#pragma once

#include "core/drive/pilot.h"
#include "core/traffic/conduct.h"

namespace trackd {

// The pilot's way, but with the forks as they were kept.
Way KeptWay(const Pilot& pilot, std::span<const KeptFork> kept);

// Points are in track space. `pilot` and `kind` must outlive it.
class Itinerary {
 public:
  // `way` is from KeptWay().
  Itinerary(const Pilot& pilot, const BodyKind& kind, Way way, const Place& place);

  const Pilot& pilot() const { return *pilot_; }
  const Way& way() const { return way_; }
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

  const Pilot* pilot_;
  const BodyKind* kind_;
  Way way_;
  Place place_;
  bool overrides_switch_;
};

}  // namespace trackd
