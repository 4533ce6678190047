// A railway to try things on: the files of core/formats/samples/tiles/, built into the library.
#pragma once

#include <vector>

#include "core/formats/base/file_options.h"

namespace trackd {

struct SampleRailway {
  SideFile map;
  SideFile tileset;  // The map's one side file.
  SideFile picture;  // Of the tiles. Only Tiled needs it.
};

// The three name each other, so they belong in one folder under these names.
SampleRailway MakeSampleRailway();

}  // namespace trackd
