#include "core/trace/surfaces/scan_rows.h"

namespace trackd {

double RowCountOf(const Road& road, StepIndex step) {
  if (road.steps()[step].junction || road.steps()[step].from == road.steps()[step].to) return 0;
  const auto [left, right, next_right, next_left] = road.Corners(step);
  const double length_m = std::max(Distance(left, next_left), Distance(right, next_right));
  return std::max(1.0, std::ceil(length_m * kProbesInWidth / road.WidthM(step)));
}

std::vector<ScanRow> ScanRowsOf(const Road& road, const PathLayout& path) {
  const Pose& pose = road.track().pose();
  std::vector<ScanRow> rows;
  const auto add = [&](const Place& place) {
    CheckInterruptionSometimes();
    const Step& step = road.steps()[place.step];
    const Vec3 middle = road.MiddleAt(place);
    const Vec3 half = road.HalfAt(place);
    const Vec3 ahead = DirectionOr(road.middles()[step.to] - road.middles()[step.from],
                                   road.sections()[step.from].iface->look());
    rows.push_back({place, step.station_m + place.share * step.length_m, 2 * Length(half),
                    pose.ToWorld(middle - half), pose.ToWorld(middle + half),
                    Rotate(pose.rotation, ahead)});
  };
  for (StepIndex step = path.first_step; step < path.end_step; ++step) {
    const double count = RowCountOf(road, step);
    for (int row = 0; row < count; ++row) add({step, row / count});
  }
  if (!rows.empty()) add({rows.back().place.step, 1});
  return rows;
}

}  // namespace trackd
