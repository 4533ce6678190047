#include "client/trackbot/load_test_cars.h"

#include <random>

#include "client/trackbot/metronome.h"
#include "core/road/locate/road_frame.h"

namespace trackd {

LoadTestCars::LoadTestCars(const Road& road, const Pose& pose, size_t cars, double top_speed_mps,
                           std::uint64_t seed)
    : positions_(kTicks * cars * 3), forwards_(cars * 3) {
  const RouteView route_view = *RouteView::Along(road, {.ignores_switches = true});
  const PathLayout& main = road.paths()[0];
  std::mt19937_64 random(seed);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const auto write = [](const Vec3& v, double* at) {
    std::ranges::copy(std::array{v.x, v.y, v.z}, at);
  };
  for (size_t car = 0; car < cars; ++car) {
    const Place start = route_view.Advance({main.first_step, 0}, between(0, main.length_m)).place;
    const double across = between(-1, 1);
    const double speed_mps = between(0.25, 1) * top_speed_mps;
    write(Rotate(pose.rotation, RoadFrameAt(route_view, start, road.MiddleAt(start)).direction),
          &forwards_[car * 3]);
    for (size_t tick = 0; tick < kTicks; ++tick) {
      const Place at =
          route_view.Advance(start, speed_mps * kTickS * static_cast<double>(tick)).place;
      // A car's middle is about a twentieth of the road's width above it.
      const Vec3 half = road.HalfAt(at);
      const Vec3 above = kUp * std::min(0.5, Length(half) / 10);
      write(pose.ToWorld(road.MiddleAt(at) + half * across + above),
            &positions_[(tick * cars + car) * 3]);
    }
  }
}

std::span<const double> LoadTestCars::Next() {
  const size_t phase = tick_++ % (2 * kTicks - 2);
  const size_t tick = phase < kTicks ? phase : 2 * kTicks - 2 - phase;
  return std::span(positions_).subspan(tick * forwards_.size(), forwards_.size());
}

void LoadTestCars::Next(v1::CarBatch& batch) {
  const std::span<const double> positions = Next();
  batch.mutable_positions()->Resize(static_cast<int>(positions.size()), 0);
  std::ranges::copy(positions, batch.mutable_positions()->mutable_data());
}

}  // namespace trackd
