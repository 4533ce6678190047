// Which columns of a log of a drive hold what.
#pragma once

#include <optional>
#include <vector>

#include "core/formats/tables/point_columns.h"

namespace trackd {

struct DriveColumns {
  // Fails, quoting the header, unless it names a time and two coordinates.
  static absl::StatusOr<DriveColumns> Named(const ColumnTable& table);

  std::vector<std::optional<size_t>> All() const;

  size_t time = 0;
  PointColumns point;
  bool in_degrees = false;    // The point's x is a longitude, and its y a latitude.
  std::vector<size_t> speed;  // The speed, or the parts of the velocity along any axes.
  std::optional<size_t> car, yaw_rate, heading, throttle, brake, steering;
};

}  // namespace trackd
