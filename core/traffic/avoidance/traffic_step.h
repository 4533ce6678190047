// One step of an owner's vehicles among all the bodies of a session. It has these stages:
//
//   1. Each vehicle writes its body and its ghost.
//   2. New vehicles are admitted, and those that wait for room appear if there is some.
//   3. Each vehicle finds its neighbours, its advice, and any change of lane that it wants.
//   4. Changes of lane are granted, at most one among neighbours, and standstills are sought.
//
// Stages 1 and 3 are shared among threads. No vehicle reads there what another writes there, so the
// result is the same for any number. Stages 2 and 4 run on one thread, and touch few vehicles.
#pragma once

#include <atomic>
#include <deque>

#include "core/base/workers.h"
#include "core/traffic/avoidance/passing.h"
#include "core/traffic/avoidance/standstills.h"

namespace trackd {

// It keeps only working memory and the last seniority. Not thread-safe.
class TrafficStep {
 public:
  // Gives a vehicle a slot of its owner's, or else returns why not.
  using Admission = absl::FunctionRef<absl::Status(TrafficVehicle&)>;

  explicit TrafficStep(BodyTable& bodies) : bodies_(bodies) {}

  // Returns how many it has refused.
  size_t Run(OwnerBodies& owner, std::span<TrafficVehicle* const> vehicles, double now_s,
             Admission admit, Workers* workers);

  std::uint64_t last_seniority = 0;

 private:
  // What is left to do for a vehicle on one thread.
  enum Mark : std::uint8_t {
    kToAdmit = 1,
    kToLink = 2,
    kToAppear = 4,
    kRefused = 8,
    kChangesLane = 16,
    kWaits = 32,
  };

  struct alignas(64) ThreadMemory {
    std::vector<const TrafficBody*> neighbours;
    LaneTrial trial;
  };

  template <typename Work>
  void MarkEach(const OwnerBodies& owner, std::span<TrafficVehicle* const> vehicles,
                Workers* workers, const Work& work);
  std::uint8_t Publish(const TrafficVehicle& vehicle, double now_s);
  void Appear(TrafficBody& body);
  std::uint8_t Resolve(size_t index, TrafficVehicle& vehicle, ThreadMemory& memory);
  void NoteCrowd(size_t neighbours, const TrafficBody& body);
  void ChangeLane(TrafficVehicle& vehicle, const LanePlan& plan);
  void EndWaiting(TrafficVehicle& vehicle);

  BodyTable& bodies_;
  std::vector<std::uint8_t> marks_;  // By vehicle.
  std::vector<LanePlan> plans_;      // Likewise, where one changes lane.
  std::deque<ThreadMemory> memories_;
  std::atomic<size_t> crowding_ = 0;
  std::uint64_t steps_ = 0;
  Standstills standstills_;
};

}  // namespace trackd
