// Road meshes for the tracer.
#pragma once

#include "tests/support/shapes.h"

namespace trackd {

struct RibbonStyle {
  bool closed = true;
  double width_m = 10;
  double bank_rad = 0;
  double crack_m = 0;     // Between each quad and the next, and along the middle.
  bool is_messy = false;  // With T-junctions, doubled and flipped faces, and an underside.
};

// Adds an object of unwelded quads along `middles`.
void AddRibbon(Mesh& mesh, const std::vector<Vec3>& middles, const RibbonStyle& style = {},
               const std::string& name = "road");

// `count` points of a curve, for parameters from 0 up to `end`.
std::vector<Vec3> PointsOf(int count, double end, const std::function<Vec3(double)>& curve);

}  // namespace trackd
