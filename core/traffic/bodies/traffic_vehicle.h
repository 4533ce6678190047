// One vehicle's own side of traffic. Its owner keeps it from step to step, reports its position and
// speed, passes it to Traffic::Owner::Step(), and reads its advice.
#pragma once

#include "core/road/locate/locate.h"
#include "core/traffic/bodies/traffic_body.h"

namespace trackd {

// What the owner of a car knows of it. Directions are in world space.
struct CarSighting {
  LocateQuery located;  // By DriverQueries::Locate().
  Vec3 forward;         // At any length.
  double speed_mps = 0;
  std::optional<Vec3> velocity_mps;  // Else it moves the way that it faces.
  double time_s = 0;
  std::optional<double> target_mps;  // Of its driver there, if that has been looked up.
};

// What a vehicle is asked to do, whatever the traffic.
struct VehicleOrders {
  double halt_m = kInfinity;  // It is to stop there,
  std::optional<double> halt_t;
  bool halts_for_good = false;  // and will not go on.
  double most_speed_mps = kInfinity;
  bool may_overtake = true;
};

inline constexpr RacerIntent kNoIntent;

// All that it keeps between steps, but for its TrafficState, is there only to save time.
class TrafficVehicle {
 public:
  explicit TrafficVehicle(BodyId id) : id_(id) {}
  TrafficVehicle(const TrafficVehicle&) = delete;
  TrafficVehicle& operator=(const TrafficVehicle&) = delete;

  // Sets aside the memory that it needs at any usual speed.
  void Reserve() { ghost_.Reserve(80); }

  // Each of these two starts a step, and takes no lock. What it refers to must last until the
  // results have been read. This is for a car that its client moves.
  void Report(const DriverQueries& driver_queries, const BodyKind& kind,
              const CarSighting& sighting, TrafficState& traffic_state);

  // This is for a train, which is on its line at `place`.
  void Report(const DriverQueries& driver_queries, const BodyKind& kind, const Place& place,
              double speed_mps, double time_s, const Showing& showing, TrafficState& traffic_state);

  BodyId id() const { return id_; }
  const PlannedPath& planned_path() const { return *planned_path_; }
  const Stance& stance() const { return stance_; }  // In track space.
  const Ghost& ghost() const { return ghost_; }
  TrafficState& traffic_state() const { return *traffic_state_; }
  Lane lane() const { return off_line_ ? Lane::kChosen : traffic_state_->plan.lane; }

  // The cars that are to be seen, from first_car() on, in track space.
  std::span<const CarPlace> cars() const { return convoy_.cars; }
  int first_car() const { return convoy_.first_car; }

  // Roughly, with its body.
  size_t MemoryBytes() const;

  // Each starts to fetch memory that a step will need. The second needs that of the first.
  void PrefetchSelf() const { PrefetchBytes(this, sizeof(*this)); }
  void PrefetchRest() const { ghost_.Prefetch(); }

  // The rest of the functions are for the step.
  void Publish(TrafficBody& body) const;

  // Gives `body` this ghost, which is the vehicle's own or one that it tries.
  void Publish(const Ghost& ghost, const LanePlan& plan, TrafficBody& body) const;

  void Adopt(const LanePlan& plan);

  // Keeps what the step has made of its body.
  void Heed(const TrafficBody& advised);

  // Its owner sets these for each step.
  VehicleOrders orders;
  bool resumes = false;  // It may take its id from another owner.
  Outline approach;      // For a train: see TrafficBody::sweep.

  // The step sets these.
  absl::Status status;  // Why it was not advised.
  Advice advice;
  std::uint32_t slot = kNone;  // Where its body was last kept.
  std::vector<Rival> rivals;   // Of a racer. The first is the racer itself.

  const RacerIntent* intent = &kNoIntent;  // Its owner sets it, for a racer.

 private:
  // What its body says of the road under it. That is read while it is still in the processor's
  // cache from locating the vehicle.
  struct RoadHere {
    PathId path{};
    bool on_branch = false;
    std::uint64_t stations = 0;
    double lap_m = 0;
    double width_m = 0;
    double lateral_m = 0;
    Vec3 up;
  };

  void ReadRoad();

  // Counts down what is remembered in distances.
  void Advance(double moved_m, double time_s);
  void UpdateGhost();

  BodyId id_;
  TrafficState* traffic_state_ = nullptr;
  bool is_train_ = false;
  bool has_sunk_ = false;
  bool off_line_ = false;  // A racer was, when it was reported.
  double tick_s_ = 0;
  Stance stance_;
  Vec3 velocity_mps_;
  RoadHere road_;
  std::optional<PlannedPath> planned_path_;
  Convoy convoy_;
  Ghost ghost_;
};

}  // namespace trackd
