// The entry point to traffic: all the cars, trains and obstacles of a session, whichever client
// reports them. Each client's stream is an owner, which steps its own vehicles and gets back a safe
// speed and a lane for each.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <string>

#include "absl/synchronization/mutex.h"
#include "core/ground/body_set.h"
#include "core/traffic/avoidance/traffic_step.h"

namespace trackd {

// How many bodies a session has at most, on a server that takes this many cars in a batch.
inline size_t MaxBodies(size_t max_batch) { return 4 * max_batch; }

// A body that its client places, and that is no vehicle.
struct PlacedBody {
  Body body;
  bool obstacle = false;
  Vec3 velocity_mps;
};

struct BodyUpdate {
  std::string owner;
  std::vector<PlacedBody> bodies;
  std::vector<BodyId> removed;
  double expires_s = 0;  // By the clock that Expire() is given.
  size_t max_bodies = 0;
};

// What traffic remembers besides its vehicles.
struct SavedTraffic {
  std::vector<BodyUpdate> placed;  // One for each owner.
  std::uint64_t last_seniority = 0;
};

// Thread-safe. Owners take turns, so each step sees the others' latest.
class Traffic {
 public:
  // The vehicles of one stream, which go when this does. Not thread-safe.
  class Owner {
   public:
    Owner(std::shared_ptr<Traffic> traffic, size_t max_bodies);
    Owner(const Owner&) = delete;
    Owner& operator=(const Owner&) = delete;
    ~Owner();

    const Traffic* traffic() const { return traffic_.get(); }

    // Puts these vehicles where they were reported, among all the session's bodies, and gives each
    // its advice or an error. Their ids must differ. The owner's other vehicles stay where they
    // were. Returns how many have an error.
    size_t Step(const Pose& track_pose, std::span<TrafficVehicle* const> traffic_vehicles,
                Workers* workers = nullptr);

    // Passes over ids that are not this owner's.
    void Remove(std::span<const BodyId> ids);

   private:
    std::shared_ptr<Traffic> traffic_;
    size_t max_bodies_;
    std::list<OwnerBodies>::iterator owner_bodies_;
  };

  // A vehicle that has not been reported for this long counts as standing.
  static constexpr double kSilentAfterS = 1;

  // The vehicles of a stream that has sent none for this long are removed. They come back as they
  // were if it goes on.
  static constexpr double kStreamLifetimeS = 10;

  // All or nothing. Returns how many bodies the owner has. It allocates nothing for bodies that the
  // owner has already, with as many colliders.
  absl::StatusOr<size_t> Update(const BodyUpdate& update);

  // Sets traffic's clock. It removes the bodies of the owners whose last update has run out, and
  // deals with the vehicles that have not been reported.
  void Expire(double now_s);

  // All or nothing. NOT_FOUND if an id is no vehicle's.
  absl::Status Hold(std::span<const BodyId> ids, bool held);

  bool IsHeld(BodyId id, bool if_gone) const;

  bool empty() const;

  // Restore() replaces the placed bodies, and what else was saved. There must be no vehicles.
  SavedTraffic Save() const;
  void Restore(SavedTraffic saved);

  // Those that are present. It is the same object for as long as none has changed.
  std::shared_ptr<const BodySet> Bodies();

  // Visits those that are present and whose id is above `after`, in order of id, until `visit`
  // returns false. `visit` may not use this object.
  void List(BodyId after, absl::FunctionRef<bool(const TrafficBody&)> visit) const;

 private:
  struct Lease {
    std::list<OwnerBodies>::iterator owner_bodies;
    double expires_s;
  };

  absl::Status Admit(OwnerBodies& owner_bodies, TrafficVehicle& traffic_vehicle, size_t max_bodies);
  absl::Status CheckUpdate(const BodyUpdate& update, const OwnerBodies* own);
  absl::Status Taken(std::uint32_t slot) const;
  void Remove(const OwnerBodies& owner_bodies, BodyId id);
  void Empty(OwnerBodies& owner_bodies);
  void Settle(const Pose& track_pose);
  void NoteSilence();

  mutable absl::Mutex mutex_;  // Guards all that follows.
  BodyTable table_;
  TrafficStep step_{table_};
  std::list<OwnerBodies> bodies_by_owner_;
  std::map<std::string, Lease> leases_;
  double now_s_ = 0;
  double next_expiry_s_ = kInfinity;  // No lease runs out sooner.
  double silence_noted_s_ = 0;        // When NoteSilence() last ran.
  Pose settled_for_;        // The track's pose, for which placed bodies have their outlines,
  bool unsettled_ = false;  // unless some have changed.
  std::shared_ptr<const BodySet> bodies_;  // Null when out of date.

  // Working memory for Update().
  Body checked_;
  std::vector<std::pair<BodyId, size_t>> updated_ids_;
};

}  // namespace trackd
