// The braking envelope, which is the target speed: the highest speed at each place from which a car
// can still brake for every corner and speed limit ahead. It is built backwards along the line, in
// short pieces of length d, from the limits in vehicle_model.h:
//
//   v0^2 = min(v1^2 + 2 d deceleration, cornering speed^2, speed limit^2, top speed^2)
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
#include "core/vehicle/vehicle.h"

namespace trackd {

// For one vehicle on one line of one route, over every path of the road. A look-up does not depend
// on the road's size. Immutable and thread-safe.
class Envelope {
 public:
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
  Envelope(const RouteView& route_view, const Vehicle& vehicle, int line);

  // The same as building afresh, bit for bit, for a road that differs from `earlier`'s only in the
  // values of the interfaces at `changed`. It shares all that those cannot affect, and so costs
  // little.
  Envelope(const RouteView& route_view, const Envelope& earlier, std::span<const Slot> changed);

  // `driven` is RouteView::Driven() of the car's place on `step`.
  double SpeedMps(StepIndex step, double driven) const;

  // The same for each of `located_cars`, into `speeds`, which must be as long. `route_view` must be
  // the one that the envelope was built for.
  void SpeedsMps(const RouteView& route_view, std::span<const LocateQuery> located_cars,
                 std::span<double> speeds) const;

  // Of the line, over the vehicle's length. Positive turns right.
  double CurvaturePerM(StepIndex step, double driven) const;

  const Vehicle& vehicle() const { return vehicle_; }  // As it is driven.
  int line() const { return line_; }
  size_t MemoryBytes() const { return piece_count_ * sizeof(Piece); }

 private:
  static constexpr StepIndex kPageSteps = 64;

  // A part of a step, with all that a look-up needs in one cache line. Speeds are squared, so that
  // braking is linear in distance.
  struct alignas(64) Piece {
    bool Holds(double driven) const { return from < driven && driven <= to; }
    double SpeedAt(double driven) const;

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

  using Page = std::vector<Piece>;

  struct PageRef {
    std::shared_ptr<Page> page;
    Piece* pieces = nullptr;  // The page's own, one load sooner.
  };

  std::span<Piece> PiecesOf(StepIndex step) const {
    const std::uint32_t* const first = &firsts_[step + step / kPageSteps];
    return {pages_[step / kPageSteps].pieces + first[0], first[1] - first[0]};
  }

  const Piece& PieceAt(StepIndex step, double driven) const;

  // Puts a page of this envelope's own in place of the one that it had.
  void Own(StepIndex number, const Page& pieces);

  // Makes the pieces of `steps` anew, from what lies on `context`, and then brakes for them.
  // Both lists are in rising order.
  void Rebuild(const RouteView& route_view, std::span<const StepIndex> steps,
               std::span<const StepIndex> context);

  // Adds a step's pieces, with no speeds yet.
  void Cut(const RouteView& route_view, StepIndex step, std::span<const LineSample> samples,
           std::span<const SpeedZone> zones, Page& pieces) const;

  // Sets the speeds to what can be braked away before all that follows, on `steps` and as far back
  // from them as anything changes. `own` says which pages are not shared.
  void Brake(const RouteView& route_view, std::span<const StepIndex> steps, std::vector<bool>& own);
  void BrakeOn(const RouteView& route_view, StepIndex step);

  void NoteReach(const Road& road, Slot slot);

  Vehicle vehicle_;
  int line_;
  double longest_reach_m_ = 0;  // No node that has a limit has a longer radius.
  size_t piece_count_ = 0;
  std::vector<PageRef> pages_;
  std::vector<std::uint32_t> firsts_;  // Into its page, by step; with one more after each page.
};

}  // namespace trackd
