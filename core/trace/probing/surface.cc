#include "core/trace/probing/surface.h"

#include <numbers>

#include "core/base/interruption.h"
#include "core/geometry/checks.h"
#include "core/numerics/median.h"
#include "core/world/mesh_scene_cast.h"
#include "core/world/world.h"

namespace trackd {
namespace {

constexpr double kLeastNormalY = 0.5;
constexpr double kStridesInWidth = 32;

// Above or below `place`.
Vec3 OnPlaneOf(const SurfacePoint& ground, const Vec3& place) {
  const double fall_m = Dot(Horizontal(place - ground.point), ground.normal) / ground.normal.y;
  return {place.x, ground.point.y - fall_m, place.z};
}

// To within a tenth. Little is known of the road's size yet, so strides grow with the distance.
double RoughReachM(const World& world, LayerMask layers, double guess_m, const SurfacePoint& from,
                   const Vec3& direction) {
  SurfacePoint at = from;
  double reach_m = 0.005;
  while (reach_m < kMaxCoordinateM) {
    const std::optional<SurfacePoint> next =
        MeshSurface(world, layers, std::max(guess_m, 3 * reach_m))
            .At(at, from.point + direction * reach_m);
    if (!next) break;
    at = *next;
    reach_m *= 1.1;
  }
  return reach_m / 1.05;
}

double RoughWidthM(const World& world, LayerMask layers, std::span<const SurfacePoint> places,
                   double guess_m) {
  constexpr size_t kPlaces = 64;
  constexpr int kDirections = 6;
  std::vector<double> widths_m;
  for (size_t i = 0; i < places.size(); i += 1 + places.size() / kPlaces) {
    double& least_m = widths_m.emplace_back(kInfinity);
    for (int k = 0; k < kDirections; ++k) {
      const double angle_rad = std::numbers::pi * k / kDirections;
      const Vec3 direction{std::sin(angle_rad), 0, std::cos(angle_rad)};
      least_m = std::min(least_m, RoughReachM(world, layers, guess_m, places[i], direction) +
                                      RoughReachM(world, layers, guess_m, places[i], -direction));
    }
  }
  return Median(std::move(widths_m));
}

}  // namespace

std::optional<LevelHit> CastDown(const World& world, LayerMask layers, const Vec3& point,
                                 double reach_m) {
  // From above, so that it keeps to the top of a thin slab. World::Snap() would try each miss again
  // four times, and most of the rays here are cast at edges.
  SnapHit hit{.position = point - kUp * reach_m};
  std::uint64_t rays = 0;
  for (const auto& scene : world.meshes()) {
    if (scene->Cast<true>(point.x, point.z, point.y + reach_m, hit.position.y, layers, hit, rays))
      hit.layer = scene->LayerOf(hit.object);
  }
  const Vec3 normal = hit.normal * std::copysign(1 / Length(hit.normal), hit.normal.y);
  // Written so that a miss, whose normal is NaN, fails.
  if (!(normal.y > kLeastNormalY)) return std::nullopt;
  return LevelHit{{hit.position, normal}, hit.layer};
}

void Patches::Add(const SurfacePoint& middle) {
  squares_[SquareOf(middle.point, side_m_)].push_back(middle);
}

void Patches::Remove(const SurfacePoint& middle) {
  const auto square = squares_.find(SquareOf(middle.point, side_m_));
  square->second.erase(std::ranges::find(square->second, middle.point, &SurfacePoint::point));
  if (square->second.empty()) squares_.erase(square);
}

std::optional<SurfacePoint> Patches::At(const Vec3& point, double reach_m) const {
  const auto square = squares_.empty() ? squares_.end() : squares_.find(SquareOf(point, side_m_));
  if (square == squares_.end()) return std::nullopt;
  for (const SurfacePoint& middle : square->second) {
    const Vec3 ground = OnPlaneOf(middle, point);
    if (std::abs(ground.y - point.y) <= reach_m) return SurfacePoint{ground, middle.normal};
  }
  return std::nullopt;
}

std::optional<SurfacePoint> MeshSurface::Cast(const SurfacePoint& nearby, const Vec3& place) const {
  const Vec3 expected = OnPlaneOf(nearby, place);
  const double step_m = width_m_ * kHighestStep;
  if (const std::optional<LevelHit> hit = CastDown(*world_, layers_, expected, step_m))
    return SurfacePoint{hit->point, hit->normal};
  return patches_ != nullptr ? patches_->At(expected, step_m) : std::nullopt;
}

std::optional<SurfacePoint> MeshSurface::At(const SurfacePoint& nearby, const Vec3& place) const {
  CheckInterruptionSometimes();
  if (std::optional<SurfacePoint> hit = Cast(nearby, place)) return hit;
  // Three ways, as two may both lie along cracks where those cross.
  for (const Vec3& axis : {Vec3{0.966, 0, 0.259}, Vec3{0.259, 0, 0.966}, Vec3{-0.707, 0, 0.707}}) {
    const Vec3 aside = axis * (width_m_ / 70);
    const std::optional<SurfacePoint> one = Cast(nearby, place + aside);
    const std::optional<SurfacePoint> other = one ? Cast(nearby, place - aside) : std::nullopt;
    if (other) return SurfacePoint{Lerp(one->point, other->point, 0.5), one->normal};
  }
  return std::nullopt;
}

std::optional<SurfacePoint> MeshSurface::WalkTo(SurfacePoint from, const Vec3& place) const {
  const Vec3 start = from.point;
  const double strides =
      std::max(1.0, std::ceil(Length(Horizontal(place - start)) * kStridesInWidth / width_m_));
  for (int stride = 1; stride <= strides; ++stride) {
    const std::optional<SurfacePoint> next = At(from, Lerp(start, place, stride / strides));
    if (!next) return std::nullopt;
    from = *next;
  }
  return from;
}

std::optional<SurfacePoint> MeshSurface::EdgeFrom(const SurfacePoint& from, const Vec3& direction,
                                                  double reach_m) const {
  double stride_m = width_m_ / kStridesInWidth;
  SurfacePoint at = from;
  for (int strides = 0;; ++strides) {
    if (strides * stride_m > reach_m) return std::nullopt;
    std::optional<SurfacePoint> next = At(at, at.point + direction * stride_m);
    // Where cracks cross, a speck of road may seem to be missing.
    if (!next) next = At(at, at.point + direction * (1.4 * stride_m));
    if (!next) break;
    at = *next;
  }
  for (int halving = 0; halving < 7; ++halving) {
    stride_m /= 2;
    at = Cast(at, at.point + direction * stride_m).value_or(at);
  }
  return at;
}

void ForEachLevelFace(const World& world, LayerMask layers,
                      absl::FunctionRef<void(const LevelFace&)> visit) {
  for (const auto& scene : world.meshes()) {
    const Mesh& mesh = scene->mesh();
    for (std::uint32_t index = 0; index < mesh.objects.size(); ++index) {
      if ((LayerMask::Of(scene->LayerOf(index)).bits & layers.bits) == 0) continue;
      const MeshObject& object = mesh.objects[index];
      for (const auto& corners :
           std::span(mesh.triangles).subspan(object.first_triangle, object.triangle_count)) {
        CheckInterruptionSometimes();
        const Vec3 a = mesh.Vertex(corners[0]);
        const Vec3 b = mesh.Vertex(corners[1]);
        const Vec3 c = mesh.Vertex(corners[2]);
        const Vec3 normal = Cross(b - a, c - a);
        if (std::abs(normal.y) > kLeastNormalY * Length(normal))
          visit({a, b, c, std::abs(normal.y) / 2});
      }
    }
  }
}

double LevelAreaM2(const World& world, LayerMask layers) {
  double area_m2 = 0;
  ForEachLevelFace(world, layers, [&](const LevelFace& face) { area_m2 += face.area_m2; });
  return area_m2;
}

std::vector<Vec3> PointsOnLevelFaces(const World& world, LayerMask layers, size_t count) {
  const double total_m2 = LevelAreaM2(world, layers);
  std::vector<Vec3> points;
  if (total_m2 < 1e-9) return points;
  double due = 0.5;
  double turn = 0;
  ForEachLevelFace(world, layers, [&](const LevelFace& face) {
    due += face.area_m2 / total_m2 * static_cast<double>(count);
    while (due >= 1) {
      --due;
      ++turn;
      // Multiples of these two numbers cover a square evenly.
      const double u = std::fmod(0.5 + turn * 0.7548776662, 1);
      const double v = std::fmod(0.5 + turn * 0.5698402910, 1);
      points.push_back(Lerp(face.a, Lerp(face.b, face.c, u), std::sqrt(v)));
    }
  });
  return points;
}

std::vector<SurfacePoint> SampleSurface(const World& world, LayerMask layers, size_t count) {
  std::vector<SurfacePoint> places;
  for (const Vec3& point : PointsOnLevelFaces(world, layers, count)) {
    const std::optional<SnapHit> hit = world.Snap(point, {layers, SnapMode::kTop});
    if (hit && hit->normal.y > kLeastNormalY) places.push_back({hit->position, hit->normal});
  }
  return places;
}

double TypicalWidthM(const World& world, LayerMask layers, std::span<const SurfacePoint> places) {
  // Cracks make the first estimate too small, and the second knows enough to close them.
  return RoughWidthM(world, layers, places, 1.5 * RoughWidthM(world, layers, places, 0));
}

}  // namespace trackd
