#include "core/traffic/avoidance/standstills.h"

#include <algorithm>

namespace trackd {
namespace {

// Null if none can end the circle.
TrafficBody* ChooseFirst(std::span<TrafficBody* const> circle) {
  TrafficBody* first = nullptr;
  for (TrafficBody* const vehicle : circle) {
    if (vehicle->goes_first) continue;
    if (first == nullptr ||
        (vehicle->limit.for_ghost != first->limit.for_ghost ? vehicle->limit.for_ghost
                                                            : vehicle->OlderThan(*first)))
      first = vehicle;
  }
  return first;
}

}  // namespace

bool Waits(const TrafficBody& vehicle) {
  const Advice& advice = vehicle.advice;
  return vehicle.is_vehicle && Stands(vehicle) &&
         (advice.speed_mps < CreepingMps(vehicle) ||
          (vehicle.behaviour == Behaviour::kRacing && advice.yields_to != kNoBody &&
           advice.yields_to != vehicle.limit.by));
}

void Standstills::Follow(TrafficBody& vehicle, const BodyTable& bodies) {
  ++visit_;
  chain_.clear();
  bool stuck = false;
  for (TrafficBody* at = &vehicle; at != nullptr && Waits(*at);
       at = bodies.Find(at->advice.yields_to)) {
    if (at->visit == visit_) {
      TrafficBody* const first = ChooseFirst({std::ranges::find(chain_, at), chain_.end()});
      stuck = first == nullptr;
      if (first != nullptr) first->chosen = true;
      break;
    }
    if (at->visit >= first_visit_) {
      stuck = at->stuck;
      break;
    }
    at->visit = visit_;
    at->chosen = false;
    chain_.push_back(at);
    stuck = at->advice.hindrance == Hindrance::kDeadEnd;
  }
  for (TrafficBody* const link : chain_) link->stuck = stuck;
}

}  // namespace trackd
