#include "core/formats/tables/line_projection.h"

#include "core/formats/base/reading.h"
#include "core/geometry/curve.h"
#include "core/road/locate/locate.h"
#include "core/track/model/edges.h"

namespace trackd {
namespace {

// The track as a map shows it, or else only its main path. An interface's t means the same on both.
Track InPlan(const Track& track, bool with_branches) {
  Track plan;
  for (const auto& entry : track.paths()) {
    if (!with_branches && !plan.paths().empty()) break;
    plan.PutPath(entry.second.path);
    track.ForEachIn(entry.second, [&](const Link& link) {
      const Interface placed = InWorld(link.iface, track.pose());
      Interface flat = InterfaceBetween(Horizontal(placed.PointAt(0)),
                                        Horizontal(placed.PointAt(1)), Horizontal(placed.look()));
      flat.id = placed.id;
      plan.Insert(link.path, link.previous, std::move(flat));
    });
  }
  return plan;
}

struct Sample {
  Vec3 point;
  double speed_mps = 0;
};

// A chord cuts a bend by enough to show in the curvature, so each is cut up along a smooth curve.
std::vector<Sample> Refined(const DrivenLine& line) {
  constexpr int kPieces = 8;
  const auto count = static_cast<std::ptrdiff_t>(line.points.size());
  const auto index = [&](std::ptrdiff_t i) {
    return line.closed ? (i + count) % count : std::clamp<std::ptrdiff_t>(i, 0, count - 1);
  };
  const auto at = [&](std::ptrdiff_t i) { return Horizontal(line.points[index(i)]); };
  const auto speed = [&](std::ptrdiff_t i) {
    return line.speeds_mps.empty() ? 0 : line.speeds_mps[index(i)];
  };
  const std::ptrdiff_t steps = line.closed ? count : count - 1;
  std::vector<Sample> samples;
  for (std::ptrdiff_t i = 0; i < steps; ++i) {
    const auto length_m = [&](std::ptrdiff_t from) { return Distance(at(from), at(from + 1)); };
    for (int piece = 0; piece < kPieces && length_m(i) > 0; ++piece) {
      const double share = 1.0 * piece / kPieces;
      const CurveWeights weights(length_m(i - 1), length_m(i), length_m(i + 1), share);
      samples.push_back({weights.Of(at(i - 1), at(i), at(i + 1), at(i + 2)),
                         std::lerp(speed(i), speed(i + 1), share)});
    }
  }
  samples.push_back({at(steps), speed(steps)});
  return samples;
}

struct Crossing {
  double t = kInfinity;
  double speed_mps = 0;
  bool backwards = false;
};

// Keeps where the piece crosses the interface, if that is nearer its middle than any crossing so
// far.
void NoteCrossing(const Road& plan, Slot slot, const Sample& from, const Sample& to,
                  Crossing& best) {
  constexpr double kTouchesM = 1e-4;
  const Vec3& half = plan.sections()[slot].half;
  const Vec3 look = DirectionOr(Cross(half, kUp), {});
  const double before_m = Dot(from.point - plan.middles()[slot], look);
  const double after_m = Dot(to.point - plan.middles()[slot], look);
  if (std::min(before_m, after_m) > kTouchesM || std::max(before_m, after_m) < -kTouchesM ||
      before_m == after_m)
    return;
  const double share = std::clamp(before_m / (before_m - after_m), 0.0, 1.0);
  const double t = 0.5 + Dot(Lerp(from.point, to.point, share) - plan.middles()[slot], half) /
                             (2 * SquaredLength(half));
  if (std::abs(t - 0.5) < std::min(std::abs(best.t - 0.5), 1.0))
    best = {t, std::lerp(from.speed_mps, to.speed_mps, share), after_m < before_m};
}

// By slot. `astray` counts the samples that are over a road's width from its middle.
std::vector<Crossing> Crossings(const Road& plan, std::span<const Sample> samples, size_t& astray) {
  const RouteView route = *RouteView::Along(plan, {.ignores_switches = true});
  std::vector<Crossing> crossings(plan.sections().size());
  LocateQuery located;
  // The line may start on a crossing, where only the way that it comes by tells the roads apart.
  for (size_t i = std::min<size_t>(samples.size() / 8, 1024); i > 0; --i) {
    located.point = samples[i].point;
    Locate(route, {&located, 1});
  }
  for (size_t i = 0; i + 1 < samples.size(); ++i) {
    located.point = samples[i].point;
    Locate(route, {&located, 1});
    if (Distance(plan.MiddleAt(located.place), located.point) > plan.WidthM(located.place.step)) {
      // Finding the road for a point that is far from it is slow, and most of them prove enough.
      if (++astray > samples.size() / 2) break;
      continue;
    }
    const double piece_m = Distance(samples[i].point, samples[i + 1].point);
    const auto visit = [&](StepIndex step, double gap_m) {
      for (const Slot slot : {plan.steps()[step].from, plan.steps()[step].to})
        NoteCrossing(plan, slot, samples[i], samples[i + 1], crossings[slot]);
      return gap_m < 2 * piece_m + 1.5 * plan.WidthM(step);
    };
    visit(located.place.step, 0);
    for (const bool forwards : {true, false}) route.Walk(located.place, forwards, visit);
  }
  return crossings;
}

// Where a branch overlaps the main road, the line crosses both. It is the branch's line too only if
// it drives most of that branch.
void SettleBranches(const Track& track, const Road& plan, std::span<const Sample> samples,
                    std::span<Crossing> crossings) {
  const Road main(InPlan(track, false));
  size_t astray = 0;
  if (!main.empty()) std::ranges::copy(Crossings(main, samples, astray), crossings.begin());
  for (const PathLayout& path : plan.paths().subspan(1)) {
    const std::span<Crossing> own = crossings.subspan(path.first, path.end - path.first);
    const size_t inside =
        std::ranges::count_if(own, [](const Crossing& one) { return one.t >= 0 && one.t <= 1; });
    if (4 * inside < 3 * own.size()) std::ranges::fill(own, Crossing{});
  }
}

// A line that cuts the inside of a folded hairpin misses some of its interfaces, and meets others
// in the wrong order. Those that it misses take after their neighbours, and all stay clear of the
// fold.
void MendHairpins(const Road& plan, std::span<Crossing> crossings) {
  for (const PathLayout& path : plan.paths()) {
    for (Slot last = kNone, slot = path.first; slot < path.end; ++slot) {
      if (crossings[slot].t == kInfinity) continue;
      const Slot from = std::exchange(last, slot);
      if (from == kNone || plan.sections()[slot].station_m - plan.sections()[from].station_m >
                               2 * plan.sections()[slot].iface->width_m)
        continue;
      for (Slot missed = from + 1; missed < slot; ++missed) {
        const double share = 1.0 * (missed - from) / (slot - from);
        crossings[missed] = {
            std::lerp(crossings[from].t, crossings[slot].t, share),
            std::lerp(crossings[from].speed_mps, crossings[slot].speed_mps, share)};
      }
    }
  }
  for (const Step& step : plan.steps()) {
    if (step.junction || crossings[step.from].t == kInfinity || crossings[step.to].t == kInfinity)
      continue;
    const Vec3 along = plan.middles()[step.to] - plan.middles()[step.from];
    // How much further than the middle the right wall gets in this step, as a share of that.
    const double gain =
        Dot(plan.sections()[step.to].half - plan.sections()[step.from].half, along) /
        SquaredLength(along);
    if (!(std::abs(gain) > 0.45)) continue;
    // Where the road itself does not fold, a kerb still may.
    const double edge_t =
        0.5 - std::copysign(std::max(0.45 / std::abs(gain), std::abs(gain) > 1 ? 0 : 0.5), gain);
    for (double* t : {&crossings[step.from].t, &crossings[step.to].t})
      *t = gain > 0 ? std::max(*t, edge_t) : std::min(*t, edge_t);
  }
}

// A crossing that is no further than this share of the width beyond a kerb is taken to be on it.
constexpr double kRoundingT = 1e-3;

// How far the curve through the crossings may swing out beside this one, beyond their chords.
double SwingM(const Road& plan, std::span<const Crossing> crossings, Slot slot) {
  const Section& section = plan.sections()[slot];
  if (section.in == kNone || section.out == kNone) return 0;
  const auto point = [&](Slot at) {
    const double t = crossings[at].t != kInfinity ? crossings[at].t : crossings[slot].t;
    return plan.sections()[at].iface->PointAt(t);
  };
  const Vec3 in = point(slot) - point(plan.steps()[section.in].from);
  const Vec3 out = point(plan.steps()[section.out].to) - point(slot);
  // A handle is a third of its chord long, and leaves that by no more than the whole turn.
  const double turn_rad = Distance(DirectionOr(in, {}), DirectionOr(out, {}));
  return std::min(std::max(Length(in), Length(out)) / 3 * turn_rad, section.iface->width_m / 4);
}

// Widens an interface's kerbs to hold the line, if that is beyond them there or at a neighbour.
// Returns by how much the line was beyond them.
double LayKerbs(const Track& track, const Road& plan, std::span<const Crossing> crossings,
                Slot slot, Interface& iface) {
  const auto overshoot_t = [&](Slot at, size_t side) {
    const double t = crossings[at].t;
    if (t == kInfinity || (t >= 0 && t <= 1)) return 0.0;
    const Interface& was = track.interfaces().Find(plan.sections()[at].iface->id)->iface;
    return side == 0 ? was.LeastT() - t : t - was.MostT();
  };
  double overshoot_m = 0;
  for (const size_t side : {0, 1}) {
    bool is_needed = false;
    plan.ForEachStepAt(slot, [&](StepIndex step) {
      for (const Slot at : {plan.steps()[step].from, plan.steps()[step].to})
        is_needed |= overshoot_t(at, side) > kRoundingT;
    });
    if (!is_needed) continue;
    if (overshoot_t(slot, side) > kRoundingT) overshoot_m = overshoot_t(slot, side) * iface.width_m;
    const double beyond_m =
        (side == 0 ? -crossings[slot].t : crossings[slot].t - 1) * iface.width_m;
    Edges edges = iface.edges();
    Edge& edge = edges[side];
    const double added_m = std::max(0.0, beyond_m + SwingM(plan, crossings, slot) - edge.kerb_m);
    // Nothing says that it has less grip than the road. The barrier stays, if there is room.
    if (edge.kerb_m == 0 && added_m > 0) edge.kerb_grip = 1;
    edge.kerb_m += added_m;
    edge.runoff_m = std::max(0.0, edge.runoff_m - added_m);
    iface.SetEdges(edges);
  }
  return overshoot_m;
}

}  // namespace

absl::StatusOr<ProjectedLine> ProjectLine(const Track& track, const DrivenLine& line, int number,
                                          std::vector<std::string>& notes) {
  const Road plan(InPlan(track, true));
  const std::vector<Sample> samples = Refined(line);
  size_t astray = 0;
  std::vector<Crossing> crossings = Crossings(plan, samples, astray);
  if (plan.paths().size() > 1) SettleBranches(track, plan, samples, crossings);
  MendHairpins(plan, crossings);
  Track result = track;
  size_t crossed = 0;
  std::vector<InterfaceId> outside;
  double furthest_m = 0;
  for (Slot slot = 0; slot < crossings.size(); ++slot) {
    if (crossings[slot].t == kInfinity) continue;
    Interface iface = track.interfaces().Find(plan.sections()[slot].iface->id)->iface;
    const double overshoot_m = LayKerbs(track, plan, crossings, slot, iface);
    if (overshoot_m > 0) outside.push_back(iface.id);
    furthest_m = std::max(furthest_m, overshoot_m);
    Node& node = iface.WriteNode(number);
    node.t = WithinKerbs(iface, crossings[slot].t);
    // A baked speed was worked out for the line that was here before.
    if (!line.speeds_mps.empty() || node.speed_is_baked) node.max_speed_mps.reset();
    if (!line.speeds_mps.empty()) node.max_speed_mps = crossings[slot].speed_mps;
    node.speed_is_baked = false;
    result.Replace(std::move(iface));
    ++crossed;
  }
  if (astray > samples.size() / 2 || crossed == 0) {
    return BadFile(
        "the race line does not lie on the session's track; check that it is of this circuit, and "
        "its --frame; to replace the track with a road along it, give --format centerline-csv and "
        "--width");
  }
  notes.push_back(fmt::format("it was written to line {} of {} of the {} interfaces", number,
                              crossed, crossings.size()));
  if (2 * static_cast<size_t>(std::ranges::count_if(crossings, &Crossing::backwards)) > crossed)
    notes.emplace_back(
        "warning: it runs against the track, so it brakes on the wrong side of each corner; "
        "reverse the track");
  if (astray > 0)
    notes.push_back(fmt::format("warning: {}% of it is far off the road, and was dropped",
                                1 + 100 * astray / samples.size()));
  if (!outside.empty()) {
    notes.push_back(
        fmt::format("it runs up to {:.2f} m beyond the walls and kerbs, so a kerb was laid under "
                    "it at {} interfaces, first at interface {}",
                    furthest_m, outside.size(), Number(outside[0])));
  }
  const Slot main_end = plan.paths()[0].end;
  const size_t on_main = std::ranges::count_if(
      std::span(crossings).first(main_end), [](const Crossing& one) { return one.t != kInfinity; });
  return ProjectedLine{std::move(result), 1.0 * on_main / std::max<Slot>(main_end, 1)};
}

}  // namespace trackd
