// A mesh to and from the bytes that the store keeps.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "core/ground/mesh.h"

namespace trackd {

std::string EncodeMesh(const Mesh& mesh);

// The result passes CheckMesh().
absl::StatusOr<Mesh> DecodeMesh(const std::string& bytes);

}  // namespace trackd
