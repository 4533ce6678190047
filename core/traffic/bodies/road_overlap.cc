#include "core/traffic/bodies/road_overlap.h"

#include <algorithm>
#include <cmath>

namespace trackd {
namespace {

// The cosine of about 14 degrees. Roads that meet at less than that run side by side.
constexpr double kSideBySide = 0.97;

// Whether either path begins or ends on another within `reach_m` of `point`.
bool IsAtJunction(const Road& road, const Step& own, const Step& other, const Vec3& point,
                  double reach_m) {
  for (const std::uint32_t index : {own.path, other.path}) {
    const PathLayout& path = road.paths()[index];
    const auto is_close = [&](Slot slot) {
      return Distance(road.middles()[slot], point) < reach_m;
    };
    if ((path.path->from != kNoInterface && is_close(road.steps()[path.first_step].from)) ||
        (path.path->rejoin != kNoInterface && is_close(road.steps()[path.end_step - 1].to)))
      return true;
  }
  return false;
}

}  // namespace

RoadOverlap FindRoadOverlap(const Road& road, const Place& place, const Vec3& from, const Vec3& to,
                            double width_m) {
  const Step& own = road.steps()[place.step];
  const PathLayout& path = road.paths()[own.path];
  const double station_m = own.station_m + place.share * own.length_m;
  const double road_width_m = road.WidthM(place.step);
  const double length_m = Distance(from, to);
  const double reach_m = 0.75 * width_m;
  const double shared_m = kSharedWidths * width_m;
  const double own_stretch_m = 2 * length_m + 2 * road_width_m + reach_m;
  const int parts = static_cast<int>(std::clamp(std::ceil(length_m / reach_m), 1.0, 16.0));
  const Vec3 heading = DirectionOr(Horizontal(to - from), {});
  RoadOverlap overlap;

  const auto note = [&](StepIndex index) {
    const Step& step = road.steps()[index];
    double along_m = kInfinity;
    if (step.path == own.path) {
      along_m = std::abs(step.station_m + step.length_m / 2 - station_m);
      if (path.path->closed) along_m = std::min(along_m, std::abs(path.length_m - along_m));
      along_m -= step.length_m / 2;
      if (along_m < own_stretch_m) return;
    }
    const Vec3& entry = road.middles()[step.from];
    const Vec3& exit = road.middles()[step.to];
    const double other_width_m = road.WidthM(index);
    const double tilt_m = std::abs(road.sections()[step.from].half.y);
    int first = -1;
    int last = -1;
    for (int part = 0; part <= parts; ++part) {
      const Vec3 point = Lerp(from, to, static_cast<double>(part) / parts);
      const Vec3 offset = point - Lerp(entry, exit, ClosestShare(entry, exit, point));
      const double beside_m = Length(Horizontal(offset)) - other_width_m / 2;
      if (std::abs(offset.y) > 1.5 * width_m + tilt_m || beside_m > shared_m) continue;
      overlap.with_any = true;
      overlap.with_own_path = overlap.with_own_path || step.path == own.path;
      if (beside_m > reach_m) continue;
      if (first < 0) first = part;
      last = part;
    }
    if (first < 0) return;
    // The two legs of a hairpin do not cross either.
    const double widths_m = road_width_m + other_width_m;
    const double cosine = std::abs(Dot(heading, DirectionOr(Horizontal(exit - entry), heading)));
    if (along_m < 2 * widths_m || cosine > kSideBySide) return;
    // The shallower the angle, the further from their junction two arms overlap.
    const double junction_m = 2 * widths_m / std::sqrt(1 - cosine * cosine) + length_m;
    if (step.path != own.path && IsAtJunction(road, own, step, from, junction_m)) return;
    const auto share = [&](int part) {
      return static_cast<float>(std::clamp(part, 0, parts)) / static_cast<float>(parts);
    };
    overlap.from = std::min(overlap.from, share(first - 1));
    overlap.to = std::max(overlap.to, share(last + 1));
  };
  // With one cost for all, the search tries every step that is within that distance.
  road.CheapestStep(Lerp(from, to, 0.5), [&](StepIndex index, double /*least*/) {
    note(index);
    return length_m / 2 + shared_m;
  });
  return overlap;
}

}  // namespace trackd
