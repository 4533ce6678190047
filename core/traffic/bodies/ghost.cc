#include "core/traffic/bodies/ghost.h"

#include <cmath>
#include <optional>

#include "core/road/speed/line_surface.h"
#include "core/road/speed/step_incline.h"
#include "core/vehicle/ballistic_arc.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

constexpr double kPlannedShare = 0.95;  // Of the driver's braking.
constexpr size_t kMaxSamples = 512;

// A ghost runs this far past the stop, so that it meets things before they call for full braking,
// and a vehicle that stands still covers the whole of a junction in front of it.
constexpr double kBeyondS = 0.5;
constexpr double kBeyondLengths = 3;

// Of the circle through three points, as seen from above. Positive turns right.
double CurvatureThrough(const Vec3& a, const Vec3& b, const Vec3& c) {
  const Vec3 in = Horizontal(b - a);
  const Vec3 out = Horizontal(c - b);
  const double product = Length(in) * Length(out) * Length(in + out);
  return product > 0 ? 2 * Cross(in, out).y / product : 0;
}

}  // namespace

// Samples lie at stations that are multiples of their spacing, so that they stay put while the
// vehicle moves, and what is measured on them does not jitter.
class Ghost::Sampler {
 public:
  Sampler(const PlannedPath& planned_path, const Vehicle& driven, std::vector<Sample>& samples)
      : planned_path_(planned_path),
        driven_(driven),
        samples_(samples),
        // In this time, at its full grip, a vehicle leaves the chord by 4% of its width.
        spacing_s_(std::sqrt(0.32 * driven.width_m / driven.lateral_grip_mps2)),
        at_{planned_path.place()} {
    Add();
    if (!planned_path.Departs()) return;
    const double back_m = SpacingM(0);
    behind_ = planned_path.PointAt(
        planned_path.route_view().TurnedRound().Advance(at_.place, back_m).place, -back_m);
  }

  // Returns whether it has added any.
  bool ExtendTo(double distance_m) {
    const size_t before = samples_.size();
    const RouteView& route_view = planned_path_.route_view();
    while (samples_.back().at_m < distance_m && !at_.at_end && samples_.size() < kMaxSamples) {
      const double spacing_m = SpacingM(2 * distance_m / kMaxSamples);
      const double station_m =
          route_view.road().StationAt(at_.place) * (route_view.reversed() ? -1 : 1);
      const double least_m = spacing_m / 3 + (samples_.size() == 1 ? driven_.length_m / 2 : 0);
      const double step_m = std::ceil((station_m + least_m) / spacing_m) * spacing_m - station_m;
      NoteZonesWithin(step_m);
      at_ = route_view.Advance(at_.place, step_m);
      ahead_m_ += step_m;
      Add();
    }
    return samples_.size() > before;
  }

  bool meets_hole() const { return meets_hole_ && planned_path_.Departs(); }

 private:
  double SpacingM(double least_m) const {
    double most_m = samples_.back().limit_mps * spacing_s_;
    if (const LanePlan& plan = planned_path_.plan; plan.changed_m + ahead_m_ < plan.change_m)
      most_m = std::min(most_m, plan.change_m / 6);
    return std::ldexp(driven_.length_m,
                      std::max(-1, std::ilogb(std::max(most_m, least_m) / driven_.length_m)));
  }

  double GripAt(const Place& place, const Vec3& point) {
    const Surface surface =
        SurfaceUnder(planned_path_.route_view().road(), place, point, driven_.width_m);
    meets_hole_ |= surface.hole && !surface.jump;
    return surface.grip;
  }

  // A zone may be shorter than the gap from the last sample to the next.
  void NoteZonesWithin(double distance_m) {
    const RouteView& route_view = planned_path_.route_view();
    if (route_view.road().track().zones().empty()) return;
    double& grip = samples_.back().patch.grip;
    route_view.Walk(at_.place, !route_view.reversed(), [&](StepIndex step, double gap_m) {
      if (gap_m >= distance_m) return false;
      if (HasPlainSurface(route_view.road(), step)) {
        grip = std::min(grip, route_view.road().track().weather_grip());
      } else {
        const Place entry{step, route_view.reversed() ? 1.0 : 0.0};
        grip = std::min(grip, GripAt(entry, planned_path_.PointAt(entry, ahead_m_ + gap_m)));
      }
      return true;
    });
  }

  void Add() {
    const DriverQueries& driver_queries = planned_path_.driver_queries();
    const RouteView& route_view = planned_path_.route_view();
    const Place& place = at_.place;
    const Vec3 point = planned_path_.PointAt(place, ahead_m_);
    const size_t count = samples_.size();
    if (count > 0 && planned_path_.Departs() && !at_.at_end) {
      samples_.back().curvature_per_m = CurvatureThrough(
          count > 1 ? samples_[count - 2].point : behind_, samples_.back().point, point);
    }
    const StepIncline incline(route_view, place.step, driver_queries.line(), driven_);
    const double driven = route_view.Driven(place);
    RoadPatch patch = driver_queries.envelope().PatchAt(incline, place.step, driven);
    if (planned_path_.Departs() && !HasPlainSurface(route_view.road(), place.step)) {
      const bool jump = patch.jump;
      patch = incline.At(driven, GripAt(place, point), patch.dip_per_m);
      patch.jump = jump;
    }
    samples_.push_back(
        {point, count > 0 ? samples_.back().at_m + Distance(samples_.back().point, point) : 0,
         driver_queries.CurvaturePerM(place), driver_queries.TargetSpeedMps(place), patch});
  }

  const PlannedPath& planned_path_;
  const Vehicle& driven_;
  std::vector<Sample>& samples_;
  double spacing_s_;
  RouteView::Arrival at_;
  double ahead_m_ = 0;  // In stations.
  Vec3 behind_;
  bool meets_hole_ = false;
};

Ghost::Ghost(const PlannedPath& planned_path, const Stance& stance, double reaction_s)
    : driven_(planned_path.driver_queries().vehicle().AsDriven()), reaction_s_(reaction_s) {
  const double speed_mps = stance.speed_mps;
  samples_.reserve(32);
  Sampler sampler(planned_path, driven_, samples_);
  // The bends that each round finds may lengthen the stop.
  do {
    MarkFlights(speed_mps);
    planned_stop_m_ = StopM(driven_, kPlannedShare, speed_mps) + speed_mps * reaction_s;
    length_m_ = std::min(planned_stop_m_ + speed_mps * kBeyondS + kBeyondLengths * driven_.length_m,
                         kMaxLookAheadM);
  } while (sampler.ExtendTo(std::min(
      length_m_ + driven_.length_m / 2,
      samples_.back().at_m + StraightStopM(speed_mps) + kBeyondLengths * driven_.length_m)));
  meets_hole_ = sampler.meets_hole();
  stop_m_ = StopM(driven_, 1, speed_mps);
  least_stop_m_ = planned_path.driver_queries().vehicle().skill < 1
                      ? StopM(planned_path.driver_queries().vehicle(), 1, speed_mps)
                      : stop_m_;
  free_speed_mps_ = planned_path.Departs() ? CorneringSpeedMps() : samples_[0].limit_mps;
  Draw(stance, planned_path.OffsetOf(stance.position));
}

double Ghost::StraightStopM(double speed_mps) const {
  // Over the distance of a stop, the mean of v^2 is about half of that at its start.
  const double squared = Square(speed_mps);
  return squared / (2 * BrakingLimitMps2(driven_, {.grip = surface_grip()}, squared / 2));
}

// The vehicle is taken to reach a jump at the speed that it has, unless its target speed is less.
// The crest may lie anywhere between two samples.
void Ghost::MarkFlights(double speed_mps) {
  std::optional<BallisticArc> arc;
  for (size_t i = 0; i + 1 < samples_.size(); ++i) {
    Sample& from = samples_[i];
    const Sample& to = samples_[i + 1];
    const double squared = Square(std::min(speed_mps, from.limit_mps));
    if (!arc && (from.patch.jump || to.patch.jump) && squared > 0) arc.emplace(from.patch, squared);
    if (!arc) continue;
    const Vec3 chord = DirectionOr(to.point - from.point, kLook);
    arc->Pass({.slope_sin = chord.y, .slope_cos = Length(Horizontal(chord))}, to.at_m - from.at_m);
    from.in_air = arc->IsAboveRoad();
    if (!from.in_air) arc.reset();
  }
}

double Ghost::Shed(const Vehicle& vehicle, size_t index, double squared) const {
  const Sample& from = samples_[index];
  const Sample& to = samples_[std::min(index + 1, samples_.size() - 1)];
  RoadPatch patch = from.patch;
  // The climb and the fall of a flight are taken to cancel.
  if (from.in_air) return 2 * std::max(DragMps2(vehicle, squared), 1e-6);
  patch.dip_per_m = (patch.dip_per_m + to.patch.dip_per_m) / 2;
  patch.slope_sin = (patch.slope_sin + to.patch.slope_sin) / 2;
  return 2 * BrakingToStopMps2(vehicle, patch, squared,
                               (from.curvature_per_m + to.curvature_per_m) / 2);
}

double Ghost::StopM(const Vehicle& vehicle, double share, double speed_mps) const {
  double squared = speed_mps * speed_mps;
  for (size_t i = 0;; ++i) {
    const double length_m =
        i + 1 < samples_.size() ? samples_[i + 1].at_m - samples_[i].at_m : kInfinity;
    const double halfway =
        std::max(squared - share * Shed(vehicle, i, squared) * length_m / 2, squared / 2);
    const double shed = share * Shed(vehicle, i, halfway);
    if (shed * length_m >= squared) return samples_[i].at_m + squared / shed;
    squared -= shed * length_m;
  }
}

double Ghost::SpeedToStopMps(double distance_m) const {
  double squared = 0;
  double shed = 0;
  for (size_t i = samples_.size(); i-- > 0;) {
    const double length_m = distance_m - samples_[i].at_m;
    if (length_m <= 0) continue;
    const double halfway = squared + kPlannedShare * Shed(driven_, i, squared) * length_m / 2;
    shed = kPlannedShare * Shed(driven_, i, halfway);
    squared += shed * length_m;
    distance_m = samples_[i].at_m;
  }
  const double lost_mps = shed / 2 * reaction_s_;
  return std::sqrt(squared + lost_mps * lost_mps) - lost_mps;
}

double Ghost::CorneringSpeedMps() const {
  double squared = kInfinity;
  for (size_t i = samples_.size(); i-- > 0;) {
    const Sample& sample = samples_[i];
    if (i + 1 < samples_.size())
      squared += Shed(driven_, i, squared) * (samples_[i + 1].at_m - sample.at_m);
    squared =
        std::min({squared, sample.limit_mps * sample.limit_mps,
                  1 / InverseSquaredCorneringSpeed(driven_, sample.patch, sample.curvature_per_m)});
  }
  return std::sqrt(squared);
}

void Ghost::Draw(const Stance& stance, const Vec3& offset) {
  const double half_m = driven_.length_m / 2;
  const double joining_m = kBeyondLengths * driven_.length_m + kBeyondS * stance.speed_mps;
  const double half_width_m = driven_.width_m / 2;
  Stroke stroke{.to = stance.position + stance.forward * half_m, .half_height_m = half_width_m};
  outline_.Reserve(samples_.size());
  for (size_t i = 1; i < samples_.size(); ++i) {
    const Sample& sample = samples_[i];
    if (sample.at_m <= half_m) continue;
    // In a bend, a vehicle's ends stand out from the line that its middle follows.
    const double bend =
        std::max(std::abs(samples_[i - 1].curvature_per_m), std::abs(sample.curvature_per_m));
    stroke.radius_m = half_width_m + std::min(half_m * half_m * bend / 2, half_m);
    stroke.from = std::exchange(stroke.to,
                                sample.point + offset * std::max(0.0, 1 - sample.at_m / joining_m));
    stroke.from_m = std::exchange(stroke.to_m, sample.at_m - half_m);
    outline_.Add(stroke);
  }
  // At the end of the road it runs straight on.
  if (outline_.strokes().empty()) {
    outline_.Add(
        {stroke.to, stroke.to + stance.forward * half_m, half_width_m, half_width_m, 0, half_m});
  }
}

}  // namespace trackd
