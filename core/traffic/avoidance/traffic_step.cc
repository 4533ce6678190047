// One step of an owner's vehicles.
#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/traffic/avoidance/passing.h"
#include "core/traffic/avoidance/rivals.h"
#include "core/traffic/avoidance/traffic.h"

namespace trackd {
namespace {

// Bounds the work on a heap of vehicles. One that has this many is told to stand.
constexpr size_t kMaxNeighbours = 512;

constexpr size_t kCrowd = 32;

// A step holds the session's traffic lock, and its time goes by this: for each vehicle, its strokes
// times its neighbours.
absl::Status CheckCrowding(size_t crowding) {
  constexpr size_t kMaxCrowding = 200'000'000;
  if (crowding <= kMaxCrowding) return absl::OkStatus();
  return Error(reason::kLimitExceeded,
               "too many vehicles are in each other's way to be advised in one step; spread them "
               "out, or give them lower speeds or fewer colliders");
}

struct Advised {
  TrafficVehicle* traffic_vehicle;
  TrafficBody* traffic_body;
  size_t first;  // Of its neighbours.
  size_t count;
};

}  // namespace

void Traffic::Resolve(OwnerBodies& owner_bodies, const Pose& track_pose,
                      std::span<TrafficVehicle> traffic_vehicles) {
  std::vector<const OwnerBodies*> nearby;
  owner_bodies.Settle(track_pose);
  for (OwnerBodies& other : bodies_by_owner_) {
    other.Settle(track_pose);
    if (Overlap(other.bounds(), owner_bodies.bounds())) nearby.push_back(&other);
  }
  std::vector<Advised> all;
  std::vector<TrafficBody*> traffic_bodies;
  std::vector<const TrafficBody*> found;
  size_t crowding = 0;
  all.reserve(traffic_vehicles.size());
  traffic_bodies.reserve(traffic_vehicles.size());
  for (TrafficVehicle& traffic_vehicle : traffic_vehicles) {
    if (!traffic_vehicle.status.ok()) continue;
    TrafficBody* const traffic_body = traffic_bodies.emplace_back(Find(traffic_vehicle.id()));
    CheckInterruptionSometimes();
    const size_t first = found.size();
    for (const OwnerBodies* other : nearby)
      other->Find(*traffic_body, first + kMaxNeighbours, found);
    all.push_back({&traffic_vehicle, traffic_body, first, found.size() - first});
    crowding += all.back().count * (traffic_body->outline.strokes().size() +
                                    traffic_body->ghost.outline().strokes().size());
  }
  InterruptUnless([&] { return CheckCrowding(crowding); });
  const auto neighbours = [&](const Advised& one) {
    // An interrupted stream ends, and its vehicles go with it. A crowd is what takes long.
    if (one.count >= kCrowd) CheckInterruption();
    return Neighbours(found).subspan(one.first, one.count);
  };

  for (const Advised& one : all) {
    TrafficBody& traffic_body = *one.traffic_body;
    if (!traffic_body.present)
      traffic_body.present = HasRoomToAppear(traffic_body, neighbours(one));
    if (traffic_body.present && traffic_body.seniority == 0)
      traffic_body.seniority = ++last_seniority_;
  }
  for (Advised& one : all) {
    if (one.traffic_body->behaviour == Behaviour::kCareful) continue;
    one.count = 0;
    if (one.traffic_body->behaviour == Behaviour::kRacing)
      FindRivals(*one.traffic_vehicle, *one.traffic_body, bodies_by_owner_);
  }
  for (const Advised& one : all) {
    if (one.traffic_body->present) HeedBodies(*one.traffic_body, neighbours(one));
  }
  for (const Advised& one : all) {
    if (one.traffic_body->present)
      ChooseLane(*one.traffic_vehicle, *one.traffic_body, neighbours(one));
  }
  for (const Advised& one : all) {
    if (one.traffic_body->present) HeedGhosts(*one.traffic_body, neighbours(one));
    if (one.count == kMaxNeighbours) one.traffic_body->room_m = 0;
    Advise(*one.traffic_body, one.traffic_vehicle->traffic_state().eases);
    one.traffic_vehicle->Heed(*one.traffic_body);
  }
  FindStandstills(traffic_bodies);
  for (const Advised& one : all)
    one.traffic_vehicle->advice.hindrance = one.traffic_body->advice.hindrance;
}

// Each vehicle that waits does so for one other. It is stuck if that chain comes round on itself,
// or ends at a train that has run out of line.
void Traffic::FindStandstills(std::span<TrafficBody* const> traffic_bodies) {
  absl::flat_hash_map<const TrafficBody*, bool> stuck;
  std::vector<const TrafficBody*> chain;
  for (TrafficBody* const traffic_body : traffic_bodies) {
    if (traffic_body->advice.hindrance != Hindrance::kYielding || !Waits(*traffic_body)) continue;
    bool is_stuck = false;
    chain.clear();
    for (const TrafficBody* at = traffic_body; at != nullptr && at->is_vehicle && Waits(*at);
         at = Find(at->advice.yields_to)) {
      // What is on the chain now counts as stuck, for the case that it comes up again.
      const auto [entry, is_new] = stuck.try_emplace(at, true);
      if (is_new) chain.push_back(at);
      is_stuck = is_new ? at->advice.hindrance == Hindrance::kDeadEnd : entry->second;
      if (!is_new) break;
    }
    for (const TrafficBody* link : chain) stuck[link] = is_stuck;
    if (is_stuck) traffic_body->advice.hindrance = Hindrance::kStandstill;
  }
}

}  // namespace trackd
