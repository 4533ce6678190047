// Tables for tests to import.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <functional>
#include <numbers>
#include <string>

#include "core/track/model/layout.h"
#include "tests/support/tracks.h"

namespace trackd {

struct RingPoint {
  int index;
  double x;
  double y;
};

// `rows` lines of text, round a circle anticlockwise from (radius, 0), at `per_lap` to a lap.
inline std::string RingRows(double radius, int per_lap, int rows,
                            const std::function<std::string(RingPoint)>& row) {
  std::string text;
  for (int i = 0; i < rows; ++i) {
    const double angle = 2 * std::numbers::pi * i / per_lap;
    text += row({i, radius * std::cos(angle), radius * std::sin(angle)}) + "\n";
  }
  return text;
}

// One lap whose rows are x and y, and then `rest`.
inline std::string RingTable(double radius, int rows, const std::string& rest = "") {
  return RingRows(radius, rows, rows,
                  [&](RingPoint p) { return fmt::format("{:.4f},{:.4f}{}", p.x, p.y, rest); });
}

// The perimeter of a regular polygon.
inline double RingLengthM(double radius_m, int corners) {
  return 2 * corners * radius_m * std::sin(std::numbers::pi / corners);
}

inline double MainLengthM(const Track& track) { return Layout(track).paths()[0].length_m; }

inline testing::AssertionResult IsRefused(std::string_view text, std::string_view words,
                                          const ImportOptions& options = {}) {
  return FailsWith(ImportTrack(text, options), reason::kBadFile, words) << "\n"
                                                                        << text.substr(0, 200);
}

inline const std::string kRoadHeader = "x_m,y_m,w_tr_right_m,w_tr_left_m\n";

}  // namespace trackd
