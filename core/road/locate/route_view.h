// The road as one car drives it: in one direction, and with a choice made at each fork. A track is
// a graph of paths, and this view makes it a single road, so that "50 m ahead" has one meaning.
#pragma once

#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/base/interruption.h"
#include "core/road/locate/road.h"

namespace trackd {

inline constexpr size_t kMaxBranches = 256;

struct Route {
  std::vector<PathId> branches;  // Those to take. Of two that fork at one interface, the first.
  bool reversed = false;
  bool ignores_switches = false;  // For what is about a path itself, and not about a car.

  bool operator==(const Route&) const = default;
};

// A car keeps to its path, goes on through its rejoin, and turns off only onto its route's
// branches and where a switch is set. The road must outlive the view.
class RouteView {
 public:
  struct Arrival {
    Place place;
    bool at_end = false;  // The road ended first,
    double short_m = 0;   // by this much.
  };

  // NOT_FOUND if a branch is unknown.
  static absl::StatusOr<RouteView> Along(const Road& road, const Route& route);

  const Road& road() const { return *road_; }
  bool reversed() const { return reversed_; }

  // The interfaces at which the car enters and leaves a step.
  Slot Entry(StepIndex step) const { return End(step, reversed_); }
  Slot Exit(StepIndex step) const { return End(step, !reversed_); }

  // How much of its step a car at `place` has driven.
  double Driven(const Place& place) const { return reversed_ ? 1 - place.share : place.share; }

  // The steps that the car drives next, and drove last. kNone at an open end.
  StepIndex Ahead(StepIndex step) const { return Beyond(step, !reversed_); }
  StepIndex Behind(StepIndex step) const { return Beyond(step, reversed_); }

  // The next step in the paths' own order (`forwards`) or against it, however the car drives.
  StepIndex Beyond(StepIndex step, bool forwards) const {
    return From(End(step, forwards), forwards);
  }

  // The step that the car drives from this interface on. kNone at an open end.
  StepIndex Leaving(Slot slot) const { return From(slot, !reversed_); }

  // Calls `visit(step, gap_m)` for the steps beyond `place`, as Beyond() has them, until it returns
  // false. `gap_m` is the distance along the road from `place` to the near end of `step`.
  template <typename Visitor>
  void Walk(const Place& place, bool forwards, const Visitor& visit) const {
    constexpr int kMaxSteps = 2048;
    CheckInterruptionSometimes();
    const std::span<const Step> steps = road_->steps();
    double gap_m = steps[place.step].length_m * (forwards ? 1 - place.share : place.share);
    StepIndex step = Beyond(place.step, forwards);
    for (int walked = 0; walked < kMaxSteps && step != kNone && step != place.step; ++walked) {
      if (!visit(step, gap_m)) return;
      gap_m += steps[step].length_m;
      step = Beyond(step, forwards);
    }
  }

  // The same road and branches, driven the other way.
  RouteView TurnedRound() const {
    RouteView route_view = *this;
    route_view.reversed_ = !reversed_;
    return route_view;
  }

  // From now on the car takes this step at its entry, whatever its route and the switch there say.
  void Keep(StepIndex step) {
    auto& turnings = reversed_ ? merges_ : forks_;
    turnings.insert(turnings.begin(), {Entry(step), step});
  }

  // How many its route and Keep() have given it.
  size_t turning_count() const { return forks_.size() + merges_.size(); }

  // The same route, on which every line runs at `t` from the left wall.
  RouteView InLane(double t) const {
    RouteView route_view = *this;
    route_view.lane_t_ = t;
    return route_view;
  }

  // Where the car's line crosses this interface.
  Vec3 LinePoint(Slot slot, int line) const {
    if (!lane_t_) return road_->LinePoint(slot, line);
    return road_->middles()[slot] + road_->sections()[slot].half * (2 * *lane_t_ - 1);
  }

  // Whether this junction step is on the route.
  bool Takes(StepIndex step) const;

  // Whether this path is a branch that is not on the route.
  bool PassesBy(std::uint32_t path) const;

  // Where the car is after `distance_m` more, measured in stations.
  Arrival Advance(Place place, double distance_m) const;

 private:
  RouteView(const Road& road, const Route& route)
      : road_(&road), reversed_(route.reversed), ignores_switches_(route.ignores_switches) {}

  std::span<const Turning> Switched(bool forwards) const {
    return ignores_switches_ ? std::span<const Turning>() : road_->switched(forwards);
  }

  Slot End(StepIndex step, bool forwards) const {
    return forwards ? road_->steps()[step].to : road_->steps()[step].from;
  }

  StepIndex From(Slot slot, bool forwards) const {
    const Section& section = road_->sections()[slot];
    if (section.has_other_steps) [[unlikely]]
      return AtJunction(slot, forwards);
    return forwards ? section.out : section.in;
  }
  StepIndex AtJunction(Slot slot, bool forwards) const;

  // The last step that the car drives on this path, from `step` on, before it turns or wraps.
  StepIndex EndOfRun(StepIndex step) const;

  const Road* road_;
  bool reversed_;
  bool ignores_switches_;
  std::optional<double> lane_t_;
  absl::InlinedVector<Turning, 8> forks_;
  absl::InlinedVector<Turning, 8> merges_;
};

}  // namespace trackd
