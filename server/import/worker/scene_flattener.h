// Turns a model's scene into one list of triangles in the wire frame.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/import/scene.h"
#include "server/import/worker/model_reader.h"

namespace trackd {

// `to_frame` takes the scene into the axes and unit of `options.frame`. If it mirrors, the
// triangles are turned over too, so that they wind as in a file that was written in that frame.
absl::StatusOr<Model> Flatten(const Scene& scene, const Affine& to_frame,
                              const ModelOptions& options, std::vector<std::string>& notes);

}  // namespace trackd
