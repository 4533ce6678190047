#include "core/world/scan.h"

#include <numbers>

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/geometry/checks.h"
#include "core/geometry/slabs.h"
#include "core/world/mesh_rays.h"

namespace trackd {
namespace {

constexpr double kTurnRad = 2 * std::numbers::pi;

// The beams of one scan, in its own space, with how far each has got.
class Sweep {
 public:
  Sweep(const ScanOptions& options, std::span<float> ranges_m)
      : headings_(options.beams), ranges_m_(ranges_m) {
    if (options.beams > 1) {
      const bool whole = IsWholeTurn(options.arc_rad);
      first_rad_ = -(whole ? kTurnRad : options.arc_rad) / 2;
      spacing_rad_ = whole ? kTurnRad / options.beams : options.arc_rad / (options.beams - 1);
    }
    // Each is turned from the last, as a sine and a cosine would cost half as much as a ray.
    const double sine = std::sin(spacing_rad_);
    const double cosine = std::cos(spacing_rad_);
    Vec3 look{std::sin(first_rad_), 0, std::cos(first_rad_)};
    for (Heading& heading : headings_) {
      heading = {static_cast<float>(look.x), static_cast<float>(look.z)};
      look = {look.x * cosine + look.z * sine, 0, look.z * cosine - look.x * sine};
    }
    std::fill(ranges_m.begin(), ranges_m.end(), static_cast<float>(options.range_m));
  }

  std::span<const Heading> headings() const { return headings_; }

  void StopAtBall(const Vec3& centre, double radius_m) {
    const double squared_radius = radius_m * radius_m - centre.y * centre.y;
    Shorten(centre, radius_m, [&](const Heading& heading) {
      const double along_m = centre.x * heading.x + centre.z * heading.z;
      const double aside_m = centre.x * heading.z - centre.z * heading.x;
      if (aside_m * aside_m > squared_radius) return kInfinity;
      const double half_m = std::sqrt(squared_radius - aside_m * aside_m);
      return along_m < -half_m ? kInfinity : std::max(along_m - half_m, 0.0);
    });
  }

  void StopAtBlock(const Axes& block, const Vec3& half_m) {
    const Axes own = block.ToLocal(Axes{});
    Shorten(block.origin, Length(half_m), [&](const Heading& heading) {
      const auto [enter_m, leave_m] =
          StretchIn({-half_m, half_m}, own.origin, own.right * heading.x + own.look * heading.z);
      return enter_m <= leave_m ? enter_m : kInfinity;
    });
  }

 private:
  // Cuts to `range_of(heading)` the beams that may meet something within this ball.
  template <typename Measure>
  void Shorten(const Vec3& centre, double radius_m, const Measure& range_of) {
    if (std::abs(centre.y) > radius_m) return;
    const auto shorten = [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) {
        const double range_m = range_of(headings_[i]);
        if (range_m < ranges_m_[i]) ranges_m_[i] = static_cast<float>(range_m);
      }
    };
    const double away_m = Length(Horizontal(centre));
    if (away_m <= radius_m || spacing_rad_ == 0) return shorten(0, headings_.size());
    const double middle_rad = std::atan2(centre.x, centre.z);
    const double half_rad = std::asin(radius_m / away_m) + 1e-6;
    const auto beams_before = [&](double angle_rad) {
      const double beams = std::ceil((angle_rad - first_rad_) / spacing_rad_);
      return static_cast<size_t>(std::clamp(beams, 0.0, static_cast<double>(headings_.size())));
    };
    // What is straight behind lies at both ends of the arc.
    for (const double angle_rad : {middle_rad - kTurnRad, middle_rad, middle_rad + kTurnRad})
      shorten(beams_before(angle_rad - half_rad), beams_before(angle_rad + half_rad));
  }

  double first_rad_ = 0;
  double spacing_rad_ = 0;
  std::vector<Heading> headings_;
  std::span<float> ranges_m_;
};

void ScanBodies(const BodySet& bodies, const Axes& axes, const ScanOptions& options, Sweep& sweep) {
  const AreaProbe covered(options.arc_rad, 0, options.range_m);
  const auto least = [&](const Box& box) { return covered.LeastRank(axes, box); };
  bodies.tree().Walk(least, kInfinity, [&](std::uint32_t index) {
    const Body& body = bodies.bodies()[index];
    if (!options.filter.Admits(body)) return;
    for (const Collider& collider : body.colliders) {
      CheckInterruptionSometimes();
      const Axes placed = axes.ToLocal(Axes::Of(PoseOf(body, collider)));
      if (collider.shape == Collider::Shape::kSphere) {
        sweep.StopAtBall(placed.origin, collider.radius_m);
      } else {
        sweep.StopAtBlock(placed, collider.size_m / 2);
      }
    }
  });
}

}  // namespace

absl::Status CheckScanOptions(const ScanOptions& options) {
  RETURN_IF_ERROR(CheckRange("beams", options.beams, 1, kMaxBeams));
  RETURN_IF_ERROR(CheckArc("arc_rad", options.arc_rad));
  return CheckPositive("range_m", options.range_m, kMaxRangeM);
}

absl::Status Scan(const CastScene& scene, const Pose& pose, const ScanOptions& options,
                  std::span<float> ranges_m) {
  RETURN_IF_ERROR(CheckScanOptions(options));
  RETURN_IF_ERROR(CheckPoint("pose.position", pose.position));
  RETURN_IF_ERROR(CheckRotation("pose.rotation", pose.rotation));
  if (ranges_m.size() != options.beams) {
    return Invalid("there is room for {} ranges, and beams is {}; make them equal", ranges_m.size(),
                   options.beams);
  }
  const Axes axes = Axes::Of({pose.position, Normalized(pose.rotation)});
  const CastFilter& filter = options.filter;
  Sweep sweep(options, ranges_m);
  std::uint64_t rays = 0;
  const auto scan_mesh = [&](const MeshScene& mesh, const Axes& placed) {
    CastRays(mesh, placed, options.range_m, filter.layers, sweep.headings(), ranges_m, rays);
  };
  // What is likely to be nearest goes first, and leaves shorter rays for the rest.
  if (scene.bodies != nullptr && !filter.skip_bodies)
    ScanBodies(*scene.bodies, axes, options, sweep);
  if (scene.walls != nullptr && scene.walls->scene() != nullptr && filter.AdmitsWalls())
    scan_mesh(*scene.walls->scene(), Axes::Of(scene.track_pose).ToLocal(axes));
  if (scene.world == nullptr) return absl::OkStatus();
  for (size_t i = 0; !filter.skip_meshes && i < scene.world->meshes().size(); ++i)
    scan_mesh(*scene.world->meshes()[i], axes);
  scene.world->CountRays(rays);
  return absl::OkStatus();
}

}  // namespace trackd
