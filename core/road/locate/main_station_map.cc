#include "core/road/locate/main_station_map.h"

#include <array>
#include <deque>

namespace trackd {
namespace {

// The slots that a path leaves from and rejoins at. kNone for one that it does not have.
std::array<Slot, 2> JointsOf(const Layout& layout, const PathLayout& path) {
  if (path.first == path.end) return {kNone, kNone};
  return {path.path->from != kNoInterface ? layout.steps()[path.first_step].from : kNone,
          path.path->rejoin != kNoInterface ? layout.steps()[path.end_step - 1].to : kNone};
}

}  // namespace

MainStationMap::MainStationMap(const Layout& layout) : stretches_(layout.paths().size()) {
  if (stretches_.empty()) return;
  std::vector<std::vector<std::uint32_t>> branches(stretches_.size());
  std::vector<int> open_ends(stretches_.size());
  for (std::uint32_t index = 1; index < stretches_.size(); ++index) {
    for (const Slot joint : JointsOf(layout, layout.paths()[index])) {
      if (joint == kNone) continue;
      branches[layout.sections()[joint].path].push_back(index);
      ++open_ends[index];
    }
  }
  // A branch that has only one of its ends placed waits at the back, in case the other follows.
  std::deque<std::uint32_t> pending = {0};
  while (!pending.empty()) {
    const std::uint32_t index = pending.front();
    pending.pop_front();
    if (stretches_[index]) continue;
    stretches_[index] = index == 0 ? Stretch{} : Place(layout, layout.paths()[index]);
    for (const std::uint32_t branch : branches[index]) {
      pending.insert(--open_ends[branch] == 0 ? pending.begin() : pending.end(), branch);
    }
  }
}

MainStationMap::Stretch MainStationMap::Place(const Layout& layout, const PathLayout& path) const {
  const auto joint_m = [&](Slot joint) -> std::optional<double> {
    if (joint == kNone) return std::nullopt;
    const Section& section = layout.sections()[joint];
    return MainStationM(section.path, section.station_m);
  };
  const auto [from, rejoin] = JointsOf(layout, path);
  const std::optional<double> from_m = joint_m(from);
  const std::optional<double> rejoin_m = joint_m(rejoin);
  const Step& last = layout.steps()[path.end_step - 1];
  const double start_m = layout.steps()[path.first_step].station_m;
  const double end_m = last.station_m + last.length_m;
  if (!from_m || !rejoin_m) return {from_m ? *from_m - start_m : rejoin_m.value_or(0) - end_m};

  const double own_m = end_m - start_m;
  double span_m = *rejoin_m - *from_m;
  // On a loop, a branch that would skip over half of it, and over twice its own length, leads back.
  if (const PathLayout& main = layout.paths()[0]; main.path->closed && main.length_m > 0) {
    span_m -= main.length_m * std::floor(span_m / main.length_m);
    if (span_m > std::max(main.length_m / 2, 2 * own_m)) span_m -= main.length_m;
  }
  const double scale = own_m > 0 ? span_m / own_m : 1;
  return {*from_m - scale * start_m, scale};
}

}  // namespace trackd
