#include "core/drive/envelope.h"

#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "core/drive/line_curve.h"

namespace trackd {
namespace {

// A car this close to a knot, as a share of its step, is at it.
constexpr double kAtKnot = 1e-9;

double Squared(double value) { return value * value; }

std::vector<StepIndex> AllSteps(const Road& road) {
  std::vector<StepIndex> steps(road.steps().size());
  std::iota(steps.begin(), steps.end(), 0);
  return steps;
}

// `steps` and all that meet them within `reach`, by any path in either direction, in rising order.
// Passing a step costs `cost(step)`.
template <typename Cost>
std::vector<StepIndex> Around(const Road& road, std::span<const StepIndex> steps, double reach,
                              const Cost& cost) {
  absl::flat_hash_map<StepIndex, double> best;
  std::vector<std::pair<StepIndex, double>> pending;
  for (const StepIndex step : steps) pending.emplace_back(step, best[step] = reach);
  for (size_t i = 0; i < pending.size(); ++i) {
    const StepIndex step = pending[i].first;
    const double left = pending[i].second;
    if (left < 0) continue;
    for (const Slot slot : {road.steps()[step].from, road.steps()[step].to}) {
      road.ForEachStepAt(slot, [&](StepIndex other) {
        const double after = left - cost(other);
        const auto [entry, is_new] = best.try_emplace(other, after);
        if (is_new || after > entry->second) pending.emplace_back(other, entry->second = after);
      });
    }
    // Past this, it is quicker to take everything.
    if (pending.size() > road.steps().size() / 2 + 256) return AllSteps(road);
  }
  std::vector<StepIndex> found;
  found.reserve(best.size());
  for (const auto& entry : best) found.push_back(entry.first);
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace

Envelope::Envelope(const Way& way, const Vehicle& vehicle, int line)
    : vehicle_(vehicle),
      line_(line),
      pages_((way.road().steps().size() + kPageSteps - 1) / kPageSteps) {
  for (Slot slot = 0; slot < way.road().sections().size(); ++slot) NoteReach(way.road(), slot);
  const std::vector<StepIndex> steps = AllSteps(way.road());
  Rebuild(way, steps, steps);
}

Envelope::Envelope(const Way& way, const Envelope& earlier, std::span<const Slot> changed)
    : Envelope(earlier) {
  const Road& road = way.road();
  std::vector<StepIndex> touched;
  for (const Slot slot : changed) {
    road.ForEachStepAt(slot, [&](StepIndex step) {
      touched.push_back(step);
      // A neighbour's default radius follows this step's length.
      NoteReach(road, road.steps()[step].from);
      NoteReach(road, road.steps()[step].to);
    });
  }
  // A change bends the curves of the steps whose tangents look at it. From those, it reaches as far
  // as curvature is measured, and to the far edge of any zone that covers it.
  const auto length_m = [&](StepIndex index) {
    const Step& step = road.steps()[index];
    return std::min(step.length_m,
                    Distance(road.LinePoint(step.from, line_), road.LinePoint(step.to, line_)));
  };
  const double reach_m = vehicle_.length_m + 2 * longest_reach_m_;
  const std::vector<StepIndex> bent =
      Around(road, touched, LineCurve::kStepsInSight, [](StepIndex) { return 1; });
  const std::vector<StepIndex> steps = Around(road, bent, reach_m, length_m);
  Rebuild(way, steps, Around(road, steps, reach_m, length_m));
}

void Envelope::NoteReach(const Road& road, Slot slot) {
  if (NodeLimitMps(*road.sections()[slot].interface, line_) == kInfinity) return;
  longest_reach_m_ = std::max(longest_reach_m_, road.RadiusM(slot));
}

void Envelope::Rebuild(const Way& way, std::span<const StepIndex> steps,
                       std::span<const StepIndex> context) {
  const std::span<const Step> all = way.road().steps();
  const LineSamples samples(way, line_, vehicle_.length_m, context);
  const auto zones = SpeedZonesOf(way, line_, context);
  std::vector<bool> own(pages_.size());
  std::vector<Knot> knots;
  for (auto next = steps.begin(); next != steps.end();) {
    const StepIndex number = *next / kPageSteps;
    auto page = std::make_shared<Page>();
    knots.clear();
    for (StepIndex step = number * kPageSteps;
         step < std::min<size_t>(all.size(), (number + 1) * kPageSteps); ++step) {
      if (next != steps.end() && *next == step) {
        Cut(way, step, samples.Of(step), zones.at(all[step].path), knots);
        ++next;
      } else {
        knots.insert(knots.end(), KnotsOf(step).begin(), KnotsOf(step).end());
      }
      page->firsts.at(step % kPageSteps + 1) = knots.size();
    }
    page->knots = knots;
    knot_count_ += knots.size() - (pages_[number] ? pages_[number]->knots.size() : 0);
    pages_[number] = std::move(page);
    own[number] = true;
  }
  Brake(way, steps, own);
}

void Envelope::Cut(const Way& way, StepIndex step, std::span<const LineSample> samples,
                   std::span<const SpeedZone> zones, std::vector<Knot>& knots) const {
  const Step& span = way.road().steps()[step];
  const bool reversed = way.reversed();
  const double entry_m = reversed ? span.station_m + span.length_m : span.station_m;
  // A zone's edge at an interface is on the same side of it, however the stations were rounded.
  constexpr double kRoundingM = 1e-7;
  auto zone =
      std::partition_point(zones.begin(), zones.end(),
                           [&](const SpeedZone& one) {
                             return one.station_m < entry_m + (reversed ? -kRoundingM : kRoundingM);
                           }) -
      1;
  // How much of the step is driven when the car leaves `zone`.
  const auto zone_end = [&] {
    if (!reversed && zone + 1 == zones.end()) return kInfinity;
    const double distance_m = std::abs((reversed ? zone : zone + 1)->station_m - entry_m);
    return distance_m < span.length_m - kRoundingM ? distance_m / span.length_m : kInfinity;
  };
  const auto node_limit = [&](Slot slot) {
    return Squared(NodeLimitMps(*way.road().sections()[slot].interface, line_));
  };

  double limit_before = node_limit(way.Entry(step));
  const auto add = [&](double driven, double curvature_per_m, double gap_m) {
    const double limit = Squared(std::min(zone->limit_mps, vehicle_.top_speed_mps));
    const double bend = curvature_per_m / vehicle_.lateral_grip_mps2;
    const double cap = std::min({limit, limit_before, 1 / bend});
    knots.push_back({driven, bend, limit, gap_m, cap, cap, 0});
    limit_before = limit;
  };
  for (size_t i = 0; i + 1 < samples.size(); ++i) {
    const LineSample& from = samples[i];
    const LineSample& to = samples[i + 1];
    add(from.driven, from.curvature_per_m, from.gap_m);
    while (zone_end() < to.driven) {
      const double driven = zone_end();
      const double share = (driven - from.driven) / (to.driven - from.driven);
      knots.back().gap_m -= from.gap_m * (1 - share);
      zone += reversed ? -1 : 1;
      add(driven, std::lerp(from.curvature_per_m, to.curvature_per_m, share),
          from.gap_m * (1 - share));
    }
  }
  limit_before = std::min(limit_before, node_limit(way.Exit(step)));
  add(1, samples.back().curvature_per_m, 0);
}

void Envelope::Brake(const Way& way, std::span<const StepIndex> steps, std::vector<bool>& own) {
  const Road& road = way.road();
  // Taken from the back, so against the driving order: most steps are then settled at first sight.
  std::vector<StepIndex> pending(steps.begin(), steps.end());
  if (way.reversed()) std::reverse(pending.begin(), pending.end());
  std::vector<bool> waits(road.steps().size());
  const auto wake_those_behind = [&](StepIndex step) {
    road.ForEachStepAt(way.Entry(step), [&](StepIndex other) {
      if (waits[other] || way.Ahead(other) != step) return;
      waits[other] = true;
      pending.push_back(other);
    });
  };
  for (const StepIndex step : steps) waits[step] = true;
  std::vector<bool> fresh = waits;

  // A loop settles within two rounds unless it is so short that braking gains next to nothing.
  for (size_t patience = 64 * road.steps().size() + 100'000; !pending.empty() && patience > 0;
       --patience) {
    const StepIndex step = pending.back();
    pending.pop_back();
    waits[step] = false;
    std::shared_ptr<Page>& page = pages_[step / kPageSteps];
    if (!own[step / kPageSteps]) page = std::make_shared<Page>(*page);
    own[step / kPageSteps] = true;
    const std::span<Knot> knots(&page->knots[page->firsts.at(step % kPageSteps)],
                                page->Of(step).size());

    const double before = knots.front().speed;
    const StepIndex next = way.Ahead(step);
    knots.back().speed =
        std::min(knots.back().cap, next != kNone ? KnotsOf(next).front().speed : kInfinity);
    for (size_t i = knots.size() - 1; i > 0; --i) {
      const Knot& to = knots[i];
      Knot& from = knots[i - 1];
      const double spare = vehicle_.SpareGrip(to.speed * to.bend * vehicle_.lateral_grip_mps2);
      from.shed = 2 * from.gap_m * (vehicle_.braking_mps2 * spare + vehicle_.drag_per_m * to.speed);
      from.speed = std::min(from.cap, to.speed + from.shed);
    }
    if (fresh[step] || knots.front().speed != before) wake_those_behind(step);
    fresh[step] = false;
  }
}

double Envelope::SpeedMps(StepIndex step, double driven) const {
  const std::span<const Knot> knots = KnotsOf(step);
  const auto to = std::partition_point(knots.begin() + 1, knots.end() - 1,
                                       [&](const Knot& knot) { return knot.driven < driven; });
  const Knot& from = *(to - 1);
  if (driven - from.driven < kAtKnot) return std::sqrt(from.speed);
  const double share = (driven - from.driven) / (to->driven - from.driven);
  const double cornering = 1 / (from.bend + (to->bend - from.bend) * share);
  return std::sqrt(std::min({from.limit, cornering, to->speed + from.shed * (1 - share)}));
}

}  // namespace trackd
