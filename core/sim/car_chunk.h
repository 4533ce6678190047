// The unit of a tick's work. Chunks share nothing that they write, so threads can take one each.
#pragma once

#include <cstdint>
#include <span>

#include "core/driver/driving_advice.h"
#include "core/race/progress.h"
#include "core/road/queries/driver_queries.h"

namespace trackd {

// Some cars of one driver, and what the stages have found out about them. The spans run in
// parallel.
struct CarChunk {
  // Few enough that their share of the road stays in the nearest cache from stage to stage.
  static constexpr size_t kMaxCars = 64;

  const DriverQueries* driver = nullptr;
  std::span<std::uint32_t> cars;  // Their indexes in the batch.
  std::span<LocateQuery> located;
  std::span<RoadFrame> frames;      // Empty unless an output needs them.
  std::span<Progress> progress;     // Empty unless kProgress is asked for.
  std::span<RaceOrders> orders;     // Empty unless CarRace::active().
  std::span<DrivingAdvice> advice;  // Empty unless kControls is asked for, with orders or bodies.
};

}  // namespace trackd
