// Reads glTF 2. Assimp is not used for this, as it ignores quantisation, instancing, morph weights
// and skins, drops bad faces without a word, and cannot unpack meshopt.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/formats/gltf/accessors.h"
#include "core/formats/gltf/document.h"
#include "server/import/scene.h"

namespace trackd::gltf {

// The document's default scene, in the file's own axes. One that declares over `max_triangles`,
// counting every instance, is refused before anything is unpacked.
absl::StatusOr<Scene> ReadScene(const Document& document, FindSideFile find,
                                std::uint64_t max_triangles);

}  // namespace trackd::gltf
