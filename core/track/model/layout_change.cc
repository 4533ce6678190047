// Makes a layout from the one before it, and finds what differs between the two.
#include "core/track/model/layout_change.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "core/track/model/layout.h"
#include "core/track/model/zone_rules.h"

namespace trackd {
namespace {

void SortSlots(std::vector<Slot>& slots) {
  std::ranges::sort(slots);
  slots.erase(std::ranges::unique(slots).begin(), slots.end());
}

// Finds each step of `earlier` in `later`, and notes the ends of those that only one of them has.
void MatchSteps(const Layout& earlier, const Layout& later, LayoutChange& made) {
  const std::span<const Step> steps = later.steps();
  made.steps = {std::vector<StepIndex>(earlier.steps().size(), kNone),
                static_cast<StepIndex>(steps.size())};
  StepIndex next = 0;
  const auto note_new_until = [&](StepIndex end) {
    for (; next < end; ++next)
      made.moved.insert(made.moved.end(), {steps[next].from, steps[next].to});
  };
  std::uint32_t path = 0;
  for (const PathLayout& was : earlier.paths()) {
    while (path < later.paths().size() && later.paths()[path].path->id < was.path->id) ++path;
    const bool stays = path < later.paths().size() && later.paths()[path].path->id == was.path->id;
    for (StepIndex old = was.first_step; old < was.end_step; ++old) {
      const Slot from = made.slots.positions[earlier.steps()[old].from];
      const Slot to = made.slots.positions[earlier.steps()[old].to];
      const auto is_it = [&](StepIndex step) {
        return steps[step].from == from && steps[step].to == to && steps[step].path == path &&
               stays;
      };
      StepIndex found = next < steps.size() && is_it(next) ? next : kNone;
      if (found == kNone && from != kNone) {
        later.ForEachStepAt(from, [&](StepIndex step) {
          if (step >= next && is_it(step)) found = step;
        });
      }
      if (found == kNone) {
        if (from != kNone) made.moved.push_back(from);
        if (to != kNone) made.moved.push_back(to);
        continue;
      }
      note_new_until(found);
      made.steps.positions[old] = next++;
    }
  }
  note_new_until(steps.size());
}

void NoteChangedPaths(const Layout& earlier, const Layout& later, const TrackChange& change,
                      std::vector<Slot>& slots) {
  for (const Path& path : change.paths) {
    const auto found = earlier.track().paths().find(path.id);
    const PathLayout& layout = later.paths()[*later.IndexOf(path.id)];
    if (found == earlier.track().paths().end() || layout.first == layout.end) continue;
    const Path& was = found->second.path;
    const Step& first = later.steps()[layout.first_step];
    const Step& last = later.steps()[layout.end_step - 1];
    if (was.from_switched != path.from_switched) slots.push_back(first.from);
    if (was.rejoin_switched != path.rejoin_switched) slots.push_back(last.to);
    if (was.speed_limit_mps == path.speed_limit_mps && was.closed == path.closed) continue;
    for (Slot slot = layout.first; slot < layout.end; ++slot) slots.push_back(slot);
  }
}

// Notes the ends of each step whose surface a zone of `change` has changed. Race control's zones
// change none.
void NoteChangedZones(const Layout& earlier, const Layout& later, const TrackChange& change,
                      LayoutChange& made) {
  std::vector<StepRun> runs;
  std::vector<StepIndex> ends;
  const auto add_ends = [&](const Layout& layout, const Zone* zone, bool renumber) {
    if (zone == nullptr || zone->IsRule()) return;
    for (const StepRun& run : StepsOfZone(layout, *zone)) {
      for (const StepIndex end : {run.first, run.end})
        ends.push_back(renumber ? made.steps.StartOf(end) : end);
    }
  };
  // The steps that are in an odd number of the runs that `ends` has.
  const auto take_runs = [&] {
    std::ranges::sort(ends);
    for (size_t i = 0; i < ends.size(); i += 2) runs.push_back({ends[i], ends[i + 1]});
    ends.clear();
  };
  const auto add = [&](ZoneId id, const Zone* is) {
    const Zone* was = earlier.track().GetZone(id).value_or(nullptr);
    const auto effect = [](const Zone& zone) {
      return std::tie(zone.kind, zone.from_t, zone.to_t, zone.grip);
    };
    add_ends(earlier, was, made.renumbered);
    // If only its ends have moved, the steps that it covers both times stay as they are.
    if (was == nullptr || is == nullptr || effect(*was) != effect(*is)) take_runs();
    add_ends(later, is, false);
    take_runs();
  };
  for (const Zone& zone : change.zones) add(zone.id, &zone);
  for (const ZoneId id : change.deleted_zones) add(id, nullptr);
  std::ranges::sort(runs, {}, &StepRun::first);
  StepIndex step = 0;
  for (const StepRun& run : runs) {
    for (step = std::max(step, run.first); step < run.end; ++step)
      made.changed.insert(made.changed.end(), {later.steps()[step].from, later.steps()[step].to});
  }
}

}  // namespace

StepKeys::StepKeys(const StepKeys& earlier, const Renumbering& steps) : count_(earlier.count_) {
  const auto lists = std::make_shared<Lists>();
  lists->by_step.assign(steps.size, kNone);
  if (earlier.lists_ != nullptr) lists->unused = earlier.lists_->unused;
  for (StepIndex step = 0; step < steps.positions.size(); ++step) {
    const StepIndex position = steps.positions[step];
    (position != kNone ? lists->by_step[position] : lists->unused.emplace_back()) = earlier[step];
  }
  for (StepKey& key : lists->by_step) {
    if (key != kNone) continue;
    if (lists->unused.empty()) lists->unused.push_back(count_++);
    key = lists->unused.back();
    lists->unused.pop_back();
  }
  keys_ = lists->by_step.data();
  lists_ = lists;
}

Layout::Layout(Track track, const Layout& earlier, std::span<const Slot> changed)
    : track_(std::move(track)) {
  CopyInPlace(earlier, changed);
}

Layout::Layout(Track track, const Layout& earlier, const TrackChange& change, LayoutChange& made)
    : track_(std::move(track)) {
  made = {};
  const size_t count = track_.interfaces().size();
  // Keys that deleted steps have left take room in all that is stored by key.
  const bool wasteful = earlier.keys_.count() > 64 + earlier.steps_.size() * 9 / 8;
  made.renumbered = !earlier.KeepsOrder(change);
  if (!IsWorthPatching(change.links.size() + change.deleted_interfaces.size()) ||
      (made.renumbered && (wasteful || count == 0 || !Splice(earlier, change, made)))) {
    made = {.afresh = true};
    Build();
    return;
  }
  for (const Link& link : change.links)
    made.moved.push_back((made.renumbered ? *this : earlier).SlotOf(link.iface.id));
  SortSlots(made.moved);
  if (!made.renumbered) {
    CopyInPlace(earlier, made.moved);
    if (!change.paths.empty()) FindSwitched();
  }
  made.changed = made.moved;
  NoteChangedPaths(earlier, *this, change, made.changed);
  NoteChangedZones(earlier, *this, change, made);
  SortSlots(made.changed);
}

bool Layout::KeepsOrder(const TrackChange& change) const {
  const auto keeps_ends = [&](const Path& path) {
    const auto found = track_.paths().find(path.id);
    if (found == track_.paths().end()) return false;
    const Path& was = found->second.path;
    return was.closed == path.closed && was.from == path.from && was.rejoin == path.rejoin;
  };
  const auto keeps_place = [&](const Link& link) {
    const Link* was = track_.interfaces().Find(link.iface.id);
    return was != nullptr && was->path == link.path && was->previous == link.previous;
  };
  return change.deleted_paths.empty() && change.deleted_interfaces.empty() &&
         std::ranges::all_of(change.paths, keeps_ends) &&
         std::ranges::all_of(change.links, keeps_place);
}

void Layout::DeriveWritten(const Layout& earlier) {
  track_.interfaces().ForEachNotSharedWith(earlier.track_.interfaces(), [&](const Link& link) {
    Derive(SlotOf(link.iface.id), link.iface);
  });
}

void Layout::CopyInPlace(const Layout& earlier, std::span<const Slot> changed) {
  paths_ = earlier.paths_;
  middles_ = earlier.middles_;
  sections_ = earlier.sections_;
  steps_ = earlier.steps_;
  keys_ = earlier.keys_;
  order_ = earlier.order_;
  switched_forks_ = earlier.switched_forks_;
  switched_merges_ = earlier.switched_merges_;
  auto path = paths_.begin();
  for (const auto& [id, chain] : track_.paths()) (path++)->path = &chain.path;
  DeriveWritten(earlier);
  std::map<std::uint32_t, StepIndex> first_changed;  // By path.
  for (const Slot slot : changed) {
    ForEachStepAt(slot, [&](StepIndex index) {
      Step& step = steps_[index];
      const double length_m = OnGrid(ExactLengthM(index));
      if (std::exchange(step.length_m, length_m) == length_m) return;
      StepIndex& first = first_changed.try_emplace(step.path, index).first->second;
      first = std::min(first, index);
    });
  }
  for (const auto& [index, first] : first_changed) Measure(paths_[index], first);
}

bool Layout::CopyRuns(const Layout& earlier, const TrackChange& change, Renumbering& slots,
                      std::vector<std::pair<InterfaceId, Slot>>& inserted) {
  std::vector<Slot> breaks = {kNone};  // The old slots that do not follow the one before any more.
  for (const InterfaceId id : change.deleted_interfaces) breaks.push_back(earlier.SlotOf(id));
  for (const Link& link : change.links) {
    const Link* was = earlier.track_.interfaces().Find(link.iface.id);
    if (was != nullptr && was->path != link.path) return false;
    if (was != nullptr && was->previous != link.previous)
      breaks.push_back(earlier.SlotOf(link.iface.id));
  }
  std::ranges::sort(breaks);
  slots = {std::vector<Slot>(earlier.sections_.size(), kNone),
           static_cast<Slot>(track_.interfaces().size())};
  middles_.reserve(slots.size);
  sections_.reserve(slots.size);
  paths_.reserve(track_.paths().size());
  Slot copied_end = 0;
  for (const auto& [id, chain] : track_.paths()) {
    const auto first = static_cast<Slot>(sections_.size());
    const auto path = static_cast<std::uint32_t>(paths_.size());
    for (InterfaceId at = chain.first; at != kNoInterface;
         at = track_.interfaces().Find(at)->next) {
      const Slot start = earlier.SlotOf(at);
      if (start == kNone) {
        inserted.emplace_back(at, sections_.size());
        middles_.emplace_back();
        sections_.push_back({.path = path});
        continue;
      }
      if (start < copied_end) return false;
      copied_end = std::min(*std::ranges::upper_bound(breaks, start),
                            earlier.paths_[earlier.sections_[start].path].end);
      middles_.insert(middles_.end(), earlier.middles_.begin() + start,
                      earlier.middles_.begin() + copied_end);
      for (Slot slot = start; slot < copied_end; ++slot) {
        const Section& was = earlier.sections_[slot];
        slots.positions[slot] = sections_.size();
        sections_.push_back({.iface = was.iface, .half = was.half, .up = was.up, .path = path});
      }
      at = sections_.back().iface->id;
    }
    paths_.push_back({&chain.path, first, static_cast<Slot>(sections_.size())});
  }
  return true;
}

bool Layout::Splice(const Layout& earlier, const TrackChange& change, LayoutChange& made) {
  std::vector<std::pair<InterfaceId, Slot>> inserted;
  if (!CopyRuns(earlier, change, made.slots, inserted)) return false;
  const auto order = std::make_shared<Order>();
  order_ = order;
  order->numbers = earlier.order_->numbers;
  order->later_numbers = earlier.order_->later_numbers;
  order->slots = earlier.order_->slots.empty() ? made.slots.positions : earlier.order_->slots;
  if (!earlier.order_->slots.empty()) {
    for (Slot& slot : order->slots) slot = slot != kNone ? made.slots.positions[slot] : kNone;
  }
  for (const auto& [id, slot] : inserted) {
    if (const std::uint32_t number = order->NumberOf(id); number != kNone) {
      order->slots[number] = slot;  // An undo has brought it back.
    } else {
      order->later_numbers.emplace(id, order->slots.size());
      order->slots.push_back(slot);
    }
  }
  DeriveWritten(earlier);
  if (order->later_numbers.size() > 64 + sections_.size() / 32) NumberAfresh(*order);
  AddAllSteps(*order);
  MatchSteps(earlier, *this, made);
  keys_ = StepKeys(earlier.keys_, made.steps);
  return true;
}

}  // namespace trackd
