#include "core/road/locate/road_frames.h"

#include <bit>

#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

TEST(RoadFrames, ManyAtOnceHaveTheBitsOfEachAlone) {
  using Bits = std::array<std::uint64_t, sizeof(RoadFrame) / 8>;
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Random random(seed);
    const Road road(AwkwardTrack(random, seed));
    const RouteView route_view = Must(RouteView::Along(road, {.reversed = seed >= 3}));
    std::vector<LocateQuery> cars(1000);
    for (LocateQuery& car : cars) {
      car.place = {static_cast<StepIndex>(random.Below(road.steps().size())),
                   std::clamp(random.Between(-0.1, 1.1), 0.0, 1.0)};
      car.point = SomewhereOn(road, car.place, random, 0.5);
    }
    std::vector<RoadFrame> frames(cars.size());
    RoadFramesAt(route_view, cars, frames);
    for (size_t i = 0; i < cars.size(); ++i) {
      ASSERT_EQ(std::bit_cast<Bits>(frames[i]),
                std::bit_cast<Bits>(RoadFrameAt(route_view, cars[i].place, cars[i].point)));
    }
  }
}

}  // namespace
}  // namespace trackd
