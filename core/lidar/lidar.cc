#include "core/lidar/lidar.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <utility>

#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/geometry/simd.h"

namespace trackd {
namespace {

constexpr double kHalfTurnRad = std::numbers::pi;

// std::atan2(aside, ahead) to within 4e-8, in a fraction of its time. The polynomial is 4.4.49 of
// Abramowitz and Stegun's Handbook of Mathematical Functions.
double QuickBearingRad(double aside, double ahead) {
  const double larger = std::max(std::abs(aside), std::abs(ahead));
  if (larger == 0) return 0;
  const double x = std::min(std::abs(aside), std::abs(ahead)) / larger;
  const double x2 = x * x;
  const double x4 = x2 * x2;
  const double low =
      (-0.3333314528 + (0.1999355085 * x2)) + (x4 * (-0.1420889944 + (0.1065626393 * x2)));
  const double high =
      (-0.0752896400 + (0.0429096138 * x2)) + (x4 * (-0.0161657367 + (0.0028662257 * x2)));
  double angle = x + (x * x2 * (low + (x4 * x4 * high)));
  if (std::abs(aside) > std::abs(ahead)) angle = (kHalfTurnRad / 2) - angle;
  return std::copysign(ahead < 0 ? kHalfTurnRad - angle : angle, aside);
}

Float4 FourFloatsAt(const float* first) {
  Float4 values{};
  std::memcpy(&values, first, sizeof values);
  return values;
}

}  // namespace

absl::StatusOr<Lidar> Lidar::Create(const LidarOptions& options) {
  RETURN_IF_ERROR(CheckRange("beams", options.beams, 1, 65'536));
  RETURN_IF_ERROR(CheckArc("arc_rad", options.arc_rad));
  RETURN_IF_ERROR(CheckRange("range_m", options.range_m, 0.001, 100'000));
  return Lidar(options);
}

Lidar::Lidar(const LidarOptions& options)
    : options_(options), asides_(options.beams), aheads_(options.beams) {
  if (options.beams > 1) {
    const bool whole = IsWholeTurn(options.arc_rad);
    first_rad_ = whole ? -kHalfTurnRad : -options.arc_rad / 2;
    beams_per_rad_ = (options.beams - (whole ? 0 : 1)) / (-2 * first_rad_);
  }
  for (std::uint32_t beam = 0; beam < options.beams; ++beam) {
    asides_[beam] = static_cast<float>(std::sin(first_rad_ + (beam / beams_per_rad_)));
    aheads_[beam] = static_cast<float>(std::cos(first_rad_ + (beam / beams_per_rad_)));
  }
}

size_t Lidar::BeamsBefore(double bearing_rad) const {
  // It counts back from the last beam, so that dropping the fraction rounds up.
  const double beams = options_.beams;
  const double after = std::min(beams, beams - ((bearing_rad - first_rad_) * beams_per_rad_));
  return options_.beams - static_cast<std::uint32_t>(std::max(0.0, after));
}

void Lidar::Cover(const End& a, const End& b, std::span<float> reciprocals) const {
  const double cross =
      (a.ahead_m * b.aside_m) - (a.aside_m * b.ahead_m);  // Positive if b is to the right.
  if (std::abs(cross) < 1e-12) return;                    // It is seen end on.
  const auto per_aside = static_cast<float>((a.ahead_m - b.ahead_m) / cross);
  const auto per_ahead = static_cast<float>((b.aside_m - a.aside_m) / cross);
  const auto cover = [&](size_t beam, size_t end) {
    for (; beam + 4 <= end; beam += 4) {
      const Float4 greatest = Max((FourFloatsAt(&asides_[beam]) * Broadcast(per_aside)) +
                                      (FourFloatsAt(&aheads_[beam]) * Broadcast(per_ahead)),
                                  FourFloatsAt(&reciprocals[beam]));
      std::memcpy(&reciprocals[beam], &greatest, sizeof greatest);
    }
    for (; beam < end; ++beam) {
      reciprocals[beam] =
          std::max(reciprocals[beam], (asides_[beam] * per_aside) + (aheads_[beam] * per_ahead));
    }
  };
  const double left_rad = cross > 0 ? a.bearing_rad : b.bearing_rad;
  const double right_rad = cross > 0 ? b.bearing_rad : a.bearing_rad;
  // One that passes behind the lidar has its ends over half a turn apart, the wrong way round.
  if (left_rad - right_rad > kHalfTurnRad / 2) {
    cover(BeamsBefore(left_rad), options_.beams);
    cover(0, BeamsBefore(right_rad));
  } else {
    cover(BeamsBefore(left_rad), BeamsBefore(right_rad));
  }
}

void Lidar::Scan(const WallPlan& walls, std::span<const LidarTarget> cars, size_t own,
                 std::span<float> ranges_m) const {
  const Footprint& car = cars[own].footprint;
  const Vec3 ahead = DirectionOr(Horizontal(car.forward), kLook);
  const auto end_at = [&](const Vec3& point) {
    const Vec3 offset = point - car.position;
    End end{(offset.x * ahead.z) - (offset.z * ahead.x),
            (offset.x * ahead.x) + (offset.z * ahead.z)};
    end.bearing_rad = QuickBearingRad(end.aside_m, end.ahead_m);
    return end;
  };
  std::ranges::fill(ranges_m, 0.0F);  // It holds the reciprocals until the end.

  walls.ForEachNear(car.position, options_.range_m, [&](std::span<const WallPlan::Segment> run) {
    End last;
    const Vec3* last_point = nullptr;
    for (const WallPlan::Segment& segment : run) {
      if (!segment.level.SeenFrom(car.position, car.up)) continue;
      const End from =
          last_point != nullptr && *last_point == segment.from ? last : end_at(segment.from);
      last = end_at(segment.to);
      last_point = &segment.to;
      Cover(from, last, ranges_m);
    }
  });
  for (size_t index = 0; index < cars.size(); ++index) {
    const auto& [other, level] = cars[index];
    const double reach_m = options_.range_m + other.length_m + other.width_m;
    if (index == own ||
        SquaredLength(Horizontal(other.position - car.position)) > reach_m * reach_m ||
        !level.SeenFrom(car.position, car.up))
      continue;
    const std::array<Vec3, 4> corners = other.Corners();
    End last = end_at(corners.back());
    for (const Vec3& corner : corners) {
      const End next = end_at(corner);
      Cover(std::exchange(last, next), next, ranges_m);
    }
  }

  const auto most_m = static_cast<float>(options_.range_m);
  for (float& range_m : ranges_m) range_m = std::min(most_m, 1 / std::max(range_m, 1e-9F));
}

}  // namespace trackd
