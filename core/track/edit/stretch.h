// The geometry of the bulk edits: resampling, simplifying and smoothing a run of interfaces.
//
// These functions take a copy of the run and return its replacement, and Draft splices that into
// the track. proto/trackd/v1/bulk_edit.proto says what each edit keeps.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/track/model/model.h"

namespace trackd {

// Interfaces that follow each other on one path. There is at least one.
struct Stretch {
  size_t size() const { return interfaces.size(); }
  size_t steps() const { return loop ? size() : size() - 1; }

  // Round a loop, and at the ends of anything else, for an index that is out of range.
  const Interface& At(std::ptrdiff_t index) const;

  // From this interface to the next. Zero beyond an end.
  double StepM(std::ptrdiff_t index) const {
    return Distance(At(index).position, At(index + 1).position);
  }

  PathId path{};
  std::vector<Interface> interfaces;
  std::vector<bool> junctions;  // By interface: whether a branch, railway or zone needs it.
  bool loop = false;            // It is the whole of a closed path.
};

// The interface that lies `share` of the way from the one at `index` to the next. It has no id.
Interface InterfaceAlong(const Stretch& stretch, std::ptrdiff_t index, double share, bool straight);

// What resampling a stretch would give, worked out without making any interface.
struct ResamplePlan {
  // From one interface that stays to the next.
  struct Span {
    std::ptrdiff_t first = 0;
    std::ptrdiff_t last = 0;
    double length_m = 0;
    double pieces = 1;
  };

  std::vector<Span> spans;
  size_t attribute_bytes = 0;  // Of the whole result: see AttributeBytes().
};

// RESOURCE_EXHAUSTED if there would be over `most` interfaces.
absl::StatusOr<ResamplePlan> PlanResampling(const Stretch& stretch, double spacing_m, size_t most);

// Each gives the stretch's new interfaces. Those that were there before keep their ids.
std::vector<Interface> Resampled(const Stretch& stretch, const ResamplePlan& plan, bool straight);
std::vector<Interface> Simplified(const Stretch& stretch, double tolerance_m);
std::vector<Interface> Smoothed(const Stretch& stretch, double length_m);

// Facing the other way, with its nodes and edges where they were. Twice gives it back.
Interface TurnedRound(Interface iface);

}  // namespace trackd
