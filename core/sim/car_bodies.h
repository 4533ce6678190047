// The traffic stage of a tick. A car that is a "body" has a size and a speed, so the other cars of
// its session see it, and it is told how fast to go and which lane to take among them.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "core/base/capacity.h"
#include "core/base/workers.h"
#include "core/driver/driving_advice.h"
#include "core/sim/batch/car_batch.h"
#include "core/traffic/avoidance/traffic.h"

namespace trackd {

// Remembers one caller's bodies from tick to tick, and takes them out of traffic when it is
// destroyed. A tick calls Place(), Brief(), Step() and EndTick(), in that order. Not thread-safe.
class CarBodies {
 public:
  explicit CarBodies(size_t max_bodies) : max_bodies_(max_bodies) {}

  void Forget(std::span<const std::uint64_t> ids);

  // Lines the batch's bodies up with what is remembered of them, and takes the cars that have
  // stopped being bodies out of `traffic`. It passes over the cars in `faults`, and adds those
  // whose values are bad. `batch` and `drivers`, which are by car, must last until EndTick().
  void Place(const std::shared_ptr<Traffic>& traffic, const CarBatch& batch,
             std::span<const DriverQueries* const> drivers, CarFaults& faults);

  // Tells traffic where a car is, and what the earlier stages ask of it. Each car that has no fault
  // must be told once. This does much of the work, and different cars may be told at once. `intent`
  // must last until Step().
  void Brief(size_t car, const LocateQuery& located, double target_mps, const RaceOrders& orders,
             const RacerIntent& intent);

  // Starts to fetch the memory that Brief() will need for this car.
  void Foresee(size_t car) const {
    if (const TrafficVehicle* vehicle = VehicleOf(car)) vehicle->PrefetchRest();
  }

  // Advises the placed bodies among all of the session's. Adds to `faults` those that traffic
  // refuses, as when another caller has the id.
  void Step(Workers* workers, CarFaults& faults);

  // What traffic asks of the car's driver. For a racer, that leaves out its rivals.
  DrivingAdvice AdviceFor(size_t car) const;

  // Null unless the car is a racer that is present, and has no fault.
  const Rival* RacerOf(size_t car) const;

  // Of such a racer, in order of ahead_m. `room` is working space, which the result may point to.
  std::span<const Rival> RivalsOf(size_t car, std::array<Rival, kMaxRivals>& room) const;

  // Sets or resets `state.body`, for a car of any batch.
  void SaveCar(std::uint64_t id, CarState& state) const;

  // Lets go of all that refers to the batch.
  void EndTick();

  // Whether this tick has no bodies.
  bool empty() const { return vehicles_.empty(); }

  // Null if the car is no body or has a fault.
  const TrafficVehicle* VehicleOf(size_t car) const {
    return empty() || by_car_[car] == nullptr ? nullptr : &by_car_[car]->vehicle;
  }

  // The hint to locate a car from. That is its own `hint`, unless a switch changed when it was too
  // near to follow: then it must be found on the arm that it has kept to.
  std::uint64_t StartingHint(size_t car, std::uint64_t hint) const;

 private:
  struct Car {
    explicit Car(BodyId id) : vehicle(id) {}

    TrafficState state;
    TrafficVehicle vehicle;
  };

  absl::Status CheckCar(size_t car) const;
  Car& CarFor(size_t car);
  Car* PlaceCar(size_t car, CarFaults& faults);  // Null if it is no body, or has a fault.

  size_t max_bodies_;
  std::optional<Traffic::Owner> owner_;
  absl::node_hash_map<BodyId, Car> cars_;

  // These two are kept, so that a batch with the same cars as the last needs no look-up.
  std::vector<Car*> by_car_;
  std::vector<std::uint64_t> ids_;  // Of those cars.

  // For the tick under way.
  const CarBatch* batch_ = nullptr;
  std::span<const DriverQueries* const> drivers_;
  std::vector<TrafficVehicle*> vehicles_;
  std::vector<std::uint64_t> gone_;
  std::vector<BodyId> forgotten_;
  Capacity::Share large_batch_turn_;
};

}  // namespace trackd
