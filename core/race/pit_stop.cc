#include "core/race/pit_stop.h"

#include <algorithm>
#include <cmath>

#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/geometry/scalar.h"

namespace trackd {
namespace {

// A car stands once it has kept within this share of its length of one point for this long.
constexpr double kStillLengths = 0.03;
constexpr double kStillS = 0.25;

// After this, a car that waits for a gap is let go, and traffic sees to the rest.
constexpr double kLongestHoldS = 10;

struct PitBox {
  std::uint32_t path = 0;
  double station_m = 0;  // Of its middle.
  double half_m = 0;     // From there to its ends.
  double t = 0.5;
  double entry_m = 0;  // The station of its path at which a car comes onto that, if it is a branch.
};

absl::StatusOr<PitBox> FindPitBox(const Road& road, ZoneId id, bool reversed) {
  ASSIGN_OR_RETURN(const Zone* zone, road.track().GetZone(id));
  if (zone->kind != Zone::Kind::kPitBox)
    return Invalid("zone {} is no pit box; give one of KIND_PIT_BOX", Number(id));
  const Section& first = road.sections()[road.SlotOf(zone->first)];
  const PathLayout& path = road.paths()[first.path];
  if (first.path != 0 && ((reversed ? path.path->rejoin : path.path->from) == kNoInterface ||
                          !road.station_map().MainStationM(first.path, 0))) {
    return Invalid("zone {} is on path {}, which no road leads into from the main path", Number(id),
                   Number(path.path->id));
  }
  double length_m = road.sections()[road.SlotOf(zone->last)].station_m - first.station_m;
  if (length_m <= 0 && path.path->closed) length_m += path.length_m;
  const Step& last = road.steps()[path.end_step - 1];
  return PitBox{
      first.path, first.station_m + length_m / 2, length_m / 2, (zone->from_t + zone->to_t) / 2,
      reversed ? last.station_m + last.length_m : road.steps()[path.first_step].station_m};
}

// Where a car is on its way to a box. The distances are infinite if it cannot get there.
struct WayToBox {
  bool on_its_path = false;
  bool in_box = false;
  double to_box_m = kInfinity;    // It is negative just beyond the middle.
  double to_entry_m = kInfinity;  // To the lane's entry, or once past that to the box's far end.
};

WayToBox FindWayToBox(const DriverQueries& driver, const Place& place, const PitBox& box) {
  const Road& road = driver.road();
  const double sense = driver.route_view().reversed() ? -1 : 1;
  // What has been passed by more than `past_m` comes again after a lap, or never.
  const auto ahead = [&](double from_m, double to_m, std::uint32_t path, double past_m) {
    const double ahead_m = sense * (to_m - from_m);
    const double lap_m = road.paths()[path].length_m;
    if (!road.paths()[path].path->closed || lap_m == 0)
      return ahead_m >= -past_m ? ahead_m : kInfinity;
    return ahead_m - lap_m * std::floor((ahead_m + past_m) / lap_m);
  };
  const double spare_m = std::max(box.half_m, driver.vehicle().length_m);
  const std::uint32_t path = road.steps()[place.step].path;
  const double station_m = road.StationAt(place);
  if (path == box.path) {
    const double to_box_m = ahead(station_m, box.station_m, path, spare_m);
    return {true, to_box_m <= spare_m, to_box_m, to_box_m + spare_m};
  }
  const std::optional<double> main_m = road.station_map().MainStationM(path, station_m);
  if (!main_m) return {};
  if (box.path == 0) {
    const double to_box_m = ahead(*main_m, box.station_m, 0, 0);
    return {false, false, to_box_m, to_box_m};
  }
  // Just past the fork, the lane still lies over the road.
  const double to_entry_m =
      ahead(*main_m, road.station_map().MainStationM(box.path, box.entry_m).value_or(0), 0,
            2 * road.WidthM(place.step));
  return {false, false, to_entry_m + sense * (box.station_m - box.entry_m), to_entry_m};
}

// It leaves grip in hand for bends and slopes.
double PitBrakingMps2(const DriverQueries& driver) {
  const Vehicle& vehicle = driver.vehicle();
  return 0.6 * vehicle.braking_mps2 * vehicle.skill * driver.road().track().weather_grip();
}

double RoomToPitM(const DriverQueries& driver, double speed_mps) {
  speed_mps = std::max(speed_mps, 0.0);
  return Square(speed_mps) / (2 * PitBrakingMps2(driver)) + 0.5 * speed_mps;
}

}  // namespace

absl::Status CheckPitCall(const Road& road, const PitCall& call, bool reversed) {
  if (call.box == kNoZone) return absl::OkStatus();
  if (call.wait_s) RETURN_IF_ERROR(CheckRange("wait_s", *call.wait_s, 0, 86'400));
  return FindPitBox(road, call.box, reversed).status();
}

void PitStop::Call(const PitCall& call) {
  if (call.box == kNoZone) {
    if (state_ == PitState::kCalled) state_ = on_its_way_ ? PitState::kLeaving : PitState::kNone;
    wait_s_ = 0;
    return;
  }
  wait_s_ = call.wait_s.value_or(kInfinity);
  if (call.box == box_ && (state_ == PitState::kCalled || state_ == PitState::kStopped)) return;
  box_ = call.box;
  state_ = PitState::kCalled;
  lane_ = kNoPath;
  on_its_way_ = 0;
}

void PitStop::Order(const DriverQueries& driver, const Place& place, RaceOrders& orders) const {
  if (state_ != PitState::kStopped && (state_ != PitState::kCalled || on_its_way_ == 0)) return;
  const absl::StatusOr<PitBox> box =
      FindPitBox(driver.road(), box_, driver.route_view().reversed());
  if (!box.ok()) return;
  const WayToBox way = FindWayToBox(driver, place, *box);
  orders.halt_m = state_ == PitState::kStopped ? 0 : std::max(way.to_box_m, 0.0);
  orders.most_speed_mps =
      std::min(orders.most_speed_mps, std::sqrt(2 * PitBrakingMps2(driver) * orders.halt_m));
  if (way.on_its_path && orders.halt_m < kInfinity) orders.halt_t = box->t;
}

void PitStop::Advance(const RaceMoment& now, bool lane_is_busy) {
  if (state_ == PitState::kNone) return;
  const Road& road = now.driver.road();
  const auto finish = [&] {
    const std::uint32_t stops = stops_;
    *this = {};
    stops_ = stops;
  };
  // An edit may have taken the box away.
  const absl::StatusOr<PitBox> box = FindPitBox(road, box_, now.driver.route_view().reversed());
  if (!box.ok()) return finish();
  const WayToBox way = FindWayToBox(now.driver, now.place, *box);
  const bool has_room = now.speed_mps && RoomToPitM(now.driver, *now.speed_mps) <= way.to_entry_m;

  still_s_ += now.tick_s;
  if (!way.in_box ||
      Distance(now.point, still_point_) > kStillLengths * now.driver.vehicle().length_m) {
    still_point_ = now.point;
    still_s_ = 0;
  }
  if (state_ == PitState::kCalled) {
    if (has_room) on_its_way_ = 1;
    if (still_s_ >= kStillS) {
      state_ = PitState::kStopped;
      on_its_way_ = 1;
      stopped_s_ = held_s_ = 0;
      ++stops_;
    }
  } else if (state_ == PitState::kStopped) {
    stopped_s_ += now.tick_s;
    const bool is_due = stopped_s_ >= wait_s_ - 1e-9;
    if (is_due) held_s_ += now.tick_s;
    if (!way.in_box || (is_due && (!lane_is_busy || held_s_ > kLongestHoldS)))
      state_ = PitState::kLeaving;
  } else if (box->path == 0 ? !way.in_box : !way.on_its_path && has_room) {
    // A car whose stop was cancelled too near the entry has driven through the lane.
    return finish();
  }
  lane_ = on_its_way_ != 0 && box->path != 0 ? road.paths()[box->path].path->id : kNoPath;
}

bool PitStop::IsSound() const {
  return state_ >= PitState::kNone && state_ <= PitState::kLeaving && on_its_way_ <= 1 &&
         wait_s_ >= 0 && std::isfinite(stopped_s_ + held_s_ + still_s_ + Length(still_point_));
}

}  // namespace trackd
