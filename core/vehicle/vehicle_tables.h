// A vehicle's limits as measured tables, for those that a few numbers cannot describe. Each is
// linear between its points, and level beyond them. model.proto describes the columns.
#pragma once

#include <vector>

namespace trackd {

struct EngineCurve {
  std::vector<double> speed_mps;
  std::vector<double> drive_mps2;

  bool operator==(const EngineCurve&) const = default;
};

// On level ground, with downforce and without drag.
struct TyreCurve {
  std::vector<double> speed_mps;
  std::vector<double> braking_mps2;
  std::vector<double> lateral_mps2;

  bool operator==(const TyreCurve&) const = default;
};

// With drag and downforce. The last four columns are indexed by speed * load_mps2.size() + load.
// Below its least load, the limits fall linearly to nothing.
struct GripTable {
  std::vector<double> speed_mps;
  std::vector<double> load_mps2;
  std::vector<double> drive_mps2;
  std::vector<double> braking_mps2;
  std::vector<double> lateral_mps2;
  std::vector<double> exponent;

  bool operator==(const GripTable&) const = default;
};

}  // namespace trackd
