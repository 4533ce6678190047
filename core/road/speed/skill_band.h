// The target speeds of all the skills in a narrow range, so that a skill costs no table of its own.
//
// The skills below 1 are cut into bands of 0.05, and narrower ones below 0.1. With t a skill's
// share of the way through its band,
//
//   v^2 = low + t * gain
//
// `low` is the exact speed at the band's least skill. `gain` comes from a backward pass like that
// of a SpeedTable, which has such a line in place of each number. Each cornering speed and each
// piece's braking gives way to a line that stays under it all through the band. That is its chord
// where it bends down with the skill, and its tangent where it bends up, as it does with downforce.
// So the result errs on the slow side. docs/physics.md says by how much.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "core/geometry/simd.h"
#include "core/road/speed/speed_table.h"

namespace trackd {

inline constexpr int kSkillBands = 24;

// Where a skill from 0.01 up to, but not including, 1 lies.
class PlaceInBand {
 public:
  static double LeastSkill(int band) { return kEdges[band] / double{kUnits}; }

  explicit PlaceInBand(double skill) {
    // A round skill is at the start of its band, however it was rounded.
    const double units = skill * kUnits + 1e-9;
    band = kBandOfUnit[std::min<size_t>(static_cast<int>(units), kUnits)];
    share = static_cast<float>(units - kEdges[band]) /
            static_cast<float>(kEdges[band + 1] - kEdges[band]);
  }

  int band;
  float share;

 private:
  static constexpr int kUnits = 200;  // In a skill of 1.
  static constexpr std::array<int, kSkillBands + 1> kEdges = {
      2,  3,   4,   6,   10,  14,  20,  30,  40,  50,  60,  70, 80,
      90, 100, 110, 120, 130, 140, 150, 160, 170, 180, 190, 200};
  static constexpr auto kBandOfUnit = [] {
    std::array<std::uint8_t, kUnits + 1> bands{};
    for (std::uint8_t band = 0; band < kSkillBands; ++band)
      std::fill(bands.begin() + kEdges[band], bands.end(), band);
    return bands;
  }();
};

// Some skills, as the bands that they need.
struct SkillSet {
  void Add(double skill) { bands |= skill < 1 ? 1U << PlaceInBand(skill).band : 0; }
  bool Has(int band) const { return (bands >> band & 1) != 0; }
  size_t size() const { return std::popcount(bands); }
  SkillSet With(SkillSet other) const { return {bands | other.bands}; }
  SkillSet Without(SkillSet other) const { return {bands & ~other.bands}; }
  bool operator==(const SkillSet&) const = default;

  std::uint32_t bands = 0;
};

// For the pieces of one SpeedTable, whose vehicle has full skill. Immutable and thread-safe.
class SkillBand {
 public:
  // The lanes of a piece's numbers, which are all squared speeds. They may be over the top speed.
  enum Lane : std::uint8_t { kToSpeed, kShed, kFromCornering, kToCornering };

  struct alignas(32) Piece {
    Float4 At(float share) const { return low + gain * Broadcast(share); }

    Float4 low;
    Float4 gain;
  };

  // SpeedTable::Piece::SpeedAt() for a piece that has the numbers `at`.
  static double SpeedAt(const SpeedTable::Piece& piece, Float4 at, double driven,
                        double top_speed) {
    const double done = driven - piece.from;
    const double from_cornering = at[kFromCornering];
    const double to_cornering = at[kToCornering];
    const double to_speed = at[kToSpeed];
    if (done < SpeedTable::kAtStart) [[unlikely]]
      return std::max(0.0, std::min({piece.from_speed, from_cornering, to_speed + at[kShed]}));
    const double left = piece.to - driven;
    const double whole = piece.to - piece.from;
    const Pair shares = Pair{whole * from_cornering * to_cornering, at[kShed] * left} /
                        Pair{to_cornering * left + from_cornering * done, whole};
    const double most = std::min(std::min(piece.limit, top_speed), shares[0]);
    return std::max(0.0, std::min(most, to_speed + shares[1]));
  }

  // The table's patch as it counts for a vehicle of less skill, which can use less banking.
  static RoadPatch PatchFor(const Vehicle& driven, const RoadPatch& patch);

  SkillBand(const RouteView& route_view, const SpeedTable& table, int band);

  // The same, bit for bit. `table` was patched from `earlier_table`, and gave `recut`.
  SkillBand(const RouteView& route_view, const SpeedTable& table, const SkillBand& earlier,
            const SpeedTable& earlier_table, std::span<const StepIndex> recut);

  const Piece* PiecesAt(const SpeedTable::Address& address) const {
    return pages_[address.page] + address.first;
  }

  // False if PatchFor() changes no patch at any skill of the band.
  bool limits_banking() const { return limits_banking_; }

 private:
  class Builder;

  int band_;
  bool limits_banking_ = false;
  SharedPages<std::vector<Piece>> pages_;  // With the pieces where the table has them.
};

}  // namespace trackd
