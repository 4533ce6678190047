// The optimiser's view of one path: a row of gates, as in a slalom. A gate is an interface that the
// line must cross, with the range of sideways offsets at which it may do so.
#pragma once

#include <array>
#include <vector>

#include "core/road/locate/route_view.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

// Pairs are the left side's and then the right's. An offset is along an interface from its middle,
// and is positive to the right.
using Sides = std::array<double, 2>;
inline constexpr Sides kOutward = {-1, 1};
inline constexpr Sides kNoLane = {-kInfinity, kInfinity};

struct Gate {
  Vec3 At(double offset_m) const { return middle + right * offset_m; }

  // To the optimiser, a wall stands beyond as much of its kerb as the line may use.
  double ReachM(int side) const { return width_m / 2 + used_kerb_m[side]; }
  Vec3 Wall(int side) const { return At(kOutward[side] * ReachM(side)); }
  Vec3 Forward() const { return Cross(right, up); }
  double TOf(double offset_m) const {
    return std::clamp(0.5 + offset_m / width_m, 0 - used_kerb_m[0] / width_m,
                      1 + used_kerb_m[1] / width_m);
  }

  bool HasLane() const { return lane_m != kNoLane; }

  // The least and the greatest offset, within its lane.
  Sides BoundsM() const {
    return {std::max(bound_m[0], lane_m[0]), std::min(bound_m[1], lane_m[1])};
  }

  Slot slot = 0;
  Vec3 middle;
  Vec3 right;
  Vec3 up;
  double width_m = 0;
  double station_m = 0;  // From the corridor's first gate.
  double start_m = 0;    // The line's offset before it is optimised.
  double limit_mps = kInfinity;
  bool own = false;     // It is of the corridor's path, and no run-up.
  bool chosen = false;  // Its node is to be written,
  bool free = false;    // and may move.
  bool steers = false;  // The steering lock is kept here.
  Sides kerb_m{};
  Sides used_kerb_m{};
  Sides lane_m = kNoLane;         // The offsets that lead past a hole or a patch: see patches.h.
  Sides margin_m{};               // To keep from each wall.
  Sides bound_m{};                // The least and the greatest offset.
  std::array<bool, 2> crossed{};  // That bound is set by where it crosses a neighbour.
};

// It holds nothing of the road but slots and steps, so it suits any that differs only in nodes.
struct Corridor {
  size_t Next(size_t gate) const { return gate + 1 < gates.size() ? gate + 1 : 0; }
  double StepM(size_t step) const {
    return (Next(step) > 0 ? gates[step + 1].station_m : length_m) - gates[step].station_m;
  }

  // Whether it is neither a junction nor a run-up, whose walls are none of the line's.
  bool IsOwn(size_t step) const { return gates[step].own && gates[Next(step)].own; }

  // Whether the line on this step depends much on what is optimised.
  bool Moves(size_t step) const { return gates[step].free || gates[Next(step)].free; }

  std::vector<double> StartM() const;  // Of each gate.

  std::vector<Gate> gates;
  std::vector<StepIndex> steps;  // Each leads on from the gate of its own index.
  bool loop = false;
  double length_m = 0;
  double width_m = 0;  // The median.
};

// How far within its margin a line may be, and still count as keeping it.
inline double ToleranceM(const Corridor& corridor) { return corridor.width_m / 1000; }

// The whole of a path, which must have an interface. A branch comes with `run_up_m` of the road
// before and after it.
std::vector<StepIndex> StepsThrough(const RouteView& route_view, std::uint32_t path,
                                    double run_up_m);

// Along all or some of those steps. `chosen` is by slot. The line may use up to `kerb_m` of a kerb.
// Margins and bounds are left to Confine().
Corridor CorridorOf(const RouteView& route_view, std::uint32_t path, int line,
                    std::vector<StepIndex> steps, const std::vector<bool>& chosen, double kerb_m);

// Leaves the line as it is over the first or the last `length_m`, and over three gates at least, so
// that what is optimised joins the rest smoothly.
void HoldEnd(bool last, double length_m, Corridor& corridor);

// Sets Gate::steers. The lock is not kept within the vehicle's length of a fixed node, nor on a
// step that is so long that sliding its nodes says little about how tightly the curve between them
// bends.
void MarkSteering(const Vehicle& vehicle, Corridor& corridor);

// Sets the margins and bounds. Beside a node that may not move and is too near a wall, the margin
// eases off. NO_ROOM if an interface is too narrow.
absl::Status Confine(const Road& road, double margin_m, Corridor& corridor);

// Narrows the bounds to one side of another line, and up to `gap_m` from it. By gate, `other_m` are
// that line's offsets, and `rooms_m` how much nearer to the wall it could be. The gates' lanes must
// be those in which that line passes the holes.
void KeepAside(std::span<const double> other_m, std::span<const double> rooms_m, int side,
               double gap_m, Corridor& corridor);

}  // namespace trackd
