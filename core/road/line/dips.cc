#include "core/road/line/dips.h"

#include <array>
#include <cstdint>

#include "core/base/interruption.h"
#include "core/geometry/scalar.h"

namespace trackd {
namespace {

// Lengths are whole numbers of a small unit, so that sums are exact wherever they began.
constexpr double kUnitsPerLength = 0x1p22;

// The narrowest bell is three running means in a row, each over this width: 0.8 vehicle lengths.
constexpr std::int64_t kBellWidth = 3'355'444;
constexpr int kBells = 4;  // Each is twice as wide as the last.

// A bump is taken for ripple up to this many times the mean ripple, which covers the peaks of
// noise. Its height must also be one that a suspension takes up.
constexpr double kPeakRipples = 10;
constexpr double kHighestRipple = 0.02 * kUnitsPerLength;

// A function of the distance along a line, linear between its points, that can be integrated.
class LineIntegral {
 public:
  // `places` rise from zero, and must outlive this object.
  LineIntegral(std::span<const std::int64_t> places, std::vector<std::int64_t> values)
      : places_(places), values_(std::move(values)), sums_(places.size()) {
    for (size_t i = 1; i < places.size(); ++i)
      sums_[i] = sums_[i - 1] + Wrapping(values_[i - 1] + values_[i]) * Wrapping(Gap(i - 1));
  }

  double Value(size_t point) const { return static_cast<double>(values_[point]); }

  // Calls `visit(point, means, width)` for each point, with the function's means over N adjoining
  // windows round it, less its value at the point. Near an end the windows slide inwards, and on a
  // line that is too short for them they are narrower.
  template <size_t N, typename Visitor>
  void ForEachWindows(std::int64_t width, const Visitor& visit) const {
    constexpr auto kCount = static_cast<std::int64_t>(N);
    width = std::min(width, places_.back() / kCount);
    const double per_width = 1 / static_cast<double>(width);
    std::array<size_t, N + 1> segments{};
    for (size_t point = 0; point < places_.size(); ++point) {
      CheckInterruptionSometimes();
      std::int64_t place = std::clamp<std::int64_t>(places_[point] - kCount * width / 2, 0,
                                                    places_.back() - kCount * width);
      std::array<double, N> means{};
      double before = 0;
      for (size_t i = 0; i <= N; ++i, place += width) {
        while (places_[segments[i] + 1] < place) ++segments[i];
        const double area = Area(point, segments[i], place);
        if (i > 0) means[i - 1] = (area - before) * per_width;
        before = area;
      }
      visit(point, means, static_cast<double>(width));
    }
  }

  // Whether the points here are too far apart for windows of this width, which would see a corner.
  bool IsCoarse(size_t point, std::int64_t width) const {
    if (point == 0 || point + 1 == places_.size()) return false;
    const std::int64_t before = Gap(point - 1);
    const std::int64_t after = Gap(point);
    return 2 * std::min(before, after) > width && 5 * std::max(before, after) > 7 * width;
  }

  std::int64_t Gap(size_t segment) const { return places_[segment + 1] - places_[segment]; }

  double Slope(size_t segment) const {
    return static_cast<double>(values_[segment + 1] - values_[segment]) /
           static_cast<double>(Gap(segment));
  }

 private:
  // The sums overflow, but their differences within a window do not.
  static std::uint64_t Wrapping(std::int64_t value) { return static_cast<std::uint64_t>(value); }

  // The integral of the function less its value at `point`, from there to `place` in `segment`.
  double Area(size_t point, size_t segment, std::int64_t place) const {
    const size_t end = segment < point ? segment + 1 : segment;
    const auto twice = static_cast<std::int64_t>(sums_[end] - sums_[point] -
                                                 2 * Wrapping(values_[point]) *
                                                     Wrapping(places_[end] - places_[point]));
    const auto rest = static_cast<double>(place - places_[end]);
    return static_cast<double>(twice) / 2 +
           rest * (static_cast<double>(values_[end] - values_[point]) + Slope(segment) * rest / 2);
  }

  std::span<const std::int64_t> places_;
  std::vector<std::int64_t> values_;
  std::vector<std::uint64_t> sums_;  // Twice the integral up to each point.
};

// The height of the greatest bump at each point that is taken for ripple. Ripple is the sixth
// difference of the height, which a smooth road has next to none of. It counts as far as it goes on
// before, at and after the point, so that a lone hump's own feet make none.
std::vector<double> RippleHeights(std::span<const std::int64_t> places,
                                  const LineIntegral& heights) {
  std::vector<std::int64_t> ripples(places.size());
  heights.ForEachWindows<7>(kBellWidth, [&](size_t point, const auto& m, double /*width*/) {
    if (heights.IsCoarse(point, kBellWidth)) return;
    const double sixth = m[0] + m[6] - 6 * (m[1] + m[5]) + 15 * (m[2] + m[4]) - 20 * m[3];
    ripples[point] = static_cast<std::int64_t>(std::abs(sixth) / 16);
  });
  const LineIntegral ripple(places, std::move(ripples));
  std::vector<double> bumps(places.size());
  ripple.ForEachWindows<3>(8 * kBellWidth, [&](size_t point, const auto& means, double /*width*/) {
    const double least = ripple.Value(point) + std::ranges::min(means);
    bumps[point] = std::clamp(kPeakRipples * least, 0.0, kHighestRipple);
  });
  return bumps;
}

// Goes from the widest bell to the narrowest. Each is expected to add a third of what the last one
// added, as it does on a smooth hump. The rest of its difference is dropped if ripple could cause
// it, and kept whole if it is twice that.
std::vector<double> DipsPerUnit(std::span<const std::int64_t> places, const LineIntegral& heights) {
  const std::vector<double> bumps = RippleHeights(places, heights);
  std::vector<double> dips(places.size());
  std::vector<double> expected(places.size());
  for (int bell = kBells - 1; bell >= 0; --bell) {
    const std::int64_t full_width = kBellWidth << bell;
    heights.ForEachWindows<3>(full_width, [&](size_t point, const auto& means, double width) {
      double slope = (means[2] - means[0]) / (2 * width);
      double dip = (means[0] - 2 * means[1] + means[2]) / Square(width);
      if (heights.IsCoarse(point, full_width)) {
        slope = (heights.Slope(point - 1) + heights.Slope(point)) / 2;
        dip = 2 * (heights.Slope(point) - heights.Slope(point - 1)) /
              static_cast<double>(heights.Gap(point - 1) + heights.Gap(point));
      }
      const bool widest = bell == kBells - 1;
      const double rest = dip - expected[point];
      const double ripple = bumps[point] / Square(width);
      if (!widest && std::abs(rest) < 2 * ripple)
        dip -= rest * std::min(1.0, 2 - std::abs(rest) / ripple);
      expected[point] = widest ? dip : dip + (dip - dips[point]) / 3;
      dips[point] = bell > 0 ? dip : dip / std::sqrt(std::max(1 - Square(slope), 0.5));
    });
  }
  return dips;
}

std::vector<double> DipsAlongOpenLine(std::span<const Vec3> points, double vehicle_length_m) {
  constexpr double kLongestGap = 0x1p40;
  // What rounding leaves on an even slope is less than this.
  constexpr double kLeastDipPerLength = 1e-5;
  const double units_per_m = kUnitsPerLength / vehicle_length_m;
  std::vector<std::int64_t> places(points.size());
  std::vector<std::int64_t> heights(points.size());
  for (size_t i = 0; i < points.size(); ++i) {
    heights[i] = std::llrint(points[i].y * units_per_m);
    if (i == 0) continue;
    const double gap = Distance(points[i - 1], points[i]) * units_per_m;
    places[i] = places[i - 1] + std::llrint(std::clamp(gap, 1.0, kLongestGap));
  }
  if (points.size() < 3 || places.back() < kBellWidth) return std::vector<double>(points.size());
  std::vector<double> dips = DipsPerUnit(places, LineIntegral(places, std::move(heights)));
  for (double& dip : dips)
    dip = std::abs(dip) * kUnitsPerLength < kLeastDipPerLength ? 0 : dip * units_per_m;
  return dips;
}

}  // namespace

std::vector<double> DipsAlong(std::span<const Vec3> points, bool closed, double vehicle_length_m) {
  const auto [low, high] = std::ranges::minmax_element(points, {}, &Vec3::y);
  if (points.empty() || high->y - low->y < kLevelWithinLengths * vehicle_length_m)
    return std::vector<double>(points.size());
  if (!closed) return DipsAlongOpenLine(points, vehicle_length_m);

  // The loop is unrolled, with as much of it again at each end as is in reach.
  const size_t count = points.size();
  size_t extra = 0;
  for (double ahead_m = 0, behind_m = 0;
       std::min(ahead_m, behind_m) < kDipReachLengths * vehicle_length_m && extra < 8 * count;
       ++extra) {
    const size_t at = extra % count;
    ahead_m += Distance(points[at], points[(at + 1) % count]);
    behind_m += Distance(points[count - 1 - at], points[(count - at) % count]);
  }
  std::vector<Vec3> unrolled(count + 2 * extra + 1);
  for (size_t i = 0; i < unrolled.size(); ++i)
    unrolled[i] = points[(i + 8 * count - extra) % count];
  const std::vector<double> dips = DipsAlongOpenLine(unrolled, vehicle_length_m);
  const std::span<const double> own = std::span(dips).subspan(extra, count);
  return {own.begin(), own.end()};
}

}  // namespace trackd
