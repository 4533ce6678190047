#include "core/trace/skeleton.h"

#include <queue>

#include "core/base/interruption.h"

namespace trackd {

Skeleton::Skeleton(const RoadTileGrid& tile_grid, const Piece& piece)
    : tile_grid_(tile_grid), piece_(piece), numbers_(piece.size(), -1) {
  std::vector<TileIndex> rim;
  for (TileIndex tile = piece.first; tile < piece.end; ++tile) {
    if (std::ranges::count(tile_grid[tile].neighbours, kNoTile) > 0) rim.push_back(tile);
  }
  clearances_m_ = tile_grid.DistancesM(piece, rim);
  for (double& clearance_m : clearances_m_)
    clearance_m = (clearance_m < kInfinity ? clearance_m : 0) + tile_grid.tile_m() / 2;
  const auto deepest = std::ranges::max_element(clearances_m_);
  const auto source = static_cast<TileIndex>(piece.first + (deepest - clearances_m_.begin()));
  std::vector<double> bands = tile_grid.DistancesM(piece, {&source, 1});
  // The first band spans the road, so that the second is already in parts.
  for (double& band : bands)
    band = std::max(0.0, 1 + (band - 1.2 * *deepest - tile_grid.tile_m() / 2) / (width_m() / 2));
  for (TileIndex seed = 0; seed < piece.size(); ++seed) {
    if (numbers_[seed] < 0 && bands[seed] < kInfinity) AddVertex(seed, bands);
  }
}

void Skeleton::AddVertex(TileIndex seed, std::span<const double> bands) {
  // The vertex is on the tile with most clearance, and of those the nearest to the band's middle.
  const auto merit = [&](TileIndex at) {
    return clearances_m_[at] - tile_grid_.tile_m() * std::abs(std::fmod(bands[at], 1) - 0.5);
  };
  const int number = numbers_[seed] = static_cast<int>(vertices_.size());
  links_.emplace_back();
  TileIndex best = seed;
  for (std::vector<TileIndex> pending = {seed}; !pending.empty();) {
    CheckInterruptionSometimes();
    const TileIndex at = pending.back();
    pending.pop_back();
    if (merit(at) > merit(best)) best = at;
    for (const TileIndex neighbour : tile_grid_[piece_.first + at].neighbours) {
      if (neighbour == kNoTile) continue;
      const TileIndex other = neighbour - piece_.first;
      if (numbers_[other] < 0 && std::floor(bands[other]) == std::floor(bands[at])) {
        numbers_[other] = number;
        pending.push_back(other);
      } else if (numbers_[other] >= 0 && numbers_[other] != number) {
        links_[number].insert(numbers_[other]);
        links_[numbers_[other]].insert(number);
      }
    }
  }
  tiles_.push_back(best);
  vertices_.push_back(VertexAt(best, number));
}

SkeletonVertex Skeleton::VertexAt(TileIndex tile, int number) const {
  return {tile_grid_[piece_.first + tile].ground, 2 * clearances_m_[tile], number};
}

void Skeleton::Unlink(int a, int b) {
  links_[a].erase(b);
  links_[b].erase(a);
}

std::vector<SkeletonVertex> Skeleton::CentralPath(std::span<const int> numbers) const {
  // Dijkstra's search, in which a part that is passed twice has its tiles twice.
  using State = std::pair<int, TileIndex>;  // A place in `numbers`, and a tile.
  using Entry = std::pair<double, State>;
  const State start{0, tiles_[numbers.front()]};
  const State goal{static_cast<int>(numbers.size()) - 1, tiles_[numbers.back()]};
  absl::flat_hash_map<State, Entry> reached = {
      {start, {0, start}}};  // At what cost, and from where.
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> front;
  front.emplace(0, start);
  while (!front.empty() && front.top().second != goal) {
    CheckInterruptionSometimes();
    const double cost = front.top().first;
    const State at = front.top().second;
    front.pop();
    if (cost > reached.at(at).first) continue;
    tile_grid_.ForEachNeighbour(piece_.first + at.second, [&](TileIndex neighbour, double step_m) {
      const TileIndex tile = neighbour - piece_.first;
      const State next{at.first + (numbers_[tile] == numbers[at.first] ? 0 : 1), tile};
      if (next.first > goal.first || numbers_[tile] != numbers[next.first]) return;
      const Entry entry{cost + step_m / clearances_m_[tile], at};
      Entry& known = reached.try_emplace(next, kInfinity, at).first->second;
      if (entry.first >= known.first) return;
      known = entry;
      front.emplace(entry.first, next);
    });
  }
  std::vector<SkeletonVertex> vertices;
  int skipped = 0;
  for (State at = goal; at != start; at = reached.at(at).second) {
    if (skipped++ % 3 == 0) vertices.push_back(VertexAt(at.second, at.first));
  }
  vertices.push_back(VertexAt(start.second, 0));
  std::ranges::reverse(vertices);
  return vertices;
}

}  // namespace trackd
