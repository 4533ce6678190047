#include "server/import/gltf/draco_mesh.h"

#include <draco/compression/decode.h>

#include "core/base/errors.h"
#include "core/base/text.h"

namespace trackd::gltf {

absl::StatusOr<DracoMesh> DracoMesh::Decode(std::string_view bytes) {
  draco::DecoderBuffer buffer;
  buffer.Init(bytes.data(), bytes.size());
  auto decoded = draco::Decoder().DecodeMeshFromBuffer(&buffer);
  if (!decoded.ok()) {
    return Error(reason::kBadFile, "its Draco data is truncated or damaged ({})",
                 ToUtf8(decoded.status().error_msg_string(), 200));
  }
  DracoMesh mesh;
  mesh.mesh_ = std::move(decoded).value();
  return mesh;
}

std::vector<std::uint32_t> DracoMesh::Corners() const {
  std::vector<std::uint32_t> corners;
  corners.reserve(size_t{3} * mesh_->num_faces());
  for (draco::FaceIndex face(0); face < mesh_->num_faces(); ++face) {
    for (const draco::PointIndex& point : mesh_->face(face)) corners.push_back(point.value());
  }
  return corners;
}

absl::StatusOr<std::vector<float>> DracoMesh::Floats(std::uint64_t id, size_t width,
                                                     bool normalized) {
  const std::int32_t place = mesh_->GetAttributeIdByUniqueId(id);
  draco::PointAttribute* attribute = place >= 0 ? mesh_->attribute(place) : nullptr;
  if (attribute == nullptr || attribute->num_components() != width)
    return Error(reason::kBadFile, "its Draco data has no attribute {} of {} numbers", id, width);
  attribute->set_normalized(normalized);
  std::vector<float> values(width * mesh_->num_points());
  for (draco::PointIndex point(0); point < mesh_->num_points(); ++point) {
    if (!attribute->ConvertValue(attribute->mapped_index(point), &values[width * point.value()]))
      return Error(reason::kBadFile, "attribute {} of its Draco data is damaged", id);
  }
  return values;
}

}  // namespace trackd::gltf
