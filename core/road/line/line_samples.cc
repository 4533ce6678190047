#include "core/road/line/line_samples.h"

#include "core/base/interruption.h"
#include "core/road/line/dips.h"
#include "core/road/line/line_curve.h"

namespace trackd {
namespace {

// Bounds the work on a heap of coincident interfaces.
constexpr int kMaxSamplesInReach = 4096;

// A long step has this many even pieces at each end. From there, each is 1 + 1 / kEvenPieces times
// as far from the end as the last, up to kGrownShare of the step.
constexpr double kEvenPieces = 8;
constexpr double kGrownShare = 0.4;

// Adds the samples of one step, about `piece_m` apart.
void Cut(const LineCurve& curve, double piece_m, std::vector<LineSample>& samples) {
  const auto add = [&](const Vec3& point, double driven) {
    LineSample& last = samples.back();
    last.gap_m = Distance(last.point, point);
    samples.push_back({point, std::max(last.driven, driven)});
  };
  samples.push_back({curve.At(0)});
  const double pieces = std::floor(curve.ChordM() / piece_m);
  if (pieces <= 2 * kEvenPieces) {
    for (int piece = 1; piece < pieces; ++piece) {
      const Vec3 point = curve.At(piece / pieces);
      add(point, curve.ShareOf(point));
    }
  } else {
    // A long step bends sharply only near its ends, so its pieces grow towards its middle.
    std::vector<double> shares = {1 / pieces};
    while (shares.back() < kGrownShare)
      shares.push_back(shares.back() + std::max(1 / pieces, shares.back() / kEvenPieces));
    for (const double share : shares) add(curve.AtShare(share), share);
    std::for_each(shares.rbegin(), shares.rend(),
                  [&](double share) { add(curve.AtShare(1 - share), 1 - share); });
  }
  add(curve.At(1), 1);
}

double SidewaysCurvature(const Vec3& before, const Vec3& here, const Vec3& after,
                         const Vec3& road_up) {
  const double in_m = Distance(before, here);
  const double out_m = Distance(here, after);
  if (in_m < 1e-9 || out_m < 1e-9) return 0;
  const Vec3 in = (here - before) / in_m;
  const Vec3 out = (after - here) / out_m;
  // Sideways is level, except on the wall of a loop, where only the road knows which way it is.
  const Vec3 up = std::abs(in.y + out.y) < 1.4 ? kUp * std::copysign(1, road_up.y) : road_up;
  // A U-turn has no mean direction, and all of its turn counts.
  const Vec3 side = DirectionOr(Cross(up, in + out), in);
  return 2 * Dot(out - in, side) / (in_m + out_m);
}

}  // namespace

size_t MostPiecesOfStep(double chord_m, double span_m) {
  const double pieces = std::floor(chord_m / (span_m / 2));
  if (pieces <= 2 * kEvenPieces) return static_cast<size_t>(std::max(1.0, pieces));
  const double grown = std::log(kGrownShare * pieces / kEvenPieces) / std::log(1 + 1 / kEvenPieces);
  return static_cast<size_t>(2 * (kEvenPieces + std::floor(grown + 1e-9) + 1) + 1);
}

LineSamples::LineSamples(const RouteView& route_view, int line, double span_m,
                         std::span<const StepIndex> steps)
    : steps_(steps) {
  firsts_.reserve(steps.size() + 1);
  samples_.reserve(steps.size() * 3);
  for (const StepIndex step : steps) {
    CheckInterruptionSometimes();
    firsts_.push_back(samples_.size());
    Cut(LineCurve(route_view, step, line), span_m / 2, samples_);
  }
  firsts_.push_back(samples_.size());

  const std::vector<std::uint32_t> before = Reach(route_view, false, span_m / 2);
  const std::vector<std::uint32_t> after = Reach(route_view, true, span_m / 2);
  for (size_t at = 0; at < steps.size(); ++at) {
    const Vec3& entry_up = route_view.road().sections()[route_view.Entry(steps[at])].up;
    const Vec3& exit_up = route_view.road().sections()[route_view.Exit(steps[at])].up;
    const std::uint32_t first = firsts_[at];
    const std::uint32_t last = firsts_[at + 1] - 1;
    for (std::uint32_t i = first; i <= last; ++i) {
      samples_[i].curvature_per_m =
          SidewaysCurvature(samples_[before[i]].point, samples_[i].point, samples_[after[i]].point,
                            Lerp(entry_up, exit_up, samples_[i].driven));
    }
    // At an open end there is nothing to measure against, and the bend next to it carries on.
    if (route_view.Behind(steps[at]) == kNone) {
      samples_[first].curvature_per_m = samples_[first + 1].curvature_per_m;
    }
    if (route_view.Ahead(steps[at]) == kNone) {
      samples_[last].curvature_per_m = samples_[last - 1].curvature_per_m;
    }
  }
  MeasureDips(route_view, span_m);
}

void LineSamples::AddPointsBeyond(const RouteView& route_view, StepIndex step, bool forwards,
                                  double reach_m, std::vector<Vec3>& points) const {
  const bool as_driven = forwards != route_view.reversed();
  for (int added = 0; reach_m > 0 && added < kMaxSamplesInReach;) {
    step = route_view.Beyond(step, forwards);
    if (PositionOf(step) == kNone) return;
    const std::span<const LineSample> own = Of(step);
    for (size_t i = 1; i < own.size(); ++i, ++added) {
      points.push_back(own[as_driven ? i : own.size() - 1 - i].point);
      reach_m -= own[i - 1].gap_m;
    }
  }
}

// Takes the steps in runs that a car drives from end to end, each with what lies in reach of it.
void LineSamples::MeasureDips(const RouteView& route_view, double span_m) {
  const auto [low, high] = std::ranges::minmax_element(
      samples_, {}, [](const LineSample& sample) { return sample.point.y; });
  if (samples_.empty() || high->point.y - low->point.y < kLevelWithinLengths * span_m) return;
  // In the paths' own order.
  const auto sample_of = [&](size_t position, size_t i) -> LineSample& {
    return samples_[route_view.reversed() ? firsts_[position + 1] - 1 - i : firsts_[position] + i];
  };
  const auto pieces_of = [&](size_t position) {
    return firsts_[position + 1] - firsts_[position] - 1;
  };
  const auto follows = [&](size_t position) {
    return steps_[position] == steps_[position - 1] + 1 &&
           route_view.Beyond(steps_[position - 1], true) == steps_[position] &&
           route_view.Beyond(steps_[position], false) == steps_[position - 1];
  };
  std::vector<Vec3> points;
  for (size_t first = 0, end = 1; first < steps_.size(); first = end++) {
    while (end < steps_.size() && follows(end)) ++end;
    points.clear();
    AddPointsBeyond(route_view, steps_[first], false, kDipReachLengths * span_m, points);
    std::ranges::reverse(points);
    size_t at = points.size();
    points.push_back(sample_of(first, 0).point);
    for (size_t position = first; position < end; ++position) {
      for (size_t i = 1; i <= pieces_of(position); ++i)
        points.push_back(sample_of(position, i).point);
    }
    AddPointsBeyond(route_view, steps_[end - 1], true, kDipReachLengths * span_m, points);
    const std::vector<double> dips = DipsAlong(points, false, span_m);
    for (size_t position = first; position < end; at += pieces_of(position++)) {
      for (size_t i = 0; i <= pieces_of(position); ++i)
        sample_of(position, i).dip_per_m = dips[at + i];
    }
  }
}

std::uint32_t LineSamples::PositionOf(StepIndex step) const {
  // Most lists are one run of steps.
  if (const StepIndex guess = step - steps_.front(); guess < steps_.size() && steps_[guess] == step)
    return guess;
  const auto found = std::lower_bound(steps_.begin(), steps_.end(), step);
  return found != steps_.end() && *found == step ? found - steps_.begin() : kNone;
}

std::vector<std::uint32_t> LineSamples::Reach(const RouteView& route_view, bool ahead,
                                              double reach_m) const {
  struct Cursor {
    std::uint32_t position = kNone;
    std::uint32_t sample = 0;
  };
  const auto start_of = [&](std::uint32_t position) {
    return Cursor{position, ahead ? firsts_[position] : firsts_[position + 1] - 1};
  };
  // Sums of whole micrometres are exact, so the answer does not depend on where a window began.
  const auto micrometres = [](double metres) {
    return static_cast<std::int64_t>(metres * 1e6 + 1);
  };
  // Moves on by one sample and returns the distance, or -1 at an end.
  const auto move = [&](Cursor& at) -> std::int64_t {
    if (ahead && at.sample + 1 < firsts_[at.position + 1])
      return micrometres(samples_[at.sample++].gap_m);
    if (!ahead && at.sample > firsts_[at.position]) return micrometres(samples_[--at.sample].gap_m);
    const StepIndex step = steps_[at.position];
    const std::uint32_t next = PositionOf(ahead ? route_view.Ahead(step) : route_view.Behind(step));
    if (next == kNone) return -1;
    at = start_of(next);
    return 0;
  };

  // A window slides along the line, and starts afresh wherever the steps' order is not the route's.
  std::vector<std::uint32_t> reached(samples_.size());
  const auto count = static_cast<std::uint32_t>(steps_.size());
  const std::int64_t reach = micrometres(reach_m) - 1;
  Cursor trailing;
  Cursor leading;
  std::int64_t window = 0;
  int window_samples = 0;
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::uint32_t position = ahead != route_view.reversed() ? i : count - 1 - i;
    if (trailing.position != position || trailing.sample != start_of(position).sample) {
      trailing = leading = start_of(position);
      window = window_samples = 0;
    }
    for (std::uint32_t left = firsts_[position + 1] - firsts_[position]; left > 0; --left) {
      while (window < reach && window_samples < kMaxSamplesInReach) {
        const std::int64_t moved = move(leading);
        if (moved < 0) break;
        window += moved;
        ++window_samples;
      }
      reached[trailing.sample] = leading.sample;
      window -= move(trailing);
      --window_samples;
    }
  }
  return reached;
}

}  // namespace trackd
