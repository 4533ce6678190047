// Measures the kerb and the run-off beyond a wall, by walking outwards over the meshes' layers.
#pragma once

#include "core/trace/surfaces/scan_rows.h"
#include "core/trace/surfaces/surface_layers.h"
#include "core/world/world.h"

namespace trackd {

// The kerbs and run-off at a row. Whichever of the two has no layers stays as the road has it. Each
// ends at a barrier, a ledge or another road, and before the centre of a bend. A kerb is at most
// one road's width wide, and run-off three.
Edges MeasureEdges(const World& world, const SurfaceLayers& layers, const Road& road,
                   const ScanRow& row);

}  // namespace trackd
