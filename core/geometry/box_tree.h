// An eight-way bounding-box hierarchy for nearest-first searches.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/geometry/simd.h"
#include "core/geometry/vec3.h"

namespace trackd {

// Boxes are single precision, relative to the tree's centre, and a search allows for the rounding:
// it never passes over a box that is within its bound. Searches are thread-safe.
class BoxTree {
 public:
  // The state of one search: where from, and how far is still of interest.
  class Search {
   public:
    Search(const BoxTree& tree, const Vec3& point);

    // From now on, nothing further away than this matters.
    void Narrow(float distance_m) {
      const float reach = distance_m * 1.00001F + rounding_m_;
      squared_reach_ = std::min(squared_reach_, reach * reach);
    }

    // Whether something at this single-precision squared distance may be within the bound.
    bool Reaches(float squared_distance) const { return squared_distance <= squared_reach_; }

    const Point4& point() const { return point_; }

   private:
    Point4 point_;
    float rounding_m_;
    float squared_reach_ = 1e30F;
  };

  BoxTree() = default;
  explicit BoxTree(std::span<const Box> boxes);

  // Calls `visit(index)` for each box that `search` reaches, nearer ones first within a node.
  // `visit` narrows the search as it finds things.
  template <typename Visitor>
  void Visit(const Search& search, const Visitor& visit) const {
    if (!nodes_.empty()) VisitNode(nodes_[0], search, visit);
  }

  // The same for any measure. `least(box)` gives a value that nothing within that box is below, or
  // infinity to pass it over; the boxes that it is given are a little larger than the true ones.
  // Calls `visit(index)` for each box whose value is at most `limit`, which `visit` may lower.
  template <typename Measure, typename Visitor>
  void Walk(const Measure& least, const double& limit, const Visitor& visit) const {
    if (!nodes_.empty()) WalkNode(nodes_[0], least, limit, visit);
  }

  // Changes one box. Searches stay exact, and slow down only if many boxes move far.
  void Update(uint32_t index, const Box& box);

  // Single-precision coordinates are measured from here.
  const Vec3& origin() const { return origin_; }

 private:
  static constexpr uint32_t kWidth = 8;
  static constexpr uint32_t kLeaf = 1U << 31;

  struct FourBoxes {
    Point4 low;
    Point4 high;

    Float4 SquaredDistances(const Point4& p) const {
      const Float4 x = Min(Max(p.x, low.x), high.x) - p.x;
      const Float4 y = Min(Max(p.y, low.y), high.y) - p.y;
      const Float4 z = Min(Max(p.z, low.z), high.z) - p.z;
      return x * x + y * y + z * z;
    }
  };

  struct Node {
    std::array<FourBoxes, 2> boxes;
    std::array<uint32_t, kWidth> children;  // A node, or kLeaf with a box's index.
    uint32_t count;                         // Of children.
    uint32_t seat;  // Its parent's index times kWidth, plus its place there.
  };

  struct Item;

  // Adds the node that holds `items`, and returns their bounds.
  Box Build(std::span<Item> items, std::span<const Box> boxes);

  template <typename Visitor>
  void VisitNode(const Node& node, const Search& search, const Visitor& visit) const {
    Float4 first = Tag(node.boxes[0].SquaredDistances(search.point()), 0);
    Float4 second = Tag(node.boxes[1].SquaredDistances(search.point()), 4);
    Float4 nearest = Least(Min(first, second));
    while (search.Reaches(nearest[0])) {
      const uint32_t child = node.children[TagOf(nearest)];
      first = Without(first, nearest);
      second = Without(second, nearest);
      nearest = Least(Min(first, second));
      if ((child & kLeaf) != 0) {
        visit(child & ~kLeaf);
      } else {
        VisitNode(nodes_[child], search, visit);
      }
    }
  }

  // A child's box, with room for its rounding.
  Box BoxOf(const Node& node, uint32_t child) const {
    const auto& [low, high] = node.boxes[child / 4];
    const uint32_t lane = child % 4;
    const auto below = [](double value) { return value - std::abs(value) * 0x1p-23 - 1e-6; };
    const auto above = [](double value) { return value + std::abs(value) * 0x1p-23 + 1e-6; };
    return {origin_ + Vec3{below(low.x[lane]), below(low.y[lane]), below(low.z[lane])},
            origin_ + Vec3{above(high.x[lane]), above(high.y[lane]), above(high.z[lane])}};
  }

  template <typename Measure, typename Visitor>
  void WalkNode(const Node& node, const Measure& least, const double& limit,
                const Visitor& visit) const {
    std::array<std::pair<double, uint32_t>, kWidth> sorted;
    uint32_t count = 0;
    for (uint32_t i = 0; i < node.count; ++i) {
      const double value = least(BoxOf(node, i));
      if (value == kInfinity || value > limit) continue;
      uint32_t place = count++;
      for (; place > 0 && sorted[place - 1].first > value; --place)
        sorted[place] = sorted[place - 1];
      sorted[place] = {value, node.children[i]};
    }
    for (uint32_t i = 0; i < count && sorted[i].first <= limit; ++i) {
      const uint32_t child = sorted[i].second;
      if ((child & kLeaf) != 0) {
        visit(child & ~kLeaf);
      } else {
        WalkNode(nodes_[child], least, limit, visit);
      }
    }
  }

  std::vector<Node> nodes_;
  std::vector<uint32_t> seats_;  // By box, as for a node.
  Vec3 origin_;
};

inline BoxTree::Search::Search(const BoxTree& tree, const Vec3& point) {
  const Vec3 local = point - tree.origin_;
  point_ = {Broadcast(static_cast<float>(local.x)), Broadcast(static_cast<float>(local.y)),
            Broadcast(static_cast<float>(local.z))};
  // Whatever is near the point has coordinates of its size, and each is off by 2^-24 of itself.
  // Twice that covers a distance that Narrow() was given in single precision too.
  const double size = std::abs(local.x) + std::abs(local.y) + std::abs(local.z);
  rounding_m_ = static_cast<float>(size * 2.5e-7 + 1e-9);
}

}  // namespace trackd
