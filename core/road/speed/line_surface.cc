#include "core/road/speed/line_surface.h"

namespace trackd {

bool HasPlainSurface(const Road& road, StepIndex step) {
  const Step& span = road.steps()[step];
  bool plain = !road.sections()[span.from].iface->stored_edges &&
               !road.sections()[span.to].iface->stored_edges;
  if (!road.track().zones().empty())
    road.surfaces().ForEachZoneOn(step, [&](const Zone& zone) { plain &= zone.IsRule(); });
  return plain;
}

Surface SurfaceUnder(const Road& road, const Place& place, const Vec3& point, double width_m) {
  const Vec3 half = road.HalfAt(place);
  const double squared = SquaredLength(half);
  const double t =
      squared > 0 ? 0.5 + Dot(point - road.MiddleAt(place), half) / (2 * squared) : 0.5;
  return road.SurfaceAt(place, t, width_m);
}

Surface SurfaceBetween(const RouteView& route_view, StepIndex step, const LineSample& from,
                       const LineSample& to, double width_m) {
  Surface worst{.grip = kInfinity};
  for (const double share : {0.0, 0.5, 1.0}) {
    const double driven = std::lerp(from.driven, to.driven, share);
    const Surface surface =
        SurfaceUnder(route_view.road(), {step, route_view.reversed() ? 1 - driven : driven},
                     Lerp(from.point, to.point, share), width_m);
    if (!worst.hole && (surface.hole || surface.grip < worst.grip)) worst.zone = surface.zone;
    worst.grip = std::min(worst.grip, surface.grip);
    worst.jump |= surface.jump;
    worst.hole |= surface.hole;
  }
  return worst;
}

bool IsAtJump(const RouteView& route_view, StepIndex step, int line, double vehicle_length_m) {
  const Road& road = route_view.road();
  const auto is_in_jump = [&](StepIndex index) {
    if (HasPlainSurface(road, index)) return false;
    const Vec3 middle = Lerp(route_view.LinePoint(road.steps()[index].from, line),
                             route_view.LinePoint(road.steps()[index].to, line), 0.5);
    return SurfaceUnder(road, {index, 0.5}, middle, 0).jump;
  };
  bool found = is_in_jump(step);
  for (const bool forwards : {false, true}) {
    route_view.Walk({step, forwards ? 1.0 : 0.0}, forwards, [&](StepIndex other, double gap_m) {
      if (found || gap_m > kJumpReachLengths * vehicle_length_m) return false;
      found = is_in_jump(other);
      return true;
    });
  }
  return found;
}

bool HasJumps(const Road& road) {
  return std::ranges::any_of(road.track().zones(),
                             [](const Zone& zone) { return zone.kind == Zone::Kind::kJump; });
}

}  // namespace trackd
