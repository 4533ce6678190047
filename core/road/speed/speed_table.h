// The target speeds of one vehicle at one skill, which an Envelope reads. They are worked out
// backwards along the line, in
// short pieces of length d, from the limits in vehicle_model.h:
//
//   v0^2 = min(v1^2 + 2 d deceleration, cornering speed^2, speed limit^2, top speed^2)
//
// On a jump the cornering speed gives way to the highest speed at which the car can fly: it must
// not need its brakes before it lands, and the line must not bend away from under it.
#pragma once

#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/road/locate/route_view.h"
#include "core/road/locate/shared_pages.h"
#include "core/vehicle/road_patch.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

// A short part of a line, with what lies under it. Speeds are squared.
struct LinePiece {
  double from = 0;  // As RouteView::Driven() has it.
  double to = 0;
  double length_m = 0;
  double from_curvature_per_m = 0;
  double to_curvature_per_m = 0;
  double squared_limit = kInfinity;  // Of the designers' speed zones.
  double from_squared_speed = 0;     // The envelope.
  double to_squared_speed = 0;
  RoadPatch patch;  // At its `to` end, with the least grip along it.
};

// For one vehicle on one line of one route, over every path of the road. Immutable and thread-safe.
class SpeedTable {
 public:
  // Ignoring them shows how fast a car would arrive at a crest if it did not slow down for it.
  enum class Crests : std::uint8_t { kCount, kIgnore };

  // A car this close to the start of a piece, as a share of its step, is at it.
  static constexpr double kAtStart = 1e-9;

  // A part of a step, with all that a look-up needs in one cache line. Speeds are squared, so that
  // braking is linear in distance.
  struct alignas(64) Piece {
    bool Holds(double driven) const { return from < driven && driven <= to; }

    double SpeedAt(double driven, double top_speed) const {
      const double done = driven - from;
      if (done < kAtStart) [[unlikely]]
        return from_speed;
      const double left = to - driven;
      const Pair shares =
          Pair{to - from, shed * left} / Pair{from_bend * left + to_bend * done, to - from};
      return std::min(std::min(std::min(limit, top_speed), shares[0]), to_speed + shares[1]);
    }

    double from;  // As RouteView::Driven() has it.
    double to;
    float from_bend;  // InverseSquaredCorneringSpeed() at each end.
    float to_bend;
    float from_curvature_per_m;
    float to_curvature_per_m;
    float length_m;
    float shed;  // What braking takes off over its length. Downhill it may be negative.
    double limit;
    double from_speed;  // The envelope.
    double to_speed;
  };

  // What lies under a piece. Its slope and banking are those at the piece's `to` end.
  struct Ground {
    bool MayBeFlown() const { return jump && std::min(from_dip_per_m, to_dip_per_m) < 0; }
    bool operator==(const Ground&) const = default;

    float slope_sin = 0;
    float slope_cos = 1;
    float bank_sin = 0;
    float bank_cos = 1;
    float from_dip_per_m = 0;
    float to_dip_per_m = 0;
    float grip = 1;
    bool jump = false;
  };

  // The pieces of one step, in driving order.
  struct StepPieces {
    size_t size() const { return pieces.size(); }
    const Ground& GroundOf(size_t index) const { return grounds[index * stride]; }
    LinePiece operator[](size_t index) const;

    std::span<const Piece> pieces;
    const Ground* grounds = nullptr;
    size_t stride = 0;  // Zero if all have the same ground.
  };

  // Where the pieces of a step are stored.
  struct Address {
    std::uint32_t page;
    std::uint32_t first;
    std::uint32_t count;
  };

  // What braking on one step has changed.
  struct Braked {
    bool anything = false;
    bool entry = false;
  };

  // The squared target speed at the end of a step's piece.
  using TargetAt = absl::FunctionRef<double(StepIndex step, size_t index)>;

  // What MemoryBytes() would be with this much more for each piece, or a little more than that.
  static size_t EstimateBytes(const Road& road, const Vehicle& vehicle, int line,
                              size_t more_bytes);
  static size_t EstimateStepBytes(const Road& road, const Vehicle& vehicle, int line,
                                  StepIndex step, size_t more_bytes);

  SpeedTable(const RouteView& route_view, const Vehicle& vehicle, int line, Crests crests);

  // The same as building afresh, bit for bit, for the road that `change` made from `earlier`'s. It
  // shares all that the change cannot affect. `recut` is set to the steps on which more than the
  // speeds may differ, in rising order.
  SpeedTable(const RouteView& route_view, const SpeedTable& earlier, const LayoutChange& change,
             std::vector<StepIndex>& recut);

  const Vehicle& vehicle() const { return vehicle_; }  // As it is driven.
  int line() const { return line_; }
  Crests crests() const { return crests_; }
  double top_speed() const { return top_speed_; }  // Squared.
  const StepKeys& keys() const { return keys_; }
  size_t piece_count() const { return piece_count_; }
  size_t MemoryBytes() const { return memory_bytes_; }

  Address AddressOfKey(StepKey key) const {
    const std::uint32_t* const first = &firsts_[key + key / kPageSteps];
    return {key / kPageSteps, first[0], first[1] - first[0]};
  }
  Address AddressOf(StepIndex step) const { return AddressOfKey(keys_[step]); }

  std::span<const Piece> PiecesAt(const Address& address) const {
    return {pages_[address.page] + address.first, address.count};
  }
  StepPieces PiecesOn(const Address& address) const;
  StepPieces PiecesOn(StepIndex step) const { return PiecesOn(AddressOf(step)); }

  // The parts of the backward pass, which a SkillBand makes too.

  // Calls `brake_on` for `steps`, and as far back from them as anything changes.
  void Settle(const RouteView& route_view, std::span<const StepIndex> steps,
              absl::FunctionRef<Braked(StepIndex)> brake_on) const;

  // Whether Shed() reads `from_patch` and `from_cornering`.
  static bool GripChangesWithSpeed(const Vehicle& vehicle) {
    return vehicle.grip_table || vehicle.tyre_curve || vehicle.downforce_per_m != 0;
  }

  // Piece::shed, for a piece that is left at this speed.
  static double Shed(const Vehicle& vehicle, const Piece& piece, const RoadPatch& from_patch,
                     const RoadPatch& to_patch, double from_cornering, double squared_speed);

  // The highest squared speed at the end of the step's piece `index`, on the ground or in the air.
  // It is infinite if the car can fly from there at `squared_speed`, which is the most to try.
  // `patch` is the piece's, as it counts for `vehicle`.
  double TakeOffLimit(const RouteView& route_view, StepIndex step, size_t index,
                      const Vehicle& vehicle, const RoadPatch& patch, double squared_speed,
                      TargetAt target_at) const;

 private:
  struct Page {
    const Piece* data() const { return pieces.data(); }
    size_t MemoryBytes() const {
      return pieces.size() * sizeof(Piece) + grounds.size() * sizeof(Ground);
    }

    std::vector<Piece> pieces;
    std::vector<Ground> grounds;  // One for each piece, or none if all are `level_ground_`.
  };

  // What Cut() needs to know of one step.
  struct StepToCut;

  // Makes the pieces of `steps` anew, from what lies on `context`, and then brakes for them.
  // Both lists are in rising order.
  void Rebuild(const RouteView& route_view, std::span<const StepIndex> steps,
               std::span<const StepIndex> context);

  // Adds a step's pieces, with no speeds yet.
  void Cut(const RouteView& route_view, const StepToCut& cut, Page& page) const;

  void PutPage(std::uint32_t number, const Page& page);
  Braked BrakeOn(const RouteView& route_view, StepIndex step);
  bool CanFly(const RouteView& route_view, StepIndex step, size_t index, double squared_speed,
              TargetAt target_at) const;
  void NoteReach(const RouteView& route_view, Slot slot);

  Vehicle vehicle_;
  int line_;
  Crests crests_;
  double top_speed_;
  Ground level_ground_;          // With the weather's grip.
  double longest_reach_m_ = 0;   // No node that has a limit has a longer radius,
  double lowest_m_ = kInfinity;  // and no node is lower or higher than these.
  double highest_m_ = -kInfinity;
  size_t piece_count_ = 0;
  size_t memory_bytes_ = 0;
  std::vector<StepIndex> flown_steps_;  // Those with a piece that may be flown, in rising order.
  StepKeys keys_;
  SharedPages<Page> pages_;
  std::vector<std::uint32_t> firsts_;  // Into its page, by key; with one more after each page.
};

// Each of `steps` with its key, in order of key.
std::vector<std::pair<StepKey, StepIndex>> InOrderOfKey(const StepKeys& keys,
                                                        std::span<const StepIndex> steps);

inline LinePiece SpeedTable::StepPieces::operator[](size_t index) const {
  const Piece& piece = pieces[index];
  const Ground& ground = GroundOf(index);
  return {piece.from,
          piece.to,
          piece.length_m,
          piece.from_curvature_per_m,
          piece.to_curvature_per_m,
          piece.limit,
          piece.from_speed,
          piece.to_speed,
          {ground.slope_sin, ground.slope_cos, ground.bank_sin, ground.bank_cos,
           ground.to_dip_per_m, ground.grip, ground.jump}};
}

inline SpeedTable::StepPieces SpeedTable::PiecesOn(const Address& address) const {
  const std::vector<Ground>& grounds = pages_.Find(address.page)->grounds;
  if (grounds.empty()) return {PiecesAt(address), &level_ground_, 0};
  return {PiecesAt(address), grounds.data() + address.first, 1};
}

}  // namespace trackd
