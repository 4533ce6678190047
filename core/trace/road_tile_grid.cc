#include "core/trace/road_tile_grid.h"

#include <queue>

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/trace/probing/trace_size.h"

namespace trackd {

TileIndex RoadTileGrid::TileAt(const SurfacePoint& ground) {
  const Vec3& point = ground.point;
  TileIndex& top =
      stacks_
          .try_emplace({std::llround(point.x / tile_m_), std::llround(point.z / tile_m_)}, kNoTile)
          .first->second;
  for (TileIndex index = top; index != kNoTile; index = tiles_[index].stacked) {
    if (std::abs(tiles_[index].ground.point.y - point.y) < tile_m_ / 2) return index;
  }
  tiles_.push_back({.ground = ground, .stacked = top});
  return top = static_cast<TileIndex>(tiles_.size() - 1);
}

absl::StatusOr<Piece> RoadTileGrid::FloodFill(const SurfacePoint& seed,
                                              const ProgressCallback& on_progress) {
  const auto first = static_cast<TileIndex>(tiles_.size());
  const Vec3 corner =
      Vec3{std::floor(seed.point.x / tile_m_), 0, std::floor(seed.point.z / tile_m_)} * tile_m_;
  for (const Vec3& offset : {Vec3{}, kRight, kLook, kRight + kLook}) {
    const std::optional<SurfacePoint> ground = surface_.WalkTo(seed, corner + offset * tile_m_);
    if (!ground) continue;
    const TileIndex tile = TileAt(*ground);
    if (tile < first) return *std::ranges::upper_bound(pieces_, tile, {}, &Piece::end);
    break;
  }
  return Spread(first, on_progress);
}

absl::StatusOr<Piece> RoadTileGrid::Refill(const ProgressCallback& on_progress) {
  const TileIndex first = pieces_.back().first;
  pieces_.pop_back();
  return Spread(first, on_progress);
}

absl::StatusOr<Piece> RoadTileGrid::Spread(TileIndex first, const ProgressCallback& on_progress) {
  // CheckTraceSize() has measured the surface, but only roughly, and from above.
  constexpr auto kMaxTiles =
      static_cast<size_t>(1.1 * kMaxTracedWidths * kTilesInWidth * kTilesInWidth);
  constexpr std::array<Vec3, 4> kSides = {{{1, 0, 0}, {0, 0, 1}, {-1, 0, 0}, {0, 0, -1}}};
  for (TileIndex index = first; std::cmp_less(index, tiles_.size()); ++index) {
    if (index % 4096 == 0) RETURN_IF_ERROR(on_progress(static_cast<double>(tiles_.size())));
    if (tiles_.size() > kMaxTiles) return TooLargeToTrace(surface_.width_m());
    for (int side = 0; side < 4; ++side) {
      if (tiles_[index].neighbours[side] != kNoTile) continue;
      const SurfacePoint from = tiles_[index].ground;
      const std::optional<SurfacePoint> ground =
          surface_.WalkTo(from, from.point + kSides[side] * tile_m_);
      const TileIndex other = ground ? TileAt(*ground) : kNoTile;
      // A ledge may let a walk through one way only, and so into an earlier piece.
      if (other < first || tiles_[other].neighbours[(side + 2) % 4] != kNoTile) continue;
      tiles_[index].neighbours[side] = other;
      tiles_[other].neighbours[(side + 2) % 4] = index;
    }
  }
  return pieces_.emplace_back(Piece{first, static_cast<TileIndex>(tiles_.size())});
}

std::vector<double> RoadTileGrid::DistancesM(const Piece& piece,
                                             std::span<const TileIndex> sources) const {
  using Entry = std::pair<double, TileIndex>;
  std::vector<double> distances_m(piece.size(), kInfinity);
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> front;
  const auto reach = [&](TileIndex tile, double distance_m) {
    if (distance_m >= distances_m[tile - piece.first]) return;
    distances_m[tile - piece.first] = distance_m;
    front.emplace(distance_m, tile);
  };
  for (const TileIndex source : sources) reach(source, 0);
  while (!front.empty()) {
    CheckInterruptionSometimes();
    const Entry entry = front.top();
    front.pop();
    if (entry.first > distances_m[entry.second - piece.first]) continue;
    ForEachNeighbour(entry.second,
                     [&](TileIndex other, double step_m) { reach(other, entry.first + step_m); });
  }
  return distances_m;
}

}  // namespace trackd
