// Which columns of a table hold the two edges of a road. Each row of such a table is a
// cross-section, and may have a third point, on a line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/formats/tables/point_columns.h"

namespace trackd {

struct EdgeColumns {
  std::vector<PointColumns> points;  // The two edges, and then any line.
  // The header calls the first edge left and the second right. Other names tell no side.
  bool names_sides = false;
};

// By the header. Without one, by whether the rows are two or three points that move together.
// Unset if the table is not of that kind.
std::optional<EdgeColumns> FindEdgeColumns(const ColumnTable& table);

// Whether a table without a header has a point in each row that moves as its first point does.
bool HasSecondPoint(const ColumnTable& table);

}  // namespace trackd
