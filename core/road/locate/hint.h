// A hint is a number that says where on the road a car last was. The client gives it back with the
// car's next position, so that the search is short and stays on the same road. It names an
// interface rather than an index, and so survives edits.
#pragma once

#include "core/track/model/layout.h"

namespace trackd {

// A hint holds an id, whether it means the step into that interface, and a guess at the step.
inline constexpr int kHintStepShift = 41;

inline StepIndex GuessedStep(std::uint64_t hint) {
  return static_cast<StepIndex>(hint >> kHintStepShift);
}

inline std::uint64_t WithoutGuess(std::uint64_t hint) {
  return hint % (std::uint64_t{1} << kHintStepShift);
}

// `hint` must have no guess.
inline std::uint64_t WithGuess(std::uint64_t hint, StepIndex step) {
  return hint | (std::uint64_t{step} << kHintStepShift);
}

// Never zero.
std::uint64_t HintFor(const Layout& layout, StepIndex step);

// The step that a hint stands for, or kNone if its interface is gone. Takes any number.
StepIndex StepOfHint(const Layout& layout, std::uint64_t hint);

// The step at a station of a path, wrapped round a closed one. kNone if the path is empty.
StepIndex StepAtStation(const Layout& layout, std::uint32_t path, double station_m);

}  // namespace trackd
