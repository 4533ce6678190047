#include "core/traffic/bodies/traffic_state.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/ground/layers.h"
#include "core/track/model/rail_marks.h"

namespace trackd {

absl::Status Normalize(BodyKind& kind) {
  RETURN_IF_ERROR(CheckRange("layer", kind.layer, 0, kLayerCount - 1));
  RETURN_IF_ERROR(CheckRange("reaction_s", kind.reaction_s, 0, 10));
  RETURN_IF_ERROR(CheckRange("trailers", kind.trailers, 0, kMaxTrainCars - 1));
  RETURN_IF_ERROR(CheckRange("trailer_gap_m", kind.trailer_gap_m, 0, 1000));
  if (kind.behaviour < Behaviour::kCareful || kind.behaviour > Behaviour::kPlayer)
    return Invalid("its behaviour is unknown; it must be careful, racing or player");
  for (const int line : kind.passing_lines.value_or(std::array{0, 0}))
    RETURN_IF_ERROR(Within("passing_lines", CheckLine(line)));
  if (kind.colliders.size() * (kind.trailers + 1) > kMaxColliders) {
    return Invalid("it has {} colliders on each of {} cars; a body has {} at most",
                   kind.colliders.size(), kind.trailers + 1, kMaxColliders);
  }
  return Normalize(kind.colliders);
}

bool TrafficState::IsSound() const {
  const auto is_lane = [](Lane lane) { return lane >= Lane::kLine && lane <= Lane::kKept; };
  // A track's own pose may take a point that is in bounds this far out in track space.
  const auto is_near = [](const Vec3& point) { return InBounds(point / 8); };
  const auto is_share = [](double t) { return t >= 0 && t <= 1; };
  const auto is_speed = [](double mps) { return mps >= 0 && mps <= kMaxSpeedMps; };
  const auto is_amount = [](double value) { return value >= 0 && value < kInfinity; };
  return seniority < kIdLimit && is_lane(plan.lane) && is_lane(plan.from) &&
         is_share(plan.kept_t) && is_share(plan.from_t) && is_amount(plan.change_m) &&
         std::isfinite(plan.changed_m) && std::isfinite(plan.start_m) && is_speed(speed_mps) &&
         is_speed(slowest_mps) && std::isfinite(time_s) && is_amount(slow_s) &&
         is_amount(waited_s) && claim_m >= 0 && is_amount(crossing_m) && is_amount(first_m) &&
         coarseness <= kMaxCoarseness && is_near(position.value_or(Vec3{})) &&
         std::ranges::all_of(trail, is_near);
}

}  // namespace trackd
