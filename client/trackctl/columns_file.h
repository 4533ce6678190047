// CSV files of points and the like, which commands take.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace trackd {

// The numbers of the columns called `names`, row after row. A file without a header must have just
// those, in that order.
absl::StatusOr<std::vector<double>> ReadColumns(const std::string& path,
                                                const std::vector<std::string>& names);

}  // namespace trackd
