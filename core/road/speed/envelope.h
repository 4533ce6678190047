// The braking envelope, which is the target speed: the highest speed at each place from which a car
// can still brake for every corner and speed limit ahead. It is built backwards along the line, in
// short pieces of length d, from the limits in vehicle_model.h:
//
//   v0^2 = min(v1^2 + 2 d deceleration, cornering speed^2, speed limit^2, top speed^2)
//
// On a jump the cornering speed gives way to the highest speed at which the car can fly: it must
// not need its brakes before it lands, and the line must not bend away from under it.
//
// It does not ask whether the engine can reach that speed. lap.h adds that.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/road/line/line_samples.h"
#include "core/road/locate/locate.h"
#include "core/road/locate/route_view.h"
#include "core/road/speed/speed_zones.h"
#include "core/vehicle/road_patch.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

class StepIncline;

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

// For one vehicle on one line of one route, over every path of the road. A look-up does not depend
// on the road's size. Immutable and thread-safe.
class Envelope {
  struct Piece;
  struct Ground;

 public:
  // The pieces of one step, in driving order. It is valid as long as the envelope.
  class StepPieces {
   public:
    size_t size() const { return pieces_.size(); }
    LinePiece operator[](size_t index) const;

   private:
    friend class Envelope;
    const Ground& GroundOf(size_t index) const;

    std::span<const Piece> pieces_;
    const Ground* grounds_ = nullptr;
    size_t stride_ = 0;  // Zero if all have the same ground.
  };

  // Ignoring them shows how fast a car would arrive at a crest if it did not slow down for it.
  enum class Crests : std::uint8_t { kCount, kIgnore };

  // The most memory for one envelope, for all that one request needs, and for a road's cache.
  // Building an envelope takes as much again for a moment.
  static constexpr size_t kBudgetBytes = 256 << 20;

  // What MemoryBytes() would be, or a little more, at a small part of the cost of building.
  static size_t EstimateBytes(const Road& road, const Vehicle& vehicle, int line);
  static size_t EstimateStepBytes(const Road& road, const Vehicle& vehicle, int line,
                                  StepIndex step);

  // RESOURCE_EXHAUSTED if `bytes`, which are of this one vehicle's envelope, are over the budget.
  static absl::Status CheckBudget(const Vehicle& vehicle, size_t bytes);

  // Linear in the road's size. A server's call that it would take over the budget is interrupted.
  Envelope(const RouteView& route_view, const Vehicle& vehicle, int line,
           Crests crests = Crests::kCount);

  // The same as building afresh, bit for bit, for a road that differs from `earlier`'s only in the
  // values of the interfaces at `changed`, and in zones that lie between those. It shares all that
  // those cannot affect, and so costs little.
  Envelope(const RouteView& route_view, const Envelope& earlier, std::span<const Slot> changed);

  // `driven` is RouteView::Driven() of the car's place on `step`.
  double SpeedMps(StepIndex step, double driven) const;

  // The same for each of `located_cars`, into `speeds`, which must be as long. `route_view` must be
  // the one that the envelope was built for.
  void SpeedsMps(const RouteView& route_view, std::span<const LocateQuery> located_cars,
                 std::span<double> speeds) const;

  // Of the line, over the vehicle's length. Positive turns right.
  double CurvaturePerM(StepIndex step, double driven) const;

  // How fast the envelope's speed changes for a car that keeps to it.
  double AccelerationMps2(StepIndex step, double driven) const;

  // The road under the line. `incline` must be the step's.
  RoadPatch PatchAt(const StepIncline& incline, StepIndex step, double driven) const;

  StepPieces PiecesOn(StepIndex step) const;
  LinePiece PieceAt(StepIndex step, double driven) const {
    return PiecesOn(step)[&FindPiece(step, driven) - PiecesOf(step).data()];
  }

  const Vehicle& vehicle() const { return vehicle_; }  // As it is driven.
  int line() const { return line_; }
  size_t MemoryBytes() const { return memory_bytes_; }

 private:
  static constexpr StepIndex kPageSteps = 64;

  // A part of a step, with all that a look-up needs in one cache line. Speeds are squared, so that
  // braking is linear in distance.
  struct alignas(64) Piece {
    bool Holds(double driven) const { return from < driven && driven <= to; }
    double SpeedAt(double driven, double top_speed) const;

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

  struct Page {
    size_t MemoryBytes() const {
      return pieces.size() * sizeof(Piece) + grounds.size() * sizeof(Ground);
    }

    std::vector<Piece> pieces;
    std::vector<Ground> grounds;  // One for each piece, or none if all are `level_ground_`.
  };

  struct PageRef {
    std::shared_ptr<Page> page;
    Piece* pieces = nullptr;  // The page's own, one load sooner.
  };

  // What Cut() needs to know of one step.
  struct StepToCut;

  std::span<Piece> PiecesOf(StepIndex step) const {
    const std::uint32_t* const first = &firsts_[step + step / kPageSteps];
    return {pages_[step / kPageSteps].pieces + first[0], first[1] - first[0]};
  }

  const Piece& FindPiece(StepIndex step, double driven) const;

  // Puts a page of this envelope's own in place of the one that it had.
  void Own(StepIndex number, const Page& page);

  // Makes the pieces of `steps` anew, from what lies on `context`, and then brakes for them.
  // Both lists are in rising order.
  void Rebuild(const RouteView& route_view, std::span<const StepIndex> steps,
               std::span<const StepIndex> context);

  // Adds a step's pieces, with no speeds yet.
  void Cut(const RouteView& route_view, const StepToCut& cut, Page& page) const;

  // Sets the speeds to what can be braked away before all that follows, on `steps` and as far back
  // from them as anything changes. `own` says which pages are not shared.
  void Brake(const RouteView& route_view, std::span<const StepIndex> steps, std::vector<bool>& own);

  // Returns whether any speed has changed.
  bool BrakeOn(const RouteView& route_view, StepIndex step);

  // Piece::shed, for a piece that is left at this speed.
  double ShedOn(const StepIncline& incline, const Piece& piece, const Ground& ground,
                double squared_speed) const;

  // The highest squared speed at the end of the step's piece `index`, on the ground or in the air.
  // It is infinite if the car can fly from there at `squared_speed`, which is the most to try.
  double TakeOffLimit(const RouteView& route_view, StepIndex step, size_t index,
                      double squared_speed) const;
  bool CanFly(const RouteView& route_view, StepIndex step, size_t index,
              double squared_speed) const;

  void NoteReach(const RouteView& route_view, Slot slot);

  Vehicle vehicle_;
  int line_;
  Crests crests_;
  double top_speed_;             // Squared.
  Ground level_ground_;          // With the weather's grip.
  double longest_reach_m_ = 0;   // No node that has a limit has a longer radius,
  double lowest_m_ = kInfinity;  // and no node is lower or higher than these.
  double highest_m_ = -kInfinity;
  size_t memory_bytes_ = 0;
  std::vector<StepIndex> flown_steps_;  // Those with a piece that may be flown, in rising order.
  std::vector<PageRef> pages_;
  std::vector<std::uint32_t> firsts_;  // Into its page, by step; with one more after each page.
};

inline const Envelope::Ground& Envelope::StepPieces::GroundOf(size_t index) const {
  return grounds_[index * stride_];
}

inline LinePiece Envelope::StepPieces::operator[](size_t index) const {
  const Piece& piece = pieces_[index];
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

inline Envelope::StepPieces Envelope::PiecesOn(StepIndex step) const {
  const Page& page = *pages_[step / kPageSteps].page;
  StepPieces view;
  view.pieces_ = PiecesOf(step);
  view.stride_ = page.grounds.empty() ? 0 : 1;
  view.grounds_ =
      page.grounds.empty() ? &level_ground_ : &page.grounds[firsts_[step + step / kPageSteps]];
  return view;
}

}  // namespace trackd
