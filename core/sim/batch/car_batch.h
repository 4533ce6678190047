// The input of one tick: where every car is, and which answers are wanted.
//
// The cars come as columns, one array for each quantity, so a game or a message can lend its own
// memory and nothing is copied. CarInputs is those columns as the caller gives them, and CarBatch
// is the same columns once they have been checked.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "core/driver/controls.h"
#include "core/geometry/query_frame.h"
#include "core/race/driver_style.h"
#include "core/race/race_orders.h"
#include "core/race/timing/fleet.h"
#include "core/road/queries/driver_queries.h"
#include "core/sim/batch/car_state.h"

namespace trackd {

// A group of answers. answer_columns.h lists the columns of each. The numbers are the API's.
enum class Output : std::int32_t {
  kStation = 1,
  kTargetSpeed,
  kPath,
  kOffset,
  kWalls,
  kDirection,
  kCurvature,
  kNearest,
  kAim,
  kSteering,
  kPreview,
  kProgress,
  kHint,
  kState,
  kLineOffset,
  kTraffic,
  kTrailers,
  kSurface,
  kControls,
  kLearned,
  kRace,
  kRacecraft,
  kLast = kRacecraft,
};

// What the cars need to take part in traffic, where they see and avoid each other.
struct BodyInputs {
  std::span<const BodyKind> kinds;  // Each must have passed Normalize(). Empty means the default.
  std::span<const std::int32_t> kind_indexes;  // Into `kinds`, or -1 for a car that is no body.
  std::span<const double> speeds_mps;
};

// `positions` sets the number of cars. Every other column is empty, or has an entry for each car.
// Points and directions are x, y, z in world space. cars.proto describes each field in full.
struct CarInputs {
  size_t size() const { return positions.size() / 3; }

  std::span<const double> positions;
  std::span<const std::uint64_t> ids;     // Empty means 0, 1, 2 and so on.
  std::span<const std::int32_t> outputs;  // Values of Output.

  // A driver that could not be made, as when its vehicle has been deleted, is given as its error.
  // Its cars get that error, and the others are answered. There must be one at least.
  std::span<const absl::StatusOr<Profile>> drivers;
  // One for each driver, or none. Each has passed CheckStyle().
  std::span<const DriverStyle> styles;
  std::span<const std::uint32_t> driver_indexes;  // Empty means the first for all.

  std::span<const double> forwards;
  std::span<const double> look_ahead_m;  // It may also be one value for all cars.
  std::span<const double> targets;       // Points to steer to, in place of the aim points.
  double straight_within_rad = kDefaultStraightWithinRad;
  PreviewOptions preview;
  double time_s = 0;

  std::span<const std::uint64_t> hints;  // One that is 0 leaves the remembered hint.
  std::span<const CarState> states;      // They replace what is remembered.
  std::optional<BodyInputs> bodies;

  // For kControls. A value that no car can have, such as NaN, counts as not given.
  std::span<const double> velocities;
  std::span<const double> yaw_rates_rps;
  std::span<const double> wheel_speeds_mps;  // Four for each car.
  std::span<const double> ups;
  bool no_learning = false;

  std::span<const PitCall> pit_calls;

  // What all of the above is in, with the kinds' colliders, and what the answers are to be in.
  QueryFrame frame;

  // If this is not 0, and is the same as in the ticker's last batch, so must `drivers` be. The
  // ticker then need not compare them.
  std::uint64_t drivers_stamp = 0;
};

// The lengths of the lists in CarInputs that hold objects rather than numbers.
struct ListSizes {
  size_t drivers = 0;
  size_t states = 0;
  size_t kinds = 0;
  size_t pit_calls = 0;
};

// The part of CarBatch::Check() that does not read those lists. A caller that has to decode
// them calls this first, so that it never decodes a list that is too long.
absl::Status CheckShape(const CarInputs& inputs, const ListSizes& sizes, size_t max_cars);

// The error of each car that gets no answer, by its index in the batch.
using CarFaults = std::map<std::uint32_t, absl::Status>;

// Inputs whose columns have the right lengths, and whose shared values are valid. The memory that
// they point to must outlive the batch.
class CarBatch {
 public:
  static constexpr size_t kMaxDrivers = 1024;
  static constexpr size_t kMaxKinds = 64;

  // Fails for a fault of the whole batch. A bad value of one car fails only that car, in Admit().
  static absl::StatusOr<CarBatch> Check(const CarInputs& inputs, size_t max_cars);

  const CarInputs& inputs() const { return inputs_; }
  size_t size() const { return inputs_.size(); }

  // The same batch with other values. They need no check that these have not passed.
  CarBatch With(const CarInputs& inputs) const {
    CarBatch batch = *this;
    batch.inputs_ = inputs;
    return batch;
  }

  // Whether any of these is asked for.
  template <typename... Outputs>
  bool Wants(Outputs... outputs) const {
    return (outputs_ & (BitOf(outputs) | ...)) != 0;
  }

  Vec3 Position(size_t car) const { return Triple(inputs_.positions, car); }
  Vec3 Forward(size_t car) const { return Triple(inputs_.forwards, car); }
  Vec3 Target(size_t car) const { return Triple(inputs_.targets, car); }
  std::uint64_t Id(size_t car) const { return inputs_.ids.empty() ? car : inputs_.ids[car]; }

  size_t DriverOf(size_t car) const {
    return inputs_.driver_indexes.empty() ? 0 : inputs_.driver_indexes[car];
  }

  const DriverStyle& StyleOf(size_t car) const {
    static constexpr DriverStyle kPlain;
    return inputs_.styles.empty() ? kPlain : inputs_.styles[DriverOf(car)];
  }

  double LookAheadM(size_t car) const {
    const std::span<const double> column = inputs_.look_ahead_m;
    return column.empty() ? 0 : column[column.size() == 1 ? 0 : car];
  }

  // What the car tells its driver. The batch must have `forwards`.
  CarReport Report(size_t car) const;

  // Null if the car is no body.
  const BodyKind* KindOf(size_t car) const;

  // How many trailers the cars have in all.
  size_t CountTrailers() const;

  // Checks each car's own values, and gives its hint and state to `fleet`, which must have this
  // batch lined up.
  CarFaults Admit(Fleet& fleet) const;

 private:
  explicit CarBatch(const CarInputs& inputs);

  static std::uint32_t BitOf(Output output) { return 1U << static_cast<int>(output); }
  static Vec3 Triple(std::span<const double> column, size_t car) {
    return {column[3 * car], column[3 * car + 1], column[3 * car + 2]};
  }

  bool AllAreSound() const;
  absl::Status AdmitCar(size_t car, std::uint64_t& hint, Progress& progress) const;

  CarInputs inputs_;
  std::uint32_t outputs_ = 0;
};

}  // namespace trackd
