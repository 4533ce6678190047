#include "core/drive/line_samples.h"

#include "core/drive/line_curve.h"

namespace trackd {
namespace {

// Bounds the memory of a track with very long steps.
constexpr double kMaxPiecesInStep = 32;

// Bounds the work on a heap of coincident interfaces.
constexpr int kMaxSamplesInReach = 4096;

double SidewaysCurvature(const Vec3& before, const Vec3& here, const Vec3& after) {
  const double in_m = Distance(before, here);
  const double out_m = Distance(here, after);
  if (in_m < 1e-9 || out_m < 1e-9) return 0;
  const Vec3 in = (here - before) / in_m;
  const Vec3 out = (after - here) / out_m;
  const Vec3 turn = Horizontal(out - in);
  // A U-turn has no mean direction, and all of its turn counts.
  const Vec3 side = DirectionOr(Cross(kUp, in + out), DirectionOr(turn, kRight));
  return 2 * std::abs(Dot(turn, side)) / (in_m + out_m);
}

}  // namespace

LineSamples::LineSamples(const Way& way, int line, double span_m) {
  const size_t steps = way.road().steps().size();
  firsts_.reserve(steps + 1);
  samples_.reserve(steps * 2);
  for (StepIndex step = 0; step < steps; ++step) {
    firsts_.push_back(samples_.size());
    const LineCurve curve(way, step, line);
    const int pieces = static_cast<int>(
        std::clamp(std::floor(curve.ChordM() / (span_m / 2)), 1.0, kMaxPiecesInStep));
    samples_.push_back({curve.At(0)});
    for (int piece = 1; piece <= pieces; ++piece) {
      const Vec3 point = curve.At(static_cast<double>(piece) / pieces);
      LineSample& last = samples_.back();
      last.gap_m = Distance(last.point, point);
      const double driven = piece == pieces ? 1 : std::max(last.driven, curve.ShareOf(point));
      samples_.push_back({point, driven});
    }
  }
  firsts_.push_back(samples_.size());

  const std::vector<std::uint32_t> before = Reach(way, false, span_m / 2);
  const std::vector<std::uint32_t> after = Reach(way, true, span_m / 2);
  for (size_t i = 0; i < samples_.size(); ++i) {
    samples_[i].curvature_per_m =
        SidewaysCurvature(samples_[before[i]].point, samples_[i].point, samples_[after[i]].point);
  }
  // At an open end there is nothing to measure against, and the bend next to it carries on.
  for (StepIndex step = 0; step < steps; ++step) {
    const std::uint32_t first = firsts_[step];
    const std::uint32_t last = firsts_[step + 1] - 1;
    if (way.Behind(step) == kNone)
      samples_[first].curvature_per_m = samples_[first + 1].curvature_per_m;
    if (way.Ahead(step) == kNone)
      samples_[last].curvature_per_m = samples_[last - 1].curvature_per_m;
  }
}

std::vector<std::uint32_t> LineSamples::Reach(const Way& way, bool ahead, double reach_m) const {
  struct Cursor {
    StepIndex step = kNone;
    std::uint32_t sample = 0;
  };
  const auto start_of = [&](StepIndex step) {
    return Cursor{step, ahead ? firsts_[step] : firsts_[step + 1] - 1};
  };
  // Moves on by one sample and returns the distance, or -1 at an open end.
  const auto move = [&](Cursor& at) -> double {
    if (ahead && at.sample + 1 < firsts_[at.step + 1]) return samples_[at.sample++].gap_m;
    if (!ahead && at.sample > firsts_[at.step]) return samples_[--at.sample].gap_m;
    const StepIndex next = ahead ? way.Ahead(at.step) : way.Behind(at.step);
    if (next == kNone) return -1;
    at = start_of(next);
    return 0;
  };

  // A window slides along the line, and starts afresh wherever the steps' order is not the way's.
  std::vector<std::uint32_t> reached(samples_.size());
  const auto steps = static_cast<StepIndex>(firsts_.size() - 1);
  Cursor near;
  Cursor far;
  double window_m = 0;
  int window_samples = 0;
  for (StepIndex i = 0; i < steps; ++i) {
    const StepIndex step = ahead != way.reversed() ? i : steps - 1 - i;
    if (near.step != step || near.sample != start_of(step).sample) {
      near = far = start_of(step);
      window_m = 0;
      window_samples = 0;
    }
    for (std::uint32_t left = firsts_[step + 1] - firsts_[step]; left > 0; --left) {
      while (window_m < reach_m && window_samples < kMaxSamplesInReach) {
        const double moved_m = move(far);
        if (moved_m < 0) break;
        window_m += moved_m;
        ++window_samples;
      }
      reached[near.sample] = far.sample;
      window_m -= move(near);
      --window_samples;
    }
  }
  return reached;
}

}  // namespace trackd
