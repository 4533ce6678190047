#include "core/trace/survey.h"

#include "core/base/errors.h"
#include "core/numerics/banded_system.h"
#include "core/numerics/median.h"

namespace trackd {
namespace {

constexpr int kSectionsInWidth = 10;
constexpr std::array<double, 2> kSideSigns = {-1, 1};

// A cross-section while it is being measured. Arrays are by side: left, then right.
struct Station {
  Vec3 Right() const { return DirectionOr(Cross(kUp, look), kRight); }
  double WidthM() const { return reaches_m[0] + reaches_m[1]; }
  bool IsWalled() const { return walled[0] && walled[1]; }

  // Whether the walls that it has are still beside it.
  bool IsSquare() const {
    const auto is_beside = [&](const Vec3& wall) {
      return std::abs(Dot(Horizontal(wall - ground.point), look)) < WidthM() / 200;
    };
    return IsWalled() && std::ranges::all_of(walls, is_beside);
  }

  SurfacePoint ground;
  Vec3 on_centerline;      // Where it began, on the rough centreline.
  double clearance_m = 0;  // From there to the nearest edge.
  Vec3 look;
  std::array<double, 2> reaches_m{};  // Level, to each wall.
  std::array<bool, 2> walled{};
  std::array<Vec3, 2> walls;
};

// The smooth curve nearest to `points`, each by its weight. It loses wiggles shorter than twice the
// road's width, and bridges points of no weight. It is a Whittaker smoother, which minimises
//   sum of weight[i] * |x[i] - point[i]|^2 + stiffness * |x[i - 1] - 2 * x[i] + x[i + 1]|^2
std::vector<Vec3> SmoothCurve(std::vector<Vec3> points, std::span<const double> weights,
                              bool closed) {
  constexpr double kStiffness = 100;
  constexpr std::array<double, 3> kBend = {1, -2, 1};
  const int count = static_cast<int>(points.size());
  std::vector<std::pair<int, int>> coupled;
  for (int i = 0; i < count; ++i) {
    for (const int on : {1, 2}) coupled.emplace_back(i, (i + on) % count);
  }
  BandedSystem system(count, coupled);
  for (int i = 0; i < count; ++i) {
    system.entries()[system.PlaceOf(i, i)] += weights[i];
    for (int a = 0; a < 3 && (closed || i + 2 < count); ++a) {
      for (int b = 0; b <= a; ++b)
        system.entries()[system.PlaceOf((i + a) % count, (i + b) % count)] +=
            kStiffness * kBend[a] * kBend[b];
    }
  }
  const Vec3 origin = points[0];
  for (double Vec3::* axis : {&Vec3::x, &Vec3::y, &Vec3::z}) {
    std::vector<double> values(count);
    for (int i = 0; i < count; ++i) values[i] = weights[i] * (points[i].*axis - origin.*axis);
    if (!system.Solve(values)) continue;
    for (int i = 0; i < count; ++i) points[i].*axis = origin.*axis + values[i];
  }
  return points;
}

class Surveyor {
 public:
  Surveyor(const MeshSurface& surface, const TracedCenterline& centerline)
      : surface_(surface), centerline_(centerline), step_m_(surface.width_m() / kSectionsInWidth) {
    double due_m = 0;
    for (size_t i = 0; i < centerline.vertices.size(); ++i) {
      vertex_stations_.push_back(std::ssize(stations_));
      if (i + 1 == centerline.vertices.size() && !centerline.closed) break;
      const SkeletonVertex& from = centerline.vertices[i];
      const SkeletonVertex& to = centerline.vertices[(i + 1) % centerline.vertices.size()];
      const double length_m = Distance(from.ground.point, to.ground.point);
      while (due_m < length_m) {
        const Vec3 on_centerline = Lerp(from.ground.point, to.ground.point, due_m / length_m);
        stations_.push_back(
            {{on_centerline, from.ground.normal}, on_centerline, WidthNearM(i) / 2});
        due_m += step_m_;
      }
      due_m -= length_m;
    }
    // The last vertices stray towards a corner of the road's end.
    if (centerline.closed) return;
    const std::ptrdiff_t trim =
        std::clamp<std::ptrdiff_t>((Count() - kSectionsInWidth) / 2, 0, kSectionsInWidth * 3 / 4);
    stations_.erase(stations_.end() - trim, stations_.end());
    stations_.erase(stations_.begin(), stations_.begin() + trim);
    for (std::ptrdiff_t& station : vertex_stations_) station -= trim;
  }

  absl::StatusOr<std::vector<CrossSection>> Run(const ProgressCallback& on_progress) {
    if (Count() < kSectionsInWidth) return std::vector<CrossSection>();
    // Each round's sections are square to the middles that the last one found.
    constexpr int kRounds = 4;
    for (int round = 0; round < kRounds; ++round) {
      Centre(round > 0);
      for (std::ptrdiff_t i = 0; i < Count(); ++i) {
        if (i % 256 == 0)
          RETURN_IF_ERROR(on_progress(
              (round + static_cast<double>(i) / static_cast<double>(Count())) / kRounds));
        if (!stations_[i].IsSquare()) Measure(stations_[i]);
      }
      for (const TracedCenterline::SideRoad& side_road : centerline_.side_roads)
        OpenWallAtSideRoad(side_road);
      FillMissingWalls();
    }
    DropNotches();
    for (const int side : {0, 1}) Taper(side);
    if (!centerline_.closed) {
      const std::vector<Station> before = ExtendToRoadEnd(stations_.front(), -1);
      const std::vector<Station> after = ExtendToRoadEnd(stations_.back(), 1);
      stations_.insert(stations_.begin(), before.rbegin(), before.rend());
      stations_.insert(stations_.end(), after.begin(), after.end());
    }
    std::vector<CrossSection> sections;
    sections.reserve(stations_.size());
    for (const Station& station : stations_)
      sections.push_back({station.ground.point, station.look, station.walls});
    return sections;
  }

 private:
  std::ptrdiff_t Count() const { return std::ssize(stations_); }

  // The greatest within half a road's width of a vertex, as a small hole is no narrowing.
  double WidthNearM(size_t vertex) const {
    double width_m = 0.75 * surface_.width_m();
    for (size_t i = vertex - std::min<size_t>(vertex, 2);
         i < std::min(vertex + 4, centerline_.vertices.size()); ++i)
      width_m = std::max(width_m, centerline_.vertices[i].width_m);
    return width_m;
  }

  Station& At(std::ptrdiff_t index) {
    return stations_[centerline_.closed ? (index % Count() + Count()) % Count()
                                        : std::clamp<std::ptrdiff_t>(index, 0, Count() - 1)];
  }

  void Centre(bool measured) {
    std::vector<Vec3> points;
    std::vector<double> weights;
    for (const Station& station : stations_) {
      points.push_back(measured ? Lerp(station.walls[0], station.walls[1], 0.5)
                                : station.ground.point);
      weights.push_back(!measured || station.walled[0] || station.walled[1] ? 1 : 1e-6);
    }
    // The edges of a square or a lay-by must not lure the middles off the centreline.
    std::vector<Vec3> wanted = points;
    for (int tries = 0, strays = 1; tries < 4 && strays > 0; ++tries) {
      points = SmoothCurve(wanted, weights, centerline_.closed);
      strays = 0;
      for (std::ptrdiff_t i = 0; i < Count(); ++i) {
        if (Distance(points[i], stations_[i].on_centerline) < 0.9 * stations_[i].clearance_m)
          continue;
        wanted[i] = stations_[i].on_centerline;
        weights[i] = 1;
        ++strays;
      }
    }
    for (std::ptrdiff_t i = 0; i < Count(); ++i) {
      SurfacePoint& ground = stations_[i].ground;
      ground = surface_.At(ground, points[i]).value_or(SurfacePoint{points[i], ground.normal});
    }
    for (std::ptrdiff_t i = 0; i < Count(); ++i)
      stations_[i].look = DirectionOr(At(i + 1).ground.point - At(i - 1).ground.point, kLook);
  }

  void Measure(Station& station) const {
    const double reach_m = 1.75 * station.clearance_m;  // A wall that is further is another road's.
    const std::optional<SurfacePoint> ground = surface_.At(station.ground, station.ground.point);
    for (const int side : {0, 1}) {
      const std::optional<SurfacePoint> edge =
          ground ? surface_.EdgeFrom(*ground, station.Right() * kSideSigns[side], reach_m)
                 : std::nullopt;
      station.walled[side] = edge.has_value();
      station.walls[side] = edge ? edge->point : station.ground.point;
      station.reaches_m[side] =
          edge ? Length(Horizontal(edge->point - station.ground.point)) : reach_m;
    }
  }

  // Where another road joins, the surface is too wide for a while, and the edge on its side is no
  // wall.
  void OpenWallAtSideRoad(const TracedCenterline::SideRoad& side_road) {
    constexpr std::ptrdiff_t kReach = 40 * kSectionsInWidth;
    const std::ptrdiff_t at = vertex_stations_[side_road.vertex];
    std::array<double, 2> usual_m{};
    for (const int direction : {0, 1}) {
      std::vector<double> widths_m;
      widths_m.reserve(kReach);
      for (std::ptrdiff_t i = 0; i < kReach; ++i)
        widths_m.push_back(At(at + (direction == 0 ? -i : i)).WidthM());
      usual_m[direction] = Median(std::move(widths_m));
    }
    const double most_m = 1.02 * std::ranges::max(usual_m);
    const int side = Dot(side_road.along - At(at).ground.point, At(at).Right()) > 0 ? 1 : 0;
    for (const int direction : {-1, 1}) {
      for (std::ptrdiff_t i = 0; i < kReach / 2; ++i) {
        Station& station = At(at + direction * i);
        if (station.WidthM() > most_m) {
          station.walled[side] = false;
        } else if (i > 2 * kSectionsInWidth) {
          break;
        }
      }
    }
  }

  // Gives walls to the stations that lack one, by the widths before and after them.
  void FillMissingWalls() {
    std::vector<std::ptrdiff_t> walled;
    for (std::ptrdiff_t i = 0; i < Count(); ++i) {
      if (stations_[i].IsWalled()) walled.push_back(i);
    }
    for (std::ptrdiff_t i = 0; i < Count(); ++i) {
      Station& station = stations_[i];
      if (station.IsWalled()) continue;
      double width_m = surface_.width_m();
      if (!walled.empty()) {
        const auto next = std::ranges::lower_bound(walled, i);
        const std::ptrdiff_t to = next != walled.end() ? *next
                                  : centerline_.closed ? walled.front() + Count()
                                                       : walled.back();
        const std::ptrdiff_t from = next != walled.begin() ? next[-1]
                                    : centerline_.closed   ? walled.back() - Count()
                                                           : to;
        width_m = std::lerp(At(from).WidthM(), At(to).WidthM(),
                            static_cast<double>(i - from) /
                                static_cast<double>(std::max<std::ptrdiff_t>(1, to - from)));
      }
      for (const int side : {0, 1}) {
        if (station.walled[side]) continue;
        const double wanted_m =
            station.walled[1 - side] ? width_m - station.reaches_m[1 - side] : width_m / 2;
        const Vec3 wall =
            station.ground.point +
            station.Right() * (kSideSigns[side] *
                               std::min(std::max(wanted_m, width_m / 8), station.reaches_m[side]));
        station.walls[side] =
            surface_.WalkTo(station.ground, wall).value_or(SurfacePoint{wall}).point;
      }
    }
  }

  // A section that runs along a crack loses its way before the edge.
  void DropNotches() {
    const auto width_m = [&](std::ptrdiff_t at) {
      return Distance(At(at).walls[0], At(at).walls[1]);
    };
    std::vector<Station> kept;
    for (std::ptrdiff_t i = 0; i < Count(); ++i) {
      const auto beside_m = [&](int direction) {
        return std::max(width_m(i + direction), width_m(i + 2 * direction));
      };
      if (width_m(i) >= 0.99 * std::min(beside_m(-1), beside_m(1))) kept.push_back(stations_[i]);
    }
    stations_ = std::move(kept);
  }

  // Where the edge steps out, the wall follows it gradually, or the line of middles would jump.
  void Taper(int side) {
    constexpr double kSteepest = 0.3;
    for (const int direction : {1, -1}) {
      double allowed_m = kInfinity;
      for (std::ptrdiff_t i = 0; i < Count() * (centerline_.closed ? 2 : 1); ++i) {
        const std::ptrdiff_t at = direction > 0 ? i : Count() - 1 - i;
        const SurfacePoint& ground = At(at).ground;
        Vec3& wall = At(at).walls[side];
        allowed_m += kSteepest * step_m_;
        const double reach_m = Distance(ground.point, wall);
        if (reach_m > allowed_m) {
          wall = Lerp(ground.point, wall, allowed_m / reach_m);
          wall = surface_.WalkTo(ground, wall).value_or(SurfacePoint{wall}).point;
        }
        allowed_m = std::min(allowed_m, reach_m);
      }
    }
  }

  // The stations beyond an end, in ever shorter steps, for as long as the road keeps its width.
  std::vector<Station> ExtendToRoadEnd(Station last, double direction) const {
    std::vector<Station> run;
    for (double step_m = step_m_; step_m > step_m_ / 16 && run.size() < 5 * kSectionsInWidth;) {
      Station next = last;
      // In short strides, so as not to step over the gap that ended the flood fill.
      std::optional<SurfacePoint> ground = last.ground;
      for (int stride = 1; stride <= 16 && ground; ++stride)
        ground = surface_.At(*ground,
                             last.ground.point + last.look * (direction * step_m * stride / 16));
      if (ground) {
        next.ground = *ground;
        Measure(next);
      }
      if (!ground || !next.IsWalled() || std::abs(next.WidthM() - last.WidthM()) > 0.4 * step_m) {
        step_m /= 2;
        continue;
      }
      next.ground =
          surface_.At(next.ground, Lerp(next.walls[0], next.walls[1], 0.5)).value_or(next.ground);
      const Vec3 onward = DirectionOr(next.ground.point - last.ground.point, {}) * direction;
      next.look = DirectionOr(Lerp(last.look, onward, 0.7 * step_m / step_m_), last.look);
      run.push_back(last = next);
    }
    return run;
  }

  const MeshSurface& surface_;
  const TracedCenterline& centerline_;
  double step_m_;
  std::vector<Station> stations_;
  std::vector<std::ptrdiff_t> vertex_stations_;  // By vertex.
};

}  // namespace

absl::StatusOr<std::vector<CrossSection>> Survey(const MeshSurface& surface,
                                                 const TracedCenterline& centerline,
                                                 const ProgressCallback& on_progress) {
  return Surveyor(surface, centerline).Run(on_progress);
}

}  // namespace trackd
