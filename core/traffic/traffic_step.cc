// One step of an owner's vehicles.
#include "core/errors/errors.h"
#include "core/errors/interruption.h"
#include "core/traffic/passing.h"
#include "core/traffic/traffic.h"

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
  Motorist* motorist;
  Mover* mover;
  size_t first;  // Of its neighbours.
  size_t count;
};

}  // namespace

void Traffic::Resolve(Pack& pack, const Pose& track_pose, std::span<Motorist> motorists) {
  std::vector<const Pack*> near;
  pack.Settle(track_pose);
  for (Pack& other : packs_) {
    other.Settle(track_pose);
    if (Overlap(other.bounds(), pack.bounds())) near.push_back(&other);
  }
  std::vector<Advised> all;
  std::vector<Mover*> movers;
  std::vector<const Mover*> found;
  size_t crowding = 0;
  all.reserve(motorists.size());
  movers.reserve(motorists.size());
  for (Motorist& motorist : motorists) {
    if (!motorist.status.ok()) continue;
    Mover* const mover = movers.emplace_back(Find(motorist.id()));
    CheckInterruptionSometimes();
    const size_t first = found.size();
    for (const Pack* other : near) other->Find(*mover, first + kMaxNeighbours, found);
    all.push_back({&motorist, mover, first, found.size() - first});
    crowding += all.back().count *
                (mover->outline.strokes().size() + mover->ghost.outline().strokes().size());
  }
  InterruptUnless([&] { return CheckCrowding(crowding); });
  const auto neighbours = [&](const Advised& one) {
    // An interrupted stream ends, and its vehicles go with it. A crowd is what takes long.
    if (one.count >= kCrowd) CheckInterruption();
    return Neighbours(found).subspan(one.first, one.count);
  };

  for (const Advised& one : all) {
    Mover& mover = *one.mover;
    if (!mover.present) mover.present = HasRoomToAppear(mover, neighbours(one));
    if (mover.present && mover.seniority == 0) mover.seniority = ++last_seniority_;
  }
  for (const Advised& one : all) {
    if (one.mover->present) HeedBodies(*one.mover, neighbours(one));
  }
  for (const Advised& one : all) {
    if (one.mover->present) ChooseLane(*one.motorist, *one.mover, neighbours(one));
  }
  for (const Advised& one : all) {
    if (one.mover->present) HeedGhosts(*one.mover, neighbours(one));
    if (one.count == kMaxNeighbours) one.mover->room_m = 0;
    Advise(*one.mover, one.motorist->conduct().eases);
    one.motorist->Heed(*one.mover);
  }
  FindStandstills(movers);
  for (const Advised& one : all) one.motorist->advice.hindrance = one.mover->advice.hindrance;
}

// Each vehicle that waits does so for one other. It is stuck if that chain comes round on itself,
// or ends at a train that has run out of line.
void Traffic::FindStandstills(std::span<Mover* const> movers) {
  absl::flat_hash_map<const Mover*, bool> stuck;
  std::vector<const Mover*> chain;
  for (Mover* const mover : movers) {
    if (mover->advice.hindrance != Hindrance::kYielding || !Waits(*mover)) continue;
    bool is_stuck = false;
    chain.clear();
    for (const Mover* at = mover; at != nullptr && at->is_vehicle && Waits(*at);
         at = Find(at->advice.yields_to)) {
      // What is on the chain now counts as stuck, for the case that it comes up again.
      const auto [entry, is_new] = stuck.try_emplace(at, true);
      if (is_new) chain.push_back(at);
      is_stuck = is_new ? at->advice.hindrance == Hindrance::kDeadEnd : entry->second;
      if (!is_new) break;
    }
    for (const Mover* link : chain) stuck[link] = is_stuck;
    if (is_stuck) mover->advice.hindrance = Hindrance::kStandstill;
  }
}

}  // namespace trackd
