// Converts users' models in a child process, as Assimp can crash, hang or exhaust memory on them.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/geometry/frame.h"
#include "core/ground/mesh.h"
#include "server/import/uploads.h"

namespace trackd {

// The server runs itself with this first argument, and a memory limit in bytes, to be the worker.
inline constexpr const char* kWorkerArgument = "--mesh-import-worker";

struct ImportLimits {
  std::uint64_t max_triangles = 20'000'000;
  // The most that any import gets. One of a small file gets less.
  std::uint64_t memory_bytes = std::uint64_t{8} << 30;
  absl::Duration time = absl::Minutes(5);
};

struct ImportedMesh {
  Mesh mesh;
  std::string bytes;  // What EncodeMesh() gives for it.
  std::vector<std::string> notes;
  Vec3 origin;  // The frame's, as it was used.
};

// `files` are the model and then its side files. `program` is trackd's own executable.
// `scale` is positive, and multiplies the model's size about its own origin.
// `may_move_origin` lets a model in map coordinates choose the frame's origin: see FitOrigin().
absl::StatusOr<ImportedMesh> ImportMesh(const std::string& program, std::vector<NamedFile> files,
                                        const Frame& frame, const ImportLimits& limits,
                                        absl::FunctionRef<bool()> cancelled, double scale,
                                        bool may_move_origin = false);

}  // namespace trackd
