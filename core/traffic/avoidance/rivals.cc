#include "core/traffic/avoidance/rivals.h"

#include <algorithm>

#include "core/geometry/scalar.h"
#include "core/road/locate/road_frame.h"

namespace trackd {
namespace {

constexpr double kLeastLengths = 10;
constexpr double kAheadS = 4;
constexpr double kBehindS = 5;  // At the speed of the car behind.

// If there are too many, a third are those behind.
constexpr size_t kRivalsBehind = kMaxRivals / 3;

struct RivalSighting {
  // The nearer comes first.
  bool operator<(const RivalSighting& other) const {
    return std::abs(ahead_m) != std::abs(other.ahead_m)
               ? std::abs(ahead_m) < std::abs(other.ahead_m)
               : body->id < other.body->id;
  }

  const TrafficBody* body = nullptr;
  Place place;
  double ahead_m = 0;
  double lateral_m = 0;  // To the right as the path runs.
};

// The nearest few on one side of the racer, the nearest first.
class NearestSightings {
 public:
  size_t size() const { return size_; }
  const RivalSighting& operator[](size_t index) const { return sightings_[index]; }

  void Add(const RivalSighting& sighting) {
    if (size_ == kMaxRivals && !(sighting < sightings_.back())) return;
    size_ = std::min(size_ + 1, kMaxRivals);
    size_t at = size_ - 1;
    for (; at > 0 && sighting < sightings_[at - 1]; --at) sightings_[at] = sightings_[at - 1];
    sightings_[at] = sighting;
  }

 private:
  std::array<RivalSighting, kMaxRivals> sightings_;
  size_t size_ = 0;
};

// Where `other` is on the racer's route, if it is within `beside_m` of that road.
std::optional<RivalSighting> SightAlongRoute(const PlannedPath& path, const TrafficBody& other,
                                             double ahead_m, double behind_m, double beside_m) {
  const RouteView& route_view = path.route_view();
  const Road& road = route_view.road();
  const Vec3& point = other.stance.position;
  RivalSighting best{&other};
  double least_m = kInfinity;
  // Returns how far the point is from the step.
  const auto attempt = [&](StepIndex index, double from_m, double to_m) {
    const Step& step = road.steps()[index];
    const Place place{index,
                      ClosestShare(road.middles()[step.from], road.middles()[step.to], point)};
    const double distance_m = Distance(point, road.MiddleAt(place));
    if (distance_m < least_m) {
      least_m = distance_m;
      best.place = place;
      best.ahead_m = std::lerp(from_m, to_m, route_view.Driven(place));
    }
    return distance_m;
  };
  const double own_m = road.steps()[path.place().step].length_m;
  const double driven_m = own_m * route_view.Driven(path.place());
  attempt(path.place().step, -driven_m, own_m - driven_m);
  const double widest_m = road.WidthM(path.place().step) + beside_m;
  for (const bool ahead : {true, false}) {
    double next_m = 0;  // The road cannot come close to the point before this.
    route_view.Walk(path.place(), ahead != route_view.reversed(),
                    [&](StepIndex step, double gap_m) {
                      const double end_m = gap_m + road.steps()[step].length_m;
                      if (end_m >= next_m) {
                        const double distance_m =
                            ahead ? attempt(step, gap_m, end_m) : attempt(step, -end_m, -gap_m);
                        next_m = end_m + distance_m - widest_m;
                      }
                      return std::max(end_m, next_m) < (ahead ? ahead_m : behind_m);
                    });
  }
  if (least_m > road.WidthM(best.place.step) / 2 + beside_m) return std::nullopt;
  const RoadFrame frame = RoadFrameAt(route_view, best.place, point);
  const Box& bounds = other.outline.bounds();
  const double tall_m =
      path.driver_queries().vehicle().width_m + (bounds.high.y - bounds.low.y) / 2;
  if (std::abs(frame.height_m) > tall_m + std::abs(frame.lateral_m) / 8) return std::nullopt;
  best.lateral_m = frame.lateral_m;
  return best;
}

// Two paths that are joined to no other have the same road only where they overlap.
bool MayShareRoad(const TrafficBody& self, const TrafficBody& other) {
  return !other.is_vehicle || other.astray || other.on_shared_road || other.on_branch ||
         self.on_branch || other.path == self.path;
}

void Describe(const RivalSighting& sighting, double way, Rival& rival) {
  const TrafficBody& body = *sighting.body;
  const double back_m = (body.tail_m - body.length_m) / 2;
  rival.id = body.id;
  rival.behaviour = body.is_vehicle ? body.behaviour : Behaviour::kPlayer;
  rival.forward = body.is_vehicle ? body.stance.forward : body.cars[0].forward;
  rival.position = body.stance.position - rival.forward * back_m;
  rival.velocity_mps = body.velocity_mps;
  rival.length_m = body.tail_m;
  rival.width_m = body.width_m;
  rival.place = sighting.place;
  rival.ahead_m = sighting.ahead_m;
  rival.lateral_m = way * sighting.lateral_m;
  rival.intent = rival.behaviour == Behaviour::kRacing ? body.intent : kNoIntent;
}

}  // namespace

size_t FindRivals(TrafficVehicle& racer, const TrafficBody& self, const BodyTable& bodies) {
  const PlannedPath& path = racer.planned_path();
  const double way = self.reversed ? -1 : 1;
  const double speed_mps = self.stance.speed_mps;
  const double least_m = kLeastLengths * self.length_m;
  const double ahead_m =
      least_m + std::max({kAheadS * speed_mps, 2 * Square(speed_mps) / self.straight_shed,
                          self.lengths.length_m});
  // A car behind is found by its ghost, which is over half as long as the range for it.
  const double radius_m =
      std::min(std::max(ahead_m, least_m + 3 * self.abilities[0]), kMaxLookAheadM);
  const Vec3 reach{radius_m, radius_m, radius_m};
  std::array<NearestSightings, 2> sides;  // Ahead and behind.
  size_t looked_at = 0;
  PrefetchBytes(racer.rivals.data(), racer.rivals.size() * sizeof(Rival));
  bodies.ForEachIn(
      {self.stance.position - reach, self.stance.position + reach}, [&](const TrafficBody& other) {
        ++looked_at;
        if (&other == &self || !other.present || other.is_train || !MayShareRoad(self, other))
          return true;
        const double behind_m =
            least_m + kBehindS * std::max(other.stance.speed_mps, speed_mps / 2);
        std::optional<RivalSighting> sighting;
        if (other.is_vehicle && other.path == self.path && other.stations == self.stations) {
          sighting = {&other, other.place, self.StationsTo(other), other.lateral_m};
        }
        if (!sighting || sighting->ahead_m > self.course.turning_m) {
          const double beside_m = std::max(other.length_m, other.width_m) / 2 +
                                  std::max(self.length_m, other.road_width_m);
          sighting = SightAlongRoute(path, other, ahead_m, behind_m, beside_m);
        }
        if (sighting && sighting->ahead_m < ahead_m && sighting->ahead_m > -behind_m) {
          PrefetchBytes(&other.intent, sizeof(other.intent));
          sides[sighting->ahead_m < 0 ? 1 : 0].Add(*sighting);
        }
        return true;
      });

  const size_t behind =
      std::min(sides[1].size(), std::max(kRivalsBehind, kMaxRivals - sides[0].size()));
  const size_t ahead = std::min(sides[0].size(), kMaxRivals - behind);
  std::vector<Rival>& rivals = racer.rivals;
  rivals.reserve(kMaxRivals + 1);
  rivals.resize(1 + behind + ahead);
  Describe({&self, self.place, 0, self.lateral_m}, way, rivals[0]);
  for (size_t i = 0; i < behind; ++i) Describe(sides[1][i], way, rivals[behind - i]);
  for (size_t i = 0; i < ahead; ++i) Describe(sides[0][i], way, rivals[1 + behind + i]);
  return looked_at;
}

}  // namespace trackd
