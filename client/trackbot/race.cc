#include "client/trackbot/race.h"

#include <chrono>
#include <set>
#include <thread>

#include "client/cpp/transfers.h"
#include "client/trackbot/car.h"
#include "client/trackbot/walls.h"
#include "core/errors/errors.h"
#include "proto/model_codec.h"

namespace trackd {
namespace {

constexpr double kTickS = 1.0 / 60;
constexpr double kStuckS = 30;

// One revision of the track, as the bots need it.
struct Circuit {
  v1::GetTrackResponse track;
  Walls walls;

  const v1::Path& main() const { return track.paths(0); }
};

absl::StatusOr<std::unique_ptr<Circuit>> FetchCircuit(const Client& client,
                                                      const std::string& session) {
  ASSIGN_OR_RETURN(v1::GetTrackResponse track, FetchTrack(client, session));
  if (track.paths().empty() || track.paths(0).length_m() == 0) {
    return Error(
        reason::kEmptyTrack,
        "the main path of session {} has no length; it needs two interfaces that are apart",
        session);
  }
  Walls walls(track);
  return std::make_unique<Circuit>(Circuit{std::move(track), std::move(walls)});
}

struct Bot {
  Car car;
  v1::GetSpeedRequest query;
  CarResult result;
  bool just_placed = false;
  bool stations_changed = false;  // An edit may have, since `station_m`.
  double station_m = 0;
  double lap_m = 0;  // Driven since the lap began.
  double lap_began_s = 0;
  double furthest_m = 0;  // In this lap, and when that was.
  double furthest_s = 0;
};

class Race {
 public:
  Race(const Client& client, const RaceOptions& options, const RaceEvents& events,
       std::unique_ptr<Circuit> circuit, const Vehicle& vehicle)
      : client_(client),
        options_(options),
        events_(events),
        circuit_(std::move(circuit)),
        bots_(options.cars) {
    for (int i = 0; i < options.cars; ++i) {
      Bot& bot = bots_[i];
      bot.car.vehicle = vehicle;
      bot.query.set_session(options.session);
      bot.query.set_vehicle(options.vehicle);
      bot.query.set_line(options.line);
      Place(bot, circuit_->main().length_m() * i / options.cars);
    }
  }

  absl::StatusOr<std::vector<CarResult>> Run() {
    const auto tick = std::chrono::duration_cast<std::chrono::steady_clock::duration>(
        std::chrono::duration<double>(kTickS));
    auto due = std::chrono::steady_clock::now();
    while (!events_.stopped() &&
           std::any_of(bots_.begin(), bots_.end(), [&](const Bot& bot) { return Running(bot); })) {
      for (size_t i = 0; i < bots_.size(); ++i) {
        if (Running(bots_[i])) RETURN_IF_ERROR(Tick(static_cast<int>(i)));
      }
      CountContacts();
      now_s_ += kTickS;
      if (!options_.fast) std::this_thread::sleep_until(due += tick);
    }
    std::vector<CarResult> results;
    results.reserve(bots_.size());
    for (const Bot& bot : bots_) results.push_back(bot.result);
    return results;
  }

 private:
  bool Running(const Bot& bot) const {
    return options_.laps == 0 || std::cmp_less(bot.result.laps_s.size(), options_.laps);
  }

  // Stands the car at this station, between its line's nodes.
  void Place(Bot& bot, double station_m) const {
    const v1::Path& main = circuit_->main();
    const auto& interfaces = main.interfaces();
    const auto next = std::partition_point(
        interfaces.begin(), interfaces.end(),
        [&](const v1::Interface& one) { return one.station_m() <= station_m; });
    const v1::Interface& from = *std::prev(next);
    const bool wraps = next == interfaces.end();
    const auto on_line = [&](const v1::Interface& message) {
      const Interface interface = Decode(message);
      return interface.PointAt(interface.MatchingT(options_.line));
    };
    const double share = (station_m - from.station_m()) /
                         ((wraps ? main.length_m() : next->station_m()) - from.station_m());
    bot.car.position = Lerp(on_line(from), on_line(wraps ? interfaces[0] : *next), share);
    bot.car.speed_mps = 0;
    bot.just_placed = true;
    bot.station_m = station_m;
    bot.query.mutable_hint_station()->set_station_m(station_m);
  }

  // Takes up the track as it is now. Cars ride along if it has moved, as they stand on it.
  absl::Status Refresh() {
    const Pose before = Decode(circuit_->track.pose());
    ASSIGN_OR_RETURN(circuit_, FetchCircuit(client_, options_.session));
    const Pose after = Decode(circuit_->track.pose());
    for (Bot& bot : bots_) {
      const Vec3 forward = Rotate(after.rotation * Inverse(before.rotation), bot.car.Forward());
      bot.car.position = after.ToWorld(before.ToLocal(bot.car.position));
      bot.car.heading_rad = std::atan2(forward.x, forward.z);
      bot.stations_changed = true;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<v1::GetSpeedResponse> Ask(Bot& bot) {
    Encode(bot.car.position, bot.query.mutable_position());
    bot.query.set_look_ahead_m(LookAheadM(bot.car));
    return client_.Call(bot.query);
  }

  absl::Status Tick(int index) {
    Bot& bot = bots_[index];
    Car& car = bot.car;
    ASSIGN_OR_RETURN(v1::GetSpeedResponse answer, Ask(bot));
    if (answer.revision() > circuit_->track.revision() ||
        answer.epoch() != circuit_->track.epoch()) {
      RETURN_IF_ERROR(Refresh());
      ASSIGN_OR_RETURN(answer, Ask(bot));
    }
    bot.query.set_hint(answer.hint());
    const v1::Path& main = circuit_->main();
    if (answer.path_id() == main.id()) CountProgress(index, answer.station_m());
    if (now_s_ - bot.furthest_s > kStuckS) {
      return absl::FailedPreconditionError(fmt::format(
          "car {} has been stuck for {} s at station {:.1f} m of path {}, where the target speed "
          "is {:.1f} m/s",
          index, kStuckS, answer.station_m(), answer.path_id(), answer.target_speed_mps()));
    }
    if (!main.closed() && answer.path_id() == main.id() && answer.station_m() >= main.length_m()) {
      Place(bot, 0);
      return absl::OkStatus();
    }

    car.position.y -= answer.height_m();
    ++bot.result.ticks;
    if (!circuit_->walls.Contain(car.position)) ++bot.result.off_track_ticks;
    Vec3 aim = Decode(answer.aim_point());
    if (answer.aim_at_end())
      aim = aim + Decode(answer.direction()) *
                      std::max(0.0, LookAheadM(car) - Distance(aim, car.position));
    if (std::exchange(bot.just_placed, false))
      car.heading_rad = std::atan2(aim.x - car.position.x, aim.z - car.position.z);
    car.Advance(Drive(car, aim, options_.pace * answer.target_speed_mps(), kTickS), kTickS);
    return absl::OkStatus();
  }

  void CountProgress(int index, double station_m) {
    Bot& bot = bots_[index];
    const v1::Path& main = circuit_->main();
    double moved_m = station_m - std::exchange(bot.station_m, station_m);
    if (main.closed()) moved_m = std::remainder(moved_m, main.length_m());
    if (std::exchange(bot.stations_changed, false)) moved_m = bot.car.speed_mps * kTickS;
    bot.lap_m += moved_m;
    if (bot.lap_m > bot.furthest_m + bot.car.vehicle.length_m / 10) {
      bot.furthest_m = bot.lap_m;
      bot.furthest_s = now_s_;
    }
    constexpr double kRoundingM = 1e-6;
    if (bot.lap_m < main.length_m() - kRoundingM) return;
    bot.furthest_m = bot.lap_m -= main.length_m();
    const double crossed_s = now_s_ - kTickS * std::clamp(bot.lap_m / moved_m, 0.0, 1.0);
    bot.result.laps_s.push_back(crossed_s - std::exchange(bot.lap_began_s, crossed_s));
    events_.lap(index, bot.result);
  }

  void CountContacts() {
    std::set<std::pair<size_t, size_t>> touching;
    for (size_t a = 0; a < bots_.size(); ++a) {
      for (size_t b = 0; b < a && Running(bots_[a]); ++b) {
        if (!Running(bots_[b]) || !bots_[a].car.Touches(bots_[b].car)) continue;
        touching.emplace(a, b);
        if (touching_.contains({a, b})) continue;
        ++bots_[a].result.contacts;
        ++bots_[b].result.contacts;
      }
    }
    touching_ = std::move(touching);
  }

  const Client& client_;
  const RaceOptions& options_;
  const RaceEvents& events_;
  std::unique_ptr<Circuit> circuit_;
  std::vector<Bot> bots_;
  std::set<std::pair<size_t, size_t>> touching_;
  double now_s_ = 0;
};

}  // namespace

double CarResult::BestLapS() const {
  return laps_s.empty() ? 0 : *std::min_element(laps_s.begin(), laps_s.end());
}

absl::StatusOr<std::vector<CarResult>> RunRace(const Client& client, const RaceOptions& options,
                                               const RaceEvents& events) {
  ASSIGN_OR_RETURN(const Vehicle vehicle, FindVehicle(options.vehicle));
  ASSIGN_OR_RETURN(std::unique_ptr<Circuit> circuit, FetchCircuit(client, options.session));
  return Race(client, options, events, std::move(circuit), vehicle).Run();
}

}  // namespace trackd
