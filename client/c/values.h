// Converts between the small structs of trackd.h and core's. Frames are for the callers to convert.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/c/trackd.h"
#include "core/ground/body.h"
#include "core/race/driver_style.h"
#include "core/road/queries/guide.h"
#include "core/traffic/bodies/traffic_state.h"

namespace trackd {

inline Vec3 FromC(const trackd_vec3& v) { return {v.x, v.y, v.z}; }
inline trackd_vec3 ToC(const Vec3& v) { return {v.x, v.y, v.z}; }

inline Pose FromC(const trackd_pose& pose) {
  const Quat rotation{pose.rotation.x, pose.rotation.y, pose.rotation.z, pose.rotation.w};
  return {FromC(pose.position), rotation == Quat{0, 0, 0, 0} ? Quat() : rotation};
}

inline trackd_pose ToC(const Pose& pose) {
  return {ToC(pose.position), {pose.rotation.x, pose.rotation.y, pose.rotation.z, pose.rotation.w}};
}

inline std::optional<double> FromC(const trackd_optional& number) {
  return number.has_value ? std::optional(number.value) : std::nullopt;
}

// For a field in which 0 means the default.
inline std::optional<double> UnlessZero(double number) {
  return number != 0 ? std::optional(number) : std::nullopt;
}

// For a field with a small range. One beyond it stays beyond it, for core to refuse.
inline int SmallOf(std::uint32_t number) {
  return static_cast<int>(std::min<std::uint32_t>(number, 1'000'000'000));
}

trackd_vehicle ToC(std::string_view name, const Vehicle& vehicle);

// Its numbers, in the order of kVehicleFields.
std::array<double, kVehicleFields.size()> NumbersOf(const trackd_vehicle& vehicle);

absl::StatusOr<Profile> ProfileOf(const trackd_driver& driver, const Vehicles& stored);

// It has yet to pass CheckStyle().
DriverStyle FromC(const trackd_driver_style& style);

// These two use the memory that the result already has.
absl::Status ReadColliders(const trackd_colliders& given, Colliders& colliders);
absl::Status ReadBodyKind(const trackd_body_kind& given, BodyKind& kind);

}  // namespace trackd
