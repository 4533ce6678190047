// nanoflann's k-d tree on a road's middles: the baseline of searches.
#pragma once

#include <nanoflann.hpp>

#include "core/road/locate/road.h"

namespace trackd {

class KdTree {
 public:
  explicit KdTree(const Road& road) : cloud_(road), tree_(3, cloud_) {}

  // `point` is x, y and z.
  std::uint32_t Nearest(const double* point) const {
    std::uint32_t nearest = 0;
    double squared = 0;
    tree_.knnSearch(point, 1, &nearest, &squared);
    return nearest;
  }

 private:
  // The names are nanoflann's.
  struct Cloud {
    explicit Cloud(const Road& road) {
      for (const Vec3& p : road.middles()) points.push_back({p.x, p.y, p.z});
    }

    size_t kdtree_get_point_count() const { return points.size(); }
    double kdtree_get_pt(size_t index, size_t axis) const { return points[index][axis]; }
    template <typename Bounds>
    bool kdtree_get_bbox(Bounds& /*bounds*/) const {
      return false;
    }

    std::vector<std::array<double, 3>> points;
  };

  Cloud cloud_;
  nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Cloud>, Cloud, 3> tree_;
};

}  // namespace trackd
