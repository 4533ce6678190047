#include "core/formats/base/centerline_rows.h"

namespace trackd {
namespace {

// The nearest point before or after row `index` that differs from its own; else its own.
Vec3 Neighbour(std::span<const CenterlineRow> rows, size_t index, bool after, bool closed) {
  constexpr size_t kMaxRepeats = 64;
  const size_t count = rows.size();
  const size_t available = closed ? count - 1 : after ? count - 1 - index : index;
  for (size_t k = 1; k <= std::min(available, kMaxRepeats); ++k) {
    const Vec3& point = rows[(after ? index + k : index + count - k) % count].point;
    if (point != rows[index].point) return point;
  }
  return rows[index].point;
}

}  // namespace

bool LooksClosed(std::span<const CenterlineRow> rows) {
  if (rows.size() < 3) return false;
  std::vector<double> steps_m;
  for (size_t i = 1; i < rows.size(); ++i)
    steps_m.push_back(Distance(rows[i - 1].point, rows[i].point));
  std::sort(steps_m.begin(), steps_m.end());
  const double usual_m = steps_m[steps_m.size() / 2];
  const Vec3 gap = rows.front().point - rows.back().point;
  if (Length(gap) < usual_m / 2) return true;
  if (Length(gap) > std::max(3 * usual_m, 1.5 * steps_m.back())) return false;
  constexpr double kSharpestTurnCosine = -0.25;  // About 105 degrees.
  const Vec3 arriving = rows.back().point - Neighbour(rows, rows.size() - 1, false, false);
  const Vec3 leaving = Neighbour(rows, 0, true, false) - rows.front().point;
  const auto cosine = [&](const Vec3& v) { return Dot(DirectionOr(v, {}), DirectionOr(gap, {})); };
  return std::min(cosine(arriving), cosine(leaving)) > kSharpestTurnCosine;
}

Interface InterfaceOfRow(std::span<const CenterlineRow> rows, size_t index, bool closed) {
  const CenterlineRow& row = rows[index];
  const Vec3 before = Neighbour(rows, index, false, closed);
  const Vec3 after = Neighbour(rows, index, true, closed);
  Interface iface;
  iface.rotation = LookAlong(DirectionOr(after - before, after - row.point), row.up);
  iface.position = row.point + iface.right() * ((row.right_m - row.left_m) / 2);
  iface.width_m = row.left_m + row.right_m;
  iface.nodes.push_back({.t = std::clamp(row.left_m / iface.width_m, 0.0, 1.0)});
  return iface;
}

double BankingOfRow(std::span<const CenterlineRow> rows, size_t index, bool closed) {
  const Quat level = LookAlong(InterfaceOfRow(rows, index, closed).look());
  const Vec3& up = rows[index].up;
  return std::atan2(Dot(up, Rotate(level, kRight)), Dot(up, Rotate(level, kUp)));
}

}  // namespace trackd
