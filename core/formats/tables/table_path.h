// The path that a table's rows make, once repeated rows are gone, and the checks that keep a
// doubtful table from replacing a session's track.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/formats/base/centerline_rows.h"
#include "core/formats/base/file_options.h"
#include "core/formats/tables/number_table.h"

namespace trackd {

struct TablePath {
  std::vector<CenterlineRow> rows;  // At least two.
  std::vector<size_t> sources;      // For each, its row of the table.
  bool closed = false;
};

// Takes one of `rows` for each row of `table`. Their widths are zero if the table gives none.
//
// It drops rows that repeat their predecessor or the start, and decides whether the path is closed.
// It fails if the rows are in no order or go round more than once. A file that seems cut off gets a
// warning; but if the session has a track, it is refused unless `options` say that it is open.
absl::StatusOr<TablePath> MakeTablePath(const NumberTable& table, std::vector<CenterlineRow> rows,
                                        const ImportOptions& options,
                                        std::vector<std::string>& notes);

// Refuses a road that is more likely a mistake than a replacement of the session's track. `format`
// is the table's own.
absl::Status CheckReplacement(const TablePath& path, const ImportOptions& options,
                              const char* format);

double PathLengthM(std::span<const CenterlineRow> rows);

// Whether the session has a track, and whether its main path is a loop.
bool HasTrack(const ImportOptions& options);
bool HasClosedTrack(const ImportOptions& options);

// How some rows compare with the main path of a track, seen from above.
struct TrackLikeness {
  bool lies_on_it = false;   // Nearly all of the rows are on its road.
  bool same_widths = false;  // And nearly all are as wide as the road is there.
  double length_m = 0;       // Of that path.
};

// The track must have interfaces. It compares a few dozen rows, each with the whole path.
TrackLikeness CompareWithTrack(std::span<const CenterlineRow> rows, const Track& track);

}  // namespace trackd
