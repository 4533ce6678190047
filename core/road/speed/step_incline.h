// Reads the slope and banking under a car off the road, for the vehicle model. Along one step, the
// slope is that of the line's chord, and the road's normal blends from one interface's to the next.
#pragma once

#include "core/road/locate/route_view.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {

class StepIncline {
 public:
  // `vehicle` must outlive this object.
  StepIncline(const RouteView& route_view, StepIndex step, int line, const Vehicle& vehicle)
      : vehicle_(vehicle),
        direction_(DirectionOr(route_view.road().LinePoint(route_view.Exit(step), line) -
                                   route_view.road().LinePoint(route_view.Entry(step), line),
                               {})),
        entry_up_(route_view.road().sections()[route_view.Entry(step)].up),
        exit_up_(route_view.road().sections()[route_view.Exit(step)].up) {}

  // `driven` runs from 0 at the step's entry to 1 at its exit.
  RoadPatch At(double driven, double surface_grip = 1, double dip_per_m = 0) const {
    return RoadPatch::Of(direction_, Lerp(entry_up_, exit_up_, driven), vehicle_, surface_grip,
                         dip_per_m);
  }

 private:
  const Vehicle& vehicle_;
  Vec3 direction_;
  Vec3 entry_up_;
  Vec3 exit_up_;
};

}  // namespace trackd
