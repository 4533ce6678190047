// Finds the boxes that overlap a given one, among boxes that move a little on each step. It is the
// broad phase of collision avoidance.
//
// It is a hashed grid, seen from above, with cells of several sizes. A box is listed in one cell:
// the one that holds its centre, of the least size that is no smaller than the box. So a box seldom
// changes cells, and most steps only overwrite it.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/geometry/vec3.h"

namespace trackd {

// Items are numbered from 0. Searches are thread-safe.
class BoxGrid {
 public:
  // Makes room for the items below `count`.
  void Grow(size_t count);

  // Gives the item a box, and a cell of at least `least_cell_m`. If it returns true, Link() must be
  // called for the item before the next search. Different items may be set at once.
  bool Set(std::uint32_t item, const Box& box, double least_cell_m);
  void Link(std::uint32_t item);

  // No search finds it until it is set and linked again.
  void Unlink(std::uint32_t item);

  // Calls `visit(item)` for each item that overlaps `box`, until it returns false. Boxes count as a
  // little larger than they are. The order depends on the grid's history.
  template <typename Visitor>
  void ForEachIn(const Box& box, const Visitor& visit) const {
    ForEachBatchIn(box, [&](std::span<const std::uint32_t> items) {
      return std::ranges::all_of(items, visit);
    });
  }

  // The same with `visit(items)`, for a few at a time.
  template <typename Visitor>
  void ForEachBatchIn(const Box& box, const Visitor& visit) const;

 private:
  static constexpr std::uint32_t kNoItem = ~0U;
  static constexpr std::uint64_t kNoCell = ~std::uint64_t{0};
  static constexpr int kLevels = 16;  // Cells are 4^level metres across.

  struct Bounds {
    Bounds() = default;
    explicit Bounds(const Box& box);

    bool Overlaps(const Bounds& other) const {
      const auto gap = [&](size_t i) {
        return std::max(low[i] - other.high[i], other.low[i] - high[i]);
      };
      return std::max(std::max(gap(0), gap(1)), gap(2)) <= 0;
    }

    std::array<float, 3> low{};
    std::array<float, 3> high{};
  };

  struct Entry {
    Bounds bounds;
    std::uint64_t cell = kNoCell;
    std::uint32_t next = kNoItem;  // In its bucket.
    std::uint32_t previous = kNoItem;
    std::uint64_t wanted_cell = kNoCell;
  };

  static double CellM(int level) { return static_cast<double>(std::uint64_t{1} << (2 * level)); }
  static std::int64_t IndexOf(double cells) {
    return static_cast<std::int64_t>(std::floor(std::clamp(cells, -1e8, 1e8)));
  }
  static std::uint64_t CellOf(int level, std::int64_t x, std::int64_t z) {
    constexpr std::uint64_t kMask = (1 << 28) - 1;
    return (static_cast<std::uint64_t>(level) << 56) |
           ((static_cast<std::uint64_t>(x) & kMask) << 28) |
           (static_cast<std::uint64_t>(z) & kMask);
  }
  size_t BucketOf(std::uint64_t cell) const { return (cell * 0x9E3779B97F4A7C15U) >> shift_; }

  std::vector<Entry> entries_;
  std::vector<std::uint32_t> buckets_;
  int shift_ = 63;
  std::array<std::uint32_t, kLevels> counts_{};
  std::uint32_t levels_in_use_ = 0;  // A bit for each.
};

template <typename Visitor>
void BoxGrid::ForEachBatchIn(const Box& box, const Visitor& visit) const {
  const Bounds bounds(box);
  std::array<std::uint32_t, 32> found;
  size_t count = 0;
  // Which entries overlap cannot be predicted, so this does not branch on it.
  const auto goes_on = [&](std::uint32_t item, bool is_in_cell) {
    found[count] = item;
    count += static_cast<size_t>(is_in_cell) &
             static_cast<size_t>(entries_[item].bounds.Overlaps(bounds));
    return count < found.size() || visit(std::span(found.data(), std::exchange(count, 0)));
  };
  for (std::uint32_t levels = levels_in_use_; levels != 0; levels &= levels - 1) {
    const int level = std::countr_zero(levels);
    const double per_m = 1 / CellM(level);
    const std::int64_t first_x = IndexOf(bounds.low[0] * per_m - 0.5);
    const std::int64_t last_x = IndexOf(bounds.high[0] * per_m + 0.5);
    const std::int64_t first_z = IndexOf(bounds.low[2] * per_m - 0.5);
    const std::int64_t last_z = IndexOf(bounds.high[2] * per_m + 0.5);
    if ((last_x - first_x + 1) * (last_z - first_z + 1) > std::ssize(entries_)) {
      for (std::uint32_t item = 0; item < entries_.size(); ++item) {
        if (!goes_on(item, std::cmp_equal(entries_[item].cell >> 56, level))) return;
      }
      continue;
    }
    for (std::int64_t x = first_x; x <= last_x; ++x) {
      for (std::int64_t z = first_z; z <= last_z; ++z) {
        const std::uint64_t cell = CellOf(level, x, z);
        for (std::uint32_t item = buckets_[BucketOf(cell)]; item != kNoItem;
             item = entries_[item].next) {
          if (!goes_on(item, entries_[item].cell == cell)) return;
        }
      }
    }
  }
  visit(std::span(found.data(), count));
}

}  // namespace trackd
