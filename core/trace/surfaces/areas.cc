#include "core/trace/surfaces/areas.h"

namespace trackd {

size_t AreaBuilder::Begin(size_t first_row, const RowSpan& span) {
  areas_.push_back({first_row, first_row, span, span, 1, 0, 0, areas_.size()});
  return areas_.size() - 1;
}

size_t AreaBuilder::GroupOf(size_t area) {
  while (areas_[area].group != area) area = areas_[area].group = areas_[areas_[area].group].group;
  return area;
}

bool AreaBuilder::IsDueForCut(const Area& area, size_t row) const {
  constexpr double kMostWanderT = 0.05;
  const double wander_t =
      std::max(area.Mean().from_t - area.outer.from_t, area.outer.to_t - area.Mean().to_t);
  const double length_m = rows_[row].station_m - rows_[area.first_row].station_m;
  return wander_t > kMostWanderT && row + 1 < rows_.size() &&
         length_m > rows_[row].width_m * (rows_[row].IsInterface() ? 0.5 : 1.25);
}

void AreaBuilder::Add(size_t row, std::span<const RowSpan> spans) {
  constexpr double kTouchT = 1.0 / kProbesInWidth;
  const size_t next_row = std::min(row + 1, rows_.size() - 1);
  const std::vector<Open> before = std::exchange(open_, {});
  std::array<bool, kProbesInWidth> continued{};
  for (const RowSpan& span : spans) {
    const auto touches = [&](const Open& open) {
      return span.from_t < open.span.to_t + kTouchT && open.span.from_t < span.to_t + kTouchT;
    };
    size_t own = 0;
    while (own < before.size() && (continued[own] || !touches(before[own]))) ++own;
    if (own < before.size()) continued[own] = true;
    size_t index = own < before.size() ? before[own].area : Begin(row - (row > 0 ? 1 : 0), span);
    Area& area = areas_[index];
    area.outer = {std::min(area.outer.from_t, span.from_t), std::max(area.outer.to_t, span.to_t)};
    area.sum = {area.sum.from_t + span.from_t, area.sum.to_t + span.to_t};
    ++area.span_count;
    area.last_row = row;
    if (IsDueForCut(area, row)) index = Begin(row, span);
    const double length_m =
        (span.to_t - span.from_t) * (rows_[next_row].station_m - rows_[row].station_m);
    areas_[index].length_m += length_m;
    areas_[index].bare_m += span.is_bare ? length_m : 0;
    areas_[index].last_row = next_row;
    for (const Open& open : before) {
      if (touches(open)) areas_[GroupOf(index)].group = GroupOf(open.area);
    }
    open_.push_back({index, span});
  }
}

std::vector<Area> AreaBuilder::Finish() && {
  for (size_t area = 0; area < areas_.size(); ++area) areas_[area].group = GroupOf(area);
  return std::move(areas_);
}

}  // namespace trackd
