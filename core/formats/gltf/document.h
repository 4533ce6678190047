// The parts of a glTF 2 file that decide where its vertices are, as plain structs. The fields have
// the specification's meanings. Both the reader of vertex paths and the server's mesh importer
// start here.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/geometry/affine.h"

namespace trackd::gltf {

// A place in one of the document's lists. Parse() has checked that it exists.
using Index = size_t;

inline constexpr const char* kDraco = "KHR_draco_mesh_compression";
inline constexpr const char* kInstancing = "EXT_mesh_gpu_instancing";
inline constexpr std::array kMeshopt = {"EXT_meshopt_compression", "KHR_meshopt_compression"};

struct Buffer {
  std::optional<std::string> uri;
  std::uint64_t length = 0;
};

struct ByteRange {
  Index buffer = 0;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> length;  // Without one, it runs to the end of the buffer.
};

struct MeshoptPacking {
  ByteRange bytes;
  std::uint64_t count = 0;
  std::uint64_t stride = 0;
  std::string mode;
  std::string filter;
};

struct BufferView {
  ByteRange bytes;
  std::uint64_t stride = 0;  // Zero if the elements are packed tightly.
  std::optional<MeshoptPacking> meshopt;
};

// Where a run of numbers lies, and their type.
struct Numbers {
  std::optional<Index> view;  // Without one, all are zero.
  std::uint64_t offset = 0;
  std::uint64_t count = 0;  // Of elements, such as vectors.
  std::uint64_t component_type = 0;
  bool normalized = false;
};

struct Accessor {
  struct Sparse {
    Numbers indices;
    Numbers values;
  };

  Numbers numbers;
  std::string type;  // Such as "VEC3". If it is empty, its use decides.
  std::optional<Sparse> sparse;
};

struct Attribute {
  Index accessor = 0;
  std::optional<std::uint64_t> draco_id;  // If its values are in the primitive's Draco data.
};

enum class Mode : std::uint8_t { kPoints, kLines, kLineLoop, kLineStrip, kTriangles, kStrip, kFan };

struct Primitive {
  struct Influences {
    Attribute joints;
    Attribute weights;
  };

  Mode mode = Mode::kTriangles;
  Attribute position;
  std::optional<Index> indices;
  std::vector<std::optional<Index>> targets;  // Each morph target's displacements of position.
  std::vector<Influences> influences;
  bool needs_draco = false;  // Its positions exist only as Draco data.
  std::optional<Index> draco_view;
  std::string material_name;
};

struct Mesh {
  std::string name;
  std::vector<Primitive> primitives;  // Those that have positions.
  std::vector<double> weights;
};

struct Skin {
  std::vector<Index> joints;
  std::optional<Index> inverse_bind_matrices;
};

struct Node {
  // The accessors of EXT_mesh_gpu_instancing.
  struct Instances {
    std::uint64_t count = 0;
    std::optional<Index> translation;
    std::optional<Index> rotation;
    std::optional<Index> scale;
  };

  std::string name;
  Affine transform;
  std::vector<Index> children;
  std::optional<Index> mesh;
  std::optional<Index> skin;
  std::vector<double> weights;
  std::optional<Instances> instances;
};

struct Document {
  bool is_version_1 = false;  // Then nothing else is filled in.
  std::string_view binary;    // A GLB's own buffer.
  std::vector<std::string> required_extensions;
  std::vector<Buffer> buffers;
  std::vector<BufferView> views;
  std::vector<Accessor> accessors;
  std::vector<Mesh> meshes;
  std::vector<Skin> skins;
  std::vector<Node> nodes;
  std::vector<Index> roots;  // The nodes of the scene that is shown.
};

// Reads a .gltf or .glb file, which must outlive the result. Fails if the file requires an
// extension that is unknown, and so might move its triangles.
absl::StatusOr<Document> Parse(std::string_view file);

// The names of the side files that hold the buffers of a .gltf or .glb file, of either version.
// None if the file is damaged.
std::vector<std::string> BufferFilesOf(std::string_view file);

// Scales, then rotates by the quaternion (x, y, z, w), then translates.
Affine AffineOf(const Vec3& translation, const std::array<double, 4>& rotation, const Vec3& scale);

// From the 16 numbers of a matrix, column by column.
template <typename Number>
Affine AffineOf(const Number* m) {
  return {{m[0], m[1], m[2]}, {m[4], m[5], m[6]}, {m[8], m[9], m[10]}, {m[12], m[13], m[14]}};
}

}  // namespace trackd::gltf
