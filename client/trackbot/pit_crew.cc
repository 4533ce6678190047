#include "client/trackbot/pit_crew.h"

namespace trackd {

absl::StatusOr<PitCrew> PitCrew::For(const Track& track, const RaceOptions& options) {
  PitCrew crew;
  if (options.pit_lap == 0) return crew;
  crew.first_lap_ = options.pit_lap;
  crew.wait_s_ = options.pit_wait_s;
  for (const Zone& zone : track.zones()) {
    if (zone.kind == Zone::Kind::kPitBox) crew.boxes_.push_back(zone.id);
  }
  if (!crew.boxes_.empty()) return crew;
  return absl::FailedPreconditionError(
      "--pit-lap: the track has no pit box; add one with `trackctl zone add --kind pit_box`");
}

void PitCrew::Call(std::span<const Bot> bots, std::uint64_t first_id, v1::CarBatch& batch) const {
  for (size_t index = 0; index < bots.size() && !boxes_.empty(); ++index) {
    const Bot& bot = bots[index];
    const bool is_due =
        bot.result.laps_s.size() + 1 >= first_lap_ + index / boxes_.size() && bot.progress_m > 0;
    if (!bot.races() || !is_due || bot.result.pit_stops > 0 || bot.pit_state != v1::PIT_STATE_NONE)
      continue;
    v1::PitCall& call = *batch.add_pit_calls();
    call.set_car_id(first_id + index);
    call.set_box_zone_id(Number(boxes_[index % boxes_.size()]));
    call.set_wait_s(wait_s_);
  }
}

}  // namespace trackd
