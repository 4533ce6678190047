// A field of cars in traffic, driven in process through CarTicker, and judged by their boxes and
// the ground that they cover alone. Cars with tyres are driven by the controls. The others are
// points that pursue their aim at their traffic speed.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "client/trackbot/tyre_car/tyre_car.h"
#include "core/sim/car_ticker.h"

namespace trackd {

struct FieldOptions {
  size_t cars = 20;
  std::uint64_t seed = 0;
  std::vector<std::string> vehicles = {"gt"};  // The cars take them in turn.
  double least_skill = 0.7;                    // Each driver's is drawn, up to 1.
  double branch_chance = 0.5;
  bool has_tyres = false;
  size_t racer_every = 0;   // Every so many cars are racers, which need tyres. Zero for none.
  size_t convoy_every = 0;  // Likewise for cars with two trailers.
  bool is_spread = false;   // They start evenly along all the paths, and not on the grid.
  bool wants_progress = true;
};

struct FieldCar {
  Vehicle vehicle;
  Vec3 position;
  Vec3 forward;
  double speed_mps = 0;
  std::optional<TyreCar> tyres;
  bool present = false;
  double covered_m = 0;
  double moved_s = 0;             // When it last covered a length of its own,
  double moved_m = 0;             // and how far it had come by then.
  double off_line_m = kInfinity;  // The least so far.
};

class FieldRig {
 public:
  static constexpr double kTickS = 1.0 / 60;

  FieldRig(const Track& track, const FieldOptions& options);

  // These three make a tick. The first two are apart so that the second can be timed.
  void Report();
  void Ask();
  void Move();

  void Tick() {
    Report();
    Ask();
    Move();
    Judge();
    if (after_tick) after_tick();
  }

  // Ticks until each car has done this many laps. False if one stands for two minutes first.
  bool Race(std::uint32_t laps);

  // Goes on with a fresh ticker and fresh traffic, from the saved drive.
  void Reload();

  // The longest that any car has now gone without covering its own length.
  double LongestWaitS() const;

  // Every car, and the first few contacts.
  std::string Describe() const;
  std::string Describe(size_t index) const;

  const Road& road() const { return guide_.road(); }
  double now_s() const { return now_s_; }
  std::span<const FieldCar> cars() const { return cars_; }
  std::span<const double> positions() const { return positions_; }
  const AnswerColumns& answers() const { return columns_; }

  std::shared_ptr<Traffic> traffic = std::make_shared<Traffic>();
  Workers* workers = nullptr;
  std::function<void()> after_tick;
  std::vector<std::string> contacts;  // Where each began.
  int respawns = 0;

 private:
  void Enter(size_t car);
  void Put(size_t index, const Vec3& position, const Vec3& forward, StepIndex step);
  void BindColumns();
  void MoveWithTyres(size_t index);
  void MoveAsPoint(size_t index);
  void Judge();

  FieldOptions options_;
  Guide guide_;
  Terrain terrain_;
  std::unique_ptr<CarTicker> ticker_;
  std::vector<FieldCar> cars_;
  double now_s_ = 0;
  std::set<std::pair<size_t, size_t>> touching_;

  std::vector<absl::StatusOr<Profile>> drivers_;
  std::vector<BodyKind> kinds_;
  std::vector<std::int32_t> outputs_, kind_indexes_;
  std::vector<std::uint32_t> driver_indexes_;
  std::vector<std::uint64_t> ids_, hints_;
  std::vector<double> positions_, forwards_, velocities_, yaw_rates_, wheel_speeds_, speeds_,
      look_aheads_;
  std::vector<std::shared_ptr<void>> memory_;  // Of the columns.
  AnswerColumns columns_;
};

}  // namespace trackd
