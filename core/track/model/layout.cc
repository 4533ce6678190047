#include "core/track/model/layout.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/track/model/zone_rules.h"

namespace trackd {
namespace {

// Adds the slots at both ends of each step that a zone of `change` covers, or covered in `layout`.
void AddSlotsOfZones(const Layout& layout, const TrackChange& change, std::vector<Slot>& slots) {
  std::vector<StepRun> runs;
  const auto add = [&](const Zone& zone) {
    for (const StepRun& run : StepsOfZone(layout, zone)) runs.push_back(run);
    // On a loop of one interface it has no step, but the layout changes all the same.
    if (const Slot slot = layout.SlotOf(zone.first); slot != kNone) slots.push_back(slot);
  };
  const auto add_earlier = [&](ZoneId id) {
    if (const absl::StatusOr<const Zone*> was = layout.track().GetZone(id); was.ok()) add(**was);
  };
  for (const Zone& zone : change.zones) {
    add(zone);
    add_earlier(zone.id);
  }
  for (const ZoneId id : change.deleted_zones) add_earlier(id);
  std::ranges::sort(runs, {}, &StepRun::first);
  StepIndex step = 0;
  for (const StepRun& run : runs) {
    for (step = std::max(step, run.first); step < run.end; ++step)
      slots.insert(slots.end(), {layout.steps()[step].from, layout.steps()[step].to});
  }
}

}  // namespace

Layout::Layout(Track track) : track_(std::move(track)) {
  const size_t count = track_.interfaces().size();
  const auto order = std::make_shared<Order>();
  order_ = order;
  middles_.resize(count);
  sections_.resize(count);
  order->slots.reserve(count);
  steps_.reserve(count + track_.paths().size());
  Slot slot = 0;
  for (const auto& [id, chain] : track_.paths()) {
    const Slot first = slot;
    track_.ForEachIn(chain, [&](const Link& link) {
      order->slots.emplace(link.iface.id, slot);
      sections_[slot].path = paths_.size();
      Derive(slot++, link.iface);
    });
    paths_.push_back({&chain.path, first, slot});
  }
  for (std::uint32_t index = 0; index < paths_.size(); ++index) AddSteps(index, *order);
  for (std::vector<Turning>* turnings : {&order->switched_forks, &order->switched_merges}) {
    std::ranges::sort(*turnings, {}, [](const Turning& t) { return std::pair(t.slot, t.step); });
    turnings->erase(std::ranges::unique(*turnings, {}, &Turning::slot).begin(), turnings->end());
  }
}

Layout::Layout(Track track, const Layout& earlier, std::span<const Slot> changed)
    : track_(std::move(track)),
      paths_(earlier.paths_),
      middles_(earlier.middles_),
      sections_(earlier.sections_),
      steps_(earlier.steps_),
      order_(earlier.order_) {
  auto path = paths_.begin();
  for (const auto& [id, chain] : track_.paths()) (path++)->path = &chain.path;
  track_.interfaces().ForEachNotSharedWith(earlier.track_.interfaces(), [&](const Link& link) {
    Derive(SlotOf(link.iface.id), link.iface);
  });
  std::map<std::uint32_t, StepIndex> first_changed;  // By path.
  for (const Slot slot : changed) {
    ForEachStepAt(slot, [&](StepIndex index) {
      Step& step = steps_[index];
      step.length_m = OnGrid(ExactLengthM(index));
      StepIndex& first = first_changed.try_emplace(step.path, index).first->second;
      first = std::min(first, index);
    });
  }
  for (const auto& [index, first] : first_changed) Measure(paths_[index], first);
}

void Layout::Derive(Slot slot, const Interface& iface) {
  middles_[slot] = iface.position;
  sections_[slot].iface = &iface;
  sections_[slot].half = iface.right() * (iface.width_m / 2);
  sections_[slot].up = iface.up();
}

void Layout::AddSteps(std::uint32_t index, Order& order) {
  PathLayout& path = paths_[index];
  path.first_step = path.end_step = steps_.size();
  if (path.first == path.end) return;
  const auto add = [&](Slot from, Slot to) {
    const auto attach = [&](Slot slot, StepIndex& own) {
      if (sections_[slot].path == index && from != to) {
        own = steps_.size();
      } else {
        sections_[slot].has_other_steps = true;
        order.other_steps[slot].push_back(steps_.size());
      }
    };
    attach(from, sections_[from].out);
    attach(to, sections_[to].in);
    steps_.push_back({.from = from,
                      .to = to,
                      .path = index,
                      .junction = sections_[from].path != sections_[to].path,
                      .length_m = OnGrid(Distance(middles_[from], middles_[to]))});
  };
  const Slot last = path.end - 1;
  if (const Slot from = SlotOf(path.path->from); from != kNone) add(from, path.first);
  for (Slot slot = path.first; slot < last; ++slot) add(slot, slot + 1);
  if (path.path->closed && last != path.first) add(last, path.first);
  if (const Slot rejoin = SlotOf(path.path->rejoin); rejoin != kNone) add(last, rejoin);
  if (steps_.size() == path.first_step) add(last, last);
  path.end_step = steps_.size();
  if (path.path->from_switched && path.path->from != kNoInterface)
    order.switched_forks.push_back({steps_[path.first_step].from, path.first_step});
  if (path.path->rejoin_switched && path.path->rejoin != kNoInterface)
    order.switched_merges.push_back({steps_.back().to, path.end_step - 1});
  Measure(path, path.first_step);
}

void Layout::Measure(PathLayout& path, StepIndex first) {
  if (first == path.first_step && path.path->from != kNoInterface) {
    steps_[first].station_m = -steps_[first].length_m;
    if (++first == path.end_step) return;
  }
  double station_m = sections_[steps_[first].from].station_m;
  for (StepIndex index = first; index < path.end_step; ++index) {
    Step& step = steps_[index];
    step.station_m = station_m;
    if (step.junction) break;
    station_m += step.length_m;
    if (step.to != path.first) sections_[step.to].station_m = station_m;
  }
  path.length_m = station_m;
}

std::optional<std::vector<Slot>> Layout::SlotsChangedInPlace(const TrackChange& change) const {
  if (!change.paths.empty() || !change.deleted_paths.empty() || !change.deleted_interfaces.empty())
    return std::nullopt;
  if (change.weather_grip) return std::nullopt;
  std::vector<Slot> slots;
  for (const Link& link : change.links) {
    const Link* was = track_.interfaces().Find(link.iface.id);
    if (was == nullptr || was->path != link.path || was->previous != link.previous)
      return std::nullopt;
    slots.push_back(SlotOf(link.iface.id));
  }
  if (change.zones.empty() && change.deleted_zones.empty()) return slots;
  AddSlotsOfZones(*this, change, slots);
  std::ranges::stable_sort(slots);
  slots.erase(std::ranges::unique(slots).begin(), slots.end());
  return slots;
}

Slot Layout::SlotOf(InterfaceId id) const {
  const auto found = order_->slots.find(id);
  return found != order_->slots.end() ? found->second : kNone;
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
  return slot == paths_[section.path].first ? 0 : ExactLengthM(section.in);
}

double Layout::RadiusM(Slot slot) const {
  const Section& section = sections_[slot];
  return section.iface->radius_m.value_or(
      std::max(ExactLengthM(section.in), ExactLengthM(section.out)) / 2);
}

double Layout::ExactLengthM(StepIndex step) const {
  return step != kNone ? Distance(middles_[steps_[step].from], middles_[steps_[step].to]) : 0;
}

StepIndex Layout::StepAt(StepIndex first, StepIndex last, double station_m) const {
  const auto after =
      std::partition_point(steps_.begin() + first + 1, steps_.begin() + last + 1,
                           [&](const Step& step) { return step.station_m <= station_m; });
  return after - steps_.begin() - 1;
}

}  // namespace trackd
