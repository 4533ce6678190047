// One car of a race, as the race sees it: it adds its state to each tick's batch, and moves by its
// answers. It is either a car with tyres (tyre_car/tyre_car.h), which applies the server's controls
// as they come, or a point mass (car.h), which follows the aim point at the target speed.
#pragma once

#include <memory>

#include "client/trackbot/race.h"

namespace trackd {

// The track as the cars know it. Gravity goes with its pose, as it does for target speeds.
struct RaceScene {
  Terrain terrain;
  Pose pose;
};

// In world space. A tick calls Report(), Sense(), and then Drive() or Put().
class RaceCar {
 public:
  RaceCar() = default;
  RaceCar(const RaceCar&) = delete;
  RaceCar& operator=(const RaceCar&) = delete;
  virtual ~RaceCar() = default;

  // Its true vehicle, and its position, heading and speed.
  virtual const Car& body() const = 0;
  virtual Vec3 Velocity() const = 0;
  virtual double YawRateRps() const = 0;
  virtual int Spins() const { return 0; }

  // At rest.
  virtual void Put(const Pose& spot) = 0;

  // The race calls these after an edit, once the scene has changed.
  virtual void SetVehicle(const Vehicle& stated) = 0;
  virtual void RoadChanged() = 0;
  virtual void TrackMoved(const Pose& before) = 0;
  virtual void LineMoved() {}

  // Null for a point mass.
  virtual TyreCar* tyre_car() { return nullptr; }

  virtual void Report(v1::CarBatch& batch) = 0;

  // Returns whether it is on the track, by the terrain. Its own answers are at `index`.
  virtual bool Sense(const v1::CarAnswers& answers, int index) = 0;
  virtual bool NeedsRespawn(const v1::CarAnswers& answers, int index, double off_track_s) const = 0;
  virtual void Drive(const v1::CarAnswers& answers, int index) = 0;
};

// `options` and `scene` must outlive it.
std::unique_ptr<RaceCar> MakeRaceCar(const Vehicle& stated, const RaceOptions& options,
                                     const RaceScene& scene, int index);

}  // namespace trackd
