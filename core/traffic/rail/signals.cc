#include "core/traffic/rail/signals.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"

namespace trackd {
namespace {

// From the middle of the leading car to the end of its way, when it stands there, in car lengths.
constexpr double kSignalAheadLengths = 0.75;

// The step by which a train came to `slot`, or kNone.
StepIndex ArrivalAt(const RouteView& route_view, Slot slot, std::span<const KeptFork> arrivals) {
  const Road& road = route_view.road();
  const auto kept = std::ranges::find(arrivals, road.sections()[slot].iface->id, &KeptFork::fork);
  StepIndex arrival = route_view.TurnedRound().Leaving(slot);
  if (kept == arrivals.end()) return arrival;
  road.ForEachStepAt(slot, [&](StepIndex step) {
    if (route_view.Exit(step) == slot && road.PathAt({step}).id == kept->path) arrival = step;
  });
  return arrival;
}

}  // namespace

// One try at making a way longer, along one route.
class Signals::Extension {
 public:
  Extension(Signals& signals, std::uint32_t index, const RouteView& route_view, Way way)
      : signals_(signals), index_(index), route_view_(route_view), way_(std::move(way)) {}

  // Goes on to the first berth that is `wanted_m` ahead, or else the last one that is free.
  void Reach(double wanted_m) {
    const size_t held = way_.train->reservation.ahead_m > 0 ? way_.blocks.size() : 0;
    const size_t most = way_.blocks.size() + 2 * signals_.blocks_->size();
    for (size_t at = 0; at < way_.blocks.size() || (at < most && Grow()); ++at) {
      CheckInterruptionSometimes();
      Pass(at, at >= held);
      if (blocker_stays_) return;
      if (at + 1 < std::max(held, way_.leader + 1) || !EndsInBerth(at)) continue;
      if (blocker_ != kNone) {
        awaited_ = at + 1;
        return;
      }
      granted_ = at + 1;
      if (way_.blocks[at].end_m >= wanted_m) return;
    }
    // The line ends here, or is a loop without a berth, all of which the train must have.
    ends_ = true;
    (blocker_ == kNone ? granted_ : awaited_) = way_.blocks.size();
  }

  bool found_berth() const { return granted_ > 0; }
  bool reaches_end() const { return ends_ && blocker_ == kNone; }
  std::uint32_t blocker() const { return blocker_; }

  // Whether only the train in front is in the way, on plain track. Traffic keeps the gap there.
  bool follows() const { return follows_; }

  // What it would take once the trains that are passing have gone.
  std::span<const WayBlock> awaited() const { return std::span(way_.blocks).first(awaited_); }

  // Only if found_berth().
  Way Granted() const {
    Way way = way_;
    way.blocks.resize(granted_);
    return way;
  }

 private:
  bool Grow() { return signals_.Append(route_view_, way_); }

  template <typename Visitor>
  void ForEachHold(BlockIndex block, const Visitor& visit) const {
    for (std::uint32_t at = signals_.first_holds_[block]; at != kNone;
         at = signals_.holds_[at].next) {
      const Hold& hold = signals_.holds_[at];
      const Way& way = signals_.ways_[hold.way];
      if (hold.way != index_ && hold.version == way.version) visit(hold, way);
    }
  }

  static bool IsBerthOf(const Hold& hold, const Way& way) {
    return hold.index != kNone && !way.train->reservation.to_sink &&
           way.blocks[hold.index].end_m > way.blocks.back().end_m - way.length_m;
  }

  // A leader is a train that stands on this way, facing the same way, up to where the two part.
  void Pass(size_t at, bool is_new) {
    const BlockIndex block = way_.blocks[at].block;
    const bool reversed = way_.train->reversed;
    std::swap(leaders_, last_leaders_);
    leaders_.clear();
    ForEachHold(block, [&](const Hold& hold, const Way& other) {
      if (hold.index == kNone || other.train->reversed != reversed || at <= way_.leader) return;
      if (hold.index <= other.leader || std::ranges::count(last_leaders_, hold.way) > 0)
        leaders_.push_back(hold.way);
    });
    const bool shared = signals_.routes_->IsShared(block, reversed);
    if (shared) shared_until_m_ = way_.blocks[at].end_m;
    if (shared && is_new && blocker_ == kNone) first_new_shared_ = std::min(first_new_shared_, at);
    const auto check = [&](const Hold& hold, const Way& other) {
      const bool leads = std::ranges::count(leaders_, hold.way) > 0;
      const bool stays = IsBerthOf(hold, other);
      if (!leads && hold.index != kNone && !is_new) followed_until_m_ = way_.blocks[at].end_m;
      if (!is_new || (leads && !stays)) return;
      if (blocker_ == kNone) follows_ = leads && first_new_shared_ > at;
      if (blocker_ == kNone || (stays && !blocker_stays_)) blocker_ = hold.way;
      blocker_stays_ = blocker_stays_ || stays;
    };
    ForEachHold(block, check);
    if (!is_new) return;
    for (const BlockIndex fouled : signals_.blocks_->Fouled(block)) ForEachHold(fouled, check);
  }

  bool EndsInBerth(size_t at) const {
    const double tail_m = way_.blocks[at].end_m - way_.length_m;
    return way_.blocks[at].end_m > 0 && tail_m >= std::max(shared_until_m_, followed_until_m_);
  }

  Signals& signals_;
  std::uint32_t index_;
  const RouteView& route_view_;
  Way way_;
  std::vector<std::uint32_t> leaders_;
  std::vector<std::uint32_t> last_leaders_;
  double shared_until_m_ = -kInfinity;
  double followed_until_m_ = -kInfinity;  // A train behind has reserved this far.
  size_t first_new_shared_ = ~size_t{0};
  size_t granted_ = 0;  // Both count blocks.
  size_t awaited_ = 0;
  std::uint32_t blocker_ = kNone;
  bool blocker_stays_ = false;
  bool follows_ = false;
  bool ends_ = false;
};

Signals::Signals(const Road& road, const Vehicle& vehicle, double gap_m,
                 std::span<const RailRoutes::Leg> spawns)
    : vehicle_(vehicle),
      pitch_m_(vehicle.length_m + gap_m),
      routes_(std::make_unique<RailRoutes>(road, vehicle, spawns)),
      blocks_(&routes_->blocks()),
      first_holds_(blocks_->size(), kNone) {}

// False at a sink, or at the end of the line.
bool Signals::Append(const RouteView& route_view, Way& way) const {
  const bool reversed = route_view.reversed();
  const WayBlock last = way.blocks.back();
  const StepIndex step = blocks_->StepOf(last.block);
  BlockIndex block = reversed ? last.block - 1 : last.block + 1;
  if (block + 1 == blocks_->FirstOf(step) || block == blocks_->FirstOf(step + 1)) {
    const StepIndex next = route_view.Ahead(step);
    if (next == kNone || blocks_->IsSink(route_view.Exit(step))) return false;
    block = reversed ? blocks_->FirstOf(next + 1) - 1 : blocks_->FirstOf(next);
  }
  way.blocks.push_back({block, last.end_m + blocks_->LengthM(block)});
  return true;
}

// Finds the blocks of the train's reservation.
void Signals::Trace(const DriverQueries& queries, Way& way) const {
  const Train& train = *way.train;
  const RouteView route_view = KeptRoute(queries, train.reservation.departures);
  const bool reversed = train.reversed;
  const double body_m = (train.cars - 1) * pitch_m_;
  way.length_m = body_m + (kSignalAheadLengths + 0.75) * vehicle_.length_m;
  const double behind_m =
      std::min(body_m, train.showing.run_m) - train.showing.sunk_m + vehicle_.length_m / 2;

  StepIndex step = train.place.step;
  BlockIndex block = blocks_->At(train.place);
  const double start_m = (block - blocks_->FirstOf(step)) * blocks_->LengthM(block) -
                         train.place.share * queries.road().steps()[step].length_m;
  double end_m = reversed ? -start_m : start_m + blocks_->LengthM(block);
  way.blocks.clear();
  while (way.blocks.size() <= blocks_->size()) {
    way.blocks.push_back({block, end_m});
    end_m -= blocks_->LengthM(block);
    if (end_m <= -behind_m) break;
    block = reversed ? block + 1 : block - 1;
    if (block + 1 != blocks_->FirstOf(step) && block != blocks_->FirstOf(step + 1)) continue;
    step = ArrivalAt(route_view, route_view.Entry(step), train.reservation.arrivals);
    if (step == kNone) break;
    block = reversed ? blocks_->FirstOf(step) : blocks_->FirstOf(step + 1) - 1;
  }
  std::ranges::reverse(way.blocks);
  way.leader = way.blocks.size() - 1;
  const size_t most = way.leader + 2 * blocks_->size();
  while (way.blocks.size() < most && way.blocks.back().end_m < train.reservation.ahead_m - 1e-3 &&
         Append(route_view, way))
    CheckInterruptionSometimes();
}

void Signals::Take(std::uint32_t way, std::span<const WayBlock> blocks, bool waits) {
  for (std::uint32_t index = 0; index < blocks.size(); ++index) {
    std::uint32_t& first = first_holds_[blocks[index].block];
    if (first == kNone) held_.push_back(blocks[index].block);
    holds_.push_back({way, ways_[way].version, waits ? kNone : index, first});
    first = holds_.size() - 1;
  }
}

void Signals::Reserve(std::span<Train* const> trains,
                      const std::array<const DriverQueries*, 2>& queries, double now_s) {
  for (const BlockIndex block : held_) first_holds_[block] = kNone;
  held_.clear();
  holds_.clear();
  routes_->ForgetTrains();
  ways_.resize(trains.size());
  std::vector<std::uint32_t> order(trains.size());
  for (std::uint32_t index = 0; index < trains.size(); ++index) {
    Way& way = ways_[index];
    way.train = trains[index];
    Trace(*queries[way.train->reversed ? 1 : 0], way);
    for (size_t at = way.train->traffic_state.present ? 0 : way.leader; at < way.blocks.size();
         ++at)
      routes_->NoteTrainOn({blocks_->StepOf(way.blocks[at].block), way.train->reversed});
    if (way.train->MayRun()) Take(index, way.blocks, false);
    order[index] = index;
  }
  std::ranges::stable_sort(order, {}, [&](std::uint32_t index) {
    return trains[index]->reservation.waits_since_s.value_or(now_s);
  });
  for (const std::uint32_t index : order)
    Update(index, *queries[trains[index]->reversed ? 1 : 0], now_s);
}

void Signals::Update(std::uint32_t index, const DriverQueries& queries, double now_s) {
  Way& way = ways_[index];
  Train& train = *way.train;
  Reservation& reservation = train.reservation;
  const double margin_m = kSignalAheadLengths * vehicle_.length_m;
  const double wanted_m = train.WantedWayM(queries) + margin_m;

  // A train gives up what it has no use for: the way beyond a switch that has since been thrown, if
  // it can have a way on the other arm, and all of its way while it stands held.
  const RouteView as_switched = KeptRoute(queries, train.traffic_state.kept);
  Way shorter = way;
  shorter.blocks.resize(way.leader + 1);
  const bool is_held = train.traffic_state.held && train.speed_mps == 0;
  while (!is_held && shorter.blocks.size() < way.blocks.size() && Append(as_switched, shorter)) {
    if (shorter.blocks.back().block == way.blocks[shorter.blocks.size() - 1].block) continue;
    shorter.blocks.pop_back();
    break;
  }
  const RouteView as_reserved = KeptRoute(queries, reservation.departures);
  std::optional<Extension> extension;
  if (shorter.blocks.size() < way.blocks.size()) {
    extension.emplace(*this, index, as_switched, std::move(shorter)).Reach(wanted_m);
    if (!extension->found_berth() ||
        extension->Granted().blocks.back().end_m < train.StoppingM(queries))
      extension.reset();
  }
  if (!extension) extension.emplace(*this, index, as_reserved, way).Reach(wanted_m);

  if (extension->found_berth() && (train.MayRun() || LoopHasRoom(way))) {
    way = extension->Granted();
    ++way.version;
    Take(index, way.blocks, false);
  } else if (!train.MayRun()) {
    way.blocks.clear();
  }
  Take(index, extension->awaited(), true);
  if (!way.blocks.empty()) Store(queries.route_view(), way);
  const bool waits = extension->blocker() != kNone && !extension->follows();
  reservation.waits_for = waits ? ways_[extension->blocker()].train->id : kNoBody;
  reservation.waits_since_s =
      waits ? std::optional(reservation.waits_since_s.value_or(now_s)) : std::nullopt;
  reservation.to_sink =
      extension->reaches_end() && !way.blocks.empty() &&
      blocks_->IsSink(queries.route_view().Exit(blocks_->StepOf(way.blocks.back().block)));
  reservation.halt_m =
      extension->reaches_end() || extension->follows() ? kInfinity : reservation.ahead_m - margin_m;
}

bool Signals::LoopHasRoom(const Way& way) {
  const auto loop_of = [&](const Way& one) {
    return routes_->LoopFrom({blocks_->StepOf(one.blocks.back().block), one.train->reversed});
  };
  const RailRoutes::Leg loop = loop_of(way);
  if (loop.step == kNone) return true;
  double total_m = way.length_m;
  double longest_m = way.length_m;
  for (const Way& other : ways_) {
    if (!other.train->MayRun() || other.train->reversed != loop.reversed ||
        loop_of(other).step != loop.step)
      continue;
    total_m += other.length_m + vehicle_.length_m;
    longest_m = std::max(longest_m, other.length_m);
  }
  return total_m == way.length_m ||
         total_m <= routes_->RoomOnLoopM(loop, longest_m + vehicle_.length_m);
}

void Signals::Store(const RouteView& route_view, const Way& way) const {
  const Road& road = route_view.road();
  Reservation& reservation = way.train->reservation;
  reservation.ahead_m = std::max(way.blocks.back().end_m, 1e-6);
  reservation.arrivals.clear();
  reservation.departures.clear();
  for (size_t at = 1; at < way.blocks.size(); ++at) {
    const StepIndex from = blocks_->StepOf(way.blocks[at - 1].block);
    const StepIndex to = blocks_->StepOf(way.blocks[at].block);
    const Section& section = road.sections()[route_view.Entry(to)];
    if (from == to || !section.has_other_steps) continue;
    reservation.arrivals.push_back({section.iface->id, road.PathAt({from}).id});
    if (at > way.leader)
      reservation.departures.push_back({section.iface->id, road.PathAt({to}).id});
  }
}

void ReportSignals(std::span<Train> trains, const Vehicle& vehicle) {
  absl::flat_hash_map<BodyId, const Train*> waiting;
  for (Train& train : trains) {
    Advice& advice = train.advice;
    const Reservation& reservation = train.reservation;
    if (!train.traffic_state.present) continue;
    if (reservation.waits_for != kNoBody && reservation.halt_m < vehicle.length_m &&
        !train.leaves_s &&
        (advice.hindrance == Hindrance::kNone || advice.hindrance == Hindrance::kStation)) {
      advice.hindrance = Hindrance::kSignal;
      advice.yields_to = reservation.waits_for;
    }
    if (std::max(train.speed_mps, advice.speed_mps) < vehicle.length_m / 100)
      waiting[train.id] = &train;
  }
  // Each waits for one other. It is stuck if that chain comes round on itself, or reaches a dead
  // end.
  absl::flat_hash_map<BodyId, bool> stuck;
  std::vector<BodyId> chain;
  for (Train& train : trains) {
    bool is_stuck = false;
    chain.clear();
    for (auto at = waiting.find(train.id); at != waiting.end();
         at = waiting.find(at->second->advice.yields_to)) {
      const auto [entry, is_new] = stuck.try_emplace(at->first, true);
      const Hindrance hindrance = at->second->advice.hindrance;
      is_stuck = is_new ? hindrance == Hindrance::kDeadEnd || hindrance == Hindrance::kStandstill
                        : entry->second;
      if (is_new) chain.push_back(at->first);
      if (!is_new || is_stuck) break;
    }
    for (const BodyId id : chain) stuck[id] = is_stuck;
    if (is_stuck && train.advice.yields_to != kNoBody)
      train.advice.hindrance = Hindrance::kStandstill;
  }
}

}  // namespace trackd
