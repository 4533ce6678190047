// The parts of a map that show what the road is made of: kerbs, run-off, zones and the weather.
// Each draws nothing if the track has none.
#pragma once

#include <functional>

#include "core/formats/svg/svg_canvas.h"
#include "core/road/locate/road.h"

namespace trackd {

// The road and the canvas must outlive it.
class SvgSurfaces {
 public:
  SvgSurfaces(const Road& road, SvgCanvas& canvas, std::function<Pixel(const Vec3&)> pixel_of)
      : road_(road), canvas_(canvas), pixel_of_(std::move(pixel_of)) {}

  void DrawEdges() const;
  void DrawZones() const;

  // Those of the first zones, as far as they do not cover each other.
  void DrawZoneLabels() const;

  // One row from its top left corner, with the weather above it.
  void DrawKey(const Pixel& corner) const;

 private:
  const Road& road_;
  SvgCanvas& canvas_;
  std::function<Pixel(const Vec3&)> pixel_of_;
};

}  // namespace trackd
