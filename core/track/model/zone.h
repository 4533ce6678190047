// A zone gives a meaning to a piece of road, such as a wet patch or a jump. It covers the steps
// from one interface to another of the same path, over all or part of their width, so it moves
// with them.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "core/track/model/model.h"

namespace trackd {

enum class ZoneId : std::uint64_t {};
inline constexpr ZoneId kNoZone{};
constexpr std::uint64_t Number(ZoneId id) { return static_cast<std::uint64_t>(id); }

inline constexpr size_t kMaxZones = 10'000;

// model.proto describes each field, and each kind under the same number.
struct Zone {
  enum class Kind : std::uint8_t {
    kSurface = 1,
    kJump,
    kHole,
    kSector,
    kPitBox,
    kNoOvertaking,
    kYellowFlag
  };

  // Whether it is one of race control's, which say nothing about the road's surface.
  bool IsRule() const { return kind > Kind::kHole; }

  ZoneId id{};
  std::string name;
  Kind kind = Kind::kSurface;
  InterfaceId first{};
  InterfaceId last{};  // On a closed path, the same as `first` for a whole lap.
  double from_t = 0;
  double to_t = 1;
  double grip = 1;
  std::string layer;

  bool operator==(const Zone&) const = default;
};

// Checks its own fields, and names it in the error.
absl::Status CheckZone(const Zone& zone);

}  // namespace trackd
