#include "core/formats/tables/point_columns.h"

#include <cmath>

#include "core/base/text.h"
#include "core/formats/base/reading.h"
#include "core/geometry/checks.h"

namespace trackd {
namespace {

// "East" alone may be a longitude, so it counts only with a unit of length.
absl::StatusOr<std::optional<size_t>> MapAxis(const ColumnTable& table, std::string_view name,
                                              std::initializer_list<std::string_view> short_names) {
  if (table.Has({name})) return table.Find({name});
  ASSIGN_OR_RETURN(const std::optional<size_t> column, table.Find(short_names));
  return column && MetresPer(table.headings()[*column].unit) ? column : std::nullopt;
}

// No road is under half a metre long, and none is over half a degree.
bool AreDegrees(double low_x, double high_x, double low_y, double high_y) {
  const double extent = std::max(high_x - low_x, high_y - low_y);
  const auto [nearer, further] = std::minmax({std::abs(low_x), std::abs(low_y)});
  return extent > 0 && extent < 0.5 && nearer <= 90 && further <= 360 && further > 4 * extent;
}

// Whether a road with +Y up was read with +Z up. It then stands on its edge: it rises and falls as
// it goes there and back along one line.
bool StandsOnEdge(const std::vector<Vec3>& file_points) {
  Box bounds;
  for (const Vec3& point : file_points) bounds.Add(point);
  const Vec3 size = bounds.high - bounds.low;
  double plan = 0;
  for (size_t i = 1; i < file_points.size(); ++i) {
    const Vec3 step = file_points[i] - file_points[i - 1];
    plan += std::hypot(step.x, step.y);
  }
  const double across = std::hypot(size.x, size.y);
  return file_points.size() >= 8 && size.z > 4 * size.y && (plan > 1.5 * across || size.z > plan);
}

}  // namespace

absl::StatusOr<PointColumns> PointColumns::Named(const ColumnTable& table) {
  ASSIGN_OR_RETURN(const std::optional<size_t> x, table.Find({"x"}));
  ASSIGN_OR_RETURN(const std::optional<size_t> y, table.Find({"y"}));
  ASSIGN_OR_RETURN(const std::optional<size_t> z, table.Find({"z"}));
  if (x && y && z) return PointColumns{*x, *y, z};
  ASSIGN_OR_RETURN(const std::optional<size_t> height,
                   table.Find({"elevation", "elev", "ele", "altitude", "alt", "height"}));
  if (x && (y || z)) return PointColumns{*x, y ? *y : *z, {}, height};
  ASSIGN_OR_RETURN(const std::optional<size_t> east, MapAxis(table, "easting", {"east", "e"}));
  ASSIGN_OR_RETURN(const std::optional<size_t> north, MapAxis(table, "northing", {"north", "n"}));
  if (east && north) return PointColumns{*east, *north, {}, z ? z : height};
  return table.BadHeader(
      "does not name the coordinates; call them x_m and y_m, or remove the line if it is only a "
      "remark");
}

absl::StatusOr<double> PointColumns::UnitM(const ColumnTable& table, size_t column,
                                           const Frame& frame) const {
  for (const size_t source : {column, x, y}) {
    ASSIGN_OR_RETURN(const std::optional<double> unit_m, table.LengthUnitM(source));
    if (unit_m) return *unit_m;
  }
  return 1 / frame.units_per_m;
}

absl::StatusOr<std::vector<Vec3>> PointColumns::InFileAxes(const ColumnTable& table,
                                                           const Frame& frame) const {
  const NumberTable& numbers = table.numbers();
  const bool y_is_second = z || frame.z_is_up();
  const std::optional<size_t> third = z ? z : height;
  ASSIGN_OR_RETURN(const double x_unit_m, UnitM(table, x, frame));
  ASSIGN_OR_RETURN(const double y_unit_m, UnitM(table, y, frame));
  ASSIGN_OR_RETURN(const double third_unit_m, UnitM(table, third.value_or(x), frame));
  std::vector<Vec3> points(numbers.rows());
  Box bounds;
  for (size_t row = 0; row < points.size(); ++row) {
    Vec3& point = points[row];
    ASSIGN_OR_RETURN(point.x, numbers.Number(row, x, "x"));
    ASSIGN_OR_RETURN(point.y, numbers.Number(row, y, "y"));
    if (third) {
      ASSIGN_OR_RETURN(point.z, numbers.Number(row, *third, z ? "z" : "the height"));
    }
    point = {point.x * x_unit_m, point.y * y_unit_m, point.z * third_unit_m};
    if (!y_is_second) std::swap(point.y, point.z);
    bounds.Add(point);
  }
  const Vec3 low = bounds.low / x_unit_m;
  const Vec3 high = bounds.high / x_unit_m;
  if (x_unit_m <= 1 && (frame.z_is_up() ? AreDegrees(low.x, high.x, low.y, high.y)
                                        : AreDegrees(low.x, high.x, low.z, high.z))) {
    return BadFile(
        "its points, near ({:.5f}, {:.5f}), seem to be latitude and longitude, which trackd does "
        "not read; project them to metres, as UTM does",
        low.x, frame.z_is_up() ? low.y : low.z);
  }
  return points;
}

absl::StatusOr<std::vector<std::vector<Vec3>>> PointColumns::ReadAll(
    std::span<const PointColumns> all, const ColumnTable& table, FileRole role,
    const ImportOptions& options, ImportedTrack& imported) {
  ASSIGN_OR_RETURN(Frame frame, FrameOf(options, kTableFrame));
  ASSIGN_OR_RETURN(const double x_unit_m, all[0].UnitM(table, all[0].x, frame));
  std::vector<std::vector<Vec3>> lists;
  Box bounds;
  for (const PointColumns& columns : all) {
    ASSIGN_OR_RETURN(lists.emplace_back(), columns.InFileAxes(table, frame));
    for (const Vec3& point : lists.back()) bounds.Add(point);
  }
  if (all[0].z && options.frame.empty() && StandsOnEdge(lists[0])) {
    return BadFile(
        "with z as the height, the road would stand on its edge; if y is up, give --frame unity, "
        "godot or gltf, and else --frame ros");
  }
  frame.units_per_m = 1;
  RETURN_IF_ERROR(PlaceFile(bounds, role, options, frame, imported));
  for (std::vector<Vec3>& points : lists) {
    for (size_t row = 0; row < points.size(); ++row) {
      points[row] = frame.ToWire(points[row]);
      if (InBounds(points[row])) continue;
      return BadFile("line {}: {}", table.numbers().LineNumber(row),
                     MessageOf(CheckPoint("the point", points[row])));
    }
  }
  if (options.frame.empty())
    imported.notes.push_back(fmt::format("its frame was taken to be {}", kTableFrame));
  if (x_unit_m != 1)
    imported.notes.push_back(fmt::format("its coordinates are in units of {:.6g} m", x_unit_m));
  return lists;
}

absl::StatusOr<std::vector<Vec3>> PointColumns::Read(const ColumnTable& table, FileRole role,
                                                     const ImportOptions& options,
                                                     ImportedTrack& imported) const {
  ASSIGN_OR_RETURN(auto lists, ReadAll({this, 1}, table, role, options, imported));
  return std::move(lists[0]);
}

}  // namespace trackd
