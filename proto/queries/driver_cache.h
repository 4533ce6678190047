// Decodes the drivers of a stream's batches. Most streams send the same ones on every tick, and
// each then costs a comparison.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/sim/batch/car_batch.h"
#include "trackd/v1/driver.pb.h"

namespace trackd {

// Not thread-safe.
class DriverCache {
 public:
  using Messages = google::protobuf::RepeatedPtrField<v1::Driver>;

  // Sets the drivers, styles and stamp of `inputs`, which last until the next call. No message
  // means one driver with the defaults.
  void Read(const Messages& messages, const Vehicles& stored, CarInputs& inputs);

 private:
  // What a profile was decoded from.
  struct Given {
    bool Matches(const v1::Driver& message) const;

    std::string vehicle;
    std::vector<std::uint64_t> branch_ids;
    std::uint64_t skill_bits = 0;
    std::uint32_t line = 0;
    bool has_skill = false;
    bool reversed = false;
  };

  bool VehiclesAreAsStored(const Vehicles& stored) const;
  void DecodeAt(size_t index, const v1::Driver& message, const Vehicles& stored);

  std::vector<Given> given_;
  std::vector<absl::StatusOr<Profile>> profiles_;
  std::vector<DriverStyle> styles_;  // Empty unless a driver has one.
  std::map<std::string, absl::StatusOr<Vehicle>, std::less<>> vehicles_;  // That they have named.
  std::uint64_t stamp_ = 0;
  bool has_errors_ = false;
};

}  // namespace trackd
