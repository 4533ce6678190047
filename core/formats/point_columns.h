// The coordinates of a CSV file's rows.
#pragma once

#include <map>
#include <optional>

#include "core/formats/number_table.h"
#include "core/geometry/frame.h"

namespace trackd {

struct PointColumns {
  // Fails if the header has two for one axis, or is in centimetres and the frame is not.
  static absl::StatusOr<PointColumns> Named(const std::vector<std::string>& headings,
                                            const Frame& frame);

  bool enough() const { return x && (y || z); }

  // In the wire frame. Two coordinates are the ground plane, whichever axis the frame has up.
  absl::StatusOr<Vec3> Read(const NumberTable& table, size_t row, const Frame& frame) const;

  std::optional<size_t> x;
  std::optional<size_t> y;
  std::optional<size_t> z;
  size_t count = 0;  // How many cells a row may have.
};

// The column whose heading has this MeaningOfHeading(). Fails if two have.
absl::StatusOr<std::optional<size_t>> ColumnFor(const std::vector<std::string>& headings,
                                                std::string_view meaning);

}  // namespace trackd
