// The geometry that the rows of a centre-line file stand for, shared by its reader and writer.
#pragma once

#include <span>
#include <vector>

#include "core/track/model/model.h"

namespace trackd {

// In the wire frame.
struct CenterlineRow {
  Vec3 point;
  double right_m = 0;  // From the point to the right wall.
  double left_m = 0;
  Vec3 up = kUp;
};

// Whether the last row leads back to the first: by a step like the others, with no U-turn.
bool LooksClosed(std::span<const CenterlineRow> rows);

// The interface of row `index`, without an id. Its walls lie square to its up and to the chord
// from the previous row to the next, and its node 0 is on the row's point.
Interface InterfaceOfRow(std::span<const CenterlineRow> rows, size_t index, bool closed);

// How far the row's up leans about the road's direction. It is positive if the left edge is the
// higher.
double BankingOfRow(std::span<const CenterlineRow> rows, size_t index, bool closed);

}  // namespace trackd
