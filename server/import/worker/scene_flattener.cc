#include "server/import/worker/scene_flattener.h"

#include "absl/container/flat_hash_map.h"
#include "core/errors/errors.h"
#include "core/geometry/checks.h"
#include "core/text/text.h"

namespace trackd {
namespace {

using Matrix = aiMatrix4x4t<double>;

// One use of a mesh by a node.
struct Instance {
  const aiNode* node;
  unsigned position;  // Among the node's meshes.
  const aiMesh* mesh;
  Matrix transform;
};

// Walking the nodes is twenty times as fast as aiProcess_PreTransformVertices, and keeps names.
std::vector<Instance> InstancesOf(const aiScene& scene, const aiMatrix4x4& root) {
  std::vector<Instance> instances;
  std::vector<std::pair<const aiNode*, Matrix>> pending = {{scene.mRootNode, root}};
  while (!pending.empty()) {
    const aiNode* node = pending.back().first;
    const Matrix transform = pending.back().second * static_cast<Matrix>(node->mTransformation);
    pending.pop_back();
    for (unsigned i = 0; i < node->mNumMeshes; ++i) {
      if (node->mMeshes[i] < scene.mNumMeshes)
        instances.push_back({node, i, scene.mMeshes[node->mMeshes[i]], transform});
    }
    for (unsigned i = node->mNumChildren; i-- > 0;)
      pending.emplace_back(node->mChildren[i], transform);
  }
  return instances;
}

Vec3 VertexOf(const Instance& instance, unsigned index, const Frame& frame) {
  const aiVector3D& v = instance.mesh->mVertices[index];
  const aiVector3t<double> placed = instance.transform * aiVector3t<double>(v.x, v.y, v.z);
  return frame.ToWire(Vec3{placed.x, placed.y, placed.z});
}

MeshObject NamesOf(const aiScene& scene, const Instance& instance) {
  constexpr size_t kMaxBytes = 128;
  std::string_view mesh_name = instance.mesh->mName.C_Str();
  // Assimp numbers the primitives of a glTF mesh; the user knows the mesh's own name.
  const std::string number = fmt::format("-{}", instance.position);
  if (instance.node->mNumMeshes > 1 && mesh_name.ends_with(number))
    mesh_name.remove_suffix(number.size());
  MeshObject object{ToUtf8(instance.node->mName.C_Str(), kMaxBytes), ToUtf8(mesh_name, kMaxBytes)};
  if (instance.mesh->mMaterialIndex < scene.mNumMaterials) {
    object.material_name =
        ToUtf8(scene.mMaterials[instance.mesh->mMaterialIndex]->GetName().C_Str(), kMaxBytes);
  }
  return object;
}

// The whole kilometre, near enough, at the middle of the model. Zero keeps a file's numbers exact.
absl::StatusOr<Vec3> OriginOf(const std::vector<Instance>& instances, const Frame& frame) {
  Box bounds;
  for (const Instance& instance : instances) {
    for (unsigned i = 0; i < instance.mesh->mNumVertices; ++i) {
      const Vec3 vertex = VertexOf(instance, i, frame);
      if (!InBounds(vertex)) {
        return Within(fmt::format("object {}", Quote(instance.node->mName.C_Str())),
                      CheckPoint("a vertex", vertex));
      }
      bounds.Add(vertex);
    }
  }
  const auto coarse = [](double value) { return std::trunc(value / 1024) * 1024; };
  return Vec3{coarse(bounds.Centre().x), coarse(bounds.Centre().y), coarse(bounds.Centre().z)};
}

// Adds an instance's triangles, with each distinct vertex once.
absl::Status AddTriangles(const Instance& instance, const Frame& frame, Mesh& mesh) {
  absl::flat_hash_map<std::array<float, 3>, std::uint32_t> indices;
  for (unsigned f = 0; f < instance.mesh->mNumFaces; ++f) {
    const aiFace& face = instance.mesh->mFaces[f];
    if (face.mNumIndices != 3) continue;
    std::array<std::uint32_t, 3>& triangle = mesh.triangles.emplace_back();
    for (size_t corner = 0; corner < 3; ++corner) {
      if (face.mIndices[corner] >= instance.mesh->mNumVertices) {
        return Error(reason::kBadFile, "a face of object {} names a vertex that does not exist",
                     Quote(instance.node->mName.C_Str()));
      }
      const Vec3 v = VertexOf(instance, face.mIndices[corner], frame) - mesh.origin;
      const std::array vertex = {static_cast<float>(v.x), static_cast<float>(v.y),
                                 static_cast<float>(v.z)};
      const auto [entry, is_new] = indices.try_emplace(vertex, mesh.vertices.size());
      if (is_new) mesh.vertices.push_back(vertex);
      triangle.at(corner) = entry->second;
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Mesh> Flatten(const aiScene& scene, const aiMatrix4x4& root, const Frame& frame,
                             std::uint64_t max_triangles, std::vector<std::string>& notes) {
  const std::vector<Instance> instances = InstancesOf(scene, root);
  std::uint64_t faces = 0;
  for (const Instance& instance : instances) faces += instance.mesh->mNumFaces;
  if (faces > max_triangles) {
    return Error(reason::kLimitExceeded, "it has {} triangles; this server's --max-triangles is {}",
                 faces, max_triangles);
  }
  Mesh mesh;
  ASSIGN_OR_RETURN(mesh.origin, OriginOf(instances, frame));
  mesh.triangles.reserve(faces);
  for (const Instance& instance : instances) {
    MeshObject object = NamesOf(scene, instance);
    object.first_triangle = mesh.triangles.size();
    RETURN_IF_ERROR(AddTriangles(instance, frame, mesh));
    object.triangle_count = mesh.triangles.size() - object.first_triangle;
    if (object.triangle_count > 0) mesh.objects.push_back(std::move(object));
  }
  if (mesh.triangles.empty()) {
    return Error(reason::kBadFile,
                 "it has no triangles; it is truncated, of another type, or only points and lines");
  }
  if (faces > mesh.triangles.size())
    notes.push_back(
        fmt::format("{} points and lines were left out", faces - mesh.triangles.size()));
  return mesh;
}

}  // namespace trackd
