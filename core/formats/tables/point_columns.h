// The coordinates of a table's rows: which columns hold them, their units, and where they lie.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/formats/base/file_frame.h"
#include "core/formats/tables/column_table.h"

namespace trackd {

inline constexpr const char* kTableFrame = "ros";  // Unless another is named.

struct PointColumns {
  // Fails, quoting the header, unless it names two coordinates or more, each of them once.
  static absl::StatusOr<PointColumns> Named(const ColumnTable& table);

  // The metres in one unit of a column of lengths. A unit in the header wins over the frame's. A
  // column that has none is in the unit of x.
  absl::StatusOr<double> UnitM(const ColumnTable& table, size_t column, const Frame& frame) const;

  // Each row's point, in the wire frame. It places the file in the session, as PlaceFile() does,
  // and notes the frame and the unit. Fails if the points are latitudes and longitudes.
  absl::StatusOr<std::vector<Vec3>> Read(const ColumnTable& table, FileRole role,
                                         const ImportOptions& options,
                                         ImportedTrack& imported) const;

  // The same for a table that has several points in each row: a list for each of `all`.
  static absl::StatusOr<std::vector<std::vector<Vec3>>> ReadAll(std::span<const PointColumns> all,
                                                                const ColumnTable& table,
                                                                FileRole role,
                                                                const ImportOptions& options,
                                                                ImportedTrack& imported);

  // Each row's point in the frame's own axes, but in metres. It fails as Read() does.
  absl::StatusOr<std::vector<Vec3>> InFileAxes(const ColumnTable& table, const Frame& frame) const;

  // With `z`, these are the frame's three axes. Without it, `x` and `y` are the ground plane,
  // whichever axis the frame has up, and `height` is up.
  size_t x = 0;
  size_t y = 0;
  std::optional<size_t> z;
  std::optional<size_t> height;
};

}  // namespace trackd
