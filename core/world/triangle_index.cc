#include "core/world/triangle_index.h"

namespace trackd {
namespace {

// A power of eight fills a tree's nodes, and this one is indexed in some ten milliseconds.
constexpr std::uint32_t kPartTriangles = 32'768;

}  // namespace

TriangleIndex::TriangleIndex(const Mesh& mesh) : mesh_(mesh) {
  std::vector<Box> boxes;
  for (std::uint32_t i = 0; i < mesh.objects.size(); ++i) {
    const MeshObject& object = mesh.objects[i];
    for (std::uint32_t done = 0; done < object.triangle_count; done += kPartTriangles) {
      const Part part{i, object.first_triangle + done,
                      std::min(kPartTriangles, object.triangle_count - done)};
      entries_.emplace_back().part = part;
      boxes.push_back(mesh.Bounds(
          {.first_triangle = part.first_triangle, .triangle_count = part.triangle_count}));
    }
  }
  parts_ = BoxTree(boxes);
}

const BoxTree& TriangleIndex::TrianglesOf(std::uint32_t part) const {
  const Entry& entry = entries_[part];
  std::call_once(entry.built, [&] {
    std::vector<Box> boxes(entry.part.triangle_count);
    for (size_t i = 0; i < boxes.size(); ++i) {
      for (const std::uint32_t corner : mesh_.triangles[entry.part.first_triangle + i])
        boxes[i].Add(mesh_.Vertex(corner));
    }
    entry.triangles = BoxTree(boxes);
  });
  return entry.triangles;
}

}  // namespace trackd
