// The unit of a tick's work. Chunks share nothing that they write, so threads can take one each.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "core/driver/driving_advice.h"
#include "core/race/timing/progress.h"
#include "core/road/queries/driver_queries.h"

namespace trackd {

// Some cars whose drivers differ at most in skill and style, and what the stages have found out
// about them. The spans from `cars` to `advice` run in parallel.
struct CarChunk {
  // Few enough that their share of the road stays in the nearest cache from stage to stage.
  static constexpr size_t kMaxCars = 64;

  // Whether their skills may differ.
  bool mixed() const { return !drivers_by_car.empty(); }

  // The queries of `cars[i]`, with its own skill.
  const DriverQueries& DriverOf(size_t i) const {
    return mixed() ? *drivers_by_car[cars[i]] : *driver;
  }

  // Each car's own, where it is located.
  std::array<double, kMaxCars> TargetSpeedsMps() const {
    std::array<double, kMaxCars> targets_mps;
    if (!mixed()) {
      driver->TargetSpeeds(located, targets_mps);
      return targets_mps;
    }
    std::array<double, kMaxCars> skills;
    for (size_t i = 0; i < cars.size(); ++i) skills[i] = skills_by_car[cars[i]];
    driver->TargetSpeeds(located, std::span(skills).first(cars.size()), targets_mps);
    return targets_mps;
  }

  const DriverQueries* driver = nullptr;  // For all that does not depend on skill.
  std::span<std::uint32_t> cars;          // Their indexes in the batch.
  std::span<LocateQuery> located;
  std::span<RoadFrame> frames;      // Empty unless an output needs them.
  std::span<Progress> progress;     // Empty unless kProgress is asked for.
  std::span<RaceOrders> orders;     // Empty unless CarRace::active().
  std::span<DrivingAdvice> advice;  // Empty unless kControls is asked for, with orders or bodies.

  // These two are by index in the batch, and are empty unless the chunk is mixed.
  std::span<const DriverQueries* const> drivers_by_car;
  std::span<const double> skills_by_car;

  size_t thread = 0;  // As Workers::Task has it, for the stage that is running.
};

}  // namespace trackd
