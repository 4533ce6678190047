#include "core/road/locate/hint.h"

namespace trackd {
namespace {

constexpr std::uint64_t kInto = kIdLimit;
static_assert(kInto << 1 == std::uint64_t{1} << kHintStepShift);

}  // namespace

std::uint64_t HintFor(const Layout& layout, StepIndex step) {
  const Step& ends = layout.steps()[step];
  const bool into = layout.sections()[ends.from].path != ends.path;
  const InterfaceId id = layout.sections()[into ? ends.to : ends.from].iface->id;
  return WithGuess(Number(id) | (into ? kInto : 0), step);
}

StepIndex StepOfHint(const Layout& layout, std::uint64_t hint) {
  const Slot slot = layout.SlotOf(InterfaceId{hint % kIdLimit});
  if (slot == kNone) return kNone;
  const Section& section = layout.sections()[slot];
  const bool into = (hint & kInto) != 0 || section.out == kNone;
  return into && section.in != kNone ? section.in : section.out;
}

StepIndex StepAtStation(const Layout& layout, std::uint32_t path, double station_m) {
  const PathLayout& on = layout.paths()[path];
  if (on.first == on.end) return kNone;
  if (on.path->closed && on.length_m > 0) {
    station_m -= on.length_m * std::floor(station_m / on.length_m);
  }
  return layout.StepAt(on.first_step, on.end_step - 1, station_m);
}

}  // namespace trackd
