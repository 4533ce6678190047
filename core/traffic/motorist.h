// One vehicle in one step of traffic.
#pragma once

#include "core/traffic/convoy.h"
#include "core/traffic/mover.h"

namespace trackd {

// Its arguments must outlive it. Making one takes no lock: Traffic::Step() then advises it.
class Motorist {
 public:
  // A car that its client moves. `stance` is in world space, with `forward` at any length.
  Motorist(BodyId id, const Pilot& pilot, const BodyKind& kind, const Stance& stance,
           std::uint64_t hint, Conduct& conduct);

  // A train, which is on its line at `place`.
  Motorist(BodyId id, const Pilot& pilot, const BodyKind& kind, const Place& place,
           double speed_mps, const Showing& showing, Conduct& conduct);

  BodyId id() const { return id_; }
  const Itinerary& itinerary() const { return itinerary_; }
  const Stance& stance() const { return stance_; }  // In track space.
  Conduct& conduct() const { return *conduct_; }

  // The cars that are to be seen, from first_car() on, in track space.
  std::span<const CarPlace> cars() const { return cars_; }
  int first_car() const { return first_car_; }

  // The ghost that it would have with another plan.
  Ghost GhostWith(const LanePlan& plan) const;
  void Adopt(const LanePlan& plan) { conduct_->plan = itinerary_.plan = plan; }

  // Keeps what the step has made of `mover`.
  void Heed(const Mover& advised);

  Mover mover;           // Traffic::Step() takes it.
  bool resumes = false;  // It may take its id from another owner.
  absl::Status status;   // Why it was not advised.
  Advice advice;

 private:
  // Brings its lane up to date with how it has moved.
  void Steer();
  void Appear(const Showing& showing);
  Body AsBody() const;

  BodyId id_;
  const BodyKind* kind_;
  Conduct* conduct_;
  Stance stance_;
  Itinerary itinerary_;
  absl::InlinedVector<CarPlace, 1> cars_;
  int first_car_ = 0;
};

}  // namespace trackd
