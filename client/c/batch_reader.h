// Turns a trackd_batch into the tick's CarBatch. The columns of numbers are lent, and not copied.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "client/c/boundary.h"
#include "client/c/shared_track.h"
#include "core/sim/batch/car_batch.h"

namespace trackd {

// It keeps what it has made for the next batch, so that a like one allocates nothing.
class BatchReader {
 public:
  // `outputs` are TRACKD_OUTPUT_... bits. The result lasts until the next call.
  absl::StatusOr<CarBatch> Read(const trackd_batch& given, std::uint32_t outputs,
                                const TrackRevision& latest, size_t max_cars);

  // Of a driver of the last batch.
  std::string_view VehicleNameOf(size_t driver) const;

 private:
  // What a profile was made from.
  struct DriverKey {
    bool Matches(const trackd_driver& driver) const;

    bool known = false;
    std::string vehicle;
    std::uint32_t line = 0;
    std::vector<std::uint64_t> branch_ids;
    bool reversed = false;
    double skill = 0;
    DriverStyle style;
  };

  absl::Status ReadDrivers(const trackd_drivers& given, const TrackRevision& latest);
  void ReadDriver(size_t index, const trackd_driver& driver, const Vehicles& stored);
  absl::Status ReadKinds(const trackd_body_kinds& given);
  absl::Status ReadPitCalls(const trackd_pit_calls& given, size_t max_cars);
  absl::Status ReadStates(const trackd_states& given);

  std::vector<std::int32_t> outputs_;
  std::uint64_t revision_ = 0;  // That the drivers were made for.
  std::uint64_t stamp_ = 0;     // It rises whenever they change.
  std::vector<DriverKey> keys_;
  std::vector<absl::StatusOr<Profile>> drivers_;
  std::vector<DriverStyle> styles_;
  std::vector<BodyKind> kinds_;
  std::vector<PitCall> pit_calls_;
  std::vector<CarState> states_;
};

}  // namespace trackd
