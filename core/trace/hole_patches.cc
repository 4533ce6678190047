#include "core/trace/hole_patches.h"

#include <map>
#include <numbers>

#include "core/base/interruption.h"

namespace trackd {
namespace {

// The tiles round a void, in order. Each is linked to the next.
using Rim = std::vector<SurfacePoint>;

// Whether the rim has the void inside it, and that is narrower than the road.
bool SurroundsNarrowVoid(const Rim& rim, double tile_m) {
  double area_m2 = 0;
  for (size_t i = 2; i < rim.size(); ++i)
    area_m2 -= Cross(rim[i - 1].point - rim[0].point, rim[i].point - rim[0].point).y / 2;
  // A strip's area is its width times half of its perimeter.
  const double half_perimeter_m = static_cast<double>(rim.size()) * tile_m / 2;
  return area_m2 > tile_m * tile_m / 2 &&
         area_m2 < half_perimeter_m * tile_m * RoadTileGrid::kTilesInWidth;
}

// A walk along the links that always takes the first turn to one side goes round one square of
// tiles, or round a void, or round the outside.
std::vector<Rim> RimsOf(const RoadTileGrid& tile_grid, const Piece& piece) {
  std::vector<Rim> rims;
  std::vector<std::array<bool, 4>> walked(piece.size());
  Rim rim;
  for (TileIndex start = piece.first; start < piece.end; ++start) {
    for (int first_side = 0; first_side < 4; ++first_side) {
      if (tile_grid[start].neighbours[first_side] == kNoTile) continue;
      rim.clear();
      TileIndex tile = start;
      for (int side = first_side; !std::exchange(walked[tile - piece.first][side], true);) {
        CheckInterruptionSometimes();
        rim.push_back(tile_grid[tile].ground);
        tile = tile_grid[tile].neighbours[side];
        side = (side + 1) % 4;
        while (tile_grid[tile].neighbours[side] == kNoTile) side = (side + 3) % 4;
      }
      if (rim.size() > 4 && SurroundsNarrowVoid(rim, tile_grid.tile_m())) rims.push_back(rim);
    }
  }
  return rims;
}

// The road at the middle of each square inside a rim. It runs straight from rim to rim, along X or
// along Z, whichever way is shorter.
std::vector<SurfacePoint> SquaresInside(const Rim& rim, double tile_m) {
  std::map<Patches::Square, std::pair<double, SurfacePoint>> squares;  // With the way's length.
  for (const auto& [along, across] : {std::pair(&Vec3::x, &Vec3::z), {&Vec3::z, &Vec3::x}}) {
    std::map<std::int64_t, std::vector<SurfacePoint>> crossings;  // By row of squares.
    for (size_t i = 0; i < rim.size(); ++i) {
      const Vec3& next = rim[(i + 1) % rim.size()].point;
      if (std::abs(next.*across - rim[i].point.*across) < tile_m / 2) continue;
      const Vec3 middle = Lerp(rim[i].point, next, 0.5);
      crossings[std::llround(std::floor(middle.*across / tile_m))].push_back(
          {middle, rim[i].normal});
    }
    for (auto& [row, ends] : crossings) {
      std::ranges::sort(ends, {},
                        [way = along](const SurfacePoint& end) { return end.point.*way; });
      for (size_t i = 0; i + 1 < ends.size(); i += 2) {
        const double count = std::round((ends[i + 1].point.*along - ends[i].point.*along) / tile_m);
        for (int k = 0; k < count; ++k) {
          CheckInterruptionSometimes();
          const double share = (k + 0.5) / count;
          const SurfacePoint ground{
              Lerp(ends[i].point, ends[i + 1].point, share),
              DirectionOr(Lerp(ends[i].normal, ends[i + 1].normal, share), kUp)};
          auto& known = squares.try_emplace(Patches::SquareOf(ground.point, tile_m), count, ground)
                            .first->second;
          if (count < known.first) known = {count, ground};
        }
      }
    }
  }
  std::vector<SurfacePoint> middles;
  middles.reserve(squares.size());
  for (const auto& [square, known] : squares) middles.push_back(known.second);
  return middles;
}

// Whether some way across the surface through `ground` is no longer than `most_m`.
bool IsNoWiderThan(const MeshSurface& surface, const SurfacePoint& ground, double most_m) {
  constexpr int kDirections = 12;
  for (int k = 0; k < kDirections; ++k) {
    const double angle_rad = std::numbers::pi * k / kDirections;
    const Vec3 direction{std::sin(angle_rad), 0, std::cos(angle_rad)};
    const std::optional<SurfacePoint> one = surface.EdgeFrom(ground, direction, most_m);
    if (one && surface.EdgeFrom(ground, -direction,
                                most_m - Length(Horizontal(one->point - ground.point))))
      return true;
  }
  return false;
}

// The void of these squares must be patched already.
bool IsHole(const MeshSurface& surface, std::span<const SurfacePoint> squares) {
  Box bounds;
  for (const SurfacePoint& square : squares) bounds.Add(square.point);
  // Two roads side by side are twice as wide as one. A pit lane is narrower, but it is long.
  const bool is_short = Distance(bounds.low, bounds.high) < 3 * surface.width_m();
  const double most_m = (is_short ? 1.8 : 1.25) * surface.width_m();
  const size_t tries = std::min<size_t>(9, 1 + squares.size() / 16);
  size_t narrow = 0;
  for (size_t i = 0; i < tries; ++i) {
    const SurfacePoint& square = squares[(2 * i + 1) * squares.size() / (2 * tries)];
    narrow += IsNoWiderThan(surface, square, most_m) ? 1 : 0;
  }
  return 2 * narrow > tries;
}

}  // namespace

bool PatchHoles(const RoadTileGrid& tile_grid, const Piece& piece, const MeshSurface& surface,
                Patches& patches) {
  // All are patched first, as one void may lie beside another.
  std::vector<std::vector<SurfacePoint>> voids;
  for (const Rim& rim : RimsOf(tile_grid, piece)) {
    std::vector<SurfacePoint> squares = SquaresInside(rim, tile_grid.tile_m());
    for (const SurfacePoint& square : squares) patches.Add(square);
    if (!squares.empty()) voids.push_back(std::move(squares));
  }
  const size_t holes =
      std::erase_if(voids, [&](const auto& squares) { return IsHole(surface, squares); });
  for (const std::vector<SurfacePoint>& squares : voids) {
    for (const SurfacePoint& square : squares) patches.Remove(square);
  }
  return holes > 0;
}

}  // namespace trackd
