#include "core/formats/tables/edge_columns.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string_view>
#include <utility>

#include "core/base/text.h"

namespace trackd {
namespace {

// The columns of x, y, z and the height.
using AxisColumns = std::array<std::optional<size_t>, 4>;

std::optional<size_t> AxisOfWord(std::string_view word) {
  if (word == "x" || word == "easting") return 0;
  if (word == "y" || word == "northing") return 1;
  if (word == "z") return 2;
  if (word == "elevation" || word == "altitude" || word == "height") return 3;
  return std::nullopt;
}

// The axis that a heading names, and the rest of its name: "left" for "left_border_x" and "l" for
// "lx".
std::optional<std::pair<size_t, std::string>> AxisAndPointName(const Heading& heading) {
  constexpr std::array<std::string_view, 10> kIdleWords = {
      "bound", "bounds", "boundary", "border", "edge", "wall", "side", "limit", "lane", "line"};
  std::optional<size_t> axis;
  std::string name;
  for (std::string_view word : WordsOf(heading.meaning)) {
    if (std::ranges::count(kIdleWords, word) > 0) continue;
    if (!axis) {
      const std::optional<size_t> first = AxisOfWord(word.substr(0, 1));
      const std::optional<size_t> last = AxisOfWord(word.substr(word.size() - 1));
      axis = AxisOfWord(word);
      if (axis) continue;
      axis = first ? first : last;
      if (axis) word = word.substr(first ? 1 : 0, word.size() - 1);
    }
    name += word;
  }
  return axis ? std::optional(std::pair(*axis, name)) : std::nullopt;
}

// A name that comes again gets an apostrophe.
std::map<std::string, AxisColumns> PointsByName(const ColumnTable& table) {
  std::map<std::string, AxisColumns> points;
  for (size_t column = 0; column < table.headings().size(); ++column) {
    auto parts = AxisAndPointName(table.headings()[column]);
    if (!parts) continue;
    auto& [axis, name] = *parts;
    if (points[name].at(axis)) name += '\'';
    if (!points[name].at(axis)) points[name].at(axis) = column;
  }
  return points;
}

// An edge that has no height of its own takes that of the row, from `shared`.
std::optional<PointColumns> PointOfAxes(AxisColumns axes, const AxisColumns& shared) {
  if (!axes[0] || (!axes[1] && !axes[2])) return std::nullopt;
  if (std::ranges::count(axes, std::optional<size_t>()) == 2) {
    for (size_t axis = 1; axis < axes.size(); ++axis) {
      if (!axes.at(axis)) axes.at(axis) = shared.at(axis);
    }
  }
  const auto [x, y, z, height] = axes;
  return y && z ? PointColumns{*x, *y, z} : PointColumns{*x, y ? *y : *z, {}, height};
}

std::optional<EdgeColumns> NamedEdgeColumns(const ColumnTable& table) {
  // The first two pairs name the sides. In the last four, one edge is plain x and y.
  constexpr std::array<std::array<const char*, 2>, 11> kPairs = {{{"left", "right"},
                                                                  {"l", "r"},
                                                                  {"inner", "outer"},
                                                                  {"inside", "outside"},
                                                                  {"in", "out"},
                                                                  {"1", "2"},
                                                                  {"0", "1"},
                                                                  {"", "out"},
                                                                  {"", "'"},
                                                                  {"", "1"},
                                                                  {"", "2"}}};
  std::map<std::string, AxisColumns> points = PointsByName(table);
  const auto point = [&](const char* name) { return PointOfAxes(points[name], points[""]); };
  for (size_t i = 0; i < kPairs.size(); ++i) {
    const auto [one, other] = kPairs.at(i);
    const std::optional<PointColumns> first = point(one);
    const std::optional<PointColumns> second = point(other);
    if (!first || !second) continue;
    EdgeColumns columns{{*first, *second}, i < 2};
    for (const char* name : {"race", "racing", "raceline", "", "mid", "middle", "c"}) {
      const std::optional<PointColumns> line = point(name);
      if (line && line->x != first->x && columns.points.size() == 2)
        columns.points.push_back(*line);
    }
    return columns;
  }
  return std::nullopt;
}

// Sums `term(value)` over the first rows but one. `value(index, back)` is the number in the filled
// column of that index, `back` rows up.
template <typename Term>
double SumOverFirstRows(const ColumnTable& table, const Term& term) {
  double sum = 0;
  for (size_t row = 1; row < std::min<size_t>(table.numbers().rows(), 1000); ++row) {
    sum += term([&](size_t index, size_t back) {
      return table.numbers().Number(row - back, table.filled_columns()[index], "").value_or(0);
    });
  }
  return sum;
}

// Whether two columns from `second` on move from row to row as the first two do.
bool MovesWithFirstPoint(const ColumnTable& table, size_t second) {
  if (table.numbers().rows() < 4 || second + 2 > table.filled_columns().size()) return false;
  return SumOverFirstRows(table, [&](const auto& value) {
           const auto step = [&](size_t index) { return value(index, 0) - value(index, 1); };
           return std::hypot(step(0), step(1)) / 2 -
                  std::hypot(step(second) - step(0), step(second + 1) - step(1));
         }) > 0;
}

// Of three points, the two that are furthest apart are the edges.
std::optional<EdgeColumns> EdgeColumnsByOrder(const ColumnTable& table, size_t axes) {
  const std::vector<size_t>& c = table.filled_columns();
  if (c.size() != 2 * axes && c.size() != 3 * axes) return std::nullopt;
  EdgeColumns columns;
  for (size_t at = 0; at < c.size(); at += axes) {
    if (at > 0 && !MovesWithFirstPoint(table, at)) return std::nullopt;
    columns.points.push_back({c[at], c[at + 1]});
    if (axes == 3) columns.points.back().z = c[at + 2];
  }
  if (columns.points.size() == 2) return columns;
  std::array<double, 3> others_apart{};
  for (size_t i = 0; i < others_apart.size(); ++i) {
    const size_t a = (i + 1) % 3 * axes;
    const size_t b = (i + 2) % 3 * axes;
    others_apart.at(i) = SumOverFirstRows(table, [&](const auto& value) {
      return std::hypot(value(a, 0) - value(b, 0), value(a + 1, 0) - value(b + 1, 0));
    });
  }
  std::swap(columns.points[std::ranges::max_element(others_apart) - others_apart.begin()],
            columns.points.back());
  return columns;
}

}  // namespace

std::optional<EdgeColumns> FindEdgeColumns(const ColumnTable& table) {
  if (table.has_header()) return NamedEdgeColumns(table);
  const std::optional<EdgeColumns> in_plan = EdgeColumnsByOrder(table, 2);
  return in_plan ? in_plan : EdgeColumnsByOrder(table, 3);
}

bool HasSecondPoint(const ColumnTable& table) {
  return MovesWithFirstPoint(table, 2) || MovesWithFirstPoint(table, 3);
}

}  // namespace trackd
