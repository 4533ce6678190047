// The entry point to traffic: all the cars, trains and obstacles of a session, whichever client
// reports them. Each client's stream is an owner, which steps its own vehicles and gets back a safe
// speed and a lane for each.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "core/ground/body_set.h"
#include "core/traffic/bodies/owner_bodies.h"
#include "core/traffic/bodies/traffic_vehicle.h"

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

    // Puts these vehicles where they now are, among all the session's bodies, and gives each its
    // advice or an error. Their ids must differ. The owner's other vehicles stay as they were.
    void Step(const Pose& track_pose, std::span<TrafficVehicle> traffic_vehicles);

    // Passes over ids that are not this owner's.
    void Remove(std::span<const BodyId> ids);

   private:
    std::shared_ptr<Traffic> traffic_;
    size_t max_bodies_;
    std::list<OwnerBodies>::iterator owner_bodies_;
  };

  // All or nothing. Returns how many bodies the owner has.
  absl::StatusOr<size_t> Update(BodyUpdate update);

  // Removes the bodies of the owners whose last update has run out.
  void Expire(double now_s);

  // All or nothing. NOT_FOUND if an id is no vehicle's.
  absl::Status Hold(std::span<const BodyId> ids, bool held);

  bool IsHeld(BodyId id) const;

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
  struct BodyLocation {
    OwnerBodies* owner_bodies;
    std::uint32_t index;
    size_t bytes = 0;  // The body's, when it was put there.
  };
  struct Lease {
    std::list<OwnerBodies>::iterator owner_bodies;
    double expires_s;
  };

  absl::Status Admit(OwnerBodies& owner_bodies, TrafficVehicle& traffic_vehicle, size_t max_bodies)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Put(OwnerBodies& owner_bodies, TrafficBody traffic_body)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Remove(const OwnerBodies& owner_bodies, BodyId id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void RemoveOwner(std::list<OwnerBodies>::iterator owner_bodies)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  TrafficBody* Find(BodyId id) const ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  void Resolve(OwnerBodies& owner_bodies, const Pose& track_pose,
               std::span<TrafficVehicle> traffic_vehicles) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void FindStandstills(std::span<TrafficBody* const> traffic_bodies)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  mutable absl::Mutex mutex_;
  std::list<OwnerBodies> bodies_by_owner_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<BodyId, BodyLocation> locations_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, Lease> leases_ ABSL_GUARDED_BY(mutex_);
  double next_expiry_s_ ABSL_GUARDED_BY(mutex_) = kInfinity;  // None expires sooner.
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;                  // Of all bodies.
  std::uint64_t last_seniority_ ABSL_GUARDED_BY(mutex_) = 0;
  std::shared_ptr<const BodySet> bodies_ ABSL_GUARDED_BY(mutex_);  // Null when out of date.
};

}  // namespace trackd
