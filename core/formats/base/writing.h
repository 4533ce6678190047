// What the writers of track files share.
#pragma once

#include <string>
#include <vector>

#include "core/formats/base/centerline_rows.h"
#include "core/road/speed/lap.h"

namespace trackd {

// Rounds away the noise of converting there and back, and any minus sign of zero.
inline double Tidy(double value) { return std::round(value * 1e9) / 1e9 + 0.0; }

// The lines that have a node anywhere, or else line 0.
std::vector<int> LinesOf(const Road& road);

// What a format does hold.
struct Holds {
  size_t paths = 1;  // How many were written.
  bool lines = false;
  bool flags = false;  // ai_avoid, hidden and SuperTuxKart's direction.
  bool edges = false;  // Kerbs and run-off.
};

// Adds a note on all that the track has and the format does not hold.
void NoteLosses(const Road& road, const Holds& holds, std::vector<std::string>& notes);

// Adds a note if a reader of these rows would not take the path to be as open or closed as it is.
void NoteUnlikelyClosing(std::span<const CenterlineRow> rows, bool closed,
                         std::vector<std::string>& notes);

// A path as a line with a distance to each side, square to that line.
struct EdgeRows {
  std::vector<Place> places;
  std::vector<CenterlineRow> rows;
  double strays_m =
      0;  // The furthest, in plan, that a wall which is not folded is from its new one.
  bool left_kerbs = false;  // Whether the line ran over a kerb, and was moved in to the wall.
};

// Each row's distances reach the real walls, whatever the interfaces' skew. Where that would cut a
// corner of a wall by over half a percent of the width, rows are added. They are also added until a
// loop's last is within `longest_closing_m` of its first. The path must not be empty.
EdgeRows RowsOf(const Road& road, std::uint32_t path, int line, bool banked,
                double longest_closing_m = kInfinity);

// Adds a note if the walls or the line move at all.
void NoteStraying(const EdgeRows& rows, const char* lacks, std::vector<std::string>& notes);

}  // namespace trackd
