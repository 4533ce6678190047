// Joins the spans that rows have of one surface into a few rectangles, each of which can be a zone.
#pragma once

#include <span>
#include <vector>

#include "core/trace/surfaces/row_scanner.h"

namespace trackd {

// It reaches from the last row before its spans to the first one after them, and so covers them.
struct Area {
  RowSpan Mean() const { return {sum.from_t / span_count, sum.to_t / span_count}; }

  size_t first_row = 0;
  size_t last_row = 0;
  RowSpan outer;  // What any of its rows has.
  RowSpan sum;    // Of their spans.
  double span_count = 0;
  double length_m = 0;  // What it would have if its spans were laid across the whole road.
  double bare_m = 0;    // As much of that as is bare.
  size_t group = 0;     // Areas that touch have the same. It is the index of one of them.
};

// A small patch becomes one area. A long one is cut where its sides wander, at interfaces if there
// are any. The rows must outlive it.
class AreaBuilder {
 public:
  explicit AreaBuilder(std::span<const ScanRow> rows) : rows_(rows) {}

  // Call it for each row in turn.
  void Add(size_t row, std::span<const RowSpan> spans);

  size_t size() const { return areas_.size(); }

  std::vector<Area> Finish() &&;

 private:
  // An area that the last row had a span of.
  struct Open {
    size_t area = 0;
    RowSpan span;
  };

  size_t Begin(size_t first_row, const RowSpan& span);
  size_t GroupOf(size_t area);
  bool IsDueForCut(const Area& area, size_t row) const;

  std::span<const ScanRow> rows_;
  std::vector<Area> areas_;
  std::vector<Open> open_;
};

}  // namespace trackd
