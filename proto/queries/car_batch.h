// A batch of cars, read in place.
#pragma once

#include <vector>

#include "core/race/fleet.h"
#include "core/traffic/bodies/traffic_state.h"
#include "proto/queries/drive_codec.h"

namespace trackd {

class Outputs {
 public:
  void Add(v1::Output output) { bits_ |= 1U << output; }
  bool Has(v1::Output output) const { return (bits_ >> output & 1) != 0; }

 private:
  std::uint32_t bits_ = 0;
};

// Its columns have the right lengths, and the values that all cars share are valid. The message
// must outlive it.
class CarBatch {
 public:
  static constexpr int kMaxDrivers = 64;

  static absl::StatusOr<CarBatch> Read(const v1::CarBatch& message, size_t max_cars);

  const v1::CarBatch& message() const { return *message_; }
  size_t size() const { return message_->positions_size() / 3; }
  bool Wants(v1::Output output) const { return outputs_.Has(output); }
  const PreviewOptions& preview() const { return preview_; }
  double straight_within_rad() const { return straight_within_rad_; }

  size_t driver_count() const { return std::max(1, message_->drivers_size()); }
  const v1::Driver& DriverAt(size_t index) const {
    return message_->drivers().empty() ? v1::Driver::default_instance()
                                       : message_->drivers(static_cast<int>(index));
  }

  size_t DriverOf(int car) const {
    return message_->driver_indexes().empty() ? 0 : message_->driver_indexes(car);
  }

  // Null if the car is no body.
  const BodyKind* KindOf(int car) const {
    const auto& indexes = message_->bodies().kind_indexes();
    const auto index = static_cast<size_t>(indexes.empty() ? 0 : indexes[car]);
    return index < kinds_.size() ? &kinds_[index] : nullptr;
  }

  double LookAheadM(int car) const {
    const auto& column = message_->look_ahead_m();
    return column.empty() ? 0 : column[column.size() == 1 ? 0 : car];
  }

  // Checks each car's own values, and gives the sound ones' hints and states to `fleet`, which has
  // this batch lined up. Returns the error of each that is not sound, by index.
  std::map<std::uint32_t, absl::Status> Admit(Fleet& fleet) const;

 private:
  explicit CarBatch(const v1::CarBatch& message) : message_(&message) {}

  absl::Status ReadOutputs();
  absl::Status ReadBodies();
  absl::Status CheckColumns() const;
  absl::Status AdmitCar(int car, std::uint64_t& hint, Progress& progress) const;

  const v1::CarBatch* message_;
  Outputs outputs_;
  PreviewOptions preview_;
  std::vector<BodyKind> kinds_;
  double straight_within_rad_ = kDefaultStraightWithinRad;
};

}  // namespace trackd
