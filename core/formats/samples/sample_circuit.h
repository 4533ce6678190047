// A circuit to try things on: a figure of eight over hills, with banked ends, a bridge over
// itself and a pit lane.
#pragma once

#include <string>

#include "core/track/model/track.h"

namespace trackd {

struct SampleCircuit {
  Track track;

  // Its mesh as a Wavefront OBJ file in the `gltf` frame. The objects are road_ground,
  // road_bridge, road_pit and terrain.
  std::string obj;
};

SampleCircuit MakeSampleCircuit();

}  // namespace trackd
