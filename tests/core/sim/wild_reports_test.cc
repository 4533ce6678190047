// Controls for reports that no sane game would send, on awkward roads and for odd vehicles.
#include <gtest/gtest.h>

#include "core/sim/car_ticker.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

struct OneCarsControls {
  Controls controls;
  std::int32_t mode = 0;
  LearnedCar learned;
  CarState state;
};

OneCarsControls TickOneCar(CarTicker& ticker, const Guide& guide, const Pose& pose,
                           const CarInputs& inputs) {
  OneCarsControls out;
  const AnswerColumns columns{.states = {&out.state, 1},
                              .wheel_angle_rad = {&out.controls.wheel_angle_rad, 1},
                              .throttle = {&out.controls.throttle, 1},
                              .brake = {&out.controls.brake, 1},
                              .reverse = {&out.controls.reverse, 1},
                              .drive_modes = {&out.mode, 1},
                              .learned = {&out.learned, 1}};
  EXPECT_TRUE(
      Must(ticker.Tick({guide, pose, nullptr}, Must(CarBatch::Check(inputs, 1)), columns)).empty());
  return out;
}

Vehicle OddVehicle(Random& random) {
  Vehicle vehicle =
      std::next(PresetVehicles().begin(), static_cast<int>(random.Below(PresetVehicles().size())))
          ->second;
  for (const VehicleField& field : kVehicleFields) {
    if (random.Chance(0.08)) vehicle.*field.value = random.Chance(0.5) ? field.low : field.high;
  }
  return vehicle;
}

// It mostly moves on smoothly, so that the driver has a history, but now and then does anything.
struct WildCar {
  void Move(const Road& road, const Pose& pose, Random& random) {
    const double tick_s = random.Chance(0.9) ? 0.02 : random.Between(-0.1, 0.5);
    time_s += random.Chance(0.01) ? random.Between(-1e6, 1e6) : tick_s;
    if (random.Chance(0.01) || position == Vec3{}) {
      const Place place{static_cast<StepIndex>(random.Below(road.steps().size())),
                        random.Between(0, 1)};
      position = pose.ToWorld(SomewhereOn(road, place, random, 2)) +
                 random.Within(random.Chance(0.1) ? 9e5 : 0);
      forward = random.Chance(0.5) ? random.Within(1)
                                   : Rotate(pose.rotation, Cross(road.HalfAt(place), kUp));
      velocity = DirectionOr(forward, kLook) * (random.Chance(0.3) ? 0 : random.Between(-10, 60));
    }
    position = position + velocity * tick_s;
    forward = DirectionOr(forward + random.Within(0.01), kLook);
    const std::array odd = {kNoValue, kInfinity, -1e300, 1e-300, 0.0, 999.0, -9999.0};
    const auto told = [&](double value) {
      return random.Chance(0.02) ? odd[random.Below(odd.size())] : value;
    };
    const double speed_mps = Dot(velocity, forward);
    values = {position.x,      position.y,       position.z,       forward.x,        forward.y,
              forward.z,       told(velocity.x), told(velocity.y), told(velocity.z), told(0),
              told(speed_mps), told(speed_mps),  told(speed_mps),  told(speed_mps),  told(0),
              told(1),         told(0)};
  }

  CarInputs Report() const {
    const std::span<const double> all = values;
    return {.positions = all.first(3),
            .forwards = all.subspan(3, 3),
            .time_s = time_s,
            .velocities = all.subspan(6, 3),
            .yaw_rates_rps = all.subspan(9, 1),
            .wheel_speeds_mps = all.subspan(10, 4),
            .ups = all.last(3)};
  }

  double time_s = 0;
  Vec3 position, forward, velocity;
  std::array<double, 17> values{};
};

TEST(WildReports, GiveControlsInRangeAndTheSameBitsFromStates) {
  constexpr std::array kOutputs = {static_cast<std::int32_t>(Output::kControls),
                                   static_cast<std::int32_t>(Output::kLearned),
                                   static_cast<std::int32_t>(Output::kState)};
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const Guide guide(AwkwardTrack(random, seed));
    const Pose pose{random.Within(100), AboutAxis(kUp, random.Between(-3, 3))};
    const absl::StatusOr<Profile> driver =
        Profile{OddVehicle(random), 0, {.reversed = random.Chance(0.3)}};
    CarTicker stream(1);
    WildCar car;
    CarState state;
    for (int tick = 0; tick < 1000; ++tick) {
      car.Move(guide.road(), pose, random);
      CarInputs inputs = car.Report();
      inputs.outputs = kOutputs;
      inputs.drivers = {&driver, 1};
      const OneCarsControls kept = TickOneCar(stream, guide, pose, inputs);
      const Controls& controls = kept.controls;
      ASSERT_TRUE(std::abs(controls.wheel_angle_rad) <= 1.5 && controls.throttle >= 0 &&
                  controls.throttle <= 1 && controls.brake >= 0 && controls.brake <= 1)
          << "seed " << seed << ", tick " << tick << ", mode " << kept.mode << ": "
          << controls.wheel_angle_rad << ", " << controls.throttle << ", " << controls.brake;
      ASSERT_EQ(CheckVehicle("learnt", kept.learned.vehicle), absl::OkStatus()) << seed;

      CarTicker fresh(1);
      inputs.states = {&state, 1};
      const OneCarsControls resumed = TickOneCar(fresh, guide, pose, inputs);
      ASSERT_TRUE(resumed.controls == controls && resumed.state.driver == kept.state.driver)
          << "seed " << seed << ", tick " << tick << ", mode " << kept.mode;
      state = resumed.state;
    }
  }
}

}  // namespace
}  // namespace trackd
