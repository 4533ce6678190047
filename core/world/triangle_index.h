// Finds the triangles near a swept shape. Embree does that only for rays.
#pragma once

#include <deque>
#include <mutex>

#include "core/geometry/box_tree.h"
#include "core/ground/mesh.h"

namespace trackd {

// Boxes round a mesh's triangles, in two levels. The lower is built a part at a time, as casts
// reach it, so that a large mesh costs time and memory only where shapes go. Thread-safe.
class TriangleIndex {
 public:
  // A run of one object's triangles.
  struct Part {
    std::uint32_t object = 0;
    std::uint32_t first_triangle = 0;
    std::uint32_t triangle_count = 0;
  };

  // `mesh` must outlive it.
  explicit TriangleIndex(const Mesh& mesh);

  // Box i is round part(i).
  const BoxTree& parts() const { return parts_; }
  const Part& part(std::uint32_t index) const { return entries_[index].part; }

  // Box i is round that part's triangle i.
  const BoxTree& TrianglesOf(std::uint32_t part) const;

 private:
  struct Entry {
    Part part;
    mutable std::once_flag built;
    mutable BoxTree triangles;
  };

  const Mesh& mesh_;
  std::deque<Entry> entries_;
  BoxTree parts_;
};

}  // namespace trackd
