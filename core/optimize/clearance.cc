#include "core/optimize/clearance.h"

#include <optional>

#include "core/base/interruption.h"
#include "core/road/line/line_curve.h"

namespace trackd {

NearbyWalls::NearbyWalls(const Corridor& corridor, size_t step) {
  const Gate& entry = corridor.gates[step];
  const Gate& exit = corridor.gates[corridor.Next(step)];
  const Vec3 along = DirectionOr(exit.middle - entry.middle, entry.Forward());
  // An interface may stand upright on a hill, so a long step's own slope counts.
  const bool is_long = corridor.StepM(step) > entry.width_m / 4;
  const Vec3 up = DirectionOr(entry.up + exit.up, entry.up);
  origin_ = entry.middle;
  right_ = DirectionOr(Cross(up, along), entry.right);
  look_ = is_long ? along : Cross(right_, up);

  const auto add = [&](size_t at) {
    if (!corridor.IsOwn(at)) return;
    for (const int side : {0, 1}) {
      const Vec3 from = corridor.gates[at].Wall(side) - origin_;
      const Vec3 on = corridor.gates[corridor.Next(at)].Wall(side) - origin_ - from;
      const double x = Dot(on, right_);
      const double z = Dot(on, look_);
      walls_[side].push_back(
          {Dot(from, right_), Dot(from, look_), x, z, 1 / (x * x + z * z + 1e-18)});
    }
  };
  add(step);
  const size_t count = corridor.steps.size();
  for (const bool ahead : {true, false}) {
    const size_t most = corridor.loop ? count / 2 : ahead ? count - 1 - step : step;
    double left_m = 1.5 * std::max(entry.width_m, exit.width_m);
    for (size_t gone = 1; gone <= most && left_m > 0; ++gone) {
      const size_t at = (ahead ? step + gone : step + count - gone) % count;
      add(at);
      left_m -= corridor.StepM(at);
    }
  }
}

Sides NearbyWalls::GapsM(const Vec3& point) const {
  const double point_x = Dot(point - origin_, right_);
  const double point_z = Dot(point - origin_, look_);
  Sides gaps_m{};
  for (const int side : {0, 1}) {
    double least = kInfinity;
    for (const Segment& wall : walls_[side]) {
      double x = point_x - wall.x;
      double z = point_z - wall.z;
      const double share =
          std::clamp((x * wall.along_x + z * wall.along_z) * wall.per_square, 0.0, 1.0);
      x -= share * wall.along_x;
      z -= share * wall.along_z;
      least = std::min(least, x * x + z * z);
    }
    gaps_m[side] = std::sqrt(least);
  }
  return gaps_m;
}

std::vector<Clearance> ClearancesOf(const RouteView& route_view, int line, const Corridor& corridor,
                                    double margin_m) {
  const double spacing_m = std::max(margin_m / 4, corridor.width_m / 100);
  std::vector<Clearance> clearances;
  double last_m = -kInfinity;
  double gathered_m = -kInfinity;
  std::optional<NearbyWalls> walls;
  for (size_t step = 0; step < corridor.steps.size(); ++step) {
    const Gate& entry = corridor.gates[step];
    const Gate& exit = corridor.gates[corridor.Next(step)];
    if (!corridor.IsOwn(step) || !(corridor.Moves(step) || (entry.chosen && exit.chosen))) continue;
    if (entry.station_m + corridor.StepM(step) - last_m < spacing_m) continue;
    CheckInterruptionSometimes();
    last_m = entry.station_m;
    const LineCurve curve(route_view, corridor.steps[step], line);
    // Short steps share their walls.
    if (entry.station_m + corridor.StepM(step) - gathered_m > entry.width_m / 4) {
      walls.emplace(corridor, step);
      gathered_m = entry.station_m;
    }
    const double pieces = std::clamp(std::ceil(curve.ChordM() / spacing_m), 1.0, 256.0);
    for (int piece = 0; piece < pieces; ++piece) {
      Clearance& added = clearances.emplace_back(Clearance{step, piece / pieces});
      added.gap_m = walls->GapsM(curve.At(added.share));
      for (const int side : {0, 1})
        added.spare_m[side] =
            added.gap_m[side] - std::lerp(entry.margin_m[side], exit.margin_m[side], added.share);
    }
  }
  return clearances;
}

}  // namespace trackd
