// Reads OBJ, FBX, COLLADA, PLY, STL, AC3D and glTF 1 with Assimp. Axes and units come out the same
// with each of Assimp's versions, though those may divide a polygon differently.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/import/scene.h"
#include "server/import/worker/given_files.h"

namespace trackd {

struct AssimpOptions {
  // Take a COLLADA file's Z as up, whatever it declares, as ROS's tools do.
  bool collada_z_is_up = false;
  // How long a unit of the resulting scene will be, which decides what precision it needs.
  double metres_per_unit = 1;
};

// FBX and COLLADA come out right-handed, in metres and with Y up. The other formats declare none of
// that, and keep their numbers. The model's content may be changed.
absl::StatusOr<Scene> ReadWithAssimp(GivenFiles& files, const AssimpOptions& options,
                                     std::vector<std::string>& notes);

}  // namespace trackd
