#include "core/race/race_car.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/state_bytes.h"

namespace trackd {
namespace {

// The last byte of a saved car. Raise the layout whenever a member's meaning changes.
constexpr unsigned kRaceCarLayout = 1U << 3;
constexpr unsigned kHasTiming = 1U << 0;
constexpr unsigned kHasPitStop = 1U << 1;
constexpr unsigned kHasPace = 1U << 2;

// The part of a RaceVerdict that acts on the next tick.
struct SavedVerdict {
  std::uint64_t lapped_by = 0;
  double lead_s = 0;
  std::uint32_t rival_is_ambiguous = 0;
  std::uint32_t lane_is_busy = 0;
};

// These have no padding.
static_assert(sizeof(PitStop) == 88 && sizeof(PaceControl) == 128 && sizeof(GapHistory) == 480);

}  // namespace

void RaceCar::Order(const DriverQueries& driver, const Place& place, const DriverStyle& style,
                    RaceOrders& orders) const {
  pace_.Order(style, orders);
  pit_stop_.Order(driver, place, orders);
  orders.lapped_by = BodyId{verdict_.lapped_by};
}

void RaceCar::Advance(const DriverQueries& driver, const LocateQuery& located,
                      const Vec3& direction, double time_s, const DriverStyle& style,
                      std::uint64_t id, bool under_yellow) {
  constexpr double kSmoothingS = 0.1;
  constexpr double kLongestTickS = 1e6;
  const double tick_s =
      motion_.sightings > 0 ? std::clamp(time_s - motion_.time_s, 0.0, kLongestTickS) : 0;
  if (tick_s > 0) {
    const double most_mps = 10 * driver.vehicle().top_speed_mps;
    const double along_m =
        Dot(located.point - motion_.point, driver.route_view().reversed() ? -direction : direction);
    const double weight = motion_.sightings > 1 ? tick_s / (tick_s + kSmoothingS) : 1;
    motion_.speed_mps += static_cast<float>(
        weight * (std::clamp(along_m / tick_s, -most_mps, most_mps) - motion_.speed_mps));
  }
  const bool moved = motion_.sightings > 0 &&
                     Distance(located.point, motion_.point) > driver.vehicle().length_m / 200;
  const int untimed_moves = time_s == 0 ? motion_.untimed_moves + (moved ? 1 : 0) : 0;
  motion_ = {located.point, time_s, motion_.speed_mps,
             std::max<std::uint16_t>(motion_.sightings, tick_s > 0 ? 2 : 1),
             static_cast<std::uint16_t>(std::min(untimed_moves, kMostUntimedMoves))};
  RaceMoment now{driver, located.place, located.point, time_s, tick_s};
  if (motion_.sightings > 1) now.speed_mps = motion_.speed_mps;

  pit_stop_.Advance(now, verdict_.lane_is_busy);
  if (SetsPace(style) || pace_.started()) {
    pace_.Advance(now, style, id, verdict_.lead_s,
                  !under_yellow && pit_stop_.state() == PitState::kNone);
  }
  status_.under_yellow = under_yellow;
  // It holds for one tick, so a car that is no longer reported to race control has none.
  verdict_ = {};
}

void RaceCar::Time(const DriverQueries& driver, const Place& place, const Sectors& sectors,
                   const Progress& progress) {
  const double turns = progress.lap_length_m > 0 ? progress.DistanceM() / progress.lap_length_m : 0;
  const std::uint64_t line = 2 * Number(progress.start) + (progress.reversed ? 1 : 0);
  const bool restarts = entry_.line == 0 || progress.laps < entry_.laps ||
                        (line ^ entry_.line) % 2 != 0 || progress.time_s < history_.time_s();
  const bool fresh =
      restarts || line != entry_.line || std::abs(progress.turns - entry_.turns) > 0.5 + 1e-9;
  if (restarts) entry_ = {.laps = progress.laps};
  if (progress.laps > entry_.laps && progress.last_lap_was_cut) ++entry_.invalid_laps;
  entry_ = {line, progress.turns, progress.laps, entry_.invalid_laps};
  if (fresh) history_ = {std::clamp(turns, -1e9, 1e9), progress.time_s};
  history_.Note(std::clamp(turns, -1e9, 1e9), progress.time_s);
  sector_timer_.Note(sectors, progress, fresh,
                     progress.lap_is_cut || progress.moves.IsCutting(driver.vehicle()));
  status_ = {.turns = std::clamp(turns, -1e9, 1e9),
             .lap_length_m = progress.lap_length_m,
             .last_lap_s = progress.last_lap_s,
             .best_lap_s = progress.best_lap_s,
             .speed_mps = motion_.speed_mps,
             .length_m = driver.vehicle().length_m,
             .path = driver.road().PathAt(place).id,
             .laps = progress.laps,
             .invalid_laps = entry_.invalid_laps,
             .pit_stops = pit_stop_.stops(),
             .pit_state = pit_stop_.state(),
             .on_loop = driver.road().paths()[0].path->closed,
             .reversed = progress.reversed,
             .under_yellow = status_.under_yellow};
}

RaceReport RaceCar::Report(std::uint64_t id, const DriverStyle& style) {
  return {id,
          &status_,
          &history_,
          &sector_timer_.times(),
          style.adapts ? std::optional(style.adapts->car_id) : std::nullopt,
          std::exchange(resumes_, false),
          &verdict_};
}

void RaceCar::Save(std::string& bytes) const {
  static_assert(kMaxSavedBytes == sizeof(Motion) + sizeof(Entry) + sizeof(SavedVerdict) + 1 +
                                      sizeof(PitStop) + sizeof(PaceControl) + sizeof(GapHistory) +
                                      SectorTimer::kMaxSavedBytes);
  const bool pits = pit_stop_.state() != PitState::kNone || pit_stop_.stops() > 0;
  const unsigned parts = (entry_.line != 0 ? kHasTiming : 0) | (pits ? kHasPitStop : 0) |
                         (pace_.started() ? kHasPace : 0);
  bytes.clear();
  if (parts == 0 && motion_.sightings == 0) return;
  if (entry_.line != 0) {
    sector_timer_.Save(bytes);
    AppendBytes(history_, bytes);
    AppendBytes(entry_, bytes);
    AppendBytes(SavedVerdict{verdict_.lapped_by, verdict_.lead_s, verdict_.rival_is_ambiguous,
                             verdict_.lane_is_busy},
                bytes);
  }
  if (pits) AppendBytes(pit_stop_, bytes);
  if (pace_.started()) AppendBytes(pace_, bytes);
  AppendBytes(motion_, bytes);
  AppendBytes(static_cast<std::uint8_t>(kRaceCarLayout | parts), bytes);
}

bool RaceCar::Restore(std::string_view bytes) {
  *this = {};
  resumes_ = true;
  std::uint8_t parts = 0;
  if (!TakeLast(bytes, parts) || (parts & ~(kHasTiming | kHasPitStop | kHasPace)) != kRaceCarLayout)
    return false;
  if (!TakeLast(bytes, motion_) ||
      !std::isfinite(Length(motion_.point) + motion_.time_s + motion_.speed_mps))
    return false;
  if ((parts & kHasPace) != 0 && !(TakeLast(bytes, pace_) && pace_.IsSound())) return false;
  if ((parts & kHasPitStop) != 0 && !(TakeLast(bytes, pit_stop_) && pit_stop_.IsSound()))
    return false;
  if ((parts & kHasTiming) == 0) return bytes.empty();
  SavedVerdict saved;
  if (!TakeLast(bytes, saved) || !TakeLast(bytes, entry_) || !TakeLast(bytes, history_) ||
      !sector_timer_.Restore(bytes))
    return false;
  verdict_ = {.lapped_by = saved.lapped_by,
              .lead_s = saved.lead_s,
              .rival_is_ambiguous = saved.rival_is_ambiguous != 0,
              .lane_is_busy = saved.lane_is_busy != 0};
  return bytes.empty() && history_.IsSound() && std::isfinite(entry_.turns);
}

}  // namespace trackd
