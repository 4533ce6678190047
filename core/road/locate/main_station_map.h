// Maps a distance along a branch, such as a pit lane or a shortcut, to a distance along the main
// path. A race is measured on the main path, so this lets cars on different arms be ranked:
//
//   main_station_m = origin_m + scale * station_m
#pragma once

#include <optional>
#include <vector>

#include "core/track/model/layout.h"

namespace trackd {

// A branch is stretched evenly between the points where it leaves and rejoins. One with a single
// junction runs on from that, metre for metre.
class MainStationMap {
 public:
  explicit MainStationMap(const Layout& layout);

  // The main path's station that a station of `path` stands for. It may lie beyond the main
  // path's ends. Nullopt if nothing joins the two paths.
  std::optional<double> MainStationM(std::uint32_t path, double station_m) const {
    const std::optional<Stretch>& stretch = stretches_[path];
    if (!stretch) return std::nullopt;
    return stretch->origin_m + stretch->scale * station_m;
  }

  // Whether driving `path` in its own order leads on along the main path, rather than back.
  bool LeadsOn(std::uint32_t path) const { return stretches_[path] && stretches_[path]->scale > 0; }

 private:
  struct Stretch {
    double origin_m = 0;
    double scale = 1;
  };

  // At least one of the path's junctions must be on a path that is placed.
  Stretch Place(const Layout& layout, const PathLayout& path) const;

  std::vector<std::optional<Stretch>> stretches_;  // By path.
};

}  // namespace trackd
