#include "core/track/layout.h"

#include "core/errors/errors.h"

namespace trackd {

Layout::Layout(Track track) : track_(std::move(track)) {
  const size_t count = track_.interfaces().size();
  middles_.reserve(count);
  sections_.reserve(count);
  slots_.reserve(count);
  steps_.reserve(count + track_.paths().size());
  for (const auto& [id, chain] : track_.paths()) {
    const auto index = static_cast<std::uint32_t>(paths_.size());
    const auto first = static_cast<Slot>(sections_.size());
    track_.ForEachIn(chain, [&](const Link& link) {
      const Interface& interface = link.interface;
      slots_.emplace(interface.id, sections_.size());
      middles_.push_back(interface.position);
      sections_.push_back({.interface = &interface,
                           .half = interface.right() * (interface.width_m / 2),
                           .up = interface.up(),
                           .path = index});
    });
    paths_.push_back({&chain.path, first, static_cast<Slot>(sections_.size())});
  }
  for (std::uint32_t index = 0; index < paths_.size(); ++index) AddSteps(index);
}

void Layout::AddSteps(std::uint32_t index) {
  PathLayout& path = paths_[index];
  path.first_step = path.end_step = steps_.size();
  if (path.first == path.end) return;
  const auto add = [&](Slot from, Slot to) {
    const bool enters = sections_[from].path != index;
    const bool leaves = sections_[to].path != index;
    const double length_m = Distance(middles_[from], middles_[to]);
    if (!enters) sections_[from].out = steps_.size();
    if (!leaves) sections_[to].in = steps_.size();
    steps_.push_back(
        {from, to, index, enters || leaves, enters ? -length_m : path.length_m, length_m});
    if (!enters && !leaves) path.length_m += length_m;
  };
  const Slot last = path.end - 1;
  if (const Slot from = SlotOf(path.path->from); from != kNone) add(from, path.first);
  for (Slot slot = path.first; slot < last; ++slot) {
    add(slot, slot + 1);
    sections_[slot + 1].station_m = path.length_m;
  }
  if (path.path->closed && last != path.first) add(last, path.first);
  if (const Slot rejoin = SlotOf(path.path->rejoin); rejoin != kNone) add(last, rejoin);
  if (steps_.size() == path.first_step) steps_.push_back({last, last, index});
  path.end_step = steps_.size();
}

Slot Layout::SlotOf(InterfaceId id) const {
  const auto found = slots_.find(id);
  return found != slots_.end() ? found->second : kNone;
}

absl::StatusOr<std::uint32_t> Layout::IndexOf(PathId id) const {
  if (id == kNoPath && !paths_.empty()) return 0;
  RETURN_IF_ERROR(track_.GetPath(id).status());
  return std::partition_point(paths_.begin(), paths_.end(),
                              [&](const PathLayout& path) { return path.path->id < id; }) -
         paths_.begin();
}

double Layout::TrackDistanceM(Slot slot) const {
  const Section& section = sections_[slot];
  return slot == paths_[section.path].first ? 0 : steps_[section.in].length_m;
}

double Layout::RadiusM(Slot slot) const {
  const Section& section = sections_[slot];
  const auto length_m = [&](StepIndex step) { return step != kNone ? steps_[step].length_m : 0; };
  return section.interface->radius_m.value_or(
      std::max(length_m(section.in), length_m(section.out)) / 2);
}

StepIndex Layout::StepAt(StepIndex first, StepIndex last, double station_m) const {
  const auto after =
      std::partition_point(steps_.begin() + first + 1, steps_.begin() + last + 1,
                           [&](const Step& step) { return step.station_m <= station_m; });
  return after - steps_.begin() - 1;
}

}  // namespace trackd
