#include "core/optimize/optimizer.h"

#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/optimize/corridor/patches.h"
#include "core/optimize/line_finder.h"
#include "core/optimize/selection.h"
#include "core/validate/findings.h"
#include "core/vehicle/vehicle_model.h"
#include "core/world/world.h"

namespace trackd {
namespace {

// A limit of zero would make every line take for ever, so it counts as walking pace.
constexpr double kWalkingMps = 1;

bool Stops(std::optional<double> limit_mps) {
  return limit_mps.value_or(kInfinity) <= 2 * kCrawlMps;
}

// Null if nothing on the road stops a car.
std::shared_ptr<const Road> WithoutStops(const Road& road) {
  Track track = road.track();
  for (const Section& section : road.sections()) {
    if (std::ranges::none_of(section.iface->nodes, Stops, &Node::max_speed_mps)) continue;
    Interface iface = *section.iface;
    for (Node& node : iface.nodes) {
      if (Stops(node.max_speed_mps)) node.max_speed_mps = kWalkingMps;
    }
    track.Replace(std::move(iface));
  }
  for (const PathLayout& layout : road.paths()) {
    Path path = *layout.path;
    if (Stops(path.speed_limit_mps)) path.speed_limit_mps = kWalkingMps;
    track.PutPath(path);
  }
  return track == road.track() ? nullptr : std::make_shared<const Road>(std::move(track));
}

bool KeepsBounds(const Corridor& corridor) {
  return std::ranges::all_of(corridor.gates, [](const Gate& gate) {
    return !gate.free ||
           (gate.start_m >= gate.bound_m[0] - 1e-9 && gate.start_m <= gate.bound_m[1] + 1e-9);
  });
}

// How one line of one path came out.
struct PathOutcome {
  std::uint32_t path = 0;
  std::shared_ptr<const Road> road;  // That `lap` is of.
  std::shared_ptr<const TimedLap> lap;
  double before_s = 0;
  std::vector<bool> written;  // By gate of the lap.
  double clearance_m = kInfinity;
  bool kept = true;
};

class Optimizer {
 public:
  Optimizer(const Road& road, const OptimizeOptions& options, Selection selection)
      : given_(road),
        options_(options),
        selection_(std::move(selection)),
        margin_m_(options.margin_m.value_or(options.vehicle.width_m / 2)),
        before_(WithoutStops(road)) {
    if (before_) Note(fmt::format("speed limits of 0 were taken as {} m/s", kWalkingMps));
    // The caller owns the road that it gave.
    if (!before_) before_ = std::shared_ptr<const Road>(std::shared_ptr<void>(), &road);
    now_ = before_;
  }

  absl::StatusOr<Optimized> Run(const ProgressCallback& on_progress) {
    if (!options_.around) RETURN_IF_ERROR(CheckInterfaces(given_));
    const int lines = options_.overtaking ? 3 : 1;
    const auto size_of = [&](std::uint32_t path) {
      return static_cast<double>(given_.paths()[path].end - given_.paths()[path].first);
    };
    double total = 0;
    for (const std::uint32_t path : selection_.paths) total += lines * size_of(path);
    double done = 0;
    for (int line = options_.line; line < options_.line + lines; ++line) {
      std::vector<PathOutcome> outcomes;
      for (const std::uint32_t path : selection_.paths) {
        const double from = std::exchange(done, done + size_of(path) / total);
        RETURN_IF_ERROR(on_progress(from));
        ASSIGN_OR_RETURN(PathOutcome outcome, Improve(path, line, PartOf(on_progress, from, done)));
        // Only the last path's lap is still good, as speeds depend on the lines that a path joins.
        if (!outcomes.empty()) outcomes.back().road = {}, outcomes.back().lap = {};
        outcomes.push_back(std::move(outcome));
      }
      for (const PathOutcome& outcome : outcomes) {
        RETURN_IF_ERROR(on_progress(done));
        RETURN_IF_ERROR(Report(outcome, line));
      }
    }
    NoteBranchesLeftBehind();
    return std::move(made_);
  }

 private:
  void Note(std::string note) {
    if (std::ranges::count(made_.notes, note) == 0 && made_.notes.size() < 100)
      made_.notes.push_back(std::move(note));
  }

  // `road` is the given one, or a stretch of it.
  absl::Status CheckInterfaces(const Road& road) const {
    const RouteView route_view = RouteThrough(road, 0);
    for (const Finding& finding :
         InspectShape({route_view, Pose(), options_.vehicle, World(), {}})) {
      const Interface& iface = *road.sections()[finding.slot].iface;
      const Slot slot = given_.SlotOf(iface.id);
      if (slot == kNone || !selection_.slots[slot]) continue;
      if (finding.kind == Finding::Kind::kFlipped)
        return Error(reason::kUndrivable, "{}", finding.message);
      if (iface.width_m < options_.vehicle.width_m) {
        return Error(reason::kNoRoom,
                     "interface {} is {:.3g} m wide, and the vehicle {} m; choose a narrower one",
                     Number(iface.id), iface.width_m, options_.vehicle.width_m);
      }
    }
    return absl::OkStatus();
  }

  std::shared_ptr<const TimedLap> LapOn(const Road& road, std::uint32_t path, int line) const {
    return std::make_shared<const TimedLap>(road, path, line, options_.vehicle,
                                            StepsOfLap(road, path, options_.vehicle),
                                            road.paths()[path].path->closed);
  }

  absl::StatusOr<LineTask> TaskOf(const PathOutcome& outcome, int line, const StepRun& run) const {
    const std::span<const StepIndex> all = outcome.lap->steps();
    std::vector<StepIndex> steps(run.count);
    for (size_t i = 0; i < run.count; ++i) steps[i] = all[(run.first + i) % all.size()];
    LineTask task{now_,
                  outcome.path,
                  line,
                  options_.vehicle,
                  margin_m_,
                  options_.objective,
                  CorridorOf(RouteThrough(*now_, outcome.path), outcome.path, line,
                             std::move(steps), selection_.slots, options_.kerb_m)};
    HoldCutEnds(*outcome.lap, run, task.corridor);
    MarkSteering(options_.vehicle, task.corridor);
    RETURN_IF_ERROR(Confine(*now_, margin_m_, task.corridor));
    return task;
  }

  // `best` is the same task for the best line.
  void KeepBesideBest(const LineTask& best, int side, LineTask& task) const {
    const TrialLine trial(best, best.corridor.StartM());
    // A dense track is not measured on every step.
    std::vector<double> rooms_m;
    for (const Clearance& one : trial.Clearances()) rooms_m.resize(one.step + 1, one.spare_m[side]);
    rooms_m.resize(trial.offsets_m().size(), rooms_m.empty() ? 0 : rooms_m.back());
    Patches(task, nullptr).PassHolesNear(trial.offsets_m());
    KeepAside(trial.offsets_m(), rooms_m, side, 1.25 * options_.vehicle.width_m, task.corridor);
  }

  absl::StatusOr<PathOutcome> Improve(std::uint32_t path, int line,
                                      const ProgressCallback& on_progress) {
    PathOutcome outcome{.path = path, .road = now_, .lap = LapOn(*now_, path, line)};
    outcome.before_s = (now_ == before_ ? outcome.lap : LapOn(*before_, path, line))->TimeS();
    outcome.written.resize(outcome.lap->gate_count());
    const std::vector<StepRun> runs =
        options_.around ? StretchesToRedo(*now_, *outcome.lap, selection_.affected)
                        : std::vector<StepRun>{{0, outcome.lap->steps().size()}};
    for (const StepRun& run : runs) RETURN_IF_ERROR(ImproveRun(line, run, on_progress, outcome));
    return outcome;
  }

  absl::Status ImproveRun(int line, const StepRun& run, const ProgressCallback& on_progress,
                          PathOutcome& outcome) {
    ASSIGN_OR_RETURN(LineTask task, TaskOf(outcome, line, run));
    const Corridor& corridor = task.corridor;
    std::optional<LineTask> best;
    if (line != options_.line) {
      ASSIGN_OR_RETURN(best, TaskOf(outcome, options_.line, run));
      KeepBesideBest(*best, line - options_.line - 1, task);
    }
    for (size_t i = 0; i < corridor.gates.size(); ++i) {
      if (corridor.gates[i].chosen)
        outcome.written[(run.first + i) % outcome.written.size()] = true;
    }
    const auto lap_of = [&](const TrialLine& trial) {
      return trial.road() == now_ ? outcome.lap
             : outcome.lap->IsAll(run)
                 ? LapOn(*trial.road(), outcome.path, line)
                 : std::make_shared<const TimedLap>(*trial.road(), *outcome.lap, run);
    };
    const auto take = [&](const TrialLine& trial, std::shared_ptr<const TimedLap> lap,
                          const TrialLine& measured) {
      outcome.road = now_ = trial.road();
      outcome.lap = std::move(lap);
      if (const std::optional<size_t> step = measured.TooTightElsewhere()) {
        Note(
            fmt::format("after interface {}, line {} is too tight for the steering lock; resample "
                        "the track, or move the nodes that are fixed there",
                        Number(given_.sections()[corridor.gates[*step].slot].iface->id), line));
      }
      for (const Clearance& one : measured.Clearances())
        outcome.clearance_m = std::min({outcome.clearance_m, one.gap_m[0], one.gap_m[1]});
      return absl::OkStatus();
    };
    const TrialLine start(task, corridor.StartM());
    if (std::ranges::none_of(corridor.gates, &Gate::free)) return take(start, outcome.lap, start);

    LineTask searched = outcome.lap->IsAll(run) ? task
                                                : StretchOf(task, start.offsets_m(), {0, run.count},
                                                            outcome.lap->EndsOf(run));
    if (options_.around) RETURN_IF_ERROR(CheckInterfaces(*searched.road));
    ASSIGN_OR_RETURN(const TrialLine found, FindLine(searched, on_progress));
    const auto start_serves = [&] {
      Patches(task, nullptr).PassHolesNear(start.offsets_m());
      return start.Fits() && (!best || KeepsBounds(corridor));
    };
    if (found.Fits()) {
      if (!best) NoteCrossings(corridor, found);
      const TrialLine placed = outcome.lap->IsAll(run) ? found : TrialLine(task, found.offsets_m());
      auto lap = lap_of(placed);
      const bool is_better =
          task.objective == Objective::kTime     ? lap->TimeS() < outcome.lap->TimeS()
          : task.objective == Objective::kLength ? lap->LengthM() < outcome.lap->LengthM()
                                                 : placed.Cost() < start.Cost();
      if (!is_better && start_serves()) return take(start, outcome.lap, start);
      outcome.kept = false;
      return take(placed, std::move(lap), found);
    }
    const Shortfall shortfall = ShortfallOf(searched, found);
    if (start_serves()) {
      Note(fmt::format("line {} was kept, as no other has room near interface {}", line,
                       Number(shortfall.iface)));
      return take(start, outcome.lap, start);
    }
    if (!best) return Error(reason::kNoRoom, "{}", shortfall.message);
    Note(fmt::format(
        "there is no room for line {} after interface {}, so on that path it is a copy of line {}",
        line, Number(shortfall.iface), options_.line));
    const TrialLine copy(task, best->corridor.StartM());
    outcome.kept = false;
    return take(copy, lap_of(copy), copy);
  }

  void NoteBranchesLeftBehind() {
    if (given_.paths().size() == 1) return;
    for (const Step& step : given_.steps()) {
      const auto moved = [&](Slot slot) {
        return now_->LinePoint(slot, options_.line) != given_.LinePoint(slot, options_.line);
      };
      if (!step.junction || selection_.slots[step.from] == selection_.slots[step.to] ||
          !(moved(step.from) || moved(step.to)))
        continue;
      if (std::ranges::count(selection_.paths, step.path) == 0)
        Note(fmt::format("path {} joins a node that has moved; optimise it too",
                         Number(given_.paths()[step.path].path->id)));
    }
  }

  void NoteCrossings(const Corridor& corridor, const TrialLine& trial) {
    std::vector<const Gate*> binding;
    for (size_t i = 0; i < corridor.gates.size(); ++i) {
      const Gate& gate = corridor.gates[i];
      const auto binds = [&](int side) {
        return gate.crossed[side] &&
               std::abs(trial.offsets_m()[i] - gate.bound_m[side]) < 5 * ToleranceM(corridor);
      };
      if (binds(0) || binds(1)) binding.push_back(&gate);
    }
    if (binding.empty()) return;
    Note(
        fmt::format("interfaces that cross their neighbours hold the line back, {} of them from "
                    "interface {} on; "
                    "smooth the track for a better line",
                    binding.size(), Number(given_.sections()[binding[0]->slot].iface->id)));
  }

  absl::Status Report(const PathOutcome& outcome, int line) {
    const auto lap = outcome.road == now_ ? outcome.lap : LapOn(*now_, outcome.path, line);
    WriteLine edit{.line = line};
    for (size_t gate = 0, last_path = kNone; gate < lap->gate_count(); ++gate) {
      const Slot slot = lap->SlotOf(*now_, gate);
      const Section& section = now_->sections()[slot];
      const InterfaceId id = section.iface->id;
      if (lap->SpeedMps(gate) < 1.1 * kCrawlMps && options_.vehicle.top_speed_mps > 2 * kCrawlMps) {
        return Error(reason::kUndrivable,
                     "the slope at interface {} is too steep for the vehicle's engine or brakes; "
                     "flatten it, or choose a stronger vehicle",
                     Number(id));
      }
      if (std::exchange(last_path, section.path) != section.path)
        made_.read.insert(given_.paths()[section.path].path->id);
      const Node* node = section.iface->FindNode(line);
      if (section.path != outcome.path || !selection_.slots[slot] || node == nullptr) continue;
      const bool has_limit = node->max_speed_mps && !node->speed_is_baked;
      const bool bakes = !has_limit && (options_.bake_speeds || node->speed_is_baked);
      if (has_limit && options_.bake_speeds)
        Note("nodes that have a speed limit kept it, and were not baked");
      // The speeds beyond a stretch that was redone may have changed with it.
      if (outcome.written[gate] || (bakes && node->max_speed_mps != lap->SpeedMps(gate)))
        edit.crossings.push_back(
            {id, node->t, bakes ? std::optional(lap->SpeedMps(gate)) : std::nullopt});
    }
    made_.edits.emplace_back(std::move(edit));
    made_.results.push_back(
        {.path = given_.paths()[outcome.path].path->id,
         .line = line,
         .lap_time_before_s = outcome.before_s,
         .lap_time_s = lap->TimeS(),
         .length_m = lap->LengthM(),
         .clearance_m = outcome.clearance_m < kInfinity ? outcome.clearance_m : 0,
         .kept = outcome.kept});
    return absl::OkStatus();
  }

  const Road& given_;
  const OptimizeOptions& options_;
  Selection selection_;
  double margin_m_;
  std::shared_ptr<const Road> before_;  // The given one, without its stops.
  std::shared_ptr<const Road> now_;     // With the lines so far.
  Optimized made_;
};

}  // namespace

absl::StatusOr<Optimized> Optimize(const Road& road, const OptimizeOptions& options,
                                   const ProgressCallback& on_progress) {
  RETURN_IF_ERROR(CheckLine(options.line));
  if (options.overtaking && options.line + 2 >= kMaxNodes) {
    return Invalid(
        "line is {}; with overtaking it must be at most {}, as the next two are written too",
        options.line, kMaxNodes - 3);
  }
  RETURN_IF_ERROR(CheckRange("margin_m", options.margin_m.value_or(0), 0, kMaxCoordinateM));
  RETURN_IF_ERROR(CheckRange("kerb_m", options.kerb_m, 0, kMaxCoordinateM));
  ASSIGN_OR_RETURN(Selection selection, Select(road, options));
  if (selection.paths.empty())
    return Error(reason::kEmptyTrack, "there is no road to optimise; import or trace one first");
  return Optimizer(road, options, std::move(selection)).Run(on_progress);
}

}  // namespace trackd
