// Unpacks a glTF buffer view that was compressed with meshoptimizer, as gltfpack does.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/formats/gltf/document.h"

namespace trackd::gltf {

absl::StatusOr<std::string> UnpackMeshopt(const MeshoptPacking& packing, std::string_view packed);

}  // namespace trackd::gltf
