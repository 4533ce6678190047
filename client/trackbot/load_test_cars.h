// Cars for a load test, whose moves cost the client next to nothing.
#pragma once

#include <vector>

#include "core/road/locate/road.h"
#include "trackd/v1/cars.pb.h"

namespace trackd {

// The cars are anywhere between the main path's walls, in no order. Each goes on for a second at up
// to `top_speed_mps`, and then back the same way, again and again.
class LoadTestCars {
 public:
  // The main path must not be empty.
  LoadTestCars(const Road& road, const Pose& pose, size_t cars, double top_speed_mps,
               std::uint64_t seed);

  // The cars' x, y and z in the next tick.
  std::span<const double> Next();

  // Gives `batch` those.
  void Next(v1::CarBatch& batch);

  // Where each faces at first.
  std::span<const double> forwards() const { return forwards_; }

 private:
  static constexpr size_t kTicks = 60;

  std::vector<double> positions_;  // By tick, and then by car.
  std::vector<double> forwards_;
  size_t tick_ = 0;
};

}  // namespace trackd
