#include "core/driver/control/car_control.h"

#include <numbers>

#include "core/driver/control/driving_situation.h"

namespace trackd {
namespace {

template <typename Pointer, typename Function>
ByCar<Pointer> OfEachCar(const ByCar<ControlledCar*>& cars, const Function& part) {
  return {part(*cars[0]), part(*cars[1]), part(*cars[2]), part(*cars[3])};
}

template <template <typename> typename Struct, typename Function>
Struct<CarFloats> GatheredFrom(const ByCar<ControlledCar*>& cars, const Function& part) {
  Struct<CarFloats> all;
  GatherCars<Struct>(OfEachCar<const Struct<float>*>(cars, part), all);
  return all;
}

// To within 1e-5 rad, by an odd polynomial up to 1, and by atan(x) = pi / 2 - atan(1 / x) beyond.
CarFloats ArcTangent(CarFloats tangent) {
  const CarFloats size = Abs(tangent);
  const CarFloats x = Min(size, 1) / Max(size, 1);
  const CarFloats xx = x * x;
  const CarFloats angle_rad =
      x * (0.999866 + xx * (-0.3302995 + xx * (0.180141 + xx * (-0.085133 + xx * 0.0208351))));
  const CarFloats whole_rad = Select(size > 1, std::numbers::pi / 2 - angle_rad, angle_rad);
  return Select(tangent < 0, -whole_rad, whole_rad);
}

void ControlFourCars(const ByCar<ControlledCar*>& cars) {
  const auto memory_of = [](ControlledCar& car) { return car.memory; };
  const DrivingSituation now(cars);
  ControlMemory<CarFloats> memory = GatheredFrom<ControlMemory>(cars, memory_of);
  const Steered steered = SteerCars(now, memory);
  const LinePositions& line = now.line;
  ControlResult<CarFloats> result{.along_m = line.along_m,
                                  .offset_m = line.offset_m,
                                  .load_mps2 = now.LoadMps2(line.dip_per_m),
                                  .surface = line.surface,
                                  .cornering = line.cornering,
                                  .braking = line.braking,
                                  .wheel_tan = steered.wheel_tan,
                                  .wheel_angle_rad = ArcTangent(steered.wheel_tan)};
  PressPedals(now, steered.lateral_mps2, memory, result);
  // What is left out here is clamped, or feeds into the rest.
  result.sum = (result.offset_m + result.load_mps2) + (result.wheel_tan + result.throttle) +
               (memory.expected_mps2[1] + memory.damping_mps2) +
               (memory.acceleration_mps2 + memory.advice_rate_mps2 + memory.brake_trim_mps2);
  ScatterCars<ControlMemory>(memory, OfEachCar<ControlMemory<float>*>(cars, memory_of));
  ScatterCars<ControlResult>(result, OfEachCar<ControlResult<float>*>(
                                         cars, [](ControlledCar& car) { return &car.result; }));
}

}  // namespace

DrivingSituation::DrivingSituation(const ByCar<ControlledCar*>& cars)
    : given(GatheredFrom<ControlInputs>(cars, [](ControlledCar& one) { return &one.inputs; })),
      car(GatheredFrom<CarNumbers>(cars, [](ControlledCar& one) { return one.estimate; })),
      plan(OfEachCar<const LinePlan*>(cars, [](ControlledCar& one) { return one.plan; }),
           given.pose.spacing_m),
      line(plan.Find(given.pose)) {
  const CarFloats least_mps = Root(0.25 * car.grip_mps2 * given.wheelbase_m);
  rolls = given.forward_mps >= least_mps;
  speed_mps = Max(given.forward_mps, least_mps);
  per_speed = 1 / speed_mps;
  airborne = given.lands_s >= 0;
  flies = given.lands_s > given.lag_s;
  banking_mps2 = kGravityMps2 * given.pose.right[1];

  const CarFloats load_mps2 =
      LoadMps2(plan.DipPerM(line.along_m + given.forward_mps * (given.lag_s + 0.02)));
  const CarFloats plain_mps2 =
      line.surface * Max(car.GripMps2(load_mps2, Square(speed_mps)), 0.36 * car.grip_mps2);
  grip_mps2 = plain_mps2 * Max(line.cornering, 1);
  per_grip = 1 / grip_mps2;
  dared_mps2 = plain_mps2 * line.cornering;
  per_load = car.grip_mps2 / plain_mps2;
  const CarFloats fastness = car.Fastness(Square(speed_mps));
  front = car.FeelOf(car.front, fastness);
  rear = car.FeelOf(car.rear, fastness);

  front_slip_rad =
      given.wheel_tan - (given.right_mps + car.front.arm_m * given.yaw_rate_rps) * per_speed;
  rear_slip_rad = (car.rear.arm_m * given.yaw_rate_rps - given.right_mps) * per_speed;
  sliding_rps = given.yaw_rate_rps - (given.lateral_mps2 - banking_mps2) * per_speed;
}

CarFloats DrivingSituation::LoadMps2(CarFloats dip_per_m) const {
  const PoseByPlan<CarFloats>& pose = given.pose;
  const CarFloats level_cos = pose.forward[2] * pose.right[0] - pose.forward[0] * pose.right[2];
  return kGravityMps2 * level_cos + Square(given.forward_mps) * dip_per_m;
}

void ControlCars(std::span<ControlledCar> cars) {
  for (size_t first = 0; first < cars.size(); first += kCarsAtOnce) {
    // The last car fills the places that are left, and gets the same result from each.
    const auto at = [&](size_t i) { return &cars[std::min(first + i, cars.size() - 1)]; };
    ControlFourCars({at(0), at(1), at(2), at(3)});
  }
}

}  // namespace trackd
