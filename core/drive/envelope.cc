#include "core/drive/envelope.h"

namespace trackd {
namespace {

// A car this close to a knot, as a share of its step, is at it.
constexpr double kAtKnot = 1e-9;

double Squared(double value) { return value * value; }

}  // namespace

Envelope::Envelope(const Way& way, const Vehicle& vehicle, int line) {
  const Road& road = way.road();
  const LineSamples samples(way, line, vehicle.length_m);
  std::vector<double> gaps_m;
  gaps_m.reserve(samples.size());
  knots_.reserve(samples.size());
  firsts_.reserve(road.steps().size() + 1);
  firsts_.push_back(0);
  for (const PathLayout& path : road.paths()) {
    const std::vector<SpeedZone> zones = SpeedZonesOf(road, path, line);
    for (StepIndex step = path.first_step; step < path.end_step; ++step) {
      Cut(way, step, samples.Of(step), zones, vehicle, gaps_m);
      firsts_.push_back(knots_.size());
      const auto cap_at_node = [&](Knot& knot, Slot slot) {
        knot.speed =
            std::min(knot.speed, Squared(NodeLimitMps(*road.sections()[slot].interface, line)));
      };
      cap_at_node(KnotsOf(step).front(), way.Entry(step));
      cap_at_node(KnotsOf(step).back(), way.Exit(step));
    }
  }
  Brake(way, vehicle, gaps_m);
}

void Envelope::Cut(const Way& way, StepIndex step, std::span<const LineSample> samples,
                   std::span<const SpeedZone> zones, const Vehicle& vehicle,
                   std::vector<double>& gaps_m) {
  const Step& span = way.road().steps()[step];
  const bool reversed = way.reversed();
  const double entry_m = reversed ? span.station_m + span.length_m : span.station_m;
  const auto behind = [&](const SpeedZone& zone) {
    return reversed ? zone.station_m < entry_m : zone.station_m <= entry_m;
  };
  auto zone = std::partition_point(zones.begin(), zones.end(), behind) - 1;
  // How much of the step is driven when the car leaves `zone`.
  const auto zone_end = [&] {
    if (span.length_m == 0 || (!reversed && zone + 1 == zones.end())) return kInfinity;
    return std::abs((reversed ? zone : zone + 1)->station_m - entry_m) / span.length_m;
  };

  double limit_before = kInfinity;
  const auto add = [&](double driven, double curvature_per_m, double gap_m) {
    const double limit = Squared(std::min(zone->limit_mps, vehicle.top_speed_mps));
    const double bend = curvature_per_m / vehicle.lateral_grip_mps2;
    knots_.push_back({driven, bend, limit, std::min({limit, limit_before, 1 / bend}), 0});
    gaps_m.push_back(gap_m);
    limit_before = limit;
  };
  for (size_t i = 0; i + 1 < samples.size(); ++i) {
    const LineSample& from = samples[i];
    const LineSample& to = samples[i + 1];
    add(from.driven, from.curvature_per_m, from.gap_m);
    while (zone_end() < to.driven) {
      const double driven = zone_end();
      const double share = (driven - from.driven) / (to.driven - from.driven);
      gaps_m.back() -= from.gap_m * (1 - share);
      zone += reversed ? -1 : 1;
      add(driven, std::lerp(from.curvature_per_m, to.curvature_per_m, share),
          from.gap_m * (1 - share));
    }
  }
  add(1, samples.back().curvature_per_m, 0);
}

void Envelope::Brake(const Way& way, const Vehicle& vehicle, const std::vector<double>& gaps_m) {
  const auto brake_through = [&](StepIndex step) {
    if (const StepIndex next = way.Ahead(step); next != kNone) {
      Knot& last = KnotsOf(step).back();
      last.speed = std::min(last.speed, KnotsOf(next).front().speed);
    }
    for (std::uint32_t i = firsts_[step + 1] - 1; i > firsts_[step]; --i) {
      const Knot& to = knots_[i];
      Knot& from = knots_[i - 1];
      const double spare = vehicle.SpareGrip(to.speed * to.bend * vehicle.lateral_grip_mps2);
      from.shed =
          2 * gaps_m[i - 1] * (vehicle.braking_mps2 * spare + vehicle.drag_per_m * to.speed);
      from.speed = std::min(from.speed, to.speed + from.shed);
    }
  };

  // Each step has one successor, so following them ends at an open end, at a step that is already
  // done, or in a new loop. One round of a loop settles its slowest knot, and a second the rest.
  std::vector<bool> seen(firsts_.size() - 1);
  std::vector<StepIndex> trail;
  for (StepIndex start = 0; start < seen.size(); ++start) {
    StepIndex step = start;
    for (trail.clear(); step != kNone && !seen[step]; step = way.Ahead(step)) {
      seen[step] = true;
      trail.push_back(step);
    }
    const auto loop_start = std::find(trail.begin(), trail.end(), step);
    std::for_each(trail.rbegin(), std::make_reverse_iterator(loop_start), brake_through);
    std::for_each(trail.rbegin(), trail.rend(), brake_through);
  }
}

double Envelope::SpeedMps(StepIndex step, double driven) const {
  const Knot* to = std::partition_point(&knots_[firsts_[step] + 1], &knots_[firsts_[step + 1] - 1],
                                        [&](const Knot& knot) { return knot.driven < driven; });
  const Knot& from = *(to - 1);
  if (driven - from.driven < kAtKnot) return std::sqrt(from.speed);
  const double share = (driven - from.driven) / (to->driven - from.driven);
  const double cornering = 1 / (from.bend + (to->bend - from.bend) * share);
  return std::sqrt(std::min({from.limit, cornering, to->speed + from.shed * (1 - share)}));
}

}  // namespace trackd
