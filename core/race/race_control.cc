#include "core/race/race_control.h"

#include <cmath>
#include <map>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "core/race/running_order.h"

namespace trackd {
namespace {

// A car's id, and its stream's number.
using RaceCarName = std::pair<std::uint64_t, std::uint32_t>;

struct StreamClock {
  double time_s = 0;           // Its own, at its last report.
  std::uint64_t reported = 0;  // Which of the race's reports that was.
};

struct RaceEntry {
  bool HasFinished() const { return !status.on_loop && status.laps > 0; }

  // At the end of an open road, the quicker car is ahead.
  double RankNumber() const {
    return HasFinished() ? 1 + 1 / (1 + std::fmax(status.last_lap_s, 0.0)) : status.turns;
  }
  double LapShare() const { return status.turns - (status.on_loop ? std::floor(status.turns) : 0); }

  RaceCarName name;
  size_t rank = 0;
  size_t on_road = 0;
  bool leaves = false;
  const StreamClock* clock = nullptr;
  std::uint64_t entered = 0;  // With which of the race's reports.
  RaceStatus status;
  GapHistory history;
  SectorTimes sectors;
};

double GapBetweenS(const RaceEntry& ahead, const RaceEntry& car) {
  if (&ahead == &car) return 0;
  const double gap_s = ahead.HasFinished() && car.HasFinished()
                           ? car.status.last_lap_s - ahead.status.last_lap_s
                           : ahead.clock->time_s - ahead.history.TimeAtS(car.status.turns);
  return std::max(gap_s, 0.0);
}

}  // namespace

struct RaceControl::Stream {
  std::uint32_t number = 0;
  StreamClock clock;
  double heard_s = 0;  // By the clock of Expire().
  absl::flat_hash_map<std::uint64_t, RaceEntry*> cars;
};

// All but `mutex` itself is guarded by it.
struct RaceControl::Field {
  // Takes out the cars that are marked as leaving.
  void Sweep() {
    if (leaving.empty()) return;
    const auto leaves = [](const RaceEntry& entry) { return entry.leaves; };
    by_rank.RemoveIf(leaves);
    by_road.RemoveIf(leaves);
    for (const RaceCarName& name : leaving) entries.erase(name);
    leaving.clear();
  }

  void MarkLeaving(RaceEntry& entry) {
    if (!std::exchange(entry.leaves, true)) leaving.push_back(entry.name);
  }

  void Clear(Stream& stream) {
    for (const auto& [id, entry] : stream.cars) MarkLeaving(*entry);
    stream.cars.clear();
  }

  // A reconnected client's old stream may not have been found dead yet.
  void TakeOver(const RaceReport& report) {
    for (auto other = entries.lower_bound({report.car_id, 0});
         other != entries.end() && other->first.first == report.car_id; ++other) {
      if (other->second.leaves || !other->second.history.BeganLike(*report.history)) continue;
      streams.at(other->first.second).cars.erase(report.car_id);
      return MarkLeaving(other->second);
    }
  }

  const RaceEntry& Put(Stream& stream, const RaceReport& report) {
    const auto known = stream.cars.find(report.car_id);
    const bool is_new = known == stream.cars.end();
    if (is_new && report.resumes) TakeOver(report);
    const RaceCarName name{report.car_id, stream.number};
    RaceEntry& entry = is_new ? entries[name] : *known->second;
    entry.status = *report.status;
    entry.history = *report.history;
    entry.sectors.CopyFrom(*report.sectors);
    if (is_new) {
      entry.name = name;
      entry.clock = &stream.clock;
      entry.entered = reports;
      stream.cars[report.car_id] = &entry;
      by_rank.Add(entry, entry.RankNumber());
      by_road.Add(entry, entry.LapShare());
    } else {
      by_rank.Change(entry, entry.RankNumber());
      by_road.Change(entry, entry.LapShare());
    }
    return entry;
  }

  // The stream's own car of this id, or else another's. Of two, one that has not been reported
  // since the other entered is taken to be left over from before a reconnect.
  const RaceEntry* Find(const Stream& stream, std::uint64_t id, bool& is_ambiguous) const {
    if (const auto own = stream.cars.find(id); own != stream.cars.end()) return own->second;
    const auto first = entries.lower_bound({id, 0});
    const RaceEntry* newest = nullptr;
    for (auto other = first; other != entries.end() && other->first.first == id; ++other) {
      if (newest == nullptr || other->second.entered > newest->entered) newest = &other->second;
    }
    for (auto other = first; other != entries.end() && other->first.first == id; ++other) {
      if (&other->second != newest && other->second.clock->reported > newest->entered)
        is_ambiguous = true;
    }
    return is_ambiguous ? nullptr : newest;
  }

  // The first car behind `car`, or else just ahead, that is on its path and that `matches`.
  template <typename Predicate>
  const RaceEntry* FindNearby(const RaceEntry& car, bool behind, double reach_m, size_t most,
                              const Predicate& matches) const {
    const size_t count = by_road.size();
    size_t at = car.on_road;
    for (size_t tried = 1; tried < std::min(count, most + 1); ++tried) {
      if (behind) {
        at = at + 1 == count ? 0 : at + 1;
      } else {
        at = (at == 0 ? count : at) - 1;
      }
      double share = (by_road.NumberAt(car.on_road) - by_road.NumberAt(at)) * (behind ? 1 : -1);
      if (share < 0 && !car.status.on_loop) break;
      if (share < 0) share += 1;
      const double distance_m = share * car.status.lap_length_m;
      if (distance_m > reach_m) break;
      const RaceEntry& other = by_road[at];
      if (matches(other.status, distance_m) && other.status.path == car.status.path &&
          other.status.reversed == car.status.reversed)
        return &other;
    }
    return nullptr;
  }

  // A blue flag is out from when a car that is a lap ahead is this close behind, until it is by.
  const RaceEntry* FindLapper(const RaceEntry& car) const {
    constexpr double kBlueFlagS = 1.5;
    constexpr size_t kMostTried = 8;
    const RaceStatus& own = car.status;
    if (!own.on_loop || own.pit_state == PitState::kStopped ||
        by_rank.NumberAt(0) < own.turns + 0.5)
      return nullptr;
    const auto laps_it = [&](const RaceStatus& other, double distance_m) {
      return other.turns > own.turns + 0.5 && other.pit_state != PitState::kStopped &&
             other.speed_mps > 0.5 * own.speed_mps &&
             distance_m <= kBlueFlagS * other.speed_mps + 2 * own.length_m;
    };
    const RaceEntry* passing = FindNearby(car, false, own.length_m, kMostTried, laps_it);
    return passing != nullptr ? passing
                              : FindNearby(car, true, own.lap_length_m / 4, kMostTried, laps_it);
  }

  bool LaneIsBusy(const RaceEntry& car) const {
    constexpr double kSafeReleaseS = 3;
    constexpr size_t kMostTried = 64;
    const double length_m = car.status.length_m;
    const auto is_coming = [&](const RaceStatus& other, double distance_m) {
      return other.speed_mps > 0.2 * length_m &&
             distance_m <= kSafeReleaseS * other.speed_mps + length_m;
    };
    return FindNearby(car, false, length_m, kMostTried, is_coming) != nullptr ||
           FindNearby(car, true, car.status.lap_length_m / 2, kMostTried, is_coming) != nullptr;
  }

  RaceVerdict Judge(const RaceEntry& car) const {
    RaceVerdict verdict{.place = static_cast<std::uint32_t>(car.rank + 1)};
    if (car.rank > 0) {
      verdict.gap_s = GapBetweenS(by_rank[0], car);
      verdict.interval_s = GapBetweenS(by_rank[car.rank - 1], car);
    }
    if (car.status.under_yellow) {
      verdict.flag = RaceFlag::kYellow;
    } else if (const RaceEntry* lapper = FindLapper(car)) {
      verdict.flag = RaceFlag::kBlue;
      verdict.lapped_by = lapper->name.first;
    }
    verdict.lane_is_busy = car.status.pit_state == PitState::kStopped && LaneIsBusy(car);
    return verdict;
  }

  mutable absl::Mutex mutex;
  std::map<std::uint32_t, Stream> streams;
  std::map<RaceCarName, RaceEntry> entries;
  RunningOrder<RaceEntry, &RaceEntry::rank> by_rank;
  RunningOrder<RaceEntry, &RaceEntry::on_road> by_road;  // Whatever their laps.
  std::uint32_t last_stream = 0;
  std::uint64_t reports = 0;
  double now_s = 0;
  double next_expiry_s = 0;  // No stream falls silent sooner.

  // Working memory.
  std::vector<RaceCarName> leaving;
  std::vector<const RaceEntry*> reported;
};

RaceControl::RaceControl() : field_(std::make_unique<Field>()) {}
RaceControl::~RaceControl() = default;

RaceControl::Entrant::Entrant(std::shared_ptr<RaceControl> control) : control_(std::move(control)) {
  Field& field = *control_->field_;
  const absl::MutexLock lock(&field.mutex);
  stream_ = &field.streams[++field.last_stream];
  stream_->number = field.last_stream;
}

RaceControl::Entrant::~Entrant() {
  Field& field = *control_->field_;
  const absl::MutexLock lock(&field.mutex);
  field.Clear(*stream_);
  field.Sweep();
  field.streams.erase(std::uint32_t{stream_->number});
}

void RaceControl::Entrant::Report(double time_s, std::span<const RaceReport> reports) {
  Field& field = *control_->field_;
  const absl::MutexLock lock(&field.mutex);
  stream_->clock = {time_s, ++field.reports};
  stream_->heard_s = field.now_s;
  field.reported.resize(reports.size());
  field.by_rank.Begin(reports.size());
  field.by_road.Begin(reports.size());
  for (size_t i = 0; i < reports.size(); ++i) field.reported[i] = &field.Put(*stream_, reports[i]);
  field.by_rank.End();
  field.by_road.End();
  field.Sweep();

  for (size_t i = 0; i < reports.size(); ++i) {
    const RaceReport& report = reports[i];
    const RaceEntry& car = *field.reported[i];
    RaceVerdict& verdict = *report.verdict;
    verdict = field.Judge(car);
    if (!report.adapts_to) continue;
    const RaceEntry* rival = field.Find(*stream_, *report.adapts_to, verdict.rival_is_ambiguous);
    if (rival == nullptr || rival == &car) continue;
    verdict.lead_s = car.rank < rival->rank ? GapBetweenS(car, *rival) : -GapBetweenS(*rival, car);
  }
}

void RaceControl::Entrant::Remove(std::span<const std::uint64_t> ids) {
  Field& field = *control_->field_;
  const absl::MutexLock lock(&field.mutex);
  for (const std::uint64_t id : ids) {
    if (const auto car = stream_->cars.extract(id)) field.MarkLeaving(*car.mapped());
  }
  field.Sweep();
}

bool RaceControl::Entrant::IsAmbiguous(std::uint64_t id) const {
  const Field& field = *control_->field_;
  const absl::MutexLock lock(&field.mutex);
  bool is_ambiguous = false;
  field.Find(*stream_, id, is_ambiguous);
  return is_ambiguous;
}

void RaceControl::Expire(double now_s) {
  Field& field = *field_;
  const absl::MutexLock lock(&field.mutex);
  field.now_s = now_s;
  if (now_s < field.next_expiry_s) return;
  field.next_expiry_s = now_s + kSilenceS;
  for (auto& [number, stream] : field.streams) {
    if (now_s >= stream.heard_s + kSilenceS) field.Clear(stream);
    if (!stream.cars.empty())
      field.next_expiry_s = std::min(field.next_expiry_s, stream.heard_s + kSilenceS);
  }
  field.Sweep();
}

size_t RaceControl::size() const {
  const absl::MutexLock lock(&field_->mutex);
  return field_->by_rank.size();
}

void RaceControl::ListStandings(size_t first,
                                absl::FunctionRef<bool(const Standing&)> visit) const {
  const Field& field = *field_;
  const absl::MutexLock lock(&field.mutex);
  for (size_t rank = first; rank < field.by_rank.size(); ++rank) {
    const RaceEntry& car = field.by_rank[rank];
    const RaceStatus& status = car.status;
    const RaceVerdict verdict = field.Judge(car);
    if (!visit({.car_id = car.name.first,
                .stream = car.name.second,
                .place = verdict.place,
                .laps = status.laps,
                .progress_m = status.turns * status.lap_length_m,
                .gap_s = verdict.gap_s,
                .interval_s = verdict.interval_s,
                .last_lap_s = status.last_lap_s,
                .best_lap_s = status.best_lap_s,
                .last_sectors_s = car.sectors.Last(),
                .best_sectors_s = car.sectors.Best(),
                .invalid_laps = status.invalid_laps,
                .pit_stops = status.pit_stops,
                .flag = verdict.flag,
                .pit_state = status.pit_state}))
      return;
  }
}

}  // namespace trackd
