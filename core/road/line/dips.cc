#include "core/road/line/dips.h"

#include <algorithm>
#include <array>
#include <cmath>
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

// A bump is a second difference of the height over a bell's width. It is taken for ripple up to
// `times` some measure of the road's roughness, and never above `highest`.
struct BumpLimit {
  double Of(double roughness) const {
    constexpr double kRounding = 8;  // Whole units leave less than this on a smooth road.
    return std::clamp(times * (roughness - kRounding), 0.0, highest);
  }

  double times;
  double highest;
};

constexpr BumpLimit kWaveBumps{15, 0.01 * kUnitsPerLength};     // A suspension takes these up.
constexpr BumpLimit kNoiseBumps{36, 0.03 * kUnitsPerLength};    // The peaks of a survey's noise.
constexpr BumpLimit kFacetBumps{1000, 0.14 * kUnitsPerLength};  // Corners are few and far between.

// A function of the distance along a line, linear between its points, that can be integrated.
class LineIntegral {
 public:
  // `places` rise from zero, and must outlive this object.
  LineIntegral(std::span<const std::int64_t> places, std::vector<std::int64_t> values)
      : places_(places), values_(std::move(values)), sums_(places.size()), slopes_(places.size()) {
    for (size_t i = 1; i < places.size(); ++i) {
      sums_[i] = sums_[i - 1] + Wrapping(values_[i - 1] + values_[i]) * Wrapping(Gap(i - 1));
      slopes_[i - 1] =
          static_cast<double>(values_[i] - values_[i - 1]) / static_cast<double>(Gap(i - 1));
    }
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
      if (point % 64 == 63) CheckInterruption();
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

  double Slope(size_t segment) const { return slopes_[segment]; }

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
  std::vector<double> slopes_;
};

// A line's heights by the distance along it, in those units.
struct HeightProfile {
  std::span<const std::int64_t> places;
  LineIntegral heights;
};

// The line under one bell.
struct BellView {
  double width = 0;
  std::vector<double> dips;
  std::vector<double> slopes;
};

BellView UnderBell(const HeightProfile& profile, int bell) {
  const LineIntegral& heights = profile.heights;
  const std::int64_t full_width = kBellWidth << bell;
  BellView view{.dips = std::vector<double>(profile.places.size()),
                .slopes = std::vector<double>(profile.places.size())};
  heights.ForEachWindows<3>(full_width, [&](size_t point, const auto& means, double width) {
    view.width = width;
    if (heights.IsCoarse(point, full_width)) {
      view.slopes[point] = (heights.Slope(point - 1) + heights.Slope(point)) / 2;
      view.dips[point] = 2 * (heights.Slope(point) - heights.Slope(point - 1)) /
                         static_cast<double>(heights.Gap(point - 1) + heights.Gap(point));
    } else {
      view.slopes[point] = (means[2] - means[0]) / (2 * width);
      view.dips[point] = (means[0] - 2 * means[1] + means[2]) / Square(width);
    }
  });
  return view;
}

// The least of the values' means before, at and after each point. So roughness counts only where it
// goes on all along, and a lone hump's own feet make none.
std::vector<double> LastingMeans(std::span<const std::int64_t> places,
                                 std::vector<std::int64_t> values) {
  const LineIntegral integral(places, std::move(values));
  std::vector<double> least(places.size());
  integral.ForEachWindows<3>(12 * kBellWidth,
                             [&](size_t point, const auto& means, double /*width*/) {
                               least[point] = integral.Value(point) + std::ranges::min(means);
                             });
  return least;
}

// With dN the Nth difference of the height, a smooth road has next to none of either measure.
struct Roughness {
  std::vector<double> waves;      // |d6|
  std::vector<double> irregular;  // sqrt|d4 d8 - d6^2|, which is zero on an even washboard too.
};

Roughness RoughnessOf(const HeightProfile& profile) {
  std::vector<std::int64_t> waves(profile.places.size());
  std::vector<std::int64_t> irregular(profile.places.size());
  profile.heights.ForEachWindows<9>(kBellWidth, [&](size_t point, const auto& m, double /*width*/) {
    if (profile.heights.IsCoarse(point, kBellWidth)) return;
    const auto pair = [&](int away) { return m[4 - away] + m[4 + away]; };
    const double d4 = pair(2) - 4 * pair(1) + 6 * m[4];
    const double d6 = pair(3) - 6 * pair(2) + 15 * pair(1) - 20 * m[4];
    const double d8 = pair(4) - 8 * pair(3) + 28 * pair(2) - 56 * pair(1) + 70 * m[4];
    waves[point] = static_cast<std::int64_t>(std::abs(d6) / 16);
    irregular[point] = static_cast<std::int64_t>(std::sqrt(std::abs(d4 * d8 - d6 * d6)) / 16);
  });
  return {LastingMeans(profile.places, std::move(waves)),
          LastingMeans(profile.places, std::move(irregular))};
}

// The highest bump at each point that could be a corner between the facets of a long crest or dip.
// Such a corner has more of the same curve a widest bell to each side, which a lone kink has not,
// and no curve the other way beside it, which a hump has at its feet.
std::vector<double> FacetCorners(const HeightProfile& profile, const BellView& narrowest) {
  constexpr double kOwnShare = 0.25;  // A lone kink shows to each side with a sixth of its curve.
  constexpr double kOtherWayWeight = 1.5;
  constexpr double kCornerPerCurve = 90.0 * kBellWidth * kBellWidth;
  const size_t count = profile.places.size();
  std::vector<double> corners(count);
  profile.heights.ForEachWindows<5>(
      kBellWidth << (kBells - 1), [&](size_t point, const auto& m, double width) {
        const double own = m[1] - 2 * m[2] + m[3];
        const double beside = (m[0] + m[4]) / 2 - m[1] - m[3] + m[2];
        const double lasting = std::min(std::abs(own), own < 0 ? -beside : beside);
        corners[point] = kCornerPerCurve * (lasting - kOwnShare * std::abs(own)) / Square(width);
      });
  // Of the curve up and the curve down round a point, the lesser goes the other way.
  std::vector<double> other_way(count, kInfinity);
  for (const double way : {1.0, -1.0}) {
    std::vector<std::int64_t> parts(count);
    for (size_t i = 0; i < count; ++i)
      parts[i] = std::llrint(std::max(0.0, way * narrowest.dips[i]) * kCornerPerCurve);
    const LineIntegral part(profile.places, std::move(parts));
    part.ForEachWindows<1>(8 * kBellWidth, [&](size_t point, const auto& mean, double /*width*/) {
      other_way[point] = std::min(other_way[point], part.Value(point) + mean[0]);
    });
  }
  for (size_t i = 0; i < count; ++i) corners[i] -= kOtherWayWeight * other_way[i];
  return corners;
}

// The highest bump at each point that is taken for ripple.
std::vector<double> RippleBumps(const HeightProfile& profile, const BellView& narrowest) {
  const Roughness roughness = RoughnessOf(profile);
  std::vector<double> bumps = FacetCorners(profile, narrowest);
  for (size_t i = 0; i < bumps.size(); ++i) {
    bumps[i] = std::max({kWaveBumps.Of(roughness.waves[i]), kNoiseBumps.Of(roughness.irregular[i]),
                         std::min(bumps[i], kFacetBumps.Of(roughness.irregular[i]))});
  }
  return bumps;
}

// 1 while `size` is within `ripple`, and 0 from twice that.
double ShareWithinRipple(double size, double ripple) {
  return size >= 2 * ripple ? 0 : std::min(1.0, 2 - size / ripple);
}

// Goes from the widest bell to the narrowest. Each is expected to add a third of what the last one
// added, as it does on a smooth hump. The rest of its difference is dropped if ripple could cause
// it, unless the wider bells have already found a hump that stands out from the ripple.
std::vector<double> DipsPerUnit(const HeightProfile& profile) {
  constexpr double kHumpWeight = 4.0 / 3;
  constexpr double kSamplingError = 0.01;  // Of the curve, from the straight pieces between points.
  const BellView narrowest = UnderBell(profile, 0);
  const std::vector<double> bumps = RippleBumps(profile, narrowest);
  std::vector<double> dips = UnderBell(profile, kBells - 1).dips;
  std::vector<double> expected = dips;
  const auto refine = [&](const BellView& view) {
    for (size_t i = 0; i < dips.size(); ++i) {
      const double rest = view.dips[i] - expected[i];
      const double ripple = bumps[i] / Square(view.width);
      const double curve = std::abs(expected[i]);
      const double doubt = std::max(ShareWithinRipple(kHumpWeight * curve, ripple),
                                    ShareWithinRipple(std::abs(rest), kSamplingError * curve));
      const double dip = view.dips[i] - rest * ShareWithinRipple(std::abs(rest), ripple) * doubt;
      expected[i] = dip + (dip - dips[i]) / 3;
      dips[i] = dip;
    }
  };
  for (int bell = kBells - 2; bell > 0; --bell) refine(UnderBell(profile, bell));
  refine(narrowest);
  for (size_t i = 0; i < dips.size(); ++i)
    dips[i] /= std::sqrt(std::max(1 - Square(narrowest.slopes[i]), 0.5));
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
  std::vector<double> dips = DipsPerUnit({places, LineIntegral(places, std::move(heights))});
  for (double& dip : dips)
    dip = std::abs(dip) * kUnitsPerLength < kLeastDipPerLength ? 0 : dip * units_per_m;
  return dips;
}

bool IsLevelLine(std::span<const Vec3> points, double vehicle_length_m) {
  const auto [low, high] = std::ranges::minmax_element(points, {}, &Vec3::y);
  return points.empty() || high->y - low->y < kLevelWithinLengths * vehicle_length_m;
}

}  // namespace

std::vector<double> DipsAlong(std::span<const Vec3> points, bool closed, double vehicle_length_m) {
  if (IsLevelLine(points, vehicle_length_m)) return std::vector<double>(points.size());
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

// Ripple shows only between points that are close together, so long steps are cut as a line's
// samples are. Each piece lies on a cubic that has the slope of the parabola through three nodes.
std::vector<double> DipsAtNodes(std::span<const Vec3> nodes, bool closed, double vehicle_length_m) {
  constexpr double kMostPieces = 16;
  const size_t count = nodes.size();
  if (count < 3 || IsLevelLine(nodes, vehicle_length_m)) return std::vector<double>(count);
  const auto tangent_at = [&](size_t node) {
    const Vec3 in = closed || node > 0 ? nodes[node] - nodes[(node + count - 1) % count] : Vec3{};
    const Vec3 out = closed || node + 1 < count ? nodes[(node + 1) % count] - nodes[node] : Vec3{};
    return DirectionOr(in * SquaredLength(out) + out * SquaredLength(in),
                       DirectionOr(in + out, {}));
  };
  std::vector<Vec3> points;
  std::vector<size_t> firsts(count);
  for (size_t node = 0; node < count; ++node) {
    firsts[node] = points.size();
    points.push_back(nodes[node]);
    if (!closed && node + 1 == count) break;
    const Vec3 chord = nodes[(node + 1) % count] - nodes[node];
    const double pieces = std::floor(std::min(2 * Length(chord) / vehicle_length_m, kMostPieces));
    if (pieces < 2) continue;
    const Vec3 leaving = tangent_at(node) * Length(chord) - chord;
    const Vec3 arriving = tangent_at((node + 1) % count) * Length(chord) - chord;
    for (int piece = 1; piece < pieces; ++piece) {
      const double t = piece / pieces;
      points.push_back(nodes[node] + (chord + (leaving * (1 - t) - arriving * t) * (1 - t)) * t);
    }
  }
  const std::vector<double> all = DipsAlong(points, closed, vehicle_length_m);
  std::vector<double> dips(count);
  for (size_t node = 0; node < count; ++node) dips[node] = all[firsts[node]];
  return dips;
}

}  // namespace trackd
