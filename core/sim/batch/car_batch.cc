#include "core/sim/batch/car_batch.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/base/errors.h"
#include "core/geometry/checks.h"

namespace trackd {
namespace {

absl::Status CheckColumnLengths(const CarInputs& inputs, size_t states) {
  if (inputs.positions.size() % 3 != 0) {
    return Invalid("positions has {} values; it must have x, y and z for each car",
                   inputs.positions.size());
  }
  const auto check = [&](const char* name, size_t values, size_t each) {
    if (values == 0 || values == each * inputs.size()) return absl::OkStatus();
    return Invalid("{} has {} values; for {} cars it must have {}, or none", name, values,
                   inputs.size(), each * inputs.size());
  };
  RETURN_IF_ERROR(check("ids", inputs.ids.size(), 1));
  RETURN_IF_ERROR(check("driver_indexes", inputs.driver_indexes.size(), 1));
  RETURN_IF_ERROR(check("forwards", inputs.forwards.size(), 3));
  RETURN_IF_ERROR(check("targets", inputs.targets.size(), 3));
  RETURN_IF_ERROR(check("velocities", inputs.velocities.size(), 3));
  RETURN_IF_ERROR(check("yaw_rates_rps", inputs.yaw_rates_rps.size(), 1));
  RETURN_IF_ERROR(check("wheel_speeds_mps", inputs.wheel_speeds_mps.size(), 4));
  RETURN_IF_ERROR(check("ups", inputs.ups.size(), 3));
  RETURN_IF_ERROR(check("hints", inputs.hints.size(), 1));
  RETURN_IF_ERROR(check("states", states, 1));
  if (inputs.bodies) {
    RETURN_IF_ERROR(check("bodies.kind_indexes", inputs.bodies->kind_indexes.size(), 1));
    RETURN_IF_ERROR(check("bodies.speeds_mps", inputs.bodies->speeds_mps.size(), 1));
  }
  return inputs.look_ahead_m.size() == 1 ? absl::OkStatus()
                                         : check("look_ahead_m", inputs.look_ahead_m.size(), 1);
}

// Each output must be known, and have the inputs that it needs.
absl::Status CheckOutputs(const CarInputs& inputs) {
  for (const std::int32_t output : inputs.outputs) {
    if (Output{output} < Output::kStation || Output{output} > Output::kLast)
      return Invalid("outputs has {}, which this server does not know", output);
  }
  const auto lists = [&](Output output) {
    return std::ranges::count(inputs.outputs, static_cast<std::int32_t>(output)) > 0;
  };
  if (lists(Output::kSteering) && inputs.size() > 0 && inputs.forwards.empty())
    return Invalid("outputs has STEERING, which needs forwards: where each car faces");
  if (lists(Output::kControls) && inputs.size() > 0 && inputs.forwards.empty())
    return Invalid("outputs has CONTROLS, which needs forwards: where each car faces");
  if (lists(Output::kPreview)) RETURN_IF_ERROR(CheckPreview(inputs.preview));
  if (!inputs.bodies && (lists(Output::kTraffic) || lists(Output::kTrailers)))
    return Invalid("outputs has TRAFFIC or TRAILERS, which need bodies");
  return absl::OkStatus();
}

absl::Status CheckKindIndexes(const BodyInputs& bodies) {
  const size_t kinds = std::max<size_t>(bodies.kinds.size(), 1);
  for (const std::int32_t index : bodies.kind_indexes) {
    if (index >= -1 && std::cmp_less(index, kinds)) continue;
    return Invalid("bodies.kind_indexes has {}; each must be -1, or under {}, the number of kinds",
                   index, kinds);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckShape(const CarInputs& inputs, const ListSizes& sizes, size_t max_cars) {
  constexpr size_t kMost = CarBatch::kMaxDrivers;
  if (inputs.size() > max_cars) {
    return Error(reason::kLimitExceeded,
                 "the batch has {} cars; the server's --max-batch is {}, so send them in parts",
                 inputs.size(), max_cars);
  }
  if (sizes.drivers == 0) return Invalid("drivers is empty; give one at least");
  if (sizes.drivers > kMost)
    return Invalid("drivers has {} entries; the most is {}", sizes.drivers, kMost);
  if (sizes.pit_calls > inputs.size()) {
    return Invalid("pit_calls has {} entries; the most is one for each car, {}", sizes.pit_calls,
                   inputs.size());
  }
  RETURN_IF_ERROR(CheckColumnLengths(inputs, sizes.states));
  RETURN_IF_ERROR(CheckOutputs(inputs));
  if (!inputs.bodies) return absl::OkStatus();
  if (inputs.size() > 0 && (inputs.bodies->speeds_mps.empty() || inputs.forwards.empty()))
    return Invalid("bodies needs each car's speed in bodies.speeds_mps, and forwards");
  if (sizes.kinds <= CarBatch::kMaxKinds) return absl::OkStatus();
  return Invalid("bodies.kinds has {} entries; the most is {}", sizes.kinds, CarBatch::kMaxKinds);
}

absl::StatusOr<CarBatch> CarBatch::Check(const CarInputs& inputs, size_t max_cars) {
  const size_t kinds = inputs.bodies ? inputs.bodies->kinds.size() : 0;
  RETURN_IF_ERROR(CheckShape(
      inputs, {inputs.drivers.size(), inputs.states.size(), kinds, inputs.pit_calls.size()},
      max_cars));
  if (!inputs.styles.empty() && inputs.styles.size() != inputs.drivers.size()) {
    return Invalid("styles has {} entries; it must have one for each of the {} drivers, or none",
                   inputs.styles.size(), inputs.drivers.size());
  }
  if (inputs.bodies) RETURN_IF_ERROR(CheckKindIndexes(*inputs.bodies));
  if (!std::isfinite(inputs.time_s))
    return Invalid("time_s is {}; it must be finite", inputs.time_s);
  RETURN_IF_ERROR(CheckStraightWithin(inputs.straight_within_rad));
  if (inputs.look_ahead_m.size() == 1 && inputs.size() != 1)
    RETURN_IF_ERROR(CheckRange("look_ahead_m", inputs.look_ahead_m[0], 0, kMaxLookAheadM));
  return CarBatch(inputs);
}

CarBatch::CarBatch(const CarInputs& inputs) : inputs_(inputs) {
  for (const std::int32_t output : inputs.outputs) outputs_ |= BitOf(Output{output});
  if (inputs.outputs.empty()) {
    outputs_ = BitOf(Output::kStation) | BitOf(Output::kTargetSpeed) | BitOf(Output::kAim) |
               BitOf(Output::kHint);
  }
  if (Wants(Output::kTraffic)) outputs_ |= BitOf(Output::kTargetSpeed);
  if (Wants(Output::kRace)) outputs_ |= BitOf(Output::kProgress);
}

CarReport CarBatch::Report(size_t car) const {
  constexpr double kMaxYawRateRps = 1000;
  const auto is_speed = [](double speed_mps) { return std::abs(speed_mps) <= kMaxSpeedMps; };
  CarReport report{
      .time_s = inputs_.time_s, .forward = Forward(car), .learns = !inputs_.no_learning};
  if (!inputs_.velocities.empty()) {
    const Vec3 velocity = Triple(inputs_.velocities, car);
    if (SquaredLength(velocity) <= kMaxSpeedMps * kMaxSpeedMps) report.velocity = velocity;
  }
  if (!inputs_.yaw_rates_rps.empty() && std::abs(inputs_.yaw_rates_rps[car]) <= kMaxYawRateRps)
    report.yaw_rate_rps = inputs_.yaw_rates_rps[car];
  if (!inputs_.wheel_speeds_mps.empty()) {
    const std::span<const double> wheels = inputs_.wheel_speeds_mps.subspan(4 * car, 4);
    if (std::ranges::all_of(wheels, is_speed))
      report.wheel_speeds_mps = {wheels[0], wheels[1], wheels[2], wheels[3]};
  }
  if (!inputs_.ups.empty()) {
    const Vec3 up = Triple(inputs_.ups, car);
    if (std::isnormal(SquaredLength(up))) report.up = up;
  }
  return report;
}

const BodyKind* CarBatch::KindOf(size_t car) const {
  static const auto* const default_kind = new BodyKind;
  if (!inputs_.bodies) return nullptr;
  const BodyInputs& bodies = *inputs_.bodies;
  const std::int32_t index = bodies.kind_indexes.empty() ? 0 : bodies.kind_indexes[car];
  if (index < 0) return nullptr;
  return bodies.kinds.empty() ? default_kind : &bodies.kinds[index];
}

size_t CarBatch::CountTrailers() const {
  size_t trailers = 0;
  for (size_t car = 0; inputs_.bodies && car < size(); ++car) {
    if (const BodyKind* kind = KindOf(car)) trailers += kind->trailers;
  }
  return trailers;
}

absl::Status CarBatch::AdmitCar(size_t car, std::uint64_t& hint, Progress& progress) const {
  if (!inputs_.states.empty()) {
    const CarState& state = inputs_.states[car];
    if (!state.progress.IsSound()) return DamagedState();
    hint = state.hint;
    progress = state.progress;
  }
  if (!inputs_.hints.empty() && inputs_.hints[car] != 0) hint = inputs_.hints[car];
  RETURN_IF_ERROR(CheckPoint("position", Position(car)));
  if (!inputs_.forwards.empty()) RETURN_IF_ERROR(CheckForward(Forward(car)));
  if (!inputs_.targets.empty()) RETURN_IF_ERROR(CheckPoint("target", Target(car)));
  RETURN_IF_ERROR(CheckRange("look_ahead_m", LookAheadM(car), 0, kMaxLookAheadM));
  if (DriverOf(car) >= inputs_.drivers.size()) {
    return Invalid("its driver index is {}; it must be under {}, the number of drivers",
                   DriverOf(car), inputs_.drivers.size());
  }
  if (Wants(Output::kProgress) && progress.seen && inputs_.time_s < progress.time_s) {
    return Invalid("time_s is {}, and was {} before; forget the car to start it afresh",
                   inputs_.time_s, progress.time_s);
  }
  return absl::OkStatus();
}

// Nearly every batch passes, so each column is checked in a loop with no branch. It may refuse what
// AdmitCar() would pass.
bool CarBatch::AllAreSound() const {
  double least_squared = 1;
  for (size_t car = 0; car < inputs_.forwards.size() / 3; ++car)
    least_squared = std::min(least_squared, SquaredLength(Forward(car)));
  // No index is greater than all of their bits together.
  const std::span<const std::uint32_t> indexes = inputs_.driver_indexes;
  const size_t drivers = inputs_.drivers.size();
  const bool has_drivers =
      std::reduce(indexes.begin(), indexes.end(), 0U, std::bit_or()) < drivers ||
      std::ranges::max(indexes) < drivers;
  const auto is_look_ahead = [](double m) { return m >= 0 && m <= kMaxLookAheadM; };
  return least_squared > 1e-6 && has_drivers && AllInBounds(inputs_.positions) &&
         AllInBounds(inputs_.forwards) && AllInBounds(inputs_.targets) &&
         std::ranges::all_of(inputs_.look_ahead_m, is_look_ahead);
}

CarFaults CarBatch::Admit(Fleet& fleet) const {
  CarFaults faults;
  for (const std::uint32_t car : fleet.repeats())
    faults[car] = Invalid("its id is {}, as an earlier car's is", Id(car));
  double& latest_s = fleet.latest_s();
  if (!inputs_.states.empty()) latest_s = kInfinity;
  if (latest_s == kInfinity && inputs_.states.empty() && Wants(Output::kProgress)) {
    latest_s = -kInfinity;
    for (const Progress& progress : fleet.progress()) {
      if (progress.seen) latest_s = std::max(latest_s, progress.time_s);
    }
  }
  const bool in_time = !Wants(Output::kProgress) || inputs_.time_s >= latest_s;
  if (Wants(Output::kProgress)) latest_s = std::max(latest_s, inputs_.time_s);
  if (in_time && inputs_.states.empty() && AllAreSound()) {
    for (size_t car = 0; car < inputs_.hints.size(); ++car) {
      if (inputs_.hints[car] != 0) fleet.hints()[car] = inputs_.hints[car];
    }
    return faults;
  }
  for (size_t car = 0; car < size(); ++car) {
    absl::Status status = AdmitCar(car, fleet.hints()[car], fleet.progress()[car]);
    if (!status.ok()) faults.emplace(car, std::move(status));
  }
  return faults;
}

}  // namespace trackd
