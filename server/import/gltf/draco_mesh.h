// A primitive that was compressed with Draco. Only draco_mesh.cc sees that library's headers.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace draco {
class Mesh;
}

namespace trackd::gltf {

class DracoMesh {
 public:
  static absl::StatusOr<DracoMesh> Decode(std::string_view bytes);

  // Three vertex indices for each triangle.
  std::vector<std::uint32_t> Corners() const;

  // Attribute `id`, with `width` numbers for each vertex. `normalized` is as its accessor says.
  absl::StatusOr<std::vector<float>> Floats(std::uint64_t id, size_t width, bool normalized);

 private:
  std::shared_ptr<draco::Mesh> mesh_;
};

}  // namespace trackd::gltf
