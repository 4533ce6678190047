#include "core/race/timing/progress.h"

#include <algorithm>
#include <cmath>

namespace trackd {
namespace {

// 1 if a car has gone forwards over a loop's line since it was last seen, -1 if backwards, else 0.
double Crossed(const Progress& progress, double share, double lap_m) {
  const double share_before = progress.turns - progress.crossings;
  if (lap_m == progress.lap_length_m) return std::nearbyint(share_before - share);
  // The road may have changed behind the car, ahead of it or all round. The shortest move explains
  // it.
  const double done_m = share * lap_m;
  const double done_before_m = share_before * progress.lap_length_m;
  const double left_m = lap_m - done_m;
  const double left_before_m = progress.lap_length_m - done_before_m;
  const double stayed_m =
      std::min({std::abs(done_m - done_before_m), std::abs(left_m - left_before_m),
                std::abs(share - share_before) * std::min(lap_m, progress.lap_length_m)});
  if (left_before_m + done_m < stayed_m) return 1;
  return done_before_m + left_m < stayed_m ? -1 : 0;
}

// A move that is `cut` spoils the laps on both sides of the line, if it crosses that.
void CountLaps(Progress& progress, double turns, const Sighting& sighting, bool cut) {
  const auto crossed_s = [&](double line) {
    const double share =
        turns > progress.turns ? (line - progress.turns) / (turns - progress.turns) : 1;
    return std::lerp(progress.time_s, sighting.time_s, std::clamp(share, 0.0, 1.0));
  };
  if (progress.turns < 0 && turns >= 0 && progress.laps == 0 && !progress.lap_is_whole) {
    progress.lap_began_s = crossed_s(0);
    progress.lap_is_whole = true;
    progress.lap_is_cut = false;
  }
  if (cut) progress.lap_is_cut = true;
  if (turns < progress.laps + 1.0) return;
  const double ended_s = crossed_s(++progress.laps);
  progress.last_lap_s = ended_s - std::exchange(progress.lap_began_s, ended_s);
  progress.last_lap_was_cut =
      std::exchange(progress.lap_is_cut, cut) || progress.moves.IsCutting(sighting.vehicle);
  if (std::exchange(progress.lap_is_whole, true) && !progress.last_lap_was_cut)
    progress.best_lap_s = std::fmin(progress.best_lap_s, progress.last_lap_s);
}

void NoteDirection(Progress& progress, double length_m) {
  const double gained_m = (progress.turns - progress.furthest_turns) * progress.lap_length_m *
                          (progress.going_back ? -1 : 1);
  if (gained_m < -length_m) progress.going_back = !progress.going_back;
  if (gained_m < -length_m || gained_m > 0) progress.furthest_turns = progress.turns;
}

// Few cars change places in a tick, so an insertion sort of the last order is nearly linear. False
// if that order is not of these cars, or if too many have changed places.
bool Rerank(std::span<const double> distances_m, RankOrder& order) {
  if (order.size() != distances_m.size()) return false;
  size_t moves_left = 4 * order.size();
  for (size_t i = 0; i < order.size(); ++i) {
    const std::uint32_t car = order[i].second;
    if (car >= distances_m.size() || std::isnan(distances_m[car])) return false;
    order[i].first = -distances_m[car];
    for (size_t at = i; at > 0 && order[at] < order[at - 1]; --at) {
      if (moves_left-- == 0) return false;
      std::swap(order[at], order[at - 1]);
    }
  }
  return true;
}

// For any move, such as a car's first, one over the line, or one on a track that has been edited.
[[gnu::noinline]] void NoteAnyMove(Progress& progress, const RouteView& route_view,
                                   const Sighting& sighting, const LapPosition& position) {
  const double share = position.share;
  const PathLayout& main = route_view.road().paths()[0];
  const InterfaceId line = route_view.road().sections()[main.first].iface->id;
  const bool seen = std::exchange(progress.seen, true);
  const bool line_moved = std::exchange(progress.start, line) != line && seen;
  const bool same_lap = seen && !line_moved && progress.lap_length_m == main.length_m;
  if (line_moved && main.path->closed) {
    // The lap under way goes on to the new line, and is no measure of speed.
    progress.lap_is_whole = false;
    progress.furthest_turns = progress.turns = progress.crossings + share;
  } else if (main.path->closed) {
    progress.crossings += seen ? Crossed(progress, share, main.length_m) : -std::nearbyint(share);
  }
  const double now = progress.crossings + share;
  const bool cut = same_lap && progress.moves.Judge(route_view, sighting, position,
                                                    (now - progress.turns) * main.length_m,
                                                    sighting.time_s - progress.time_s);
  if (!same_lap) progress.moves.Restart(route_view, sighting, position);
  if (seen) {
    CountLaps(progress, now, sighting, cut);
  } else if (now >= 0) {
    progress.lap_began_s = sighting.time_s;
    progress.lap_is_whole = !main.path->closed || now * main.length_m < 1e-6;
  }
  progress.turns = now;
  // An edit shifts the turns of a car that stands still.
  if (std::exchange(progress.lap_length_m, main.length_m) != main.length_m)
    progress.furthest_turns = now;
}

}  // namespace

void Progress::Note(const RouteView& route_view, const Sighting& sighting) {
  const LocateQuery located{.point = sighting.point, .place = sighting.place};
  LapPosition position{};
  MeasureLapPositions(route_view, {&located, 1}, {&position, 1});
  Note(route_view, sighting, position);
}

void Progress::Note(const RouteView& route_view, const Sighting& sighting,
                    const LapPosition& position) {
  const double share = position.share;
  const Road& road = route_view.road();
  const PathLayout& main = road.paths()[0];
  if (reversed != route_view.reversed()) [[unlikely]]
    *this = {.reversed = route_view.reversed()};
  const double now = crossings + share;
  if (seen && lap_length_m == main.length_m && start == road.sections()[main.first].iface->id &&
      std::abs(now - turns) < 0.25 && (now < 0) == (turns < 0) && now < laps + 1.0) [[likely]] {
    if (moves.Judge(route_view, sighting, position, (now - turns) * lap_length_m,
                    sighting.time_s - time_s))
      lap_is_cut = true;
    turns = now;
  } else if (!std::isnan(share)) {
    NoteAnyMove(*this, route_view, sighting, position);
  } else if (seen) {
    moves.Judge(route_view, sighting, position, 0, sighting.time_s - time_s);
  }
  NoteDirection(*this, sighting.vehicle.length_m);
  time_s = sighting.time_s;
  wrong_way = sighting.faces_back.value_or(going_back) && !road.PathAt(sighting.place).two_way;
}

bool Progress::IsSound() const {
  constexpr double kMostTurns = 1e9;
  return std::abs(turns) < kMostTurns && std::abs(crossings) < kMostTurns &&
         std::abs(furthest_turns) < kMostTurns && laps < kMostTurns && lap_length_m >= 0 &&
         std::isfinite(lap_length_m) && std::isfinite(time_s) && !(lap_began_s > time_s) &&
         !(last_lap_s < 0) && !(best_lap_s < 0) && moves.IsSound();
}

void Rank(std::span<const double> distances_m, std::span<std::uint32_t> places, RankOrder& order) {
  if (!Rerank(distances_m, order)) {
    order.clear();
    order.reserve(distances_m.size());
    for (std::uint32_t i = 0; i < distances_m.size(); ++i) {
      places[i] = 0;
      if (!std::isnan(distances_m[i])) order.emplace_back(-distances_m[i], i);
    }
    std::sort(order.begin(), order.end());
  }
  for (std::uint32_t i = 0; i < order.size(); ++i) places[order[i].second] = i + 1;
}

}  // namespace trackd
