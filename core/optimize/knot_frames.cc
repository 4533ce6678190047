#include "core/optimize/knot_frames.h"

#include "core/road/line/dips.h"
#include "core/road/speed/line_surface.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

KnotFrame::Span SpanAlong(const Gate& from, const Gate& to, const Vec3& axis) {
  return {-Dot(from.right, axis), Dot(to.right, axis), Dot(to.middle - from.middle, axis)};
}

// By gate, as target speeds have them: without a survey's noise or a mesh's facets.
std::vector<double> DipsOf(const LineTask& task, std::span<const double> line_m, double shift_m) {
  std::vector<Vec3> points(line_m.size());
  for (size_t gate = 0; gate < points.size(); ++gate)
    points[gate] = task.corridor.gates[gate].At(line_m[gate] + shift_m);
  return DipsAtNodes(points, task.corridor.loop, task.vehicle.length_m);
}

// By knot, the least grip on the steps that are nearest to it, and whether any is a jump.
std::vector<Surface> SurfacesOf(const LineTask& task, const Knots& knots,
                                std::span<const double> line_m) {
  const Corridor& corridor = task.corridor;
  std::vector<Surface> surfaces(knots.size(), {.grip = kInfinity});
  const RouteView route_view = RouteThrough(*task.road, task.path);
  const bool has_jumps = HasJumps(*task.road);
  for (size_t step = 0; step < corridor.steps.size(); ++step) {
    const auto [knot, share] = knots.Locate(step, 0.5);
    const size_t next = knots.After(knot);
    const Gate& entry = corridor.gates[step];
    const Gate& exit = corridor.gates[corridor.Next(step)];
    double offset_m = (line_m[step] + line_m[corridor.Next(step)]) / 2;
    // The line is about to be moved into its lane.
    offset_m = std::max(offset_m, std::max(entry.lane_m[0], exit.lane_m[0]));
    offset_m = std::min(offset_m, std::min(entry.lane_m[1], exit.lane_m[1]));
    const Surface surface = task.road->SurfaceAt(
        {corridor.steps[step], 0.5}, 0.5 + 2 * offset_m / (entry.width_m + exit.width_m),
        task.vehicle.width_m);
    const bool jump =
        has_jumps && IsAtJump(route_view, corridor.steps[step], task.line, task.vehicle.length_m);
    const auto add_to = [&](Surface& own) {
      own.grip = std::min(own.grip, surface.grip);
      own.jump = own.jump || jump;
    };
    if (share <= 0.5 || knots.GateOf(knot) == step) add_to(surfaces[knot]);
    if (share > 0.5 || knots.GateOf(next) == corridor.Next(step)) add_to(surfaces[next]);
  }
  for (Surface& surface : surfaces) {
    if (surface.grip == kInfinity) surface.grip = task.road->track().weather_grip();
  }
  return surfaces;
}

}  // namespace

std::vector<KnotFrame> FramesOf(const LineTask& task, const Vehicle& vehicle, const Knots& knots,
                                std::span<const double> line_m) {
  const std::vector<Surface> surfaces = SurfacesOf(task, knots, line_m);
  const std::vector<double> dips_per_m = DipsOf(task, line_m, 0);
  const double shift_m = task.corridor.width_m / 20;
  const std::vector<double> shifted_dips_per_m = DipsOf(task, line_m, shift_m);
  std::vector<double> offsets_m(knots.size());
  for (size_t knot = 0; knot < knots.size(); ++knot) offsets_m[knot] = line_m[knots.GateOf(knot)];
  std::vector<KnotFrame> frames(knots.size());
  for (size_t knot = 0; knot < knots.size(); ++knot) {
    const std::array at = {knots.Before(knot), knot, knots.After(knot)};
    const auto point = [&](int i) { return knots[at[i]].At(offsets_m[at[i]]); };
    const Gate& before = knots[at[0]];
    const Gate& own = knots[knot];
    const Gate& after = knots[at[2]];
    const Vec3 look = DirectionOr(point(2) - point(0), own.Forward());
    // As LineSamples has it: sideways is level, except on the wall of a loop.
    const Vec3 up = std::abs(look.y) < 0.7 ? kUp * std::copysign(1, own.up.y) : own.up;
    const Vec3 right = DirectionOr(Cross(up, look), own.right);
    KnotFrame& frame = frames[knot];
    frame.chord = {SpanAlong(own, after, kRight), SpanAlong(own, after, kUp),
                   SpanAlong(own, after, kLook)};
    frame.length_m = Distance(point(1), point(2));
    frame.measured = at[0] != knot && at[2] != knot;
    // The patch says whether dips count here.
    frame.patch = RoadPatch::Of(look, own.up, vehicle, surfaces[knot].grip, 1);
    frame.patch.jump = surfaces[knot].jump;
    const double counts = std::exchange(frame.patch.dip_per_m, 0);
    if (!frame.measured) continue;
    frame.in = {SpanAlong(before, own, right), SpanAlong(before, own, look)};
    frame.out = {SpanAlong(own, after, right), SpanAlong(own, after, look)};
    // dip = 2 (rise out / out - rise in / in) / (in + out)
    const double in_m = Distance(point(0), point(1)) + 1e-9;
    const double out_m = frame.length_m + 1e-9;
    const Vec3 normal = Cross(look, right) * (2 * counts / (in_m + out_m));
    frame.dip = {SpanAlong(before, own, normal / -in_m), SpanAlong(own, after, normal / out_m)};
    // That says how the dip follows the line's heading and curvature. Its value, and what a shift
    // of the whole line adds, are taken from the smoothed road.
    const size_t gate = knots.GateOf(knot);
    frame.patch.dip_per_m = counts * dips_per_m[gate];
    frame.dip[0].by_to += counts * (shifted_dips_per_m[gate] - dips_per_m[gate]) / shift_m -
                          (frame.DipPerM(1.0, 1.0, 1.0) - frame.DipPerM(0.0, 0.0, 0.0));
    frame.dip[0].fixed_m +=
        frame.patch.dip_per_m - frame.DipPerM(offsets_m[at[0]], offsets_m[knot], offsets_m[at[2]]);
    frame.curvature_per_m =
        frame.CurvaturePerM(offsets_m[at[0]], offsets_m[knot], offsets_m[at[2]]);
  }
  return frames;
}

std::vector<double> RoughSpeedsMps(const Vehicle& vehicle, const Knots& knots,
                                   std::span<const KnotFrame> frames,
                                   std::span<const double> limits_mps) {
  const auto patch_at = [&](size_t knot) {
    RoadPatch patch = frames[knot].patch;
    if (patch.jump) patch.dip_per_m = 0;
    return patch;
  };
  std::vector<double> speeds_mps(knots.size());
  for (size_t knot = 0; knot < knots.size(); ++knot) {
    const double inverse =
        InverseSquaredCorneringSpeed(vehicle, patch_at(knot), frames[knot].curvature_per_m);
    speeds_mps[knot] = std::min(limits_mps[knot], 1 / std::sqrt(inverse));
  }
  // A loop is driven twice, or until that changes nothing.
  const size_t spans = knots.spans();
  const size_t turns = knots.corridor().loop ? 2 * spans : spans;
  for (const bool ahead : {false, true}) {
    for (size_t i = 0; i < turns; ++i) {
      const size_t span = ahead ? i % spans : spans - 1 - i % spans;
      const size_t from = ahead ? span : knots.After(span);
      const double from_mps = speeds_mps[from];
      const double curvature_per_m = frames[from].curvature_per_m;
      const double length_m = frames[span].length_m;
      const auto braked = [&] {
        const double mps2 =
            BrakingOnLineMps2(vehicle, patch_at(from), Square(from_mps), curvature_per_m);
        return std::sqrt(std::max(Square(kCrawlMps), Square(from_mps) + 2 * length_m * mps2));
      };
      const double most_mps = ahead ? SpeedAtFullThrottleMps(vehicle, patch_at(from), from_mps,
                                                             curvature_per_m, length_m)
                                    : braked();
      double& to_mps = speeds_mps[ahead ? knots.After(span) : span];
      if (i >= spans && most_mps >= to_mps) break;
      to_mps = std::min(to_mps, most_mps);
    }
  }
  return speeds_mps;
}

}  // namespace trackd
