#include "core/road/speed/lap.h"

#include <optional>
#include <utility>

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/road/line/line_curve.h"
#include "core/road/speed/step_incline.h"
#include "core/vehicle/ballistic_arc.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

// At `place`, as fast as the envelope allows.
LapPoint PointAt(const LineCurve& curve, const Envelope& envelope, const Place& place) {
  return {.place = place,
          .point = curve.AtShare(place.share),
          .curvature_per_m = envelope.CurvaturePerM(place.step, place.share),
          .speed_mps = envelope.SpeedMps(place.step, place.share)};
}

// Set while the vehicle is in the air.
using LapFlight = std::optional<BallisticArc>;

// `to`, as the vehicle gets there at full throttle.
LapPoint Reached(const Vehicle& vehicle, const RoadPatch& patch, const LapPoint& from, LapPoint to,
                 LapFlight& flight) {
  const double gap_m = Distance(from.point, to.point);
  if (flight && gap_m > 0) {
    flight->Pass(patch, gap_m);
    if (!flight->IsAboveRoad()) flight.reset();
  }
  const double push_mps2 =
      flight ? 0 : DriveLimitMps2(vehicle, patch, from.speed_mps, from.curvature_per_m);
  to.speed_mps =
      std::min(to.speed_mps, SpeedAfterMps(vehicle, patch, from.speed_mps, push_mps2, gap_m));
  if (patch.jump && !flight && TakesOff(vehicle, patch, Square(to.speed_mps), from.curvature_per_m))
    flight.emplace(patch, Square(to.speed_mps));
  to.distance_m = from.distance_m + gap_m;
  to.time_s = from.time_s + (gap_m > 0 ? 2 * gap_m / (from.speed_mps + to.speed_mps) : 0);
  return to;
}

// Goes in pieces of a quarter of the vehicle's length, so that a lap is the same whichever of its
// places are asked for.
LapPoint DriveTo(const RouteView& route_view, const Envelope& envelope, LapPoint at,
                 const LapPoint& goal, LapFlight& flight) {
  const Vehicle& vehicle = envelope.vehicle();
  const auto [step, first] = at.place;
  const double last = goal.place.step == step && goal.place.share >= first ? goal.place.share : 1;
  const LineCurve curve(route_view, step, envelope.line());
  const StepIncline incline(route_view, step, envelope.line(), vehicle);
  const double pieces =
      std::clamp(std::ceil(4 * (last - first) * curve.ChordM() / vehicle.length_m), 1.0, 256.0);
  for (int piece = 1; piece < pieces; ++piece) {
    at = Reached(vehicle, envelope.PatchAt(incline, step, at.place.share), at,
                 PointAt(curve, envelope, {step, std::lerp(first, last, piece / pieces)}), flight);
  }
  return Reached(vehicle, envelope.PatchAt(incline, step, at.place.share), at, goal, flight);
}

// From the step's start up to, but without, its end.
void AddPlaces(const Road& road, StepIndex step, double spacing_m, std::vector<Place>& places) {
  const double pieces = std::clamp(std::ceil(road.steps()[step].length_m / spacing_m), 1.0, 256.0);
  for (int piece = 0; piece < pieces; ++piece) places.push_back({step, piece / pieces});
  if (pieces > 1) InterruptUnless([&] { return CheckLapPoints(places.size(), spacing_m); });
}

}  // namespace

absl::Status CheckLapPoints(size_t count, double spacing_m) {
  if (count <= kMaxLapPoints) return absl::OkStatus();
  return Error(
      reason::kLimitExceeded,
      "the lap would have over {} points, which is the most, at a spacing of {:.3g} m; use "
      "a longer vehicle, or a shorter track",
      kMaxLapPoints, spacing_m);
}

RouteView RouteThrough(const Road& road, std::uint32_t path) {
  return *RouteView::Along(road,
                           {.branches = {road.paths()[path].path->id}, .ignores_switches = true});
}

std::vector<Place> PlacesAlong(const Road& road, std::uint32_t path, double spacing_m) {
  const PathLayout& layout = road.paths()[path];
  std::vector<Place> places;
  for (Slot slot = layout.first; slot < layout.end; ++slot) {
    const Section& section = road.sections()[slot];
    if (section.out == kNone || road.steps()[section.out].junction) {
      places.push_back(section.in != kNone ? Place{section.in, 1} : Place{layout.first_step, 0});
      continue;
    }
    AddPlaces(road, section.out, spacing_m, places);
  }
  return places;
}

std::vector<Place> PlacesThrough(const Road& road, std::uint32_t path, double spacing_m) {
  const PathLayout& layout = road.paths()[path];
  std::vector<Place> places;
  for (StepIndex step = layout.first_step; step < layout.end_step; ++step)
    AddPlaces(road, step, spacing_m, places);
  const StepIndex last = layout.end_step - 1;
  if (!layout.path->closed && road.steps()[last].from != road.steps()[last].to)
    places.push_back({last, 1});
  return places;
}

std::vector<LapPoint> DriveLap(const RouteView& route_view, const Envelope& envelope,
                               std::span<const Place> places, bool loop) {
  std::vector<LapPoint> lap;
  for (const Place& place : places)
    lap.push_back(PointAt(LineCurve(route_view, place.step, envelope.line()), envelope, place));
  if (loop) lap.push_back(lap.front());
  LapFlight flight;
  // The second round of a loop starts at the speed at which the first one ended.
  for (int round = 0; round < (loop ? 2 : 1); ++round) {
    if (round > 0) lap.front().speed_mps = lap.back().speed_mps;
    for (size_t i = 0; i + 1 < lap.size(); ++i) {
      CheckInterruptionSometimes();
      LapPoint& at = lap[i];
      LapPoint& next = lap[i + 1];
      const LapPoint was = std::exchange(next, DriveTo(route_view, envelope, at, next, flight));
      const double gap_m = next.distance_m - at.distance_m;
      const double gain = next.speed_mps * next.speed_mps - at.speed_mps * at.speed_mps;
      at.acceleration_mps2 = gap_m > 0 ? gain / (2 * gap_m) : 0;
      if (round == 0 || next.speed_mps != was.speed_mps) continue;
      // From here on it would be the first round again, only later.
      const double delay_s = std::isfinite(was.time_s) ? next.time_s - was.time_s : 0;
      for (LapPoint& later : std::span(lap).subspan(i + 2)) later.time_s += delay_s;
      break;
    }
  }
  if (loop) lap.back().acceleration_mps2 = lap.front().acceleration_mps2;
  return lap;
}

}  // namespace trackd
