#include "core/optimize/line_finder.h"

#include "core/base/errors.h"
#include "core/optimize/corridor/knots.h"
#include "core/optimize/corridor/patches.h"
#include "core/optimize/line_search.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

// A piece of this many knots fits in the processor's cache. Each is solved with some of the next
// one, as a line depends on what follows it.
constexpr size_t kPieceKnots = 1200;
constexpr size_t kOverlapKnots = 64;

// How far before and after a patch the line may change for it, in road widths.
constexpr double kPatchReachWidths = 30;

void CopyBack(const TrialLine& part, const StepRun& run, std::vector<double>& offsets_m) {
  for (size_t i = 0; i < part.offsets_m().size(); ++i)
    offsets_m[(run.first + i) % offsets_m.size()] = part.offsets_m()[i];
}

absl::StatusOr<TrialLine> SearchInPieces(const LineTask& task,
                                         const ProgressCallback& on_progress) {
  const Corridor& corridor = task.corridor;
  const Knots knots(corridor, task.vehicle);
  const size_t pieces = knots.size() / kPieceKnots;
  if (pieces < 2) return SearchLine(task, on_progress);

  // Counted on round a loop.
  const auto gate_of = [&](size_t knot) {
    if (knot < knots.size()) return knots.GateOf(knot);
    return corridor.steps.size() + (corridor.loop ? knots.GateOf(knot - knots.size()) : 0);
  };
  std::vector<double> offsets_m = corridor.StartM();
  for (size_t piece = 0; piece < pieces; ++piece) {
    const size_t own = knots.size() * piece / pieces;
    const size_t first = gate_of(own - std::min(own, kOverlapKnots / 2));
    const size_t last = gate_of(knots.size() * (piece + 1) / pieces + kOverlapKnots);
    const StepRun run{first, last - first};
    LineTask part = StretchOf(task, offsets_m, run, {});
    if (piece > 0)
      HoldEnd(false, part.corridor.gates[gate_of(own) - first].station_m, part.corridor);
    if (piece + 1 == pieces && corridor.loop)
      HoldEnd(true, knots[kOverlapKnots / 4].station_m, part.corridor);
    const auto share = [&](size_t done) {
      return static_cast<double>(done) / static_cast<double>(pieces);
    };
    ASSIGN_OR_RETURN(const TrialLine found,
                     SearchLine(part, PartOf(on_progress, share(piece), share(piece + 1))));
    CopyBack(found, run, offsets_m);
  }
  return TrialLine(task, std::move(offsets_m));
}

// Tries each way past one patch, and keeps the best in `patches` and `offsets_m`.
absl::Status ChooseWayPast(size_t index, const LineTask& task, const TimedLap& lap,
                           const ProgressCallback& on_progress, Patches& patches,
                           std::vector<double>& offsets_m) {
  const std::vector<Passing> ways = patches.WaysPast(index);
  if (ways.size() < 2 || !patches.Matters(index, offsets_m)) return absl::OkStatus();
  const double reach_m = kPatchReachWidths * task.corridor.width_m;
  const StepRun run = lap.Around(patches[index].spans.front().gate,
                                 patches[index].spans.back().gate, reach_m, reach_m);
  const std::vector<double> start_m = offsets_m;
  // The line that lacks less room wins, and then the one that costs less.
  std::pair best(kInfinity, kInfinity);
  Passing best_way = ways[0];
  for (const Passing way : ways) {
    patches.Choose(index, way);
    LineTask part = StretchOf(task, start_m, run, lap.EndsOf(run));
    HoldCutEnds(lap, run, part.corridor);
    ASSIGN_OR_RETURN(const TrialLine found, SearchLine(part, on_progress));
    const std::pair score(found.Fits() ? 0 : -found.LeastSpareM(), found.Cost());
    if (!(score < best)) continue;
    best = score;
    best_way = way;
    CopyBack(found, run, offsets_m);
  }
  patches.Choose(index, best_way);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TrialLine> FindLine(LineTask& task, const ProgressCallback& on_progress) {
  const bool is_plain = task.road->track().zones().empty();
  const double searched = is_plain ? 0.7 : 0.3;
  ASSIGN_OR_RETURN(TrialLine line, SearchInPieces(task, PartOf(on_progress, 0, searched)));
  if (is_plain && std::ranges::none_of(task.corridor.gates, [&](const Gate& gate) {
        return task.road->sections()[gate.slot].iface->edges() != kNoEdges;
      }))
    return line;
  Patches patches(task, task.objective == Objective::kTime ? &line.Lap() : nullptr);
  if (patches.size() == 0) return line;

  const bool has_way = patches.PassHolesNear(line.offsets_m()) == nullptr;
  line = TrialLine(task, line.offsets_m());
  if (!has_way) return line;
  if (!line.Fits()) {
    ASSIGN_OR_RETURN(line, SearchInPieces(task, PartOf(on_progress, searched, searched)));
  }
  // One choice may undo the room that an earlier one needed.
  for (int pass = 0; pass == 0 || (pass < 3 && !line.Fits()); ++pass) {
    std::vector<double> offsets_m = line.offsets_m();
    for (size_t index = 0; index < patches.size(); ++index) {
      const double done =
          std::lerp(searched, 1, static_cast<double>(index) / static_cast<double>(patches.size()));
      RETURN_IF_ERROR(ChooseWayPast(index, task, line.Lap(), PartOf(on_progress, done, done),
                                    patches, offsets_m));
    }
    line = TrialLine(task, std::move(offsets_m));
  }
  return line;
}

Shortfall ShortfallOf(const LineTask& task, const TrialLine& line) {
  const Corridor& corridor = task.corridor;
  const std::span<const double> shares = line.LockShares();
  const Clearance* tightest = line.Tightest();
  const bool clears =
      tightest == nullptr || std::ranges::min(tightest->spare_m) >= -ToleranceM(corridor);
  const size_t step = clears ? std::ranges::max_element(shares) - shares.begin() : tightest->step;
  const InterfaceId id = task.road->sections()[corridor.gates[step].slot].iface->id;

  // The solver may have given up the margin for the lock, or for a hole, some way from either.
  bool steers = clears;
  bool has_hole = false;
  for (size_t other = 0; other < shares.size(); ++other) {
    double apart_m = std::abs(corridor.gates[other].station_m - corridor.gates[step].station_m);
    if (corridor.loop) apart_m = std::min(apart_m, corridor.length_m - apart_m);
    if (apart_m > 2 * (corridor.width_m + task.vehicle.length_m) + corridor.StepM(other)) continue;
    steers = steers || shares[other] > 0.9;
    task.road->surfaces().ForEachZoneOn(corridor.steps[other], [&](const Zone& zone) {
      has_hole = has_hole || zone.kind == Zone::Kind::kHole;
    });
  }
  if (has_hole && !clears) {
    return {id,
            fmt::format("no line was found that keeps {:.3g} m from the walls and from the hole "
                        "near interface {}; narrow or remove the hole, or give a smaller margin",
                        task.margin_m, Number(id))};
  }
  if (steers) {
    return {id, fmt::format("the bend at interface {} is too tight for the vehicle's steering "
                            "lock, which needs a radius of {:.3g} m; widen the bend, or choose a "
                            "vehicle that turns more tightly",
                            Number(id), 1 / MostCurvaturePerM(task.vehicle))};
  }
  return {id, fmt::format("no line was found that keeps {:.3g} m from the walls after interface "
                          "{}, where the best has {:.3f} m; widen or resample the road there, or "
                          "give a smaller margin",
                          task.margin_m, Number(id), std::ranges::min(tightest->gap_m))};
}

}  // namespace trackd
