// CSV files of points and of recorded races, which commands take.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/geometry/vec3.h"

namespace trackd {

// Both readers find their columns by the header, and convert the units that it names. A file
// without a header must have just those columns, in that order. Other columns are named on standard
// error.

// The lengths in the columns called `names`, in metres, row after row.
absl::StatusOr<std::vector<double>> ReadColumns(const std::string& path,
                                                const std::vector<std::string>& names);

struct RecordedRace {
  std::map<double, std::map<std::uint64_t, Vec3>> positions;  // By time in seconds, then by car id.
  std::map<std::uint64_t, std::string> names;                 // By car id.
};

// From the columns time_s, car, x, y and z. If every car is a whole number, that is its id. Else
// the cars are names, in which case does not count, and get ids from 0 as they first appear.
absl::StatusOr<RecordedRace> ReadRecordedRace(const std::string& path);

}  // namespace trackd
