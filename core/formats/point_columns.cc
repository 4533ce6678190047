#include "core/formats/point_columns.h"

#include "core/formats/reading.h"
#include "core/geometry/checks.h"
#include "core/text/text.h"

namespace trackd {

absl::StatusOr<std::optional<size_t>> ColumnFor(const std::vector<std::string>& headings,
                                                std::string_view meaning) {
  std::optional<size_t> found;
  for (size_t i = 0; i < headings.size(); ++i) {
    if (MeaningOfHeading(headings[i]) != meaning) continue;
    if (found) return BadFile("the header has two columns for {}; remove one", meaning);
    found = i;
  }
  return found;
}

absl::StatusOr<PointColumns> PointColumns::Named(const std::vector<std::string>& headings,
                                                 const Frame& frame) {
  PointColumns columns{.count = headings.size()};
  ASSIGN_OR_RETURN(columns.x, ColumnFor(headings, "x"));
  ASSIGN_OR_RETURN(columns.y, ColumnFor(headings, "y"));
  ASSIGN_OR_RETURN(columns.z, ColumnFor(headings, "z"));
  if (columns.x && columns.enough() && headings[*columns.x].find("cm") != std::string::npos &&
      frame.units_per_m == 1) {
    return BadFile(
        "the header {} is in centimetres, but frame {} is in metres; give the frame unreal, or "
        "convert it",
        Quote(Join(headings, ",")), frame.name);
  }
  return columns;
}

absl::StatusOr<Vec3> PointColumns::Read(const NumberTable& table, size_t row,
                                        const Frame& frame) const {
  if (table.Columns(row) > std::max(count, table.Columns(0))) {
    return BadFile("line {}: it has {} columns, but the first row has {}", table.LineNumber(row),
                   table.Columns(row), table.Columns(0));
  }
  const auto number = [&](const std::optional<size_t>& column, std::string_view name) {
    return column ? table.Number(row, *column, name) : 0.0;
  };
  Vec3 file;
  ASSIGN_OR_RETURN(file.x, number(x, "x"));
  ASSIGN_OR_RETURN(file.y, number(y, "y"));
  ASSIGN_OR_RETURN(file.z, number(z, "z"));
  const double second = y ? file.y : file.z;
  const Vec3 flat = frame.z_is_up() ? Vec3{file.x, second, 0} : Vec3{file.x, 0, second};
  const Vec3 point = frame.ToWire(y && z ? file : flat);
  if (InBounds(point)) return point;
  return BadFile("line {}: {}", table.LineNumber(row), MessageOf(CheckPoint("the point", point)));
}

}  // namespace trackd
