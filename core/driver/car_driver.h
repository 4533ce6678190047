// The driver of one car. It turns the car's reports into wheel and pedals that follow the racing
// line, and it learns what the car can do as it goes. docs/driver.md gives the formulas.
//
// Each tick calls Observe(), and then either Drive() or, if something else such as recovery has
// chosen the controls, Override():
//
//   const CarMotion& motion = driver.Observe(queries, located, road_frame, report);
//   if (recovering) driver.Override(controls); else controls = driver.Drive(queries, advice);
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/driver/control/car_control.h"
#include "core/driver/controls.h"
#include "core/driver/driving_advice.h"
#include "core/driver/estimate/car_estimate.h"
#include "core/driver/estimate/corner_table.h"
#include "core/road/queries/driver_queries.h"

namespace trackd {

struct LearnedCar {
  Vehicle vehicle;     // The stated one, with its numbers as measured. It passes CheckVehicle().
  double delay_s = 0;  // From a state being reported until its controls take effect.
};

// Holds all that is remembered about the car, and nothing that points into a road, so each tick may
// have another revision, line, route or vehicle. The same reports give the same bits. It allocates
// once, when it first observes or is restored. Not thread-safe.
class CarDriver {
 public:
  static constexpr size_t kMaxSavedBytes = 2304;

  CarDriver();
  CarDriver(const CarDriver& other);
  CarDriver(CarDriver&& other) noexcept;
  CarDriver& operator=(const CarDriver& other);  // It reuses its memory.
  CarDriver& operator=(CarDriver&& other) noexcept;
  ~CarDriver();

  // Whether it has never observed a car.
  bool empty() const { return state_ == nullptr; }

  // Starts to fetch what its next tick will read. It changes no result.
  void Prefetch() const;

  // `located` has been through DriverQueries::Locate(), and `road_frame` is at its place. The
  // result lasts until the next call.
  const CarMotion& Observe(const DriverQueries& queries, const LocateQuery& located,
                           const RoadFrame& road_frame, const CarReport& report);

  // Finite and within range, whatever was observed. It drives forwards only. It joins the line from
  // anywhere on or beside the road, if the car faces within about 60 degrees of the road's way.
  Controls Drive(const DriverQueries& queries, const DrivingAdvice& advice = {});

  // What the car was last given, by Drive(), a DriverBatch or Override(). It must not be empty.
  Controls controls() const;

  // Tells it what the car was given in place of Drive()'s controls. It learns nothing from such a
  // tick. The first of a `mishap` is a sign that it went too fast just before.
  void Override(const Controls& controls, bool mishap = true);

  // What it believes of its car so far. It must not be empty.
  const CarEstimate& estimate() const;

  // The speed that it last planned for a place this far ahead, on its own line or chosen path. The
  // plan covers about half a second, and is level beyond that. It must not be empty.
  double PlannedSpeedMps(double ahead_m) const;

  // What it has learnt about this place. It must not be empty.
  CornerTable::Factors FactorsAt(const Road& road, const Place& place) const;

  LearnedCar Learned(const Vehicle& stated) const;

  // Replaces `bytes`, reusing their memory. They are empty for an empty driver. A driver that is
  // restored from them goes on bit for bit as this one would.
  void Save(std::string& bytes) const;

  // False, with nothing changed, for bytes that Save() cannot have made.
  bool Restore(std::string_view bytes);

 private:
  friend class DriverBatch;
  struct State;

  std::unique_ptr<State> state_;
};

// Drives many cars at less cost than one by one, and to the same bits.
class DriverBatch {
 public:
  // In place of `driver.Drive(queries, advice)`. All three must last until Finish().
  void Add(CarDriver& driver, const DriverQueries& queries, const DrivingAdvice& advice);

  // Afterwards, each driver has its controls().
  void Finish();

 private:
  static constexpr size_t kRoom = 4 * kCarsAtOnce;

  struct Waiting {
    CarDriver* driver;
    const DriverQueries* queries;
    const DrivingAdvice* advice;
  };

  std::array<Waiting, kRoom> waiting_;
  std::array<ControlledCar, kRoom> cars_;
  size_t count_ = 0;
};

}  // namespace trackd
