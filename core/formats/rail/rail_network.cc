#include "core/formats/rail/rail_network.h"

#include <algorithm>

#include "core/base/errors.h"

namespace trackd {
namespace {

using Index = RailRun::Index;
using Runs = std::vector<RailRun>;

void AddRuns(GridPlace place, const RailTile& tile, Runs& runs) {
  const auto add_rail = [&](TileSide one, TileSide other) {
    const auto first = static_cast<Index>(runs.size());
    runs.push_back({.place = place, .tile = &tile, .entry = one, .exit = other, .back = first + 1});
    runs.push_back({.place = place, .tile = &tile, .entry = other, .exit = one, .back = first});
    return first;
  };
  const TileSides& sides = tile.sides;
  const Index straight = add_rail(sides[0], sides.size() > 1 ? sides[1] : TileSide::kMiddle);
  if (tile.kind == TileKind::kCrossing) add_rail(sides[2], sides[3]);
  if (tile.kind != TileKind::kSwitch) return;
  const Index diverging = add_rail(sides[0], sides[2]);
  for (const Index route : {0, 1}) {
    runs[straight + route].other_arm = diverging + route;
    runs[diverging + route].other_arm = straight + route;
    runs[diverging + route].diverges = true;
    runs[straight + route].from_toe = runs[diverging + route].from_toe = route == 0;
  }
}

// A switch's straight arm comes before its other, and so is the one that is found at the toe.
std::optional<Index> Entering(const Runs& runs, GridPlace place, TileSide side) {
  for (auto run = std::ranges::lower_bound(runs, place, {}, &RailRun::place);
       run != runs.end() && run->place == place; ++run) {
    if (run->entry == side) return static_cast<Index>(run - runs.begin());
  }
  return std::nullopt;
}

absl::Status LinkRuns(Runs& runs) {
  PlaceFaults faults;
  for (RailRun& run : runs) {
    if (run.exit == TileSide::kMiddle) continue;
    run.next = Entering(runs, Beside(run.place, run.exit), Opposite(run.exit));
    const bool toe_again = run.diverges && !run.from_toe;
    if (!run.next && !toe_again)
      faults.Add(run.place, fmt::format("a loose end at the {} of the {}", InWords(run.exit),
                                        InWords(run.tile->kind)));
  }
  return faults.status();
}

absl::InlinedVector<Index, 4> Successors(const Runs& runs, Index index) {
  const std::optional<Index> next = runs[index].next;
  if (!next) return {};
  const RailRun& run = runs[*next];
  if (run.from_toe && run.other_arm) return {*next, *run.other_arm};
  return {*next};
}

bool LeavesSpawn(const RailRun& run) {
  return run.entry == TileSide::kMiddle && Spawns(run.tile->kind);
}

// All runs that are joined to `first` head to tail, and are not yet laid, become laid.
std::vector<Index> LayFrom(Index first, Runs& runs) {
  std::vector<Index> network = {first};
  runs[first].laid = true;
  for (size_t i = 0; i < network.size(); ++i) {
    auto neighbours = Successors(runs, network[i]);
    for (const Index before : Successors(runs, runs[network[i]].back))
      neighbours.push_back(runs[before].back);
    for (const Index neighbour : neighbours) {
      if (!std::exchange(runs[neighbour].laid, true)) network.push_back(neighbour);
    }
  }
  return network;
}

void Orient(Runs& runs) {
  for (Index first = 0; first < runs.size(); ++first) {
    if (runs[first].laid || runs[runs[first].back].laid) continue;
    const std::vector<Index> network = LayFrom(first, runs);
    if (runs[runs[first].back].laid) continue;
    // Spawns decide, and sinks break a tie.
    std::pair<int, int> votes;
    for (const Index index : network) {
      const RailRun& run = runs[index];
      const int outwards = run.entry == TileSide::kMiddle ? 1 : -1;
      if (Spawns(run.tile->kind)) votes.first += outwards;
      if (Sinks(run.tile->kind)) votes.second -= outwards;
    }
    if (votes >= std::pair(0, 0)) continue;
    for (const Index index : network) std::swap(runs[index].laid, runs[runs[index].back].laid);
  }
}

void MarkReached(Runs& runs) {
  std::vector<Index> pending;
  for (Index index = 0; index < runs.size(); ++index) {
    if (LeavesSpawn(runs[index])) pending.push_back(index);
  }
  while (!pending.empty()) {
    const Index index = pending.back();
    pending.pop_back();
    if (std::exchange(runs[index].reached, true)) continue;
    for (const Index next : Successors(runs, index)) pending.push_back(next);
  }
}

}  // namespace

absl::StatusOr<std::vector<RailRun>> ConnectRails(const RailTiles& tiles) {
  Runs runs;
  for (const auto& [place, tile] : tiles) AddRuns(place, tile, runs);
  RETURN_IF_ERROR(LinkRuns(runs));
  Orient(runs);
  MarkReached(runs);
  return runs;
}

}  // namespace trackd
