#include "core/road/line/waypoints.h"

#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/road/line/steering.h"
#include "core/road/locate/locate.h"

namespace trackd {
namespace {

// A tick is cut into moments of at most this, in each of which a follower turns and then moves.
constexpr double kMomentS = 0.02;

// Ends the circling of a loop that lies wholly within the arrival radius.
constexpr std::uint32_t kMaxArrivals = 4096;

class Flight {
 public:
  Flight(const RouteView& route_view, const Pose& pose, const FollowOptions& options,
         const Follower& follower)
      : route_view_(route_view), pose_(pose), options_(options), position_(follower.position) {
    HeadFor(FirstWaypoint(follower.waypoint));
    PassThoseReached();
    forward_ = DirectionOr(Seen(follower.forward.value_or(Vec3{})), DirectionOr(ToGo(), kLook));
  }

  void Run(double speed_mps) {
    const int moments = static_cast<int>(std::ceil(options_.tick_s / kMomentS));
    for (int i = 0; i < moments; ++i) Move(speed_mps, options_.tick_s / moments);
  }

  Followed Result(double speed_mps) const {
    return {{position_, forward_, speed_mps, route_view_.road().sections()[slot_].iface->id},
            waypoint_,
            arrivals_,
            finished_};
  }

 private:
  Vec3 Seen(const Vec3& vector) const { return options_.pitch ? vector : Horizontal(vector); }
  Vec3 ToGo() const { return Seen(waypoint_ - position_); }

  Slot FirstWaypoint(InterfaceId id) const {
    if (const Slot slot = route_view_.road().SlotOf(id); slot != kNone) return slot;
    LocateQuery located{pose_.ToLocal(position_)};
    Locate(route_view_, {&located, 1});
    return route_view_.Driven(located.place) == 0 ? route_view_.Entry(located.place.step)
                                                  : route_view_.Exit(located.place.step);
  }

  void HeadFor(Slot slot) {
    slot_ = slot;
    waypoint_ = pose_.ToWorld(route_view_.road().LinePoint(slot, options_.line));
  }

  // kNone if the follower stops at this one.
  Slot NextWaypoint() const {
    const Road& road = route_view_.road();
    const StepIndex step = route_view_.Leaving(slot_);
    if (step == kNone) {
      const PathLayout& main = road.paths()[0];
      if (options_.at_end != FollowOptions::AtEnd::kWrap || main.first == main.end) return kNone;
      return route_view_.reversed() ? main.end - 1 : main.first;
    }
    const PathLayout& path = road.paths()[road.steps()[step].path];
    const bool closes = path.path->closed && route_view_.Exit(step) == path.first;
    return closes && options_.at_end == FollowOptions::AtEnd::kStop ? kNone
                                                                    : route_view_.Exit(step);
  }

  void PassThoseReached() {
    while (Length(ToGo()) <= options_.arrival_radius_m && arrivals_ < kMaxArrivals) {
      const Slot next = NextWaypoint();
      finished_ = next == kNone;
      if (finished_) return;
      ++arrivals_;
      HeadFor(next);
    }
  }

  // Turns towards the waypoint by up to `angle_rad`, and returns what is left of that.
  double TurnBy(double angle_rad) {
    const Vec3 wanted = DirectionOr(ToGo(), forward_);
    const Vec3 aside = wanted - forward_ * Dot(wanted, forward_);
    const double off_rad = std::atan2(Length(aside), Dot(wanted, forward_));
    if (off_rad <= angle_rad) {
      forward_ = wanted;
      return angle_rad - off_rad;
    }
    const Vec3 side = DirectionOr(aside, DirectionOr(Cross(kUp, forward_), kRight));
    forward_ = DirectionOr(forward_ * std::cos(angle_rad) + side * std::sin(angle_rad), forward_);
    return 0;
  }

  void Move(double speed_mps, double seconds) {
    double turn_rad = options_.turn_rate_rad_per_s * seconds;
    // It aims well inside the radius, so that it arrives whatever the rounding.
    const double goal_m = options_.arrival_radius_m * 0.99;
    while (!finished_ && arrivals_ < kMaxArrivals) {
      turn_rad = TurnBy(turn_rad);
      const double ahead_m = Dot(ToGo(), forward_);
      const double aside_m = Length(ToGo() - forward_ * ahead_m);
      double now_mps = speed_mps;
      if (const double miss_m = aside_m - goal_m / 2; miss_m > 0) {
        // Any faster, and the waypoint would be inside its tightest circle.
        const double circle_m = (SquaredLength(ToGo()) - goal_m * goal_m / 4) / (2 * miss_m);
        now_mps = std::min(now_mps, circle_m * options_.turn_rate_rad_per_s);
      }
      const double until_m = ahead_m > 0 && aside_m < goal_m
                                 ? ahead_m - std::sqrt(goal_m * goal_m - aside_m * aside_m)
                                 : kInfinity;
      const bool arrives = until_m < now_mps * seconds;
      position_ = position_ + forward_ * (arrives ? until_m : now_mps * seconds);
      PassThoseReached();
      if (!arrives) return;
      seconds -= until_m / now_mps;
    }
  }

  const RouteView& route_view_;
  const Pose& pose_;
  const FollowOptions& options_;
  Vec3 position_;
  Vec3 forward_;
  Slot slot_ = kNone;
  Vec3 waypoint_;
  std::uint32_t arrivals_ = 0;
  bool finished_ = false;
};

}  // namespace

absl::Status CheckFollowOptions(const FollowOptions& options) {
  RETURN_IF_ERROR(CheckRange("tick_s", options.tick_s, 0, 1));
  RETURN_IF_ERROR(CheckRange("arrival_radius_m", options.arrival_radius_m, 1e-3, kMaxCoordinateM));
  RETURN_IF_ERROR(CheckPositive("turn_rate_rad_per_s", options.turn_rate_rad_per_s));
  return CheckLine(options.line);
}

absl::StatusOr<Followed> FollowWaypoints(const RouteView& route_view, const Pose& pose,
                                         const FollowOptions& options, const Follower& follower) {
  RETURN_IF_ERROR(CheckPoint("position", follower.position));
  if (follower.forward) RETURN_IF_ERROR(CheckForward(*follower.forward));
  RETURN_IF_ERROR(CheckRange("speed_mps", follower.speed_mps, 0, kMaxSpeedMps));
  Flight flight(route_view, pose, options, follower);
  flight.Run(follower.speed_mps);
  return flight.Result(follower.speed_mps);
}

}  // namespace trackd
