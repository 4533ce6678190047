#include "core/trace/tracer.h"

#include <set>

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/geometry/checks.h"
#include "core/numerics/median.h"
#include "core/trace/hole_patches.h"
#include "core/trace/probing/trace_size.h"
#include "core/trace/spacing.h"
#include "core/world/world.h"

namespace trackd {
namespace {

std::string Describe(const Vec3& point) {
  // Adding zero drops the sign of a negative zero.
  const auto tidy = [](double value) { return std::round(value * 100) / 100 + 0.0; };
  return fmt::format("{},{},{}", tidy(point.x), tidy(point.y), tidy(point.z));
}

absl::Status CheckOptions(const TraceOptions& options) {
  RETURN_IF_ERROR(CheckPoint("start", options.start.value_or(Vec3{})));
  RETURN_IF_ERROR(CheckPoint("direction", options.direction.value_or(kLook)));
  if (Horizontal(options.direction.value_or(kLook)) == Vec3{})
    return Invalid("direction is {}; it must point along the ground", Describe(*options.direction));
  RETURN_IF_ERROR(CheckRange("max_gap_m", options.max_gap_m.value_or(0), 0, kMaxCoordinateM));
  return CheckPositive("spacing_m", options.spacing_m.value_or(1));
}

size_t MiddleOfLongestStraight(const std::vector<CrossSection>& sections) {
  constexpr double kCosineOf3Degrees = 0.9986;
  const size_t count = sections.size();
  size_t best = 0;
  size_t longest = 0;
  for (size_t first = 0, end = 0; first < count; ++first) {
    end = std::max(end, first);
    while (end < first + count &&
           Dot(DirectionOr(Horizontal(sections[first].look), {}),
               DirectionOr(Horizontal(sections[end % count].look), {})) > kCosineOf3Degrees)
      ++end;
    if (end - first <= longest) continue;
    longest = end - first;
    best = (first + longest / 2) % count;
  }
  return best;
}

void TurnRound(std::vector<CrossSection>& sections) {
  std::ranges::reverse(sections);
  for (CrossSection& section : sections)
    section = {section.middle, -section.look, {section.walls[1], section.walls[0]}};
}

// Puts the sections in driving order, and a loop's start first.
void Orient(const TraceOptions& options, bool closed, std::vector<CrossSection>& sections) {
  const Vec3 wanted = options.start.value_or(sections[MiddleOfLongestStraight(sections)].middle);
  const auto start = [&] {
    return std::ranges::min_element(sections, {}, [&](const CrossSection& section) {
      return Distance(section.middle, wanted);
    });
  };
  double clockwise = 0;
  for (size_t i = 2; i < sections.size(); ++i)
    clockwise +=
        Cross(sections[i - 1].middle - sections[0].middle, sections[i].middle - sections[0].middle)
            .y;
  if ((options.direction ? Dot(Horizontal(*options.direction), start()->look) : clockwise) < 0)
    TurnRound(sections);
  if (closed) std::rotate(sections.begin(), start(), sections.end());
}

// By length, not by count. There must be two interfaces.
double MedianWidthM(const std::vector<Interface>& interfaces) {
  std::vector<std::pair<double, double>> steps;
  double left_m = 0;
  for (size_t i = 1; i < interfaces.size(); ++i) {
    steps.emplace_back((interfaces[i - 1].width_m + interfaces[i].width_m) / 2,
                       Distance(interfaces[i - 1].position, interfaces[i].position));
    left_m += steps.back().second / 2;
  }
  std::ranges::sort(steps);
  auto step = steps.begin();
  for (; step + 1 != steps.end() && left_m > step->second; ++step) left_m -= step->second;
  return step->first;
}

Track TrackOf(std::vector<Interface> interfaces, bool closed) {
  Track track;
  const PathId path = track.NewPathId();
  track.PutPath({.id = path, .name = "main", .closed = closed});
  InterfaceId previous = kNoInterface;
  for (Interface& iface : interfaces) {
    iface.id = track.NewInterfaceId();
    const InterfaceId after = std::exchange(previous, iface.id);
    track.Insert(path, after, std::move(iface));
  }
  return track;
}

// A road, as far as one piece of surface goes.
struct TracedPart {
  std::vector<CrossSection> sections;
  bool closed = false;
  std::vector<TraceWarning> warnings;
};

class Tracer {
 public:
  Tracer(const World& world, const TraceOptions& options, double width_m,
         const ProgressCallback& on_progress)
      : world_(world),
        options_(options),
        on_progress_(on_progress),
        patches_(width_m / RoadTileGrid::kTilesInWidth),
        surface_(world, options.layers, width_m, &patches_),
        tile_grid_(surface_) {}

  absl::StatusOr<Traced> Run(std::span<const SurfacePoint> seeds) {
    std::optional<SurfacePoint> start;
    if (options_.start) {
      const std::optional<SnapHit> hit = world_.Snap(*options_.start, {options_.layers});
      if (hit) start = surface_.At({hit->position}, hit->position);
      if (!start)
        return Error(reason::kNoRoad, "there is no road above or below the start, {}",
                     Describe(*options_.start));
      options_.start = start->point;
      seeds = {&*start, 1};
    }
    RETURN_IF_ERROR(CheckTraceSize(world_, options_.layers, surface_.width_m(), options_.start));
    ASSIGN_OR_RETURN(const std::vector<Piece> pieces, FindPieces(seeds));
    ASSIGN_OR_RETURN(road_, Follow(pieces[0], options_.start, PartOf(on_progress_, 0.3, 0.95)));
    if (!IsLongEnough()) {
      return Error(reason::kNoRoad,
                   "the surface at {} is hardly longer than it is wide, and so no road; put the "
                   "road on a layer of its own",
                   Describe(pieces[0].size() > 0 ? PointOn(pieces[0]) : seeds[0].point));
    }
    for (int end = 0; end < 2 && !road_.closed; ++end) {
      RETURN_IF_ERROR(ExtendOverGaps());
      TurnRound(road_.sections);
    }
    Orient(options_, road_.closed, road_.sections);

    Traced traced{.notes = NotesOn(pieces)};
    if (!road_.closed)
      traced.warnings = {EndAt(road_.sections.front(), -1), EndAt(road_.sections.back(), 1)};
    traced.warnings.insert(traced.warnings.end(), road_.warnings.begin(), road_.warnings.end());
    const double spacing_m = options_.spacing_m.value_or(MedianSectionWidthM());
    ASSIGN_OR_RETURN(std::vector<Interface> interfaces,
                     PlaceInterfaces(std::move(road_.sections), road_.closed, spacing_m,
                                     options_.max_interfaces));
    traced.median_width_m = MedianWidthM(interfaces);
    traced.track = TrackOf(std::move(interfaces), road_.closed);
    return traced;
  }

 private:
  Vec3 PointOn(const Piece& piece) const { return tile_grid_[piece.first].ground.point; }

  double MedianSectionWidthM() const {
    std::vector<double> widths_m;
    widths_m.reserve(road_.sections.size());
    for (const CrossSection& section : road_.sections) widths_m.push_back(section.WidthM());
    return Median(std::move(widths_m));
  }

  bool IsLongEnough() const {
    double length_m = 0;
    for (size_t i = 1; i < road_.sections.size(); ++i)
      length_m += Distance(road_.sections[i - 1].middle, road_.sections[i].middle);
    return length_m > 0 && length_m > 1.8 * MedianSectionWidthM();
  }

  absl::StatusOr<Piece> FloodFill(const SurfacePoint& seed) {
    // How much there is, is not known until it is filled.
    const auto on_tiles = [&](double tiles) { return on_progress_(0.3 * tiles / (tiles + 1e5)); };
    const TileIndex known = tile_grid_.size();
    ASSIGN_OR_RETURN(const Piece piece, tile_grid_.FloodFill(seed, on_tiles));
    if (piece.first < known || !PatchHoles(tile_grid_, piece, surface_, patches_)) return piece;
    return tile_grid_.Refill(on_tiles);
  }

  // Whether there is surface above most of it, as there is above the underside of a slab.
  bool IsCovered(const Piece& piece) const {
    constexpr int kTiles = 16;
    int covered = 0;
    for (int i = 0; i < kTiles && piece.size() > 0; ++i) {
      const Vec3& point = tile_grid_[piece.first + piece.size() / kTiles * i].ground.point;
      const std::optional<SnapHit> top = world_.Snap(point, {options_.layers, SnapMode::kTop});
      covered += top && top->position.y > point.y + tile_grid_.tile_m() / 2 ? 1 : 0;
    }
    return covered > kTiles * 3 / 4;
  }

  // The largest first.
  absl::StatusOr<std::vector<Piece>> FindPieces(std::span<const SurfacePoint> seeds) {
    std::vector<Piece> pieces;
    for (const SurfacePoint& seed : seeds) {
      ASSIGN_OR_RETURN(const Piece piece, FloodFill(seed));
      if (pieces.empty() || piece.first >= pieces.back().end) pieces.push_back(piece);
    }
    const auto is_covered = [&](const Piece& piece) { return IsCovered(piece); };
    if (!std::ranges::all_of(pieces, is_covered)) std::erase_if(pieces, is_covered);
    std::ranges::sort(pieces, {},
                      [](const Piece& piece) { return std::pair(-piece.size(), piece.first); });
    return pieces;
  }

  absl::StatusOr<TracedPart> Follow(const Piece& piece, const std::optional<Vec3>& through,
                                    const ProgressCallback& on_progress) {
    if (piece.size() == 0 || !followed_.insert(piece.first).second) return TracedPart();
    Skeleton skeleton(tile_grid_, piece);
    const RoadMap map = MapOf(skeleton);
    if (map.segments.empty()) return TracedPart();
    const TracedCenterline centerline = ChooseCenterline(skeleton, map, through);
    TracedPart part{.closed = centerline.closed};
    ASSIGN_OR_RETURN(part.sections, Survey(surface_, centerline, on_progress));
    for (const TracedCenterline::SideRoad& side_road : centerline.side_roads) {
      // A shallow fork's sliver of a gap may open and close more than once.
      const auto is_beside = [&](const TraceWarning& warning) {
        return Distance(warning.position, side_road.along) < 1.5 * surface_.width_m();
      };
      if (side_road.is_taken || std::ranges::any_of(part.warnings, is_beside)) continue;
      part.warnings.push_back(
          {TraceWarning::Kind::kFork, side_road.along,
           fmt::format("the road forks; the arm at {} was not taken", Describe(side_road.along))});
    }
    return part;
  }

  struct Gap {
    Vec3 near_side;
    SurfacePoint far_side;
  };

  // The first break in the road beyond an end, if there is more road after it.
  std::optional<Gap> GapBeyond(const CrossSection& section, double direction) const {
    const double stride_m = surface_.width_m() / 100;
    const double strides = std::min(1e5, 500 + options_.max_gap_m.value_or(0) / stride_m);
    SurfacePoint last{section.middle};
    bool has_left = false;
    for (int stride = 1; stride <= strides; ++stride) {
      const Vec3 place = section.middle + section.look * (direction * stride * stride_m);
      const std::optional<SurfacePoint> next = has_left ? std::nullopt : surface_.At(last, place);
      has_left = !next;
      last = next.value_or(last);
      const auto hit =
          has_left ? world_.Snap(place, {options_.layers, SnapMode::kNearest, section.WidthM() / 2})
                   : std::nullopt;
      if (const auto far_side = hit ? surface_.At({hit->position}, hit->position) : std::nullopt)
        return Gap{last.point, *far_side};
    }
    return std::nullopt;
  }

  // Goes on from the road's last section, over each gap that is short enough.
  absl::Status ExtendOverGaps() {
    while (const std::optional<Gap> gap = GapBeyond(road_.sections.back(), 1)) {
      const double gap_m = Distance(gap->near_side, gap->far_side.point);
      if (gap_m > options_.max_gap_m.value_or(surface_.width_m() / 10)) break;
      const auto begins_there = [&](const std::vector<CrossSection>& sections) {
        return !sections.empty() &&
               Distance(sections[0].middle, gap->far_side.point) < sections[0].WidthM() &&
               Dot(sections[0].look, road_.sections.back().look) > 0.5;
      };
      TracedPart next;
      road_.closed = begins_there(road_.sections);
      if (!road_.closed) {
        ASSIGN_OR_RETURN(const Piece piece, FloodFill(gap->far_side));
        ASSIGN_OR_RETURN(next,
                         Follow(piece, gap->far_side.point, PartOf(on_progress_, 0.95, 0.95)));
        if (!begins_there(next.sections)) TurnRound(next.sections);
        if (next.closed || !begins_there(next.sections)) break;
      }
      road_.warnings.push_back({TraceWarning::Kind::kGap, gap->near_side,
                                fmt::format("the track crosses a gap of {:.2g} m at {}", gap_m,
                                            Describe(gap->near_side))});
      if (road_.closed) break;
      road_.sections.insert(road_.sections.end(), next.sections.begin(), next.sections.end());
      road_.warnings.insert(road_.warnings.end(), next.warnings.begin(), next.warnings.end());
    }
    return absl::OkStatus();
  }

  TraceWarning EndAt(const CrossSection& section, double direction) const {
    TraceWarning warning{TraceWarning::Kind::kEnd, section.middle,
                         fmt::format("the road ends at {}", Describe(section.middle))};
    if (const std::optional<Gap> gap = GapBeyond(section, direction)) {
      warning.message += fmt::format("; there is more after a gap of {:.3g} m",
                                     Distance(gap->near_side, gap->far_side.point));
    }
    return warning;
  }

  std::vector<std::string> NotesOn(std::vector<Piece> pieces) const {
    const TileIndex least = std::max(pieces[0].size() / 100,
                                     2 * RoadTileGrid::kTilesInWidth * RoadTileGrid::kTilesInWidth);
    std::erase_if(pieces, [&](const Piece& piece) {
      return piece.size() < least || followed_.contains(piece.first);
    });
    if (pieces.empty()) return {};
    return {fmt::format(
        "{} not joined to this road; to trace {}, start at {}",
        pieces.size() > 1 ? fmt::format("{} other pieces are", pieces.size()) : "another piece is",
        pieces.size() > 1 ? "the largest" : "it", Describe(PointOn(pieces[0])))};
  }

  const World& world_;
  TraceOptions options_;
  const ProgressCallback& on_progress_;
  Patches patches_;
  MeshSurface surface_;
  RoadTileGrid tile_grid_;
  std::set<TileIndex> followed_;  // The pieces' first tiles.
  TracedPart road_;
};

absl::Status AddTracedSurfaces(const World& world, const TraceOptions& options,
                               const ProgressCallback& on_progress, Traced& traced) {
  SurfaceOptions wanted{.layers = options.surfaces, .max_interfaces = options.max_interfaces};
  wanted.layers.road = options.layers;
  absl::StatusOr<TracedSurfaces> found =
      TraceSurfaces(world, Road(traced.track), wanted, on_progress);
  // The road itself is still of use, and is all that was asked for.
  if (wanted.layers.empty() && ReasonOf(found.status()) == reason::kLimitExceeded.name) {
    traced.notes.push_back("warning: no holes were marked, as " + MessageOf(found.status()));
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(found.status());
  traced.track = std::move(found->track);
  traced.surfaces = std::move(found->summary);
  traced.notes.insert(traced.notes.end(), found->notes.begin(), found->notes.end());
  for (const TracedHole& hole : traced.surfaces.holes) {
    traced.warnings.push_back(
        {TraceWarning::Kind::kGap, hole.position,
         fmt::format("{} at {}, which is marked as a hole",
                     hole.is_bare ? "there is no surface under the track"
                                  : "the track has another layer than the road's under it",
                     Describe(hole.position))});
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Traced> Trace(const World& world, const TraceOptions& options,
                             const ProgressCallback& on_progress) {
  RETURN_IF_ERROR(CheckOptions(options));
  if (world.meshes().empty())
    return Error(reason::kNoRoad, "the session has no mesh; add one first");
  const std::vector<SurfacePoint> seeds = SampleSurface(world, options.layers, 2048);
  if (seeds.empty()) {
    return Error(
        reason::kNoRoad,
        "there is no level face; list the mesh's objects for their layers, and check its frame");
  }
  const ProgressCallback on_road = PartOf(on_progress, 0, 0.8);
  ASSIGN_OR_RETURN(
      Traced traced,
      Tracer(world, options, TypicalWidthM(world, options.layers, seeds), on_road).Run(seeds));
  RETURN_IF_ERROR(AddTracedSurfaces(world, options, PartOf(on_progress, 0.8, 1), traced));
  return traced;
}

absl::Status CheckTraceStillFits(const Workspace& then, const Workspace& now) {
  if (now.track == then.track && now.meshes == then.meshes) return absl::OkStatus();
  return Error(reason::kConflict, "{} was changed while the road was traced; run it again",
               now.meshes == then.meshes ? "the track" : "a mesh");
}

}  // namespace trackd
