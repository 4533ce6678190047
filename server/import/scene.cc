#include "server/import/scene.h"

#include "core/base/errors.h"

namespace trackd {

absl::Status CheckSceneSize(double triangles, std::uint64_t objects, std::uint64_t max_triangles) {
  if (triangles > static_cast<double>(max_triangles)) {
    return Error(reason::kLimitExceeded,
                 "it has {:.0f} triangles; this server's --max-triangles is {}", triangles,
                 max_triangles);
  }
  if (objects > kMaxMeshObjects) {
    return Error(reason::kLimitExceeded, "it has over {} objects; join them, or split the model",
                 kMaxMeshObjects);
  }
  return absl::OkStatus();
}

absl::Status NoSuchVertex(std::int64_t index, std::uint64_t count) {
  return Error(reason::kBadFile,
               "a face has the vertex index {}, but there are {} vertices; export it again", index,
               count);
}

}  // namespace trackd
