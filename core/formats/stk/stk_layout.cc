#include "core/formats/stk/stk_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "absl/strings/str_join.h"

namespace trackd {
namespace {

// Indexes into Layout::paths().
using PathSet = std::set<std::uint32_t>;

// Each interface starts a quad, but for the last of an open path. A lone one is a quad of no
// length.
size_t QuadCount(const PathLayout& path) {
  const size_t count = path.end - path.first;
  return path.path->closed || count < 2 ? count : count - 1;
}

// Here a quad goes by the slot of the interface that it starts at.
class QuadGraph {
 public:
  explicit QuadGraph(const Layout& layout) : layout_(layout), forks_(layout.sections().size()) {
    for (std::uint32_t index = 1; index < layout.paths().size(); ++index) {
      const PathLayout& path = layout.paths()[index];
      if (path.first == path.end || path.path->from == kNoInterface ||
          path.path->rejoin == kNoInterface)
        continue;
      branches_.insert(index);
    }
    DropStranded();
    for (const std::uint32_t index : branches_) forks_[From(index)].push_back(index);
  }

  const PathSet& branches() const { return branches_; }
  Slot From(std::uint32_t branch) const { return QuadAt(layout_.paths()[branch].path->from); }
  Slot Rejoin(std::uint32_t branch) const { return QuadAt(layout_.paths()[branch].path->rejoin); }
  std::uint32_t PathOf(Slot quad) const { return layout_.sections()[quad].path; }

  // Branches without which every cycle passes through main-path quad `start`. A depth-first search
  // finds them as the owners of its back edges. It follows the main path first, so none is that.
  PathSet BranchesInCycles(Slot start) const {
    enum State : std::uint8_t { kUnseen, kOpen, kDone };
    std::vector<State> states(forks_.size(), kUnseen);
    std::vector<std::pair<Slot, size_t>> stack = {{start, 0}};  // With the next edge to follow.
    PathSet found;
    while (!stack.empty()) {
      const Slot quad = stack.back().first;
      const size_t edge = stack.back().second++;
      states[quad] = edge > forks_[quad].size() ? kDone : kOpen;
      if (states[quad] == kDone) {
        stack.pop_back();
        continue;
      }
      const std::uint32_t owner = edge == 0 ? PathOf(quad) : forks_[quad][edge - 1];
      const Slot next = edge == 0 ? After(quad) : layout_.paths()[owner].first;
      if (next == start) continue;
      if (states[next] == kOpen) found.insert(owner);
      if (states[next] == kUnseen) stack.emplace_back(next, 0);
    }
    return found;
  }

  // The search above is not for use afterwards.
  void Drop(const PathSet& paths) {
    for (const std::uint32_t index : paths) branches_.erase(index);
    DropStranded();
  }

 private:
  Slot QuadAt(InterfaceId id) const {
    const Slot slot = layout_.SlotOf(id);
    const PathLayout& path = layout_.paths()[PathOf(slot)];
    return std::min<Slot>(slot, path.first + QuadCount(path) - 1);
  }

  Slot After(Slot quad) const {
    const PathLayout& path = layout_.paths()[PathOf(quad)];
    if (quad + 1 < path.first + QuadCount(path)) return quad + 1;
    return PathOf(quad) == 0 ? path.first : Rejoin(PathOf(quad));
  }

  // Keeps the branches whose two ends each lead to the main path, over branches that are kept.
  void DropStranded() {
    std::vector<std::vector<std::uint32_t>> joined(layout_.paths().size());
    for (const std::uint32_t index : branches_) {
      for (const Slot end : {From(index), Rejoin(index)}) joined[PathOf(end)].push_back(index);
    }
    std::vector<std::uint32_t> dropped;
    for (std::uint32_t index = 1; index < joined.size(); ++index) {
      if (!branches_.contains(index) || !LeadsToMain(index)) dropped.push_back(index);
    }
    while (!dropped.empty()) {
      const std::uint32_t index = dropped.back();
      dropped.pop_back();
      branches_.erase(index);
      for (const std::uint32_t other : std::exchange(joined[index], {})) dropped.push_back(other);
    }
  }

  // Whether following `from` junctions backwards does. One that fails goes round in a circle.
  bool LeadsToMain(std::uint32_t branch) {
    std::vector<std::uint32_t> visited;
    while (branch != 0 && branches_.contains(branch) &&
           leads_to_main_.emplace(branch, false).second) {
      visited.push_back(branch);
      branch = PathOf(From(branch));
    }
    const bool leads = branch == 0 || (branches_.contains(branch) && leads_to_main_.at(branch));
    for (const std::uint32_t index : visited) leads_to_main_[index] = leads;
    return leads;
  }

  const Layout& layout_;
  PathSet branches_;
  std::vector<std::vector<std::uint32_t>> forks_;  // By quad, the branches that leave it.
  std::map<std::uint32_t, bool> leads_to_main_;
};

// The main-path quad, within a quarter of a lap of the start line, at which the fewest branches
// form cycles. Of equals it is the nearest.
Slot ChooseStart(const Layout& layout, const QuadGraph& graph) {
  const PathLayout& main = layout.paths()[0];
  std::pair<size_t, Slot> best = {graph.BranchesInCycles(0).size(), 0};
  if (!main.path->closed) return 0;
  std::set<std::pair<double, Slot>> candidates;
  for (const std::uint32_t branch : graph.branches()) {
    // The quad after a merge, as a race in reverse starts at the one before quad 0.
    for (const auto& [end, skip] :
         {std::pair(graph.From(branch), 0U), {graph.Rejoin(branch), 1U}}) {
      if (graph.PathOf(end) != 0) continue;
      const Slot quad = (end + skip) % main.end;
      const double station_m = layout.sections()[quad].station_m;
      const double away_m = std::min(station_m, main.length_m - station_m);
      if (away_m <= main.length_m / 4) candidates.emplace(away_m, quad);
    }
  }
  int tries = 32;  // Each searches the whole graph.
  for (const auto& [away_m, quad] : candidates) {
    if (best.first == 0 || tries-- == 0) break;
    if (const size_t count = graph.BranchesInCycles(quad).size(); count < best.first)
      best = {count, quad};
  }
  return best.second;
}

// Such as "path 2", or "paths 2, 3, 5 and 9 more".
std::string NamePaths(const Layout& layout, const PathSet& paths) {
  constexpr size_t kMostNamed = 8;
  std::vector<std::string> ids;
  for (const std::uint32_t index : paths) {
    if (ids.size() < kMostNamed)
      ids.push_back(std::to_string(Number(layout.paths()[index].path->id)));
  }
  return fmt::format("path{} {}{}", paths.size() > 1 ? "s" : "", absl::StrJoin(ids, ", "),
                     paths.size() > kMostNamed
                         ? fmt::format(" and {} more", paths.size() - kMostNamed)
                         : std::string());
}

void NoteMainPath(const Layout& layout, Slot start, std::vector<std::string>& notes) {
  const PathLayout& main = layout.paths()[0];
  if (!main.path->closed) {
    notes.push_back(
        fmt::format("warning: the game has only loops, so the main path's end leads to its start, "
                    "{:.1f} m away",
                    Distance(layout.middles()[main.first], layout.middles()[main.end - 1])));
  }
  if (start == 0) return;
  const Section& section = layout.sections()[start];
  const bool later = section.station_m < main.length_m / 2;
  notes.push_back(fmt::format(
      "warning: the game cannot load a branch that passes the start line, so its lap starts at "
      "interface {}, {:.0f} m {}; move the start line clear of all branches to choose the place",
      Number(section.iface->id), later ? section.station_m : main.length_m - section.station_m,
      later ? "later" : "earlier"));
}

void NoteLeftOut(const Layout& layout, const PathSet& kept, const PathSet& in_cycles,
                 std::vector<std::string>& notes) {
  PathSet loose;
  for (std::uint32_t index = 1; index < layout.paths().size(); ++index) {
    const PathLayout& path = layout.paths()[index];
    if (path.first != path.end && !kept.contains(index) && !in_cycles.contains(index))
      loose.insert(index);
  }
  if (!in_cycles.empty()) {
    notes.push_back(fmt::format(
        "warning: left out {}, as the game cannot load a way round that misses the start line",
        NamePaths(layout, in_cycles)));
  }
  if (!loose.empty()) {
    notes.push_back(
        fmt::format("warning: left out {}, as the game needs both ends of a branch to join the lap",
                    NamePaths(layout, loose)));
  }
}

}  // namespace

StkLayout LayOutQuads(const Layout& layout, std::vector<std::string>& notes) {
  QuadGraph graph(layout);
  const Slot start = ChooseStart(layout, graph);
  const PathSet in_cycles = graph.BranchesInCycles(start);
  graph.Drop(in_cycles);
  NoteMainPath(layout, start, notes);
  NoteLeftOut(layout, graph.branches(), in_cycles, notes);

  const size_t lap = QuadCount(layout.paths()[0]);
  std::vector<size_t> firsts(layout.paths().size());
  size_t total = lap;
  for (const std::uint32_t index : graph.branches())
    firsts[index] = std::exchange(total, total + QuadCount(layout.paths()[index]));
  const auto number = [&](Slot quad, InterfaceId junction) {
    if (layout.SlotOf(junction) != quad) {
      notes.push_back(fmt::format(
          "no quad starts at interface {}, so its junction moves back by one", Number(junction)));
    }
    const std::uint32_t index = graph.PathOf(quad);
    return index == 0 ? (quad + lap - start) % lap
                      : firsts[index] + quad - layout.paths()[index].first;
  };
  StkLayout result{.paths = {{layout.paths().data(), 0, lap}}, .start = start};
  PathSet into_start;
  for (const std::uint32_t index : graph.branches()) {
    const PathLayout& path = layout.paths()[index];
    result.paths.push_back({&path, firsts[index], QuadCount(path),
                            number(graph.From(index), path.path->from),
                            number(graph.Rejoin(index), path.path->rejoin)});
    if (result.paths.back().rejoin == 0) into_start.insert(index);
  }
  if (!into_start.empty()) {
    notes.push_back(fmt::format(
        "warning: the game cannot race it in reverse, as the start line is also the end of {}",
        NamePaths(layout, into_start)));
  }
  return result;
}

}  // namespace trackd
