// Reads a model with Assimp. Call it only in the worker: a bad file may crash the process.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/geometry/frame.h"
#include "core/world/mesh.h"
#include "server/import/uploads.h"

namespace trackd {

// `files` are the model and then its side files; nothing else is ever opened.
absl::StatusOr<Mesh> ReadModel(std::vector<NamedFile> files, const Frame& frame, double scale,
                               std::uint64_t max_triangles, std::vector<std::string>& notes);

}  // namespace trackd
