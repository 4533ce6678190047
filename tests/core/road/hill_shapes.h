// Roads with humps and zones, for the tests of load, surfaces and jumps.
#pragma once

#include <functional>
#include <numbers>

#include "core/road/queries/guide.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {

using HeightAt = std::function<double(double z)>;

// A straight along +Z, with an interface every `spacing_m`. Interface 1 is at z = 0.
inline Track StraightWithHeights(double length_m, double spacing_m, const HeightAt& height_m,
                                 double width_m = 10) {
  std::vector<Vec3> points;
  for (int i = 0; i * spacing_m <= length_m; ++i)
    points.push_back({0, height_m(i * spacing_m), i * spacing_m});
  return OpenTrack(points, width_m);
}

// One wave of a cosine. At its top the curvature is 2 pi^2 height / length^2.
inline HeightAt Hump(double top_z, double height_m, double length_m) {
  return [=](double z) {
    const double turn = std::clamp((z - top_z) / length_m, -0.5, 0.5);
    return height_m / 2 * (1 + std::cos(2 * std::numbers::pi * turn));
  };
}

inline ZoneId LayZone(Track& track, std::uint64_t first, std::uint64_t last, Zone zone) {
  zone.id = track.NewZoneId();
  zone.first = InterfaceId{first};
  zone.last = InterfaceId{last};
  track.WriteZones({&zone, 1});
  return zone.id;
}

inline void LimitSpeedAt(Track& track, std::uint64_t id, double speed_mps) {
  Alter(track, id, [&](Interface& iface) {
    iface.nodes[0].max_speed_mps = speed_mps;
    iface.radius_m = 0;
  });
}

inline Vehicle DraglessGt() {
  Vehicle vehicle = Must(FindVehicle("gt"));
  vehicle.drag_per_m = 0;
  return vehicle;
}

}  // namespace trackd
