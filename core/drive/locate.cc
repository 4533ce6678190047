#include "core/drive/locate.h"

#include "core/geometry/triangle.h"

namespace trackd {
namespace {

// No walk along the road takes more steps than this.
constexpr int kMaxWalk = 2048;

// A car within this height of a surface may be standing on it.
constexpr double kStandingM = 2;

// Where two surfaces lie under a car, the one with the nearer middle wins, by this much a metre.
constexpr double kMiddleWeight = 0.01;

// A road that a car is beside must be this much nearer than one that it is over, to be chosen.
constexpr double kBesideHandicapM = 1;

// A junction overlaps the road that it leaves. Off the route, it must be this much nearer.
constexpr double kJunctionHandicapM = 0.25;

struct Foot {
  Place place;
  double squared_distance = 0;
};

Foot FootOn(const Road& road, StepIndex index, const Vec3& point) {
  const Vec3& from = road.middles()[road.steps()[index].from];
  const Vec3& to = road.middles()[road.steps()[index].to];
  const double share = ClosestShare(from, to, point);
  return {{index, share}, SquaredLength(point - Lerp(from, to, share))};
}

// Calls `visit(step, gap_m)` for the steps beyond `place` until it returns false. `gap_m` is the
// distance along the road from `place` to the near end of `step`.
template <typename Visitor>
void Walk(const Way& way, const Place& place, bool forwards, const Visitor& visit) {
  const std::span<const Step> steps = way.road().steps();
  double gap_m = steps[place.step].length_m * (forwards ? 1 - place.share : place.share);
  StepIndex step = way.Beyond(place.step, forwards);
  for (int walked = 0; walked < kMaxWalk && step != kNone && step != place.step; ++walked) {
    if (!visit(step, gap_m)) return;
    gap_m += steps[step].length_m;
    step = way.Beyond(step, forwards);
  }
}

// Slides along the road from `start` to the nearest point of the middles. Each walk looks as far
// past its best as the car is from the middle, so that a ragged line of middles does not stop it.
Foot Settle(const Way& way, StepIndex start, const Vec3& point) {
  const Road& road = way.road();
  const Foot first = FootOn(road, start, point);
  const double width_m = road.WidthM(start);
  Foot best = first;
  for (const bool forwards : {true, false}) {
    Foot side = first;
    double side_gap_m = 0;
    bool adjacent = true;
    Walk(way, first.place, forwards, [&](StepIndex step, double gap_m) {
      const double past_m = gap_m - side_gap_m;
      if (!adjacent && past_m * past_m > std::min(side.squared_distance, width_m * width_m))
        return false;
      const Foot foot = FootOn(road, step, point);
      const double length_m = road.steps()[step].length_m;
      adjacent = adjacent && length_m == 0;
      if (foot.squared_distance < side.squared_distance) {
        side = foot;
        side_gap_m = gap_m + length_m * (forwards ? foot.place.share : 1 - foot.place.share);
        adjacent = true;
      }
      return true;
    });
    if (side.squared_distance < best.squared_distance) best = side;
  }
  return best;
}

Vec3 Chord(const Road& road, StepIndex step) {
  return road.middles()[road.steps()[step].to] - road.middles()[road.steps()[step].from];
}

// The direction of the first step beyond `place` that has a length, or zero.
Vec3 DirectionBeyond(const Way& way, const Place& place, bool forwards) {
  Vec3 direction;
  Walk(way, place, forwards, [&](StepIndex step, double /*gap_m*/) {
    direction = DirectionOr(Chord(way.road(), step), {});
    return direction == Vec3{};
  });
  return direction;
}

Vec3 DirectionAt(const Way& way, const Place& place) {
  const Road& road = way.road();
  Vec3 direction = DirectionOr(Chord(road, place.step), {});
  if (direction == Vec3{}) direction = DirectionBeyond(way, place, true);
  if (direction == Vec3{}) direction = DirectionBeyond(way, place, false);
  if (direction == Vec3{})
    direction = road.sections()[road.steps()[place.step].from].interface->look();
  return direction;
}

// Skewed interfaces put the surface under a car some steps from its nearest middle.
bool BetweenWalls(const Way& way, const Place& place, const Vec3& up, const Vec3& point) {
  const Road& road = way.road();
  bool covered = road.Covers(place.step, up, point);
  for (const bool forwards : {true, false}) {
    if (covered) break;
    Walk(way, place, forwards, [&](StepIndex step, double gap_m) {
      if (gap_m > road.WidthM(step)) return false;
      covered = road.Covers(step, up, point);
      return !covered;
    });
  }
  return covered;
}

Location Describe(const Way& way, const Place& place, const Vec3& point) {
  const Road& road = way.road();
  const Step& step = road.steps()[place.step];
  const Vec3 direction = DirectionAt(way, place);
  const Vec3 up = DirectionOr(
      Lerp(road.sections()[step.from].up, road.sections()[step.to].up, place.share), kUp);
  const Vec3 right = DirectionOr(Cross(up, direction), kRight);
  const Vec3 normal = Cross(direction, right);
  const Vec3 offset = point - Lerp(road.middles()[step.from], road.middles()[step.to], place.share);

  Location location{.place = place,
                    .station_m = step.station_m + place.share * step.length_m,
                    .lateral_m = Dot(offset, right),
                    .height_m = Dot(offset, normal),
                    .on_track = BetweenWalls(way, place, up, point),
                    .direction = direction};
  if (place.share == 0 || place.share == 1) {
    // Round the outside of a corner, the offset is the distance to the corner itself.
    const Vec3 other = DirectionBeyond(way, place, place.share == 1);
    if (other != Vec3{}) {
      location.lateral_m = std::copysign(Length(offset - normal * location.height_m),
                                         Dot(offset, right + Cross(up, other)));
    }
  }
  const PathLayout& path = road.paths()[step.path];
  if (path.path->closed && location.station_m >= path.length_m) location.station_m = 0;
  return location;
}

bool Stands(const Location& location) {
  return location.on_track && std::abs(location.height_m) <= kStandingM;
}

// A hint holds an id, whether it means the step into that interface, and a guess at its slot.
constexpr int kHintIdBits = 40;
static_assert(kIdLimit == std::uint64_t{1} << kHintIdBits);
constexpr std::uint64_t kHintInto = kIdLimit;
constexpr int kHintSlotShift = kHintIdBits + 1;

}  // namespace

Location Locate(const Way& way, const Vec3& point) {
  const Road& road = way.road();
  const StepIndex nearest = road.CheapestStep(point, [&](StepIndex step, double least) {
    const double middle_m = std::sqrt(FootOn(road, step, point).squared_distance);
    double cost = kMiddleWeight * middle_m;
    if (road.steps()[step].junction && !way.Takes(step)) cost += kJunctionHandicapM;
    if (cost + std::max(0.0, middle_m - road.WidthM(step) / 2) > least) return kInfinity;
    if (!road.Covers(step, kUp, point)) cost += kBesideHandicapM;
    return cost > least ? kInfinity : cost + road.SurfaceDistanceM(step, point);
  });
  return Describe(way, Settle(way, nearest, point).place, point);
}

Location Locate(const Way& way, const Vec3& point, StepIndex hint) {
  if (hint == kNone) return Locate(way, point);
  const Road& road = way.road();
  const Foot foot = Settle(way, hint, point);
  const Location kept = Describe(way, foot.place, point);
  if (Stands(kept)) return kept;

  const Location fresh = Locate(way, point);
  const double width_m = road.WidthM(kept.place.step);
  if (foot.squared_distance > width_m * width_m) return fresh;
  // A car that runs wide at a crossing is not on the other road. One that stands on another
  // path, or on another level, has moved there.
  const bool other_path = road.steps()[fresh.place.step].path != road.steps()[kept.place.step].path;
  const bool other_level = std::abs(kept.height_m) > kStandingM;
  return Stands(fresh) && (other_path || other_level) ? fresh : kept;
}

Slot NearestInterfaceAlong(const Way& way, const Place& place, const Vec3& point) {
  const Road& road = way.road();
  Slot best = road.steps()[place.step].from;
  double best_m = Distance(road.middles()[best], point);
  const auto consider = [&](Slot slot) {
    const double distance_m = Distance(road.middles()[slot], point);
    if (distance_m < best_m) {
      best = slot;
      best_m = distance_m;
    }
  };
  consider(road.steps()[place.step].to);
  for (const bool forwards : {true, false}) {
    Walk(way, place, forwards, [&](StepIndex step, double gap_m) {
      if (gap_m > std::min(best_m, road.WidthM(step))) return false;
      consider(forwards ? road.steps()[step].to : road.steps()[step].from);
      return true;
    });
  }
  return best;
}

std::uint64_t HintFor(const Road& road, StepIndex step) {
  const Step& ends = road.steps()[step];
  const bool into = road.sections()[ends.from].path != ends.path;
  const Slot slot = into ? ends.to : ends.from;
  return Number(road.sections()[slot].interface->id) | (into ? kHintInto : 0) |
         (std::uint64_t{slot} << kHintSlotShift);
}

StepIndex StepOfHint(const Road& road, std::uint64_t hint) {
  const InterfaceId id{hint % kIdLimit};
  auto slot = static_cast<Slot>(hint >> kHintSlotShift);
  if (slot >= road.sections().size() || road.sections()[slot].interface->id != id) {
    slot = road.SlotOf(id);
    if (slot == kNone) return kNone;
  }
  const Section& section = road.sections()[slot];
  const bool into = (hint & kHintInto) != 0 || section.out == kNone;
  return into && section.in != kNone ? section.in : section.out;
}

StepIndex StepAtStation(const Road& road, std::uint32_t path, double station_m) {
  const PathLayout& layout = road.paths()[path];
  if (layout.first == layout.end) return kNone;
  if (layout.path->closed && layout.length_m > 0) {
    station_m -= layout.length_m * std::floor(station_m / layout.length_m);
  }
  return road.StepAt(layout.first_step, layout.end_step - 1, station_m);
}

}  // namespace trackd
