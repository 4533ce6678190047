#include "core/traffic/bodies/box_grid.h"

namespace trackd {

BoxGrid::Bounds::Bounds(const Box& box) {
  const auto below = [](double value) {
    return static_cast<float>(value - std::abs(value) * 0x1p-22);
  };
  low = {below(box.low.x), below(box.low.y), below(box.low.z)};
  high = {-below(-box.high.x), -below(-box.high.y), -below(-box.high.z)};
}

void BoxGrid::Grow(size_t count) {
  if (count <= entries_.size()) return;
  entries_.resize(count);
  if (2 * count <= buckets_.size()) return;
  buckets_.assign(std::bit_ceil(4 * count), kNoItem);
  shift_ = 64 - std::countr_zero(buckets_.size());
  counts_ = {};
  for (std::uint32_t item = 0; item < entries_.size(); ++item) {
    if (std::exchange(entries_[item].cell, kNoCell) != kNoCell) Link(item);
  }
}

bool BoxGrid::Set(std::uint32_t item, const Box& box, double least_cell_m) {
  Entry& entry = entries_[item];
  entry.bounds = Bounds(box);
  const auto& [low, high] = entry.bounds;
  const double size_m =
      std::max({least_cell_m, double{high[0]} - low[0], double{high[2]} - low[2]});
  int level = 0;
  while (CellM(level) < size_m && level + 1 < kLevels) ++level;
  const double per_two_m = 0.5 / CellM(level);
  entry.wanted_cell = CellOf(level, IndexOf((double{low[0]} + high[0]) * per_two_m),
                             IndexOf((double{low[2]} + high[2]) * per_two_m));
  return entry.wanted_cell != entry.cell;
}

void BoxGrid::Link(std::uint32_t item) {
  Unlink(item);
  Entry& entry = entries_[item];
  entry.cell = entry.wanted_cell;
  entry.previous = kNoItem;
  entry.next = std::exchange(buckets_[BucketOf(entry.cell)], item);
  if (entry.next != kNoItem) entries_[entry.next].previous = item;
  ++counts_[entry.cell >> 56];
  levels_in_use_ |= 1U << (entry.cell >> 56);
}

void BoxGrid::Unlink(std::uint32_t item) {
  Entry& entry = entries_[item];
  if (entry.cell == kNoCell) return;
  (entry.previous != kNoItem ? entries_[entry.previous].next : buckets_[BucketOf(entry.cell)]) =
      entry.next;
  if (entry.next != kNoItem) entries_[entry.next].previous = entry.previous;
  if (--counts_[entry.cell >> 56] == 0) levels_in_use_ &= ~(1U << (entry.cell >> 56));
  entry.cell = kNoCell;
}

}  // namespace trackd
