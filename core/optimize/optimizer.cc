#include "core/optimize/optimizer.h"

#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/optimize/line_search.h"
#include "core/track/edit/draft.h"
#include "core/validate/findings.h"
#include "core/vehicle/vehicle_model.h"
#include "core/world/world.h"

namespace trackd {
namespace {

// A limit of zero would make every line take for ever, so it counts as walking pace.
constexpr double kWalkingMps = 1;

// The interfaces that a Range names.
struct Selection {
  std::vector<std::uint32_t> paths;  // Those that have a selected interface, and any length.
  std::vector<bool> slots;
};

// A range that has temporary ids is INVALID_ARGUMENT.
absl::StatusOr<Selection> Select(const Layout& layout, const Range& range) {
  const World world;
  ASSIGN_OR_RETURN(const std::vector<Stretch> stretches,
                   Draft({layout.track()}, world).Select(range));
  Selection selection{.slots = std::vector<bool>(layout.sections().size())};
  for (const Stretch& stretch : stretches) {
    ASSIGN_OR_RETURN(const std::uint32_t path, layout.IndexOf(stretch.path));
    if (layout.paths()[path].length_m == 0) continue;
    selection.paths.push_back(path);
    for (const Interface& interface : stretch.interfaces)
      selection.slots[layout.SlotOf(interface.id)] = true;
  }
  return selection;
}

bool Stops(std::optional<double> limit_mps) {
  return limit_mps.value_or(kInfinity) <= 2 * kCrawlMps;
}

// Null if nothing on the road stops a car.
std::shared_ptr<const Road> WithoutStops(const Road& road) {
  Track track = road.track();
  for (const Section& section : road.sections()) {
    if (std::ranges::none_of(section.interface->nodes, Stops, &Node::max_speed_mps)) continue;
    Interface interface = *section.interface;
    for (Node& node : interface.nodes) {
      if (Stops(node.max_speed_mps)) node.max_speed_mps = kWalkingMps;
    }
    track.Replace(std::move(interface));
  }
  for (const PathLayout& layout : road.paths()) {
    Path path = *layout.path;
    if (Stops(path.speed_limit_mps)) path.speed_limit_mps = kWalkingMps;
    track.PutPath(path);
  }
  return track == road.track() ? nullptr : std::make_shared<const Road>(std::move(track));
}

std::vector<double> StartOf(const Corridor& corridor) {
  std::vector<double> offsets_m;
  offsets_m.reserve(corridor.gates.size());
  for (const Gate& gate : corridor.gates) offsets_m.push_back(gate.start_m);
  return offsets_m;
}

bool KeepsBounds(const Corridor& corridor) {
  return std::ranges::all_of(corridor.gates, [](const Gate& gate) {
    return !gate.free ||
           (gate.start_m >= gate.bound_m[0] - 1e-9 && gate.start_m <= gate.bound_m[1] + 1e-9);
  });
}

class Optimizer {
 public:
  Optimizer(const Road& road, const OptimizeOptions& options, Selection selection)
      : given_(road),
        options_(options),
        selection_(std::move(selection)),
        margin_m_(options.margin_m.value_or(options.vehicle.width_m / 2)),
        without_stops_(WithoutStops(road)) {}

  absl::StatusOr<Optimized> Run(const ProgressCallback& on_progress) {
    RETURN_IF_ERROR(CheckInterfaces());
    if (without_stops_) Note(fmt::format("speed limits of 0 were taken as {} m/s", kWalkingMps));
    const int lines = options_.overtaking ? 3 : 1;
    const double total = lines * static_cast<double>(std::ranges::count(selection_.slots, true));
    double done = 0;
    for (int line = options_.line; line < options_.line + lines; ++line) {
      std::vector<bool> kept;
      for (const std::uint32_t path : selection_.paths) {
        const auto first = selection_.slots.begin() + given_.paths()[path].first;
        const auto end = selection_.slots.begin() + given_.paths()[path].end;
        const double from =
            std::exchange(done, done + static_cast<double>(std::count(first, end, true)) / total);
        RETURN_IF_ERROR(on_progress(from));
        ASSIGN_OR_RETURN(const bool moved, Improve(path, line, PartOf(on_progress, from, done)));
        kept.push_back(!moved);
      }
      // Only now, as a path's speeds depend on the lines of those that it joins.
      for (size_t i = 0; i < kept.size(); ++i) {
        RETURN_IF_ERROR(on_progress(done));
        RETURN_IF_ERROR(Report(selection_.paths[i], line, kept[i]));
      }
    }
    NoteBranchesLeftBehind();
    return std::move(made_);
  }

 private:
  const Road& before() const { return without_stops_ ? *without_stops_ : given_; }
  const Road& now() const { return latest_ ? *latest_ : before(); }
  std::uint64_t IdOf(const Gate& gate) const {
    return Number(given_.sections()[gate.slot].interface->id);
  }

  void Note(std::string note) {
    if (std::ranges::count(made_.notes, note) == 0 && made_.notes.size() < 100)
      made_.notes.push_back(std::move(note));
  }

  absl::Status CheckInterfaces() const {
    const RouteView route_view = RouteThrough(given_, 0);
    for (const Finding& finding : Inspect({route_view, Pose(), options_.vehicle, World(), {}})) {
      const Interface& interface = *given_.sections()[finding.slot].interface;
      if (!selection_.slots[finding.slot]) continue;
      if (finding.kind == Finding::Kind::kFlipped)
        return Error(reason::kUndrivable, "{}", finding.message);
      if (interface.width_m < options_.vehicle.width_m) {
        return Error(reason::kNoRoom,
                     "interface {} is {:.3g} m wide, and the vehicle {} m; choose a narrower one",
                     Number(interface.id), interface.width_m, options_.vehicle.width_m);
      }
    }
    return absl::OkStatus();
  }

  LineTask TaskOf(std::uint32_t path, int line) const {
    const double braking_m =
        StraightStopM(options_.vehicle.AsDriven(), options_.vehicle.top_speed_mps);
    return {path,
            line,
            options_.vehicle,
            margin_m_,
            options_.objective,
            CorridorOf(RouteThrough(now(), path), path, line, selection_.slots, braking_m)};
  }

  // Returns the best line's offsets.
  absl::StatusOr<std::vector<double>> KeepBesideBest(int side, LineTask& task) const {
    LineTask best = TaskOf(task.path, options_.line);
    RETURN_IF_ERROR(Confine(now(), margin_m_, best.corridor));
    std::vector<double> best_m = StartOf(best.corridor);
    const TrialLine trial(now(), best, best_m);
    // A dense track is not measured on every step.
    std::vector<double> rooms_m;
    for (const Clearance& one : trial.clearances()) rooms_m.resize(one.step + 1, one.spare_m[side]);
    rooms_m.resize(best_m.size(), rooms_m.empty() ? 0 : rooms_m.back());
    KeepAside(best_m, rooms_m, side, 1.25 * options_.vehicle.width_m, task.corridor);
    return best_m;
  }

  // Returns whether any node moved.
  absl::StatusOr<bool> Improve(std::uint32_t path, int line, const ProgressCallback& on_progress) {
    LineTask task = TaskOf(path, line);
    Corridor& corridor = task.corridor;
    RETURN_IF_ERROR(Confine(now(), margin_m_, corridor));
    const bool overtakes = line != options_.line;
    std::vector<double> best_m;
    if (overtakes) {
      ASSIGN_OR_RETURN(best_m, KeepBesideBest(line - options_.line - 1, task));
    }
    const TrialLine start(now(), task, StartOf(corridor));
    if (std::ranges::none_of(corridor.gates, &Gate::free)) {
      latest_ = start.road();
      return false;
    }
    ASSIGN_OR_RETURN(const TrialLine found, SearchLine(now(), task, on_progress));
    const auto fits = [&](const TrialLine& trial) {
      return trial.LeastSpareM() >= -ToleranceM(corridor);
    };
    const bool start_serves = fits(start) && (!overtakes || KeepsBounds(corridor));
    if (start_serves || fits(found)) {
      const bool moves = !start_serves || (fits(found) && found.Cost() < start.Cost());
      if (!overtakes) NoteCrossings(corridor, found);
      latest_ = (moves ? found : start).road();
      return moves;
    }
    const Clearance& tightest = *found.Tightest();
    const std::uint64_t place = IdOf(corridor.gates[tightest.step]);
    if (!overtakes) {
      return Error(
          reason::kNoRoom,
          "no line was found that keeps {:.3g} m from the walls after interface {}, where the "
          "best has {:.3f} m; widen or resample the road there, or give a smaller margin",
          margin_m_, place, std::ranges::min(tightest.gap_m));
    }
    Note(fmt::format(
        "there is no room for line {} after interface {}, so on that path it is a copy of line {}",
        line, place, options_.line));
    latest_ = TrialLine(now(), task, best_m).road();
    return true;
  }

  void NoteBranchesLeftBehind() {
    for (const Step& step : given_.steps()) {
      const auto moved = [&](Slot slot) {
        return now().LinePoint(slot, options_.line) != given_.LinePoint(slot, options_.line);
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
                    binding.size(), IdOf(*binding[0])));
  }

  absl::Status Report(std::uint32_t path, int line, bool kept) {
    const LineTask task = TaskOf(path, line);
    const std::vector<Gate>& gates = task.corridor.gates;
    const TrialLine trial(now(), task, StartOf(task.corridor));
    const std::vector<LapPoint>& lap = trial.Lap();
    if (const std::optional<size_t> gate = trial.Stall()) {
      return Error(reason::kUndrivable,
                   "the slope at interface {} is too steep for the vehicle's engine or brakes; "
                   "flatten it, or choose a stronger vehicle",
                   IdOf(gates[*gate]));
    }
    WriteLine edit{.line = line};
    for (size_t i = 0; i < gates.size(); ++i) {
      const Section& section = given_.sections()[gates[i].slot];
      made_.read.insert(given_.paths()[section.path].path->id);
      if (!gates[i].chosen) continue;
      const Node& node = *now().sections()[gates[i].slot].interface->FindNode(line);
      const bool has_limit = node.max_speed_mps && !node.speed_is_baked;
      const bool bakes = !has_limit && (options_.bake_speeds || node.speed_is_baked);
      if (has_limit && options_.bake_speeds)
        Note("nodes that have a speed limit kept it, and were not baked");
      edit.crossings.push_back(
          {section.interface->id, node.t, bakes ? std::optional(lap[i].speed_mps) : std::nullopt});
    }
    made_.edits.emplace_back(std::move(edit));

    double clearance_m = trial.clearances().empty() ? 0 : kInfinity;
    for (const Clearance& one : trial.clearances())
      clearance_m = std::min(clearance_m, std::ranges::min(one.gap_m));
    made_.results.push_back({.path = given_.paths()[path].path->id,
                             .line = line,
                             .lap_time_before_s = LapTimeS(LapOf(before(), task)),
                             .lap_time_s = LapTimeS(lap),
                             .length_m = lap.back().distance_m,
                             .clearance_m = clearance_m,
                             .kept = kept});
    return absl::OkStatus();
  }

  const Road& given_;
  const OptimizeOptions& options_;
  Selection selection_;
  double margin_m_;
  std::shared_ptr<const Road> without_stops_;
  std::shared_ptr<const Road> latest_;  // With the lines so far. Null before the first.
  Optimized made_;
};

// All of an interface that a line depends on, or that writing one changes.
Interface Essence(Interface interface) {
  interface.hidden = false;
  interface.attributes = {};
  for (Node& node : interface.nodes) {
    node.hidden = false;
    node.attributes = {};
  }
  return interface;
}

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
  ASSIGN_OR_RETURN(Selection selection, Select(road, options.range));
  if (selection.paths.empty())
    return Error(reason::kEmptyTrack, "there is no road to optimise; import or trace one first");
  return Optimizer(road, options, std::move(selection)).Run(on_progress);
}

absl::Status CheckStillFits(const Optimized& optimized, const Track& then, const Track& now) {
  const auto conflict = [](const char* kind, std::uint64_t id) {
    return Error(reason::kConflict, "{} {} was changed while the line was optimised; run it again",
                 kind, id);
  };
  for (const PathId id : optimized.read) {
    const Track::Chain& was = then.paths().at(id);
    const auto is = now.paths().find(id);
    const auto essence = [](const Track::Chain& chain) {
      const Path& path = chain.path;
      return std::tie(chain.first, chain.last, path.closed, path.speed_limit_mps, path.ai_avoid,
                      path.from, path.rejoin);
    };
    if (is == now.paths().end() || essence(is->second) != essence(was))
      return conflict("path", Number(id));
  }
  // A new junction fixes the node that it joins.
  for (const Path& path : now.ChangeFrom(then).paths) {
    const auto was = then.paths().find(path.id);
    const Path old = was != then.paths().end() ? was->second.path : Path();
    for (const auto& [end, old_end] : {std::pair(path.from, old.from), {path.rejoin, old.rejoin}}) {
      const Link* joined = now.interfaces().Find(end);
      if (joined != nullptr && optimized.read.contains(joined->path) &&
          (end != old_end || path.ai_avoid != old.ai_avoid))
        return conflict("path", Number(path.id));
    }
  }
  const TrackChange change = then.ChangeFrom(now);
  for (const Link& was : change.links) {
    const Link* is = now.interfaces().Find(was.interface.id);
    if (optimized.read.contains(was.path) && (is == nullptr || is->previous != was.previous ||
                                              Essence(is->interface) != Essence(was.interface)))
      return conflict("interface", Number(was.interface.id));
  }
  return absl::OkStatus();
}

}  // namespace trackd
