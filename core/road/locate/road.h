// The track as drivers' queries see it: a centreline for each path, with spatial indexes over it.
//
// An interface is a cross-section of the road, and a step is the piece of road from one interface
// to the next. The centreline joins the interfaces' middles. A station is a distance along it:
//
//   station_m = step.station_m + share * step.length_m
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "core/geometry/box_tree.h"
#include "core/geometry/point_index.h"
#include "core/road/locate/cells.h"
#include "core/road/locate/main_station_map.h"
#include "core/road/locate/surface_map.h"
#include "core/track/model/layout.h"

namespace trackd {

// A point on the centreline.
struct Place {
  StepIndex step = kNone;
  double share = 0;  // 0 at the step's `from` and 1 at its `to`, whichever way the car drives.
};

// In track space, so it outlives a change of the track's pose. Immutable and thread-safe.
class Road : public Layout {
 public:
  explicit Road(Track track);

  // See Layout.
  Road(Track track, const Road& earlier, std::span<const Slot> changed);
  Road(Track track, const Road& earlier, const TrackChange& change, LayoutChange& made);

  bool empty() const { return sections().empty(); }
  const Cells& cells() const { return cells_; }
  const MainStationMap& station_map() const { return station_map_; }
  const SurfaceMap& surfaces() const { return surfaces_; }

  // See SurfaceMap::At().
  Surface SurfaceAt(const Place& place, double t, double width_m) const {
    return surfaces_.At(*this, place.step, place.share, t, width_m);
  }

  double StationAt(const Place& place) const {
    const Step& step = steps()[place.step];
    const PathLayout& path = paths()[step.path];
    const double station_m = step.station_m + place.share * step.length_m;
    return station_m >= path.length_m && path.path->closed ? 0 : station_m;
  }

  const Path& PathAt(const Place& place) const { return *paths()[steps()[place.step].path].path; }

  Vec3 MiddleAt(const Place& place) const {
    const Step& step = steps()[place.step];
    return Lerp(middles()[step.from], middles()[step.to], place.share);
  }

  // From there to the right wall.
  Vec3 HalfAt(const Place& place) const {
    const Step& step = steps()[place.step];
    return Lerp(sections()[step.from].half, sections()[step.to].half, place.share);
  }

  // Starts to fetch what a whole answer at about this step will read, which would else come from
  // memory one piece after another. Takes any number.
  void Prefetch(StepIndex step) const;

  // The interface whose middle is nearest, on any path. The road must not be empty.
  Slot NearestInterface(const Vec3& point) const { return middles_index_.Nearest(point); }

  // The step of least `cost`, the first if several tie. A step's cost must be no less than
  // SurfaceDistanceM(); `cost` is given the least so far, and may return anything above that
  // for a step that cannot beat it. If no cost is under `cost_per_m` times the distance to the box
  // round the step's corners, saying so narrows the search. The road must not be empty.
  StepIndex CheapestStep(const Vec3& point, absl::FunctionRef<double(StepIndex, double least)> cost,
                         double cost_per_m = 1) const;

  // The corners of a step's surface, in order round it.
  std::array<Vec3, 4> Corners(StepIndex step) const;

  // A step's surface is four triangles that meet at its centre, which holds the centreline
  // even where the road twists.
  double SurfaceDistanceM(StepIndex step, const Vec3& point) const;

  // Whether `point`, seen along `up`, is on the step's surface.
  bool Covers(StepIndex step, const Vec3& up, const Vec3& point) const;

 private:
  void BuildTrees();
  void PatchTrees(const Road& earlier, const LayoutChange& change);
  void Follow(const Road& earlier, const LayoutChange& change);

  Cells cells_;
  MainStationMap station_map_{*this};
  SurfaceMap surfaces_;
  PointIndex middles_index_;
  BoxTree steps_index_;
  std::vector<StepIndex> box_firsts_;  // Box i holds the steps from [i] up to [i + 1].
  size_t spliced_ = 0;  // About how many steps have come or gone since the trees were built.
};

}  // namespace trackd
