// Races trackbot's tyre cars in process, through CarTicker and by the controls alone. It judges
// contact with boxes of its own, and takes nothing from racecraft or traffic for that. The cars
// pass through each other, so that one contact does not cause the next.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "client/trackbot/tyre_car/sensors.h"
#include "core/sim/car_ticker.h"

namespace trackd {

struct RaceRigEntry {
  Profile profile{.vehicle = *FindVehicle("gt")};
  DriverStyle style;
  Behaviour behaviour = Behaviour::kRacing;
  bool is_body = true;
  TrueFactors truth;
  Chassis chassis;
};

struct RaceRigCar {
  TyreCar car;
  Sensors sensors;
  // It may change the controls that the car is given, as a player would.
  std::function<void(CarControls&)> steer;

  CarControls controls;  // These five are the last answers.
  Manoeuvre manoeuvre = Manoeuvre::kNone;
  std::int32_t drive_mode = 0;
  double progress_m = 0;
  double line_offset_m = 0;

  std::uint64_t hint = 0;      // Of the spot that it has just been put on.
  std::vector<double> laps_s;  // The first is from a standing start.
  double finished_s = kInfinity;
  int off_track_ticks = 0;
  int respawns = 0;
  std::map<Manoeuvre, double> manoeuvres_s;
};

struct RaceRigContact {
  size_t first = 0;
  size_t second = 0;
  double time_s = 0;
  double closing_mps = 0;  // All of the difference between their velocities, as they first touch.
};

struct RaceRigOptions {
  double ticks_per_s = 60;
  double noise = 0;  // See Sensors.
  bool slipstream = true;
  bool sends_velocities = true;
  bool in_race = false;  // It asks for kRace, and so gets flags.
};

class RaceRig {
 public:
  // The cars stand on the grid, in this order.
  RaceRig(const Track& track, const std::vector<RaceRigEntry>& entries,
          const RaceRigOptions& options = {});

  // Puts a car beside the centreline, facing along it but for `heading_rad`. Both are to the right.
  void Put(size_t index, double station_m, double right_m, double speed_mps = 0,
           double heading_rad = 0);

  // Ticks once. The tick after that is made by a new CarTicker and Traffic, which are given the
  // cars' states.
  void Reconnect();
  void CallToPit(const PitCall& call) { pit_calls_.push_back(call); }

  void Tick();
  void RunFor(double seconds, const std::function<void()>& each = {});

  // Until all have driven this many laps, or for four times as long as the slowest should take.
  // Returns whether they have.
  bool Race(size_t laps, const std::function<void()>& each = {});

  RaceRigCar& operator[](size_t index) { return cars_[index]; }
  const std::vector<RaceRigCar>& cars() const { return cars_; }
  const std::vector<RaceRigContact>& contacts() const { return contacts_; }
  const Road& road() const { return guide_.road(); }
  Traffic& traffic() { return *traffic_; }
  double now_s() const { return now_s_; }
  double WorstContactMps() const;
  size_t PlaceOf(size_t index) const;  // By the times at which they finished, from 1.
  std::string Describe() const;

 private:
  void Ask(std::vector<CarState>* states_out = nullptr);
  void Move();
  void Respawn(size_t index);
  void JudgeContacts();

  RaceRigOptions options_;
  std::vector<RaceRigEntry> entries_;
  Guide guide_;
  Terrain terrain_;
  std::shared_ptr<Traffic> traffic_ = std::make_shared<Traffic>();
  std::unique_ptr<CarTicker> ticker_;
  std::vector<RaceRigCar> cars_;
  std::vector<CarState> states_;
  std::vector<PitCall> pit_calls_;

  std::vector<bool> touching_;
  std::vector<RaceRigContact> contacts_;
  double now_s_ = 0;
};

// The gap between two cars' boxes, along the axis that parts them best. Negative if they overlap.
double BoxGapM(const TyreCar& a, const TyreCar& b);

}  // namespace trackd
