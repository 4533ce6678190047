#include "core/race/timing/track_limits.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/geometry/scalar.h"
#include "core/geometry/triangle.h"
#include "core/road/locate/road_frame.h"

namespace trackd {
namespace {

// Metres of progress for each metre moved, on the main path.
constexpr double kMostProgressPerM = 3;

// By this much a report may be early or late for its time.
constexpr double kReportJitterS = 0.1;

const Vec3& StartMiddle(const Road& road) { return road.middles()[road.paths()[0].first]; }

// Notes where the car is, and returns how it has moved.
Vec3 MoveTo(const Road& road, const Vec3& to, std::array<float, 3>& point) {
  const Vec3 now = to - StartMiddle(road);
  const Vec3 move = now - Vec3{point[0], point[1], point[2]};
  point = {static_cast<float>(now.x), static_cast<float>(now.y), static_cast<float>(now.z)};
  return move;
}

// How many metres of the main path a metre of the car's own stands for.
double ProgressScale(const Road& road, const Place& place) {
  const std::uint32_t path = road.steps()[place.step].path;
  const MainStationMap& map = road.station_map();
  return std::abs(map.MainStationM(path, 1).value_or(1) - map.MainStationM(path, 0).value_or(0));
}

// The furthest that a car can have driven between two sightings. Its vehicle may be stated wrongly,
// so the bound is generous. But if the road is much longer than the straight line between them, the
// car must have kept up about the speed that it was seen at.
double UnseenReachM(const Vehicle& vehicle, double speed_mps, double tick_s, bool round_a_bend) {
  if (speed_mps == RecentMoves().speed_mps) return kInfinity;
  const double straight_m = 1.5 * std::max(vehicle.top_speed_mps, speed_mps) * tick_s +
                            kReportJitterS * vehicle.top_speed_mps;
  const double bend_m =
      (1.25 * speed_mps + vehicle.drive_mps2 * tick_s / 2) * tick_s + kReportJitterS * speed_mps;
  return vehicle.length_m + (round_a_bend ? std::min(bend_m, straight_m) : straight_m);
}

// Looks along every road from a place for a point that is on it.
class RoadSearch {
 public:
  RoadSearch(const Road& road, const Vec3& sought, double spare_m)
      : road_(road), sought_(sought), spare_m_(spare_m) {}

  bool Reaches(const Place& from, double reach_m) {
    const Step& step = road_.steps()[from.step];
    reach_m += road_.WidthM(from.step);
    return Meets(from.step, road_.MiddleAt(from), step.from, reach_m) ||
           Meets(from.step, road_.MiddleAt(from), step.to, reach_m) ||
           Follow(from.step, step.from, reach_m - from.share * step.length_m, 0) ||
           Follow(from.step, step.to, reach_m - (1 - from.share) * step.length_m, 0);
  }

 private:
  static constexpr int kMostForks = 16;

  // Whether the point is beside the first `reach_m` of a step, from `start` towards `end`.
  bool Meets(StepIndex step, const Vec3& start, Slot end, double reach_m) const {
    const Vec3 chord = road_.middles()[end] - start;
    const Vec3 reached = start + chord * std::min(1.0, reach_m / std::max(Length(chord), 1e-12));
    return SquaredDistanceToSegment(start, reached, sought_) <=
           Square(road_.WidthM(step) / 2 + spare_m_);
  }

  // Goes on from `slot`, at which `step` has arrived.
  // NOLINTNEXTLINE(misc-no-recursion): kMostForks bounds it.
  bool Follow(StepIndex step, Slot slot, double reach_m, int forks) {
    while (reach_m > 0 && steps_left_-- > 0) {
      std::array<StepIndex, 8> ways{};
      size_t count = 0;
      road_.ForEachStepAt(slot, [&](StepIndex way) {
        if (way != step && count < ways.size()) ways[count++] = way;
      });
      if (count == 0) return false;
      const Slot joint = slot;
      const double left_m = reach_m;
      for (size_t i = count; i-- > 0;) {
        step = ways[i];
        const Step& ends = road_.steps()[step];
        slot = ends.from == joint ? ends.to : ends.from;
        reach_m = left_m - ends.length_m;
        if (Meets(step, road_.middles()[joint], slot, left_m)) return true;
        if (i > 0 && forks < kMostForks && Follow(step, slot, reach_m, forks + 1)) return true;
      }
    }
    return false;
  }

  const Road& road_;
  Vec3 sought_;
  double spare_m_;
  int steps_left_ = 20'000;
};

// Any move but the usual one. See RecentMoves::Judge().
[[gnu::noinline]] bool JudgeUnusualMove(const RouteView& route_view, const Sighting& sighting,
                                        const LapPosition& position, const Vec3& move,
                                        double ahead_m, double tick_s, RecentMoves& moves) {
  const Road& road = route_view.road();
  const Vehicle& vehicle = sighting.vehicle;
  const bool is_off = !IsWithinLimits(route_view, sighting, position);
  const bool was_off = std::exchange(moves.off_track, is_off ? 1 : 0) != 0;
  const double moved_m = Length(move);
  const double scale = ProgressScale(road, sighting.place);
  const double reach_m =
      UnseenReachM(vehicle, moves.speed_mps, tick_s, ahead_m > 1.3 * moved_m + vehicle.length_m);

  double earned_m = std::clamp(ahead_m, 0.0, reach_m);
  bool by_road = false;
  if (is_off && was_off) {
    earned_m = std::min(moved_m, reach_m) * scale;
  } else if (std::abs(ahead_m) > std::min(reach_m, kMostProgressPerM * moved_m)) {
    // A branch may stand for more of the main path than its own length. And two arms of a fork lie
    // over each other for a while, so that a car may be found first on one and then on the other.
    const Edges edges = EdgesAt(road, sighting.place.step, sighting.place.share);
    const double spare_m = vehicle.width_m + std::max(edges[0].kerb_m, edges[1].kerb_m);
    by_road =
        moved_m <= reach_m && RoadSearch(road, sighting.point - move, spare_m)
                                  .Reaches(sighting.place, std::min(reach_m, std::abs(ahead_m)));
    if (by_road && !was_off) earned_m = std::max(ahead_m, 0.0);
  }
  moves.gain_m += static_cast<float>(ahead_m - earned_m);
  const bool cut = !is_off && moves.IsCutting(vehicle);
  if (!is_off) moves.gain_m = std::min(0.0F, moves.gain_m + static_cast<float>(earned_m));
  if (tick_s > 0 && !cut && moved_m <= reach_m)
    moves.speed_mps = static_cast<float>(std::min(std::max(earned_m, moved_m) / tick_s, 1e30));

  // A car that has not come by road gets its progress at once.
  const double most_m = kMostProgressPerM * std::max(scale, 1.0) * moved_m;
  const double owed_m = moves.lag_m + ahead_m;
  const bool leaps = cut || (!by_road && std::abs(ahead_m) > most_m);
  moves.lag_m = leaps ? 0 : static_cast<float>(owed_m - std::clamp(owed_m, -most_m, most_m));
  return cut;
}

}  // namespace

bool IsWithinLimits(const RouteView& route_view, const Sighting& sighting,
                    const LapPosition& position) {
  const Road& road = route_view.road();
  const Place& place = sighting.place;
  if (std::isnan(position.share)) return false;
  if (position.plainly_on_road) return true;
  const RoadFrame frame = RoadFrameAt(route_view, place, sighting.point);
  const WallGaps gaps = GapsToWalls(route_view, place, frame, sighting.point);
  const Edges edges = EdgesAt(road, place.step, place.share);
  const double beyond_m = -std::min(gaps.left_m + edges[0].kerb_m, gaps.right_m + edges[1].kerb_m);
  if (gaps.on_track || beyond_m <= sighting.vehicle.width_m / 2) return true;
  bool jumps = false;
  road.surfaces().ForEachZoneOn(
      place.step, [&](const Zone& zone) { jumps = jumps || zone.kind == Zone::Kind::kJump; });
  return jumps;
}

void RecentMoves::Restart(const RouteView& route_view, const Sighting& sighting,
                          const LapPosition& position) {
  MoveTo(route_view.road(), sighting.point, point);
  lag_m = 0;
  off_track = IsWithinLimits(route_view, sighting, position) ? 0 : 1;
}

bool RecentMoves::Judge(const RouteView& route_view, const Sighting& sighting,
                        const LapPosition& position, double ahead_m, double tick_s) {
  const Vec3 move = MoveTo(route_view.road(), sighting.point, point);
  const bool usual = off_track == 0 && lag_m == 0 && gain_m == 0 && ahead_m > 0 &&
                     ahead_m <= sighting.vehicle.length_m && tick_s > 1e-9 &&
                     Square(ahead_m) <= Square(kMostProgressPerM) * SquaredLength(move) &&
                     position.plainly_on_road;
  if (!usual) [[unlikely]]
    return JudgeUnusualMove(route_view, sighting, position, move, ahead_m, tick_s, *this);
  speed_mps = static_cast<float>(ahead_m) / static_cast<float>(tick_s);
  return false;
}

bool RecentMoves::IsSound() const {
  return std::isfinite(double{point[0]} + point[1] + point[2] + lag_m + gain_m + speed_mps) &&
         speed_mps >= 0 && off_track <= 1;
}

}  // namespace trackd
