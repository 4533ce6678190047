// Race timing for one car: how far round it is, its laps and lap times, and whether it is going the
// wrong way. A lap ends between two sightings, so its time is interpolated:
//
//   crossed_s = t0 + (t1 - t0) * (line - turns0) / (turns1 - turns0)
//
// where `turns` is the distance driven in laps, and `line` is the whole number that it passed.
// lap_position.h says how that distance is measured.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/race/timing/track_limits.h"

namespace trackd {

inline constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();

// It counts in laps rather than metres, so an edit that changes the lap's length neither gives nor
// takes one. A car must be seen at least twice in each half of a lap.
struct Progress {
  // Counts the move since the last sighting, whose time must not be later than this one's. A car
  // that has changed its route's direction starts afresh.
  void Note(const RouteView& route_view, const Sighting& sighting);

  // The same, given what MeasureLapPositions() makes of the sighting.
  void Note(const RouteView& route_view, const Sighting& sighting, const LapPosition& position);

  double DistanceM() const { return seen ? turns * lap_length_m - moves.lag_m : 0; }
  double LapS() const { return std::isnan(lap_began_s) ? 0 : time_s - lap_began_s; }

  // False for values that Note() cannot have made.
  bool IsSound() const;

  double turns = 0;      // Laps from the start line, with their fraction. Negative before it.
  double crossings = 0;  // The whole part of that: forwards over the line, less backwards.
  InterfaceId start{};   // Where the line was.
  double lap_length_m = 0;
  double time_s = 0;
  double furthest_turns = 0;  // In the direction that it has lately been going.
  double lap_began_s = kNoValue;
  double last_lap_s = kNoValue;
  double best_lap_s = kNoValue;
  RecentMoves moves;
  std::uint32_t laps = 0;
  bool seen = false;
  bool reversed = false;
  bool lap_is_whole = false;  // The one under way began at the line.
  bool lap_is_cut = false;    // See track_limits.h. Such a lap counts, but is no best lap.
  bool last_lap_was_cut = false;
  bool going_back = false;
  bool wrong_way = false;
};

// Working memory for Rank(). A caller that keeps it saves an allocation in each tick.
using RankOrder = std::vector<std::pair<double, std::uint32_t>>;

// Each car's place, from 1 for the furthest. Of cars that are level, the first listed leads. A car
// whose distance is NaN gets 0.
void Rank(std::span<const double> distances_m, std::span<std::uint32_t> places, RankOrder& order);

}  // namespace trackd
