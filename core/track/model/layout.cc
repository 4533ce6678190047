#include "core/track/model/layout.h"

#include <algorithm>

#include "core/base/errors.h"

namespace trackd {
namespace {

void SortTurnings(std::vector<Turning>& turnings) {
  std::ranges::sort(turnings, {}, [](const Turning& t) { return std::pair(t.slot, t.step); });
}

}  // namespace

Layout::Layout(Track track) : track_(std::move(track)) { Build(); }

void Layout::Build() {
  const size_t count = track_.interfaces().size();
  paths_.clear();
  middles_.resize(count);
  sections_.assign(count, {});
  Slot slot = 0;
  for (const auto& [id, chain] : track_.paths()) {
    const Slot first = slot;
    track_.ForEachIn(chain, [&](const Link& link) {
      sections_[slot].path = paths_.size();
      Derive(slot++, link.iface);
    });
    paths_.push_back({&chain.path, first, slot});
  }
  const auto order = std::make_shared<Order>();
  order_ = order;
  NumberAfresh(*order);
  AddAllSteps(*order);
  keys_ = StepKeys(steps_.size());
}

void Layout::NumberAfresh(Order& order) const {
  const auto numbers = std::make_shared<Order::Numbers>();
  numbers->reserve(sections_.size());
  for (Slot slot = 0; slot < sections_.size(); ++slot)
    numbers->emplace(sections_[slot].iface->id, slot);
  order = {.numbers = numbers};
}

void Layout::AddAllSteps(Order& order) {
  steps_.reserve(sections_.size() + 2 * paths_.size());
  for (std::uint32_t index = 0; index < paths_.size(); ++index) AddSteps(index, order);
  SortTurnings(order.other_steps);
  FindSwitched();
}

void Layout::FindSwitched() {
  switched_forks_.clear();
  switched_merges_.clear();
  for (const PathLayout& path : paths_) {
    if (path.first == path.end) continue;
    if (path.path->from_switched && path.path->from != kNoInterface)
      switched_forks_.push_back({steps_[path.first_step].from, path.first_step});
    if (path.path->rejoin_switched && path.path->rejoin != kNoInterface)
      switched_merges_.push_back({steps_[path.end_step - 1].to, path.end_step - 1});
  }
  for (std::vector<Turning>* turnings : {&switched_forks_, &switched_merges_}) {
    SortTurnings(*turnings);
    turnings->erase(std::ranges::unique(*turnings, {}, &Turning::slot).begin(), turnings->end());
  }
}

std::span<const Turning> Layout::OtherStepsAt(Slot slot) const {
  const auto found = std::ranges::equal_range(order_->other_steps, slot, {}, &Turning::slot);
  return {found.begin(), found.end()};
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
        order.other_steps.push_back({slot, static_cast<StepIndex>(steps_.size())});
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
  // Nearly all steps are these, which have none of the special cases.
  for (Slot slot = path.first; slot < last; ++slot) {
    sections_[slot].out = sections_[slot + 1].in = steps_.size();
    Step& step = steps_.emplace_back();
    step.from = slot;
    step.to = slot + 1;
    step.path = index;
    step.length_m = OnGrid(Distance(middles_[slot], middles_[slot + 1]));
  }
  if (path.path->closed && last != path.first) add(last, path.first);
  if (const Slot rejoin = SlotOf(path.path->rejoin); rejoin != kNone) add(last, rejoin);
  if (steps_.size() == path.first_step) add(last, last);
  path.end_step = steps_.size();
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

std::uint32_t Layout::Order::NumberOf(InterfaceId id) const {
  if (const auto found = numbers->find(id); found != numbers->end()) return found->second;
  const auto found = later_numbers.find(id);
  return found != later_numbers.end() ? found->second : kNone;
}

Slot Layout::SlotOf(InterfaceId id) const {
  const std::uint32_t number = order_->NumberOf(id);
  return number == kNone || order_->slots.empty() ? number : order_->slots[number];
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
