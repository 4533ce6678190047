// One frame is a chain of three square roots and divisions, on which a processor would mostly wait.
// So each link is a loop over several cars, which a compiler also does two or more at a time.
#include "core/road/locate/road_frames.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace trackd {
namespace {

constexpr size_t kFramesAtOnce = 16;

using FrameValues = std::array<double, kFramesAtOnce>;

struct FrameVectors {
  Vec3 operator[](size_t i) const { return {x[i], y[i], z[i]}; }

  void Set(size_t i, const Vec3& v) {
    x[i] = v.x;
    y[i] = v.y;
    z[i] = v.z;
  }

  // As DirectionOr() does, for those that are not too short. It lowers `shortest` to their lengths.
  void Normalize(FrameValues& shortest) {
    for (size_t i = 0; i < kFramesAtOnce; ++i) {
      const double length = Length((*this)[i]);
      shortest[i] = std::min(shortest[i], length);
      Set(i, (*this)[i] * (1 / length));
    }
  }

  FrameValues x;
  FrameValues y;
  FrameValues z;
};

void SomeRoadFramesAt(const RouteView& route_view, std::span<const LocateQuery, kFramesAtOnce> cars,
                      std::span<RoadFrame, kFramesAtOnce> frames) {
  const Road& road = route_view.road();
  const std::span steps = road.steps();
  const std::span middles = road.middles();
  const std::span sections = road.sections();
  FrameVectors direction;
  FrameVectors up;
  FrameVectors right;
  FrameVectors offset;
  FrameValues shortest;
  for (size_t i = 0; i < kFramesAtOnce; ++i) {
    const Step& step = steps[cars[i].place.step];
    const double share = cars[i].place.share;
    direction.Set(i, middles[step.to] - middles[step.from]);
    offset.Set(i, cars[i].point - Lerp(middles[step.from], middles[step.to], share));
    up.Set(i, Lerp(sections[step.from].up, sections[step.to].up, share));
    shortest[i] = std::min(share, 1 - share);
  }
  direction.Normalize(shortest);
  up.Normalize(shortest);
  for (size_t i = 0; i < kFramesAtOnce; ++i) right.Set(i, Cross(up[i], direction[i]));
  right.Normalize(shortest);
  for (size_t i = 0; i < kFramesAtOnce; ++i) {
    const Vec3 normal = Cross(direction[i], right[i]);
    frames[i] = {direction[i],          right[i], normal, up[i], Dot(offset[i], right[i]),
                 Dot(offset[i], normal)};
  }
  // Corners, and steps that have no direction, are the exceptions.
  for (size_t i = 0; i < kFramesAtOnce; ++i) {
    if (shortest[i] <= 1e-12) frames[i] = RoadFrameAt(route_view, cars[i].place, cars[i].point);
  }
}

}  // namespace

void RoadFramesAt(const RouteView& route_view, std::span<const LocateQuery> cars,
                  std::span<RoadFrame> frames) {
  size_t done = 0;
  for (; done + kFramesAtOnce <= cars.size(); done += kFramesAtOnce) {
    SomeRoadFramesAt(route_view, cars.subspan(done).first<kFramesAtOnce>(),
                     frames.subspan(done).first<kFramesAtOnce>());
  }
  for (; done < cars.size(); ++done)
    frames[done] = RoadFrameAt(route_view, cars[done].place, cars[done].point);
}

}  // namespace trackd
