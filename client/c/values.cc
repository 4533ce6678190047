#include "client/c/values.h"

#include "client/c/boundary.h"
#include "core/geometry/checks.h"

namespace trackd {
namespace {

constexpr std::array<double trackd_vehicle::*, kVehicleFields.size()> kCVehicleFields = {
    &trackd_vehicle::top_speed_mps,   &trackd_vehicle::lateral_grip_mps2,
    &trackd_vehicle::braking_mps2,    &trackd_vehicle::drive_mps2,
    &trackd_vehicle::power_w_per_kg,  &trackd_vehicle::drag_per_m,
    &trackd_vehicle::length_m,        &trackd_vehicle::width_m,
    &trackd_vehicle::wheelbase_m,     &trackd_vehicle::skill,
    &trackd_vehicle::downforce_per_m, &trackd_vehicle::load_sensitivity,
    &trackd_vehicle::driven_share,    &trackd_vehicle::max_steer_rad};
static_assert(kCVehicleFields.back() != nullptr, "trackd_vehicle lacks one of a vehicle's numbers");

}  // namespace

trackd_vehicle ToC(std::string_view name, const Vehicle& vehicle) {
  trackd_vehicle result{};
  CopyText(name, result.name);
  for (size_t i = 0; i < kVehicleFields.size(); ++i)
    result.*kCVehicleFields.at(i) = vehicle.*kVehicleFields.at(i).value;
  result.has_tables = vehicle.engine_curve || vehicle.tyre_curve || vehicle.grip_table;
  return result;
}

std::array<double, kVehicleFields.size()> NumbersOf(const trackd_vehicle& vehicle) {
  std::array<double, kVehicleFields.size()> numbers{};
  for (size_t i = 0; i < numbers.size(); ++i) numbers.at(i) = vehicle.*kCVehicleFields.at(i);
  return numbers;
}

absl::StatusOr<Profile> ProfileOf(const trackd_driver& driver, const Vehicles& stored) {
  ASSIGN_OR_RETURN(Vehicle vehicle, FindVehicle(TextOf(driver.vehicle), stored));
  const trackd_u64s& ids = driver.route.branch_ids;
  ASSIGN_OR_RETURN(const auto branches, SpanOf(ids.data, ids.count, "route.branch_ids"));
  if (branches.size() > kMaxBranches)
    return Invalid("route.branch_ids has {} entries; the most is {}", ids.count, kMaxBranches);
  Route route{.reversed = driver.route.reversed};
  route.branches.reserve(branches.size());
  for (const std::uint64_t id : branches) route.branches.push_back(PathId{id});
  if (driver.skill != 0) {
    RETURN_IF_ERROR(CheckRange("skill", driver.skill, 0.01, 1));
    vehicle.skill = driver.skill;
  }
  return Profile{std::move(vehicle), SmallOf(driver.line), std::move(route)};
}

DriverStyle FromC(const trackd_driver_style& style) {
  DriverStyle result{.mistakes_per_lap = style.mistakes_per_lap,
                     .seed = style.seed,
                     .target_lap_s = style.target_lap_s};
  result.aggression = FromC(style.aggression).value_or(result.aggression);
  result.consistency = FromC(style.consistency).value_or(result.consistency);
  if (!style.adapts.enabled) return result;
  AdaptivePace& adapts = result.adapts.emplace();
  adapts.car_id = style.adapts.car_id;
  adapts.lead_s = style.adapts.lead_s;
  adapts.least_pace = UnlessZero(style.adapts.least_pace).value_or(adapts.least_pace);
  adapts.most_pace = UnlessZero(style.adapts.most_pace).value_or(adapts.most_pace);
  return result;
}

absl::Status ReadColliders(const trackd_colliders& given, Colliders& colliders) {
  if (given.count > kMaxColliders)
    return Invalid("colliders has {} entries; the most is {}", given.count, kMaxColliders);
  ASSIGN_OR_RETURN(const auto list,
                   StructsIn<trackd_collider>::Of(given.data, given.count, "colliders"));
  colliders.resize(list.size());
  for (size_t i = 0; i < list.size(); ++i) {
    const trackd_collider one = list[i];
    const bool sphere = one.sphere_radius_m != 0;
    if (sphere == (FromC(one.box_size_m) != Vec3{}))
      return Invalid("collider {} must have one of sphere_radius_m and box_size_m", i);
    colliders[i] = {sphere ? Collider::Shape::kSphere : Collider::Shape::kBox, FromC(one.pose),
                    one.sphere_radius_m, FromC(one.box_size_m), one.shield};
  }
  return absl::OkStatus();
}

absl::Status ReadBodyKind(const trackd_body_kind& given, BodyKind& kind) {
  const BodyKind usual;
  RETURN_IF_ERROR(ReadColliders(given.colliders, kind.colliders));
  kind.layer = SmallOf(given.layer);
  kind.passes = given.passes;
  kind.waits_for_room = given.waits_for_room;
  kind.reaction_s = FromC(given.reaction_s).value_or(usual.reaction_s);
  kind.trailers = SmallOf(given.trailers);
  kind.trailer_gap_m = FromC(given.trailer_gap_m).value_or(usual.trailer_gap_m);
  kind.behaviour = given.behaviour == 0
                       ? usual.behaviour
                       : static_cast<Behaviour>(std::clamp(given.behaviour, 0, 255));
  ASSIGN_OR_RETURN(const auto lines,
                   SpanOf(given.passing_lines.data, given.passing_lines.count, "passing_lines"));
  kind.passing_lines.reset();
  if (lines.size() == 2) {
    kind.passing_lines = {SmallOf(lines[0]), SmallOf(lines[1])};
  } else if (!lines.empty()) {
    return Invalid("passing_lines has {} entries; it must have the left and the right, or none",
                   lines.size());
  }
  return Normalize(kind);
}

}  // namespace trackd
