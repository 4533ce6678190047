#include "core/traffic/rail/train.h"

#include "core/road/line/line_curve.h"
#include "core/road/locate/hint.h"
#include "core/track/model/rail_marks.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

// The next place ahead that a train must do something at.
struct Stop {
  enum class Kind : std::uint8_t { kNone, kStation, kSink, kDeadEnd };

  Kind kind = Kind::kNone;
  double distance_m = kInfinity;
  InterfaceId iface{};
  double halt_s = 0;
};

Stop NextStop(const RouteView& route_view, const Train& train, const Vehicle& vehicle) {
  constexpr int kMaxSteps = 16'384;
  const Road& road = route_view.road();
  // Well beyond any ghost, as a stop on a slope or in a bend takes longer.
  const double sight_m =
      2 * train.speed_mps * (train.speed_mps / vehicle.AsDriven().braking_mps2 + 1) +
      4 * vehicle.length_m;
  StepIndex step = train.place.step;
  double gap_m = road.steps()[step].length_m * (1 - route_view.Driven(train.place));
  for (int walked = 0; walked < kMaxSteps && gap_m < sight_m; ++walked) {
    const Interface& iface = *road.sections()[route_view.Exit(step)].iface;
    const RailMarks marks = ReadRailMarks(iface.attributes).value_or(RailMarks{});
    const bool is_served = iface.id == train.mark && gap_m < vehicle.length_m / 8;
    if (marks.halt_s && !is_served) return {Stop::Kind::kStation, gap_m, iface.id, *marks.halt_s};
    if (marks.sink && train.showing.run_m + gap_m > 0) return {Stop::Kind::kSink, gap_m, iface.id};
    step = route_view.Ahead(step);
    if (step == kNone) return {Stop::Kind::kDeadEnd, gap_m - vehicle.length_m / 2, iface.id};
    gap_m += road.steps()[step].length_m;
  }
  return {};
}

// The single track from a terminus to the first junction, on which no train could get by another.
Outline Approach(const RouteView& route_view, const Place& place, const Vehicle& vehicle) {
  const Road& road = route_view.road();
  Outline approach;
  const auto add = [&](StepIndex step, double gap_m) {
    approach.Add({road.middles()[route_view.Entry(step)], road.middles()[route_view.Exit(step)],
                  vehicle.width_m / 4, vehicle.width_m / 2, gap_m,
                  gap_m + road.steps()[step].length_m});
    return !road.sections()[route_view.Exit(step)].has_other_steps;
  };
  const Attributes& attributes = road.sections()[route_view.Entry(place.step)].iface->attributes;
  if (ReadRailMarks(attributes).value_or(RailMarks{}).sink && add(place.step, 0))
    route_view.Walk(place, !route_view.reversed(), add);
  return approach;
}

}  // namespace

bool Train::IsSound() const {
  return id != kNoBody && cars >= 1 && cars <= kMaxTrainCars && place.share >= 0 &&
         place.share <= 1 && speed_mps >= 0 && speed_mps <= kMaxSpeedMps && showing.run_m >= 0 &&
         showing.sunk_m >= 0 && showing.sunk_m <= showing.run_m && showing.run_m < kInfinity &&
         std::isfinite(leaves_s.value_or(0)) && traffic_state.IsSound() && reservation.IsSound() &&
         traffic_state.plan.OnLine();
}

bool Train::Rerail(const DriverQueries& driver_queries) {
  const RouteView route_view = KeptRoute(driver_queries, traffic_state.kept);
  place.step = StepOfHint(route_view.road(), hint);
  const auto miss_m = [&] {
    if (place.step == kNone) return kInfinity;
    if (!traffic_state.position) return 0.0;
    return Distance(
        LineCurve(route_view, place.step, driver_queries.line()).AtShare(route_view.Driven(place)),
        *traffic_state.position);
  };
  if (miss_m() > driver_queries.vehicle().length_m / 64 && traffic_state.position) {
    LocateQuery located{*traffic_state.position, hint};
    Locate(route_view, {&located, 1});
    place = located.place;
  }
  if (place.step == kNone || miss_m() > route_view.road().WidthM(place.step)) return false;
  hint = HintFor(route_view.road(), place.step);
  // On a path that has been reversed, it goes on the way that it faces.
  const Vec3 along = route_view.road().middles()[route_view.Exit(place.step)] -
                     route_view.road().middles()[route_view.Entry(place.step)];
  if (!places.empty() && Dot(along, places[0].forward) < 0) reversed = !reversed;
  return true;
}

void Train::Move(const DriverQueries& driver_queries, double seconds, double now_s,
                 std::vector<TrainEvent>& events) {
  if (!traffic_state.present) return;
  if (leaves_s) {
    if (now_s < *leaves_s || traffic_state.held) return;
    leaves_s.reset();
    events.push_back({TrainEvent::Kind::kDeparted, now_s, id, mark});
    return;
  }
  const Vehicle& vehicle = driver_queries.vehicle();
  const double next_mps = std::clamp(advice.speed_mps, speed_mps - vehicle.braking_mps2 * seconds,
                                     speed_mps + EngineMps2(vehicle, speed_mps) * seconds);
  double distance_m = (std::exchange(speed_mps, next_mps) + next_mps) / 2 * seconds;
  if (sinks) {
    showing.sunk_m += distance_m;
    showing.run_m += distance_m;
    return;
  }
  const RouteView route_view = KeptRoute(driver_queries, traffic_state.kept);
  const Stop stop = NextStop(route_view, *this, vehicle);
  const double over_m = distance_m - std::max(stop.distance_m, 0.0);
  // Braking alone would take for ever to close the last of the gap.
  if (over_m > -vehicle.length_m / 128 && stop.kind != Stop::Kind::kSink) {
    distance_m = std::max(stop.distance_m, 0.0);
    speed_mps = 0;
    mark = stop.iface;
    if (stop.kind == Stop::Kind::kStation) {
      leaves_s = now_s + stop.halt_s;
      events.push_back({TrainEvent::Kind::kHalted, now_s, id, mark});
    }
  } else if (over_m >= 0) {
    sinks = true;
    showing.sunk_m = over_m;
    mark = stop.iface;
  } else if (const Slot slot = route_view.road().SlotOf(mark);
             slot != route_view.Exit(place.step)) {
    mark = kNoInterface;
  }
  place = route_view.Advance(place, distance_m - showing.sunk_m).place;
  hint = HintFor(route_view.road(), place.step);
  showing.run_m += distance_m;
  reservation.ahead_m = std::max(reservation.ahead_m - distance_m, 1e-6);
}

double Train::StoppingM(const DriverQueries& driver_queries) const {
  return speed_mps * (0.6 * speed_mps / driver_queries.vehicle().AsDriven().braking_mps2 + 0.5);
}

double Train::WantedWayM(const DriverQueries& driver_queries) const {
  if (leaves_s || (traffic_state.held && speed_mps == 0)) return 0;
  const Vehicle& vehicle = driver_queries.vehicle();
  // If it is being slowed down, that may be for want of way.
  const double clear_m = (advice.speed_mps < speed_mps ? 2.5 : 1.25) * StoppingM(driver_queries) +
                         speed_mps + vehicle.length_m;
  const Stop stop = NextStop(KeptRoute(driver_queries, reservation.departures), *this, vehicle);
  return stop.kind == Stop::Kind::kStation ? std::min(clear_m, stop.distance_m) : clear_m;
}

void Train::Report(const DriverQueries& driver_queries, const BodyKind& kind, double now_s,
                   TrafficVehicle& traffic_vehicle) {
  std::vector<KeptFork>& kept = traffic_state.kept;
  for (const KeptFork& choice : reservation.departures) {
    if (kept.size() < kMaxKeptForks && std::ranges::count(kept, choice.fork, &KeptFork::fork) == 0)
      kept.push_back(choice);
  }
  traffic_vehicle.Report(driver_queries, kind, place, speed_mps, now_s, showing, traffic_state);
  const RouteView& route_view = traffic_vehicle.planned_path().route_view();
  traffic_vehicle.approach =
      traffic_state.present ? Outline() : Approach(route_view, place, driver_queries.vehicle());
  const Stop stop = sinks ? Stop{} : NextStop(route_view, *this, driver_queries.vehicle());
  VehicleOrders& orders = traffic_vehicle.orders;
  orders = {};
  if (leaves_s) {
    orders.halt_m = 0;
  } else if (stop.kind != Stop::Kind::kSink) {
    orders = {.halt_m = stop.distance_m, .halts_for_good = stop.kind == Stop::Kind::kDeadEnd};
  }
  if (!sinks && reservation.halt_m < orders.halt_m) orders = {.halt_m = reservation.halt_m};
}

}  // namespace trackd
