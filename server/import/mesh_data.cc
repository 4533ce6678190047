#include "server/import/mesh_data.h"

#include <bit>
#include <cstring>

#include "core/base/errors.h"
#include "server/import/mesh_data.pb.h"

namespace trackd {
namespace {

static_assert(std::endian::native == std::endian::little, "stored meshes are little-endian");

template <typename T>
void OwnerBodies(const std::vector<T>& items, std::string& bytes) {
  bytes.assign(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T));
}

template <typename T>
std::vector<T> Unpack(const std::string& bytes) {
  std::vector<T> items;
  items.reserve(bytes.size() / sizeof(T) + 1);  // MeshScene needs room for one more.
  items.resize(bytes.size() / sizeof(T));
  std::memcpy(items.data(), bytes.data(), items.size() * sizeof(T));
  return items;
}

}  // namespace

std::string EncodeMesh(const Mesh& mesh) {
  internal::MeshData data;
  data.set_origin_x(mesh.origin.x);
  data.set_origin_y(mesh.origin.y);
  data.set_origin_z(mesh.origin.z);
  OwnerBodies(mesh.vertices, *data.mutable_vertices());
  OwnerBodies(mesh.triangles, *data.mutable_triangles());
  for (const MeshObject& object : mesh.objects) {
    internal::MeshData::Object* added = data.add_objects();
    added->set_node_name(object.node_name);
    added->set_mesh_name(object.mesh_name);
    added->set_material_name(object.material_name);
    added->set_triangle_count(object.triangle_count);
  }
  return data.SerializeAsString();
}

absl::StatusOr<Mesh> DecodeMesh(const std::string& bytes) {
  internal::MeshData data;
  if (!data.ParseFromString(bytes)) return Invalid("the mesh data cannot be parsed");
  Mesh mesh{.origin = {data.origin_x(), data.origin_y(), data.origin_z()},
            .vertices = Unpack<std::array<float, 3>>(data.vertices()),
            .triangles = Unpack<std::array<std::uint32_t, 3>>(data.triangles())};
  std::uint32_t first = 0;
  for (const internal::MeshData::Object& object : data.objects()) {
    mesh.objects.push_back({object.node_name(), object.mesh_name(), object.material_name(), first,
                            object.triangle_count()});
    first += object.triangle_count();
  }
  RETURN_IF_ERROR(CheckMesh(mesh));
  return mesh;
}

}  // namespace trackd
