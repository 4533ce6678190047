// Reads a model of any supported format. The server calls this only in the worker, as a bad file
// may crash the process.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/geometry/frame.h"
#include "core/ground/mesh.h"
#include "server/import/uploads.h"

namespace trackd {

// See ImportMesh().
struct ModelOptions {
  Frame frame;
  double scale = 1;
  bool may_move_origin = false;
  std::uint64_t max_triangles = 0;
};

struct Model {
  Mesh mesh;
  Frame frame;  // The one that was given, perhaps with another origin.
};

// `files` are the model and then its side files; nothing else is ever opened.
absl::StatusOr<Model> ReadModel(std::vector<NamedFile> files, const ModelOptions& options,
                                std::vector<std::string>& notes);

}  // namespace trackd
