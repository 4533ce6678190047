// One vehicle's input to a traffic step, and its result. The caller makes one for each car from its
// position and speed, passes them to Traffic::Owner::Step(), and reads each one's advice.
#pragma once

#include "core/traffic/bodies/convoy.h"
#include "core/traffic/bodies/traffic_body.h"

namespace trackd {

// Its arguments must outlive it. Making one takes no lock: Traffic::Owner::Step() then advises it.
class TrafficVehicle {
 public:
  // A car that its client moves. `stance` is in world space, with `forward` at any length.
  TrafficVehicle(BodyId id, const DriverQueries& driver_queries, const BodyKind& kind,
                 const Stance& stance, std::uint64_t hint, TrafficState& traffic_state);

  // A train, which is on its line at `place`.
  TrafficVehicle(BodyId id, const DriverQueries& driver_queries, const BodyKind& kind,
                 const Place& place, double speed_mps, const Showing& showing,
                 TrafficState& traffic_state);

  BodyId id() const { return id_; }
  const PlannedPath& planned_path() const { return planned_path_; }
  const Stance& stance() const { return stance_; }  // In track space.
  TrafficState& traffic_state() const { return *traffic_state_; }

  // The cars that are to be seen, from first_car() on, in track space.
  std::span<const CarPlace> cars() const { return cars_; }
  int first_car() const { return first_car_; }

  // The ghost that it would have with another plan.
  Ghost GhostWith(const LanePlan& plan) const;
  void Adopt(const LanePlan& plan) { traffic_state_->plan = planned_path_.plan = plan; }

  // Keeps what the step has made of its body.
  void Heed(const TrafficBody& advised);

  TrafficBody traffic_body;  // Traffic::Owner::Step() takes it.
  bool resumes = false;      // It may take its id from another owner.
  absl::Status status;       // Why it was not advised.
  Advice advice;
  std::vector<Rival> rivals;  // Of a racer. The first is the racer itself.

 private:
  // Brings its lane up to date with how it has moved.
  void Steer();
  void Appear(const Showing& showing);
  Body AsBody() const;

  BodyId id_;
  const BodyKind* kind_;
  TrafficState* traffic_state_;
  Stance stance_;
  PlannedPath planned_path_;
  absl::InlinedVector<CarPlace, 1> cars_;
  int first_car_ = 0;
};

}  // namespace trackd
