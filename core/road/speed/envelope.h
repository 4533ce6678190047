// The braking envelope, which is the target speed: the highest speed at each place from which a car
// can still brake for every corner and speed limit ahead. speed_table.h works it out, and
// skill_band.h adds the lesser skills.
//
// It does not ask whether the engine can reach that speed. lap.h adds that.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <span>

#include "core/road/line/line_samples.h"
#include "core/road/locate/locate.h"
#include "core/road/speed/skill_band.h"
#include "core/road/speed/speed_table.h"
#include "core/road/speed/speed_zones.h"

namespace trackd {

class StepIncline;

// What the drivers of one vehicle, line and route share, whatever their skills: a table, and the
// bands that have been asked for. Thread-safe.
class SharedEnvelope {
 public:
  // What MemoryBytes() would be, or a little more, at a small part of the cost of building.
  static size_t EstimateBytes(const Road& road, const Vehicle& vehicle, int line, SkillSet skills) {
    return SpeedTable::EstimateBytes(road, vehicle, line, BytesInPiece(skills));
  }
  static size_t BytesInPiece(SkillSet skills) { return skills.size() * sizeof(SkillBand::Piece); }

  // Linear in the road's size. A server's call that it would take over the budget is interrupted.
  SharedEnvelope(const RouteView& route_view, const Vehicle& vehicle, int line,
                 SpeedTable::Crests crests = SpeedTable::Crests::kCount);

  // The same as building afresh, bit for bit, for the road that `change` made from `earlier`'s. It
  // has those of `earlier`'s bands that are among `kept`, and costs little.
  SharedEnvelope(const RouteView& route_view, const SharedEnvelope& earlier,
                 const LayoutChange& change, SkillSet kept);

  const SpeedTable& table() const { return table_; }

  // Builds it if need be. `route_view` must be like the one that the table was built for.
  const SkillBand& Band(const RouteView& route_view, int band) const {
    const SkillBand* const built = bands_[band].load(std::memory_order_acquire);
    return built != nullptr ? *built : Build(route_view, band);
  }

  // Those that have been built.
  SkillSet skills() const { return {skills_.load(std::memory_order_acquire)}; }

  size_t BytesWith(SkillSet skills) const {
    return table_.MemoryBytes() + table_.piece_count() * BytesInPiece(skills);
  }
  size_t MemoryBytes() const { return BytesWith(skills()); }

 private:
  SharedEnvelope(const RouteView& route_view, const SharedEnvelope& earlier,
                 const LayoutChange& change, SkillSet kept, std::vector<StepIndex> recut);

  const SkillBand& Build(const RouteView& route_view, int band) const;
  void Keep(int band, std::unique_ptr<const SkillBand> built) const;

  SpeedTable table_;
  mutable std::array<std::atomic<const SkillBand*>, kSkillBands> bands_{};
  mutable std::atomic<std::uint32_t> skills_ = 0;
  mutable std::array<std::once_flag, kSkillBands> once_;
  mutable std::array<std::unique_ptr<const SkillBand>, kSkillBands> owned_;
};

// For one vehicle and skill on one line of one route, over every path of the road. A look-up does
// not depend on the road's size. Copies are cheap, and its const functions are thread-safe.
class Envelope {
 public:
  // The pieces of one step, in driving order. It is valid as long as the envelope.
  class StepPieces {
   public:
    size_t size() const { return cut_.size(); }
    LinePiece operator[](size_t index) const;

   private:
    friend class Envelope;

    SpeedTable::StepPieces cut_;
    const SkillBand::Piece* in_band_ = nullptr;
    const Envelope* envelope_ = nullptr;
  };

  using Crests = SpeedTable::Crests;

  // The most memory for one envelope, for all that one request needs, and for a road's cache.
  // Building an envelope takes as much again for a moment.
  static constexpr size_t kBudgetBytes = 256 << 20;

  // What MemoryBytes() would be for the constructor below, or a little more.
  static size_t EstimateBytes(const Road& road, const Vehicle& vehicle, int line) {
    return SharedEnvelope::EstimateBytes(road, vehicle, line, {});
  }

  // RESOURCE_EXHAUSTED if `bytes`, which are of this one vehicle's envelope, are over the budget.
  static absl::Status CheckBudget(const Vehicle& vehicle, size_t bytes);

  // One that shares nothing, and is exact at the vehicle's skill. See SharedEnvelope.
  Envelope(const RouteView& route_view, const Vehicle& vehicle, int line,
           Crests crests = Crests::kCount);

  // The same as building afresh, bit for bit, for a road that differs from `earlier`'s only in the
  // values of the interfaces at `changed`. It shares all that those cannot affect.
  Envelope(const RouteView& route_view, const Envelope& earlier, std::span<const Slot> changed);

  // One that reads `shared`, which must outlive it.
  Envelope(const RouteView& route_view, const SharedEnvelope& shared, double skill);

  // As a share of the skill that its table was built for.
  void SetSkill(const RouteView& route_view, double skill);

  // `driven` is RouteView::Driven() of the car's place on `step`.
  double SpeedMps(StepIndex step, double driven) const;

  // The same for each of `located_cars`, into `speeds`, which must be as long. `route_view` must be
  // the one that the envelope was built for.
  void SpeedsMps(const RouteView& route_view, std::span<const LocateQuery> located_cars,
                 std::span<double> speeds) const;

  // The same as after SetSkill() with each car's own.
  void SpeedsMps(const RouteView& route_view, std::span<const LocateQuery> located_cars,
                 std::span<const double> skills, std::span<double> speeds) const;

  // Of the line, over the vehicle's length. Positive turns right.
  double CurvaturePerM(StepIndex step, double driven) const;

  // How fast the envelope's speed changes for a car that keeps to it.
  double AccelerationMps2(StepIndex step, double driven) const;

  // The road under the line. `incline` must be the step's.
  RoadPatch PatchAt(const StepIncline& incline, StepIndex step, double driven) const;

  StepPieces PiecesOn(StepIndex step) const;
  LinePiece PieceAt(StepIndex step, double driven) const;

  const Vehicle& vehicle() const { return vehicle_; }  // As it is driven.
  int line() const { return table().line(); }
  size_t MemoryBytes() const { return shared_->MemoryBytes(); }

 private:
  const SpeedTable& table() const { return shared_->table(); }

  // On the piece `index` of those at `address`.
  double SquaredSpeedAt(const SpeedTable::Address& address, size_t index, double driven) const;

  std::shared_ptr<const SharedEnvelope> owned_;  // Null if another owns it.
  const SharedEnvelope* shared_;
  const SkillBand* band_ = nullptr;  // Null at the table's own skill.
  float share_ = 0;                  // Of the way through that band.
  double skill_ = 1;
  Vehicle vehicle_;
};

inline LinePiece Envelope::StepPieces::operator[](size_t index) const {
  LinePiece piece = cut_[index];
  if (in_band_ == nullptr) return piece;
  const Float4 at = in_band_[index].At(envelope_->share_);
  const double top_speed = envelope_->table().top_speed();
  piece.from_squared_speed = SkillBand::SpeedAt(cut_.pieces[index], at, piece.from, top_speed);
  piece.to_squared_speed = std::min<double>(at[SkillBand::kToSpeed], top_speed);
  if (envelope_->band_->limits_banking()) [[unlikely]]
    piece.patch = SkillBand::PatchFor(envelope_->vehicle_, piece.patch);
  return piece;
}

inline Envelope::StepPieces Envelope::PiecesOn(StepIndex step) const {
  const SpeedTable::Address address = table().AddressOf(step);
  StepPieces view;
  view.cut_ = table().PiecesOn(address);
  view.in_band_ = band_ != nullptr ? band_->PiecesAt(address) : nullptr;
  view.envelope_ = this;
  return view;
}

}  // namespace trackd
