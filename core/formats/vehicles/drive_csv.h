// A log of a drive as CSV: trackbot's telemetry, or that of a game or a data logger.
// docs/vehicles.md lists the columns.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/geometry/placement.h"
#include "core/recording/recording.h"
#include "core/recording/road_from_above.h"

namespace trackd {

struct DriveCsvOptions {
  std::string frame;  // Empty means one that puts the drive on the road, or else lays it level.
  std::string car;    // Of a log of several. Empty means the one that is fastest on average.
  Placement placement;
  const RoadFromAbove* road = nullptr;  // The session's, if it has one.
};

struct DriveCsv {
  Recording recording;
  bool is_on_road = false;
  std::vector<std::string> notes;  // What was inferred or dropped.
};

absl::StatusOr<DriveCsv> ReadDriveCsv(std::string_view bytes, const DriveCsvOptions& options);

}  // namespace trackd
