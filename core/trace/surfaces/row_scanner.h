// Probes a path row by row, for where between its walls there is no road, and where a zone's layer
// lies on the road or in it.
#pragma once

#include <array>
#include <vector>

#include "core/trace/probing/surface.h"
#include "core/trace/surfaces/scan_rows.h"
#include "core/trace/surfaces/surface_layers.h"

namespace trackd {

// A part of a row's width.
struct RowSpan {
  double from_t = 0;
  double to_t = 1;
  bool is_bare = false;  // Of a void: most of it has no ground on any other layer either.
};

// It follows the surface from row to row, so a bridge is not taken for the road, nor is the bottom
// of a pit. The world and the layers must outlive it.
class RowScanner {
 public:
  RowScanner(const World& world, const SurfaceLayers& layers);

  // Goes on to the next row, which must outlive the calls below. Returns whether it has any road.
  bool MoveTo(const ScanRow& row);

  // From left to right. Cracks and painted lines are left out.
  std::vector<RowSpan> Voids() const;
  std::vector<RowSpan> SpansOn(int layer) const;

 private:
  static double ColumnT(int column) { return (column + 0.5) / kProbesInWidth; }

  // On the surface, as far as the column knows its height.
  Vec3 PointAt(int column, double t) const { return row_->At(t) + kUp * rises_m_[column]; }

  std::optional<LevelHit> GroundAt(const Vec3& point, LayerMask layers) const;
  bool TryColumn(int column, double rise_m);
  bool ProbeColumns();
  bool IsThin(int column, double widest_m) const;

  // The runs of `columns`, each out to where `holds(column, t)` stops being true.
  std::vector<RowSpan> SpansOf(const std::array<bool, kProbesInWidth>& columns,
                               absl::FunctionRef<bool(int, double)> holds) const;

  const World& world_;
  LayerMask ground_;
  const ScanRow* row_ = nullptr;
  std::array<double, kProbesInWidth> rises_m_{};  // Of the last ground, above the track.
  std::array<bool, kProbesInWidth> grounded_{};
};

}  // namespace trackd
