#include "core/trace/surfaces/row_scanner.h"

namespace trackd {
namespace {

// As shares of the road's width. A void that is thinner than the first is a crack. One that has
// ground on another layer is a marking, up to the second.
constexpr double kWidestCrack = 0.03;
constexpr double kWidestMarking = 0.125;

}  // namespace

RowScanner::RowScanner(const World& world, const SurfaceLayers& layers)
    : world_(world),
      ground_{layers.road.bits | MaskOf(layers.zones).bits | MaskOf(layers.kerbs).bits} {}

std::optional<LevelHit> RowScanner::GroundAt(const Vec3& point, LayerMask layers) const {
  return CastDown(world_, layers, point, row_->width_m * kHighestStep);
}

bool RowScanner::TryColumn(int column, double rise_m) {
  const Vec3 point = row_->At(ColumnT(column));
  const std::optional<LevelHit> hit = GroundAt(point + kUp * rise_m, ground_);
  if (hit) rises_m_[column] = hit->point.y - point.y;
  return grounded_[column] = hit.has_value();
}

// The road is at the track's own height, or else it carries on from the last row or from beside.
bool RowScanner::ProbeColumns() {
  for (int column = 0; column < kProbesInWidth; ++column) {
    if (!TryColumn(column, 0) && rises_m_[column] != 0) TryColumn(column, rises_m_[column]);
  }
  for (int i = 1; i < kProbesInWidth; ++i) {
    if (!grounded_[i] && grounded_[i - 1]) TryColumn(i, rises_m_[i - 1]);
  }
  for (int i = kProbesInWidth - 2; i >= 0; --i) {
    if (!grounded_[i] && grounded_[i + 1]) TryColumn(i, rises_m_[i + 1]);
  }
  return std::ranges::count(grounded_, true) > 0;
}

bool RowScanner::MoveTo(const ScanRow& row) {
  CheckInterruptionSometimes();
  const bool had_road = std::ranges::count(grounded_, true) > 0;
  row_ = &row;
  if (ProbeColumns()) return true;
  // The track may float above the road, or lie under it. After road, one row may be in a crack.
  if (had_road) return false;
  for (const double t : {0.5, 0.25, 0.75}) {
    const std::optional<SnapHit> hit =
        world_.Snap(row.At(t), {ground_, SnapMode::kNearest, row.width_m / 4});
    if (!hit) continue;
    rises_m_.fill(hit->position.y - row.At(t).y);
    return ProbeColumns();
  }
  return false;
}

// Whether the void at a column is no wider than `widest_m`, along the road or across it. What lies
// beyond a wall counts as road.
bool RowScanner::IsThin(int column, double widest_m) const {
  const auto is_road = [&](double ahead_m, double right_m) {
    const double t = ColumnT(column) + right_m / row_->width_m;
    return t < 0 || t > 1 || GroundAt(PointAt(column, t) + row_->ahead * ahead_m, ground_);
  };
  // It strides to road one way, and then the other way with the strides that are left.
  const auto is_closed = [&](double ahead, double right) {
    constexpr int kStrides = 8;
    int left = kStrides + 1;
    for (const double stride_m : {widest_m / kStrides, -widest_m / kStrides}) {
      int strides = 1;
      while (strides <= left && !is_road(ahead * strides * stride_m, right * strides * stride_m))
        ++strides;
      left -= strides;
    }
    return left >= 0;
  };
  // Where two cracks cross, only the diagonals find road.
  return is_closed(1, 0) || is_closed(0, 1) || (is_closed(1, 1) && is_closed(1, -1));
}

std::vector<RowSpan> RowScanner::SpansOf(const std::array<bool, kProbesInWidth>& columns,
                                         absl::FunctionRef<bool(int, double)> holds) const {
  const auto end_t = [&](int column, int outwards) {
    const int beside = column + outwards;
    if (beside < 0 || beside == kProbesInWidth) return outwards < 0 ? 0.0 : 1.0;
    double inside_t = ColumnT(column);
    double outside_t = ColumnT(beside);
    for (int halving = 0; halving < 4; ++halving) {
      const double t = (inside_t + outside_t) / 2;
      (holds(column, t) ? inside_t : outside_t) = t;
    }
    return outside_t;
  };
  std::vector<RowSpan> spans;
  for (int column = 0; column < kProbesInWidth; ++column) {
    if (!columns[column]) continue;
    if (column == 0 || !columns[column - 1]) spans.push_back({end_t(column, -1)});
    if (column + 1 == kProbesInWidth || !columns[column + 1]) spans.back().to_t = end_t(column, 1);
  }
  return spans;
}

std::vector<RowSpan> RowScanner::Voids() const {
  std::array<bool, kProbesInWidth> voids{};
  int bare_less_covered = 0;
  for (int column = 0; column < kProbesInWidth; ++column) {
    if (grounded_[column]) continue;
    const bool covered = GroundAt(PointAt(column, ColumnT(column)), LayerMask::All()).has_value();
    voids[column] = !IsThin(column, row_->width_m * (covered ? kWidestMarking : kWidestCrack));
    if (voids[column]) bare_less_covered += covered ? -1 : 1;
  }
  // A crack from wall to wall that is about as wide as the limit must not leave pieces as holes.
  if (std::ranges::count(grounded_, true) == 0 && std::ranges::count(voids, false) > 0) {
    for (int column = 0; column < kProbesInWidth; ++column)
      voids[column] = voids[column] && !IsThin(column, row_->width_m * 2 * kWidestCrack);
  }
  std::vector<RowSpan> spans =
      SpansOf(voids, [&](int column, double t) { return !GroundAt(PointAt(column, t), ground_); });
  for (RowSpan& span : spans) span.is_bare = bare_less_covered > 0;
  return spans;
}

std::vector<RowSpan> RowScanner::SpansOn(int layer) const {
  // A layer that is level with the road shows, and one that is any lower is hidden by it.
  const auto shows = [&](int column, double t) {
    const std::optional<LevelHit> own = GroundAt(PointAt(column, t), LayerMask::Of(layer));
    if (!own) return false;
    const std::optional<LevelHit> top = GroundAt(PointAt(column, t), ground_);
    return !top || own->point.y >= top->point.y - row_->width_m * kLevelWithin;
  };
  std::array<bool, kProbesInWidth> columns{};
  for (int column = 0; column < kProbesInWidth; ++column)
    columns[column] = grounded_[column] && shows(column, ColumnT(column));
  // A crack in the road does not part a zone.
  for (int column = 1; column + 1 < kProbesInWidth; ++column) {
    if (!grounded_[column] && columns[column - 1] && columns[column + 1]) columns[column] = true;
  }
  std::vector<RowSpan> spans = SpansOf(columns, shows);
  std::erase_if(spans, [](const RowSpan& span) { return span.to_t - span.from_t < kWidestCrack; });
  return spans;
}

}  // namespace trackd
