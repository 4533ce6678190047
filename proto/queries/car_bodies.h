// The cars of a Drive stream that are bodies.
#pragma once

#include "absl/container/node_hash_map.h"
#include "core/traffic/avoidance/traffic.h"
#include "proto/queries/car_batch.h"

namespace trackd {

using CarFaults = std::map<std::uint32_t, absl::Status>;

// What is kept about them from batch to batch. Not thread-safe.
class CarBodies {
 public:
  explicit CarBodies(size_t max_bodies) : max_bodies_(max_bodies) {}

  void Forget(std::span<const std::uint64_t> ids);

  // Puts the batch's sound cars in `traffic`, or takes them out, and adds to `faults` those that it
  // cannot. `pilots`, by driver, and `batch` must last until Write() has been called.
  void Step(const std::shared_ptr<Traffic>& traffic, const CarBatch& batch,
            std::span<const std::optional<DriverQueries>> queries_by_driver, Fleet& fleet,
            CarFaults& faults);

  // Adds to answers that are whole but for the bodies' part.
  void Write(const CarBatch& batch, v1::CarAnswers& answers);

 private:
  absl::Status Add(const CarBatch& batch, int car, const DriverQueries& driver_queries,
                   std::uint64_t hint);
  void WriteTrailers(const CarBatch& batch, v1::CarAnswers& answers) const;

  size_t max_bodies_;
  std::optional<Traffic::Owner> owner_;
  absl::node_hash_map<BodyId, TrafficState> traffic_states_;
  std::vector<TrafficVehicle> traffic_vehicles_;  // Of the batch under way,
  std::vector<int> cars_;                         // and their indexes in it.
  size_t batch_bytes_ = 0;                        // Of `motorists_`.
};

}  // namespace trackd
