#include "core/traffic/avoidance/rivals.h"

#include <algorithm>

namespace trackd {
namespace {

std::optional<Rival> AsRival(const TrafficVehicle& racer, const TrafficBody& other) {
  const PlannedPath& path = racer.planned_path();
  const RouteView& route_view = path.route_view();
  const Road& road = route_view.road();
  const Pose& pose = path.driver_queries().pose();
  LocateQuery located{pose.ToLocal(other.body.pose.position)};
  if (other.body.id == racer.id()) {
    located.place = path.place();
  } else {
    Locate(route_view, {&located, 1});
  }
  const RoadFrame frame = RoadFrameAt(route_view, located.place, located.point);
  const Collider& collider = other.body.colliders[0];
  const double way = route_view.reversed() ? -1 : 1;
  const PathLayout& layout = road.paths()[road.steps()[path.place().step].path];
  const double lead_m = road.StationAt(located.place) - road.StationAt(path.place());
  if (&road.PathAt(located.place) != layout.path) return std::nullopt;
  return Rival{
      .id = other.body.id,
      .behaviour = other.is_vehicle ? other.behaviour : Behaviour::kPlayer,
      .position = located.point,
      .forward = Rotate(pose.ToLocal(other.body.pose.rotation), kLook),
      .velocity_mps = Rotate(Inverse(pose.rotation), other.velocity_mps),
      .length_m = std::max(collider.size_m.z, 2 * collider.radius_m),
      .width_m = std::max(collider.size_m.x, 2 * collider.radius_m),
      .place = located.place,
      .ahead_m = way * (layout.path->closed ? std::remainder(lead_m, layout.length_m) : lead_m),
      .lateral_m = way * frame.lateral_m,
      .intent = other.intent};
}

}  // namespace

void FindRivals(TrafficVehicle& racer, const TrafficBody& self,
                const std::list<OwnerBodies>& owners) {
  const double reach_m = 10 * self.driven.length_m + 4 * self.stance.speed_mps;
  std::vector<Rival>& rivals = racer.rivals;
  for (const OwnerBodies& owner : owners) {
    for (const TrafficBody& other : owner.traffic_bodies()) {
      if (&other == &self || !other.present || !other.obstacle ||
          Distance(other.body.pose.position, self.body.pose.position) > reach_m)
        continue;
      const std::optional<Rival> rival = AsRival(racer, other);
      if (rival && std::abs(rival->ahead_m) < reach_m) rivals.push_back(*rival);
    }
  }
  std::ranges::sort(rivals, {}, [](const Rival& rival) { return std::abs(rival.ahead_m); });
  rivals.resize(std::min(rivals.size(), kMaxRivals));
  std::ranges::sort(rivals, {}, &Rival::ahead_m);
  rivals.insert(rivals.begin(), *AsRival(racer, self));
}

}  // namespace trackd
