#include "core/drive/lap.h"

#include "core/drive/line_curve.h"

namespace trackd {

Way WayThrough(const Road& road, std::uint32_t path) {
  return *Way::Along(road, {{road.paths()[path].path->id}});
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
    const double pieces =
        std::clamp(std::ceil(road.steps()[section.out].length_m / spacing_m), 1.0, 256.0);
    for (int piece = 0; piece < pieces; ++piece) places.push_back({section.out, piece / pieces});
  }
  return places;
}

std::vector<LapPoint> DriveLap(const Way& way, const Envelope& envelope,
                               std::span<const Place> places) {
  const bool loop = way.road().PathAt(places[0]).closed;
  std::vector<LapPoint> lap;
  for (size_t i = 0; i < places.size() + (loop ? 1 : 0); ++i) {
    const Place& place = places[i % places.size()];
    const Vec3 point = LineCurve(way, place.step, envelope.line()).AtShare(place.share);
    lap.push_back({place, point,
                   i > 0 ? lap.back().distance_m + Distance(lap.back().point, point) : 0,
                   envelope.CurvaturePerM(place.step, place.share),
                   envelope.SpeedMps(place.step, place.share)});
  }
  const Vehicle& vehicle = envelope.vehicle();
  // The second round of a loop starts at the speed at which the first one ended.
  for (int round = 0; round < (loop ? 2 : 1); ++round) {
    if (round > 0) lap.front().speed_mps = lap.back().speed_mps;
    for (size_t i = 0; i + 1 < lap.size(); ++i) {
      const double gap_m = lap[i + 1].distance_m - lap[i].distance_m;
      const double squared = lap[i].speed_mps * lap[i].speed_mps;
      const double push_mps2 =
          std::min({vehicle.drive_mps2, vehicle.power_w_per_kg / std::max(lap[i].speed_mps, 0.1),
                    vehicle.braking_mps2 * vehicle.SpareGrip(squared * lap[i].curvature_per_m)});
      const double reached =
          (squared + 2 * gap_m * push_mps2) / (1 + 2 * gap_m * vehicle.drag_per_m);
      double& next_mps = lap[i + 1].speed_mps;
      next_mps = std::min(next_mps, std::sqrt(reached));
      lap[i].acceleration_mps2 = gap_m > 0 ? (next_mps * next_mps - squared) / (2 * gap_m) : 0;
    }
  }
  if (loop) lap.back().acceleration_mps2 = lap.front().acceleration_mps2;
  return lap;
}

double LapTimeS(std::span<const LapPoint> lap) {
  double time_s = 0;
  for (size_t i = 1; i < lap.size(); ++i) {
    const double gap_m = lap[i].distance_m - lap[i - 1].distance_m;
    if (gap_m > 0) time_s += 2 * gap_m / (lap[i - 1].speed_mps + lap[i].speed_mps);
  }
  return time_s;
}

}  // namespace trackd
