#include "core/trace/surfaces/edge_gauge.h"

#include "core/trace/probing/surface.h"
#include "core/world/mesh_rays.h"

namespace trackd {
namespace {

// As shares of the road's width: the widest strip of anything else that a kerb or run-off carries
// on over, and how far the road itself may reach beyond a wall that was laid by hand.
constexpr double kWidestBreak = 0.05;
constexpr double kWidestShoulder = 0.2;

// A kerb, or run-off.
struct EdgeBand {
  double outer_m = 0;  // From the wall.
  double grip = kInfinity;
};

// One walk outwards from a wall.
class EdgeWalk {
 public:
  EdgeWalk(const World& world, const SurfaceLayers& layers, const ScanRow& row, bool right)
      : world_(world),
        road_(layers.road),
        width_m_(row.width_m),
        wall_(right ? row.right : row.left),
        outwards_(DirectionOr(wall_ - row.At(0.5), kRight)) {
    const LayerMask any{road_.bits | MaskOf(layers.kerbs).bits | MaskOf(layers.runoff).bits};
    // The track may float above the road, or lie under it.
    if (CastDown(world, any, wall_, width_m_ * kHighestStep)) return;
    if (const auto hit = world.Snap(wall_, {any, SnapMode::kNearest, width_m_ / 4}))
      rise_m_ = hit->position.y - wall_.y;
  }

  // The band of `layers` that begins at about `from_m`. `on_road` is whether it may be level with
  // road, as a kerb may be painted on it. Nullopt if there is none.
  std::optional<EdgeBand> Follow(std::span<const LayerGrip> layers, bool on_road, double from_m,
                                 double most_m, double stride_m) {
    const LayerMask mask = MaskOf(layers);
    const double rise_before_m = rise_m_;
    EdgeBand band;
    double reached_m = from_m;
    for (double at_m = from_m; at_m < most_m && at_m - reached_m <= width_m_ * kWidestBreak;) {
      const double last_m = std::exchange(at_m, std::min(at_m + stride_m, most_m));
      if (IsBarred(last_m, at_m)) break;
      std::optional<LevelHit> hit = ShownAt(at_m, mask, on_road);
      if (hit) {
        band = {at_m, std::min(band.grip,
                               std::ranges::find(layers, hit->layer, &LayerGrip::layer)->grip)};
      } else if (band.outer_m == 0 && at_m < width_m_ * kWidestShoulder) {
        hit = GroundAt(at_m, road_);
      }
      if (!hit) continue;
      reached_m = at_m;
      rise_m_ += hit->point.y - PointAt(at_m).y;
    }
    if (band.outer_m == 0) {
      rise_m_ = rise_before_m;
      return std::nullopt;
    }
    for (int halving = 0; halving < 6; ++halving) {
      stride_m /= 2;
      const double at_m = std::min(band.outer_m + stride_m, most_m);
      if (!IsBarred(band.outer_m, at_m) && ShownAt(at_m, mask, on_road)) band.outer_m = at_m;
    }
    return band;
  }

 private:
  Vec3 PointAt(double out_m) const { return wall_ + outwards_ * out_m + kUp * rise_m_; }

  std::optional<LevelHit> GroundAt(double out_m, LayerMask layers) const {
    return CastDown(world_, layers, PointAt(out_m), width_m_ * kHighestStep);
  }

  // Terrain often runs on under the road, which then hides it.
  std::optional<LevelHit> ShownAt(double out_m, LayerMask layers, bool on_road) const {
    const std::optional<LevelHit> own = GroundAt(out_m, layers);
    const std::optional<LevelHit> road = own ? GroundAt(out_m, road_) : std::nullopt;
    const double needed_m = width_m_ * (on_road ? -kLevelWithin : kLevelWithin);
    return !road || own->point.y - road->point.y > needed_m ? own : std::nullopt;
  }

  // Whether something that is too high to drive over stands in the way.
  bool IsBarred(double from_m, double to_m) const {
    const Axes axes =
        Axes::Facing(PointAt(from_m) + kUp * (width_m_ * kHighestStep), outwards_, kUp);
    std::uint64_t rays = 0;
    return std::ranges::any_of(world_.meshes(), [&](const auto& scene) {
      return CastRay(*scene, axes, to_m - from_m, LayerMask::All(), rays).has_value();
    });
  }

  const World& world_;
  LayerMask road_;
  double width_m_;
  Vec3 wall_;
  Vec3 outwards_;
  double rise_m_ = 0;  // Of the ground, above the plane of the road.
};

// How far beyond a wall the lines of a step's two interfaces are still well apart.
double RoomBeforeFoldM(const Road& road, StepIndex index, bool right) {
  if (index == kNone) return kInfinity;
  const Step& step = road.steps()[index];
  const Vec3 along = road.middles()[step.to] - road.middles()[step.from];
  const Vec3 turn = road.sections()[step.to].half - road.sections()[step.from].half;
  // How much less far than the middle this wall gets, as a share of that.
  const double loss = (right ? -1 : 1) * Dot(turn, along) / SquaredLength(along);
  return loss > 0 ? std::max(0.0, 0.9 / loss - 1) * road.WidthM(index) / 2 : kInfinity;
}

// Whether more of the track lies just beyond a point that is this far beyond a wall.
bool MeetsTrack(const Road& road, const ScanRow& row, bool right, double out_m) {
  const double break_m = row.width_m * kWidestBreak;
  const double halves = 1 + 2 * (out_m + break_m) / row.width_m;
  const Vec3 point = road.MiddleAt(row.place) + road.HalfAt(row.place) * (right ? halves : -halves);
  const auto distance_m = [&](StepIndex step, double /*least*/) {
    return road.SurfaceDistanceM(step, point);
  };
  return distance_m(road.CheapestStep(point, distance_m), 0) < break_m / 2;
}

double ToMillimetres(double length_m) { return std::round(length_m * 1000) / 1000; }

}  // namespace

Edges MeasureEdges(const World& world, const SurfaceLayers& layers, const Road& road,
                   const ScanRow& row) {
  CheckInterruptionSometimes();
  Edges edges = EdgesAt(road, row.place.step, row.place.share);
  if (!(row.width_m > 1e-6)) return edges;
  const StepIndex before =
      row.place.share == 0 ? road.sections()[road.steps()[row.place.step].from].in : kNone;
  for (const bool right : {false, true}) {
    Edge& edge = edges[right ? 1 : 0];
    EdgeWalk walk(world, layers, row, right);
    const double room_m = std::min(RoomBeforeFoldM(road, row.place.step, right),
                                   RoomBeforeFoldM(road, before, right));
    if (!layers.kerbs.empty()) {
      const std::optional<EdgeBand> kerb =
          walk.Follow(layers.kerbs, true, 0, std::min(room_m, row.width_m), row.width_m / 64);
      // Two stretches share a kerb that fills the space between them.
      const bool shared = kerb && MeetsTrack(road, row, right, kerb->outer_m);
      edge.kerb_m = kerb ? ToMillimetres(kerb->outer_m / (shared ? 2 : 1)) : 0;
      edge.kerb_grip = kerb ? kerb->grip : Edge().kerb_grip;
    }
    if (layers.runoff.empty()) continue;
    const std::optional<EdgeBand> runoff =
        walk.Follow(layers.runoff, false, edge.kerb_m,
                    std::min(room_m, edge.kerb_m + 3 * row.width_m), row.width_m / kProbesInWidth);
    edge.runoff_m = runoff ? ToMillimetres(runoff->outer_m - edge.kerb_m) : 0;
    edge.runoff_grip = runoff ? runoff->grip : Edge().runoff_grip;
  }
  return edges;
}

}  // namespace trackd
