#include "core/road/speed/skill_band.h"

#include <array>
#include <cmath>
#include <utility>

#include "core/base/interruption.h"
#include "core/road/locate/steps_around.h"
#include "core/road/speed/speed_zones.h"
#include "core/road/speed/step_incline.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

// A tangent is measured from this share of the band below it.
constexpr double kBelowBand = 1.0 / 16;

// A squared speed that holds nobody back, and stays finite when two are multiplied.
constexpr float kAnySpeed = 1e12F;

// The model is asked at three skills.
enum SkillSample : std::uint8_t { kJustBelow, kBandStart, kBandEnd };

// A squared speed that is linear in the skill, by its values at the band's two ends.
struct SkillLine {
  double At(SkillSample sample) const {
    if (sample == kJustBelow) return std::max(0.0, low - kBelowBand * (high - low));
    return sample == kBandStart ? low : high;
  }
  bool operator==(const SkillLine&) const = default;

  double low;
  double high;
};

// The lower of a function's tangent and its chord. That stays under a function that bends up or
// down, and under one that first bends up and then meets a ceiling.
SkillLine LineUnder(double just_below, double low, double high) {
  return {low, std::min(high, low + (low - just_below) / kBelowBand)};
}

float RoundedDown(double value) {
  const auto rounded = static_cast<float>(value);
  return rounded <= value ? rounded : static_cast<float>(value - std::abs(value) * 0x1p-24);
}

SkillLine ReadLine(const SkillBand::Piece& piece, SkillBand::Lane lane) {
  return {piece.low[lane], double{piece.low[lane]} + piece.gain[lane]};
}

void WriteLine(SkillBand::Piece& piece, SkillBand::Lane lane, const SkillLine& line) {
  piece.low[lane] = RoundedDown(std::min<double>(line.low, kAnySpeed));
  piece.gain[lane] = RoundedDown(std::min<double>(line.high - line.low, kAnySpeed));
}

// The most banking that counts, which is what the model makes of a wall.
double MostBankSin(const Vehicle& driven, double surface_grip) {
  return std::abs(RoadPatch::Of(kLook, {1, 1e-9, 0}, driven, surface_grip).bank_sin);
}

RoadPatch WithBankingUpTo(RoadPatch patch, double most_sin) {
  if (std::abs(patch.bank_sin) <= most_sin) return patch;
  patch.bank_sin = std::copysign(most_sin, patch.bank_sin);
  patch.bank_cos = std::sqrt(1 - Square(most_sin));
  return patch;
}

}  // namespace

class SkillBand::Builder {
 public:
  Builder(const RouteView& route_view, const SpeedTable& table, SkillBand& band)
      : route_view_(route_view), table_(table), band_(band), top_speed_(table.top_speed()) {
    const double least = PlaceInBand::LeastSkill(band.band_);
    const double width = PlaceInBand::LeastSkill(band.band_ + 1) - least;
    skills_ = {least - kBelowBand * width, least, least + width};
    for (size_t i = 0; i < skills_.size(); ++i) {
      Vehicle vehicle = table.vehicle();
      vehicle.skill = skills_[i];
      vehicles_[i] = vehicle.AsDriven();
    }
  }

  // Makes the pieces of `steps` anew and brakes for them. The others are where `earlier` has them.
  void Rebuild(std::span<const StepIndex> steps, const SpeedTable& earlier) {
    band_.pages_.Cover(table_.keys());
    const auto keyed = InOrderOfKey(table_.keys(), steps);
    for (auto next = keyed.begin(); next != keyed.end();) {
      CheckInterruption();
      const std::uint32_t number = next->first / kPageSteps;
      const SpeedTable::Address last = table_.AddressOfKey((number + 1) * kPageSteps - 1);
      std::vector<Piece> page(last.first + last.count);
      for (StepKey key = number * kPageSteps; key < (number + 1) * kPageSteps; ++key) {
        const SpeedTable::Address address = table_.AddressOfKey(key);
        const auto pieces = std::span(page).subspan(address.first, address.count);
        if (next != keyed.end() && next->first == key) {
          SetCornering((next++)->second, pieces);
        } else if (!pieces.empty() && band_.pages_.Find(number) != nullptr) {
          std::copy_n(band_.PiecesAt(earlier.AddressOfKey(key)), pieces.size(), pieces.begin());
        }
      }
      band_.pages_.Put(number, std::move(page));
    }
    table_.Settle(route_view_, steps, [&](StepIndex step) { return BrakeOn(step); });
  }

 private:
  RoadPatch PatchAt(SkillSample sample, const RoadPatch& patch) {
    if (patch.bank_sin == 0) return patch;
    if (std::exchange(banking_grip_, patch.grip) != patch.grip) {
      for (size_t i = 0; i < vehicles_.size(); ++i)
        most_bank_sins_[i] = MostBankSin(vehicles_[i], patch.grip);
    }
    band_.limits_banking_ |= std::abs(patch.bank_sin) > most_bank_sins_[kJustBelow];
    return WithBankingUpTo(patch, most_bank_sins_[sample]);
  }

  // A measured table has a kink at each of its speeds, so the line must pass under all of those.
  SkillLine UnderRows(SkillLine line, const RoadPatch& patch, double curvature_per_m) {
    const Vehicle& vehicle = vehicles_[kBandStart];
    if (!vehicle.grip_table && !vehicle.tyre_curve) return line;
    const RoadPatch own = PatchAt(kBandStart, patch);
    for (const double speed_mps :
         vehicle.grip_table ? vehicle.grip_table->speed_mps : vehicle.tyre_curve->speed_mps) {
      const double row = Square(speed_mps);
      if (row <= line.low || row >= line.high) continue;
      const double skill = skills_[kBandStart] * std::abs(SideMps2(own, row, curvature_per_m)) /
                           LateralLimitMps2(vehicle, own, row, curvature_per_m);
      const double share =
          (skill - skills_[kBandStart]) / (skills_[kBandEnd] - skills_[kBandStart]);
      if (share > 0) line.high = std::min(line.high, line.low + (row - line.low) / share);
    }
    return line;
  }

  SkillLine CorneringOn(const RoadPatch& patch, double curvature_per_m) {
    const auto at = [&](SkillSample sample) {
      const double inverse =
          InverseSquaredCorneringSpeed(vehicles_[sample], PatchAt(sample, patch), curvature_per_m);
      return 1 / std::max(inverse, 1.0 / kAnySpeed);
    };
    const double low = at(kBandStart);
    // No line is sure to pass under the kink at the skill from which all of the banking counts.
    const bool kinked = PatchAt(kJustBelow, patch).bank_sin != patch.bank_sin &&
                        std::abs(patch.bank_sin) < most_bank_sins_[kBandEnd];
    if (low > 1.5 * top_speed_ || kinked) return {low, low};
    const SkillLine line = LineUnder(at(kJustBelow), low, at(kBandEnd));
    return UnderRows({low, std::max(low, line.high)}, patch, curvature_per_m);
  }

  void SetCornering(StepIndex step, std::span<Piece> pieces) {
    const StepIncline incline(route_view_, step, table_.line(), table_.vehicle());
    const SpeedTable::StepPieces cut = table_.PiecesOn(step);
    SkillLine cornering{};
    for (size_t i = 0; i < pieces.size(); ++i) {
      const SpeedTable::Piece& piece = cut.pieces[i];
      const SpeedTable::Ground& ground = cut.GroundOf(i);
      if (i == 0 || ground.grip != cut.GroundOf(i - 1).grip) {
        cornering = CorneringOn(incline.At(piece.from, ground.grip, ground.from_dip_per_m),
                                piece.from_curvature_per_m);
      }
      WriteLine(pieces[i], kFromCornering, cornering);
      cornering = CorneringOn(incline.At(piece.to, ground.grip, ground.to_dip_per_m),
                              piece.to_curvature_per_m);
      WriteLine(pieces[i], kToCornering, cornering);
      pieces[i].low[kToSpeed] = kAnySpeed;  // It has not been braked on yet.
    }
  }

  // The lesser of two lines bends down, so its chord stays under both. A look-up applies the top
  // speed, so a line may run on above that, and no chord has to cut that corner.
  SkillLine Lesser(const SkillLine& a, const SkillLine& b) const {
    if (a.low >= top_speed_) return b.low >= top_speed_ ? SkillLine{top_speed_, top_speed_} : b;
    if (b.low >= top_speed_) return a;
    return {std::min(a.low, b.low), std::min(a.high, b.high)};
  }

  SkillLine FromSpeedOf(const SpeedTable::Piece& cut, const Piece& piece) const {
    if (piece.low[kToSpeed] == kAnySpeed) return {kInfinity, kInfinity};
    const SkillLine to = ReadLine(piece, kToSpeed);
    const SkillLine shed = ReadLine(piece, kShed);
    const double low = std::max(0.0, to.low + shed.low);
    const SkillLine braked{low, std::max(low, to.high + shed.high)};
    return Lesser(Lesser(braked, {cut.limit, cut.limit}), ReadLine(piece, kFromCornering));
  }

  SkillLine EntrySpeedOf(StepIndex step) const {
    if (step == kNone) return {kInfinity, kInfinity};
    const SpeedTable::Address address = table_.AddressOf(step);
    return FromSpeedOf(table_.PiecesAt(address).front(), *band_.PiecesAt(address));
  }

  // A car that can fly at one speed may fail at a higher one, so all take off as the least skilled.
  SkillLine TakeOff(StepIndex step, size_t index, double squared_speed, Piece& piece) {
    const double limit =
        table_.TakeOffLimit(route_view_, step, index, vehicles_[kBandStart],
                            PatchAt(kBandStart, table_.PiecesOn(step)[index].patch), squared_speed,
                            [&](StepIndex on, size_t i) {
                              return band_.PiecesAt(table_.AddressOf(on))[i].low[kToSpeed];
                            });
    const double most = std::min<double>(limit, kAnySpeed);
    WriteLine(piece, kFromCornering, {most, most});
    WriteLine(piece, kToCornering, {most, most});
    return {squared_speed, squared_speed};
  }

  // Sets the piece's speed at its end, and what it sheds.
  void BrakeTo(SkillLine speed, const StepIncline& incline, const SpeedTable::Piece& cut,
               const SpeedTable::Ground& ground, Piece& piece) {
    const RoadPatch to_patch = incline.At(cut.to, ground.grip, ground.to_dip_per_m);
    const RoadPatch from_patch = SpeedTable::GripChangesWithSpeed(table_.vehicle())
                                     ? incline.At(cut.from, ground.grip, ground.from_dip_per_m)
                                     : to_patch;
    const auto shed_at = [&](SkillSample sample) {
      return SpeedTable::Shed(vehicles_[sample], cut, PatchAt(sample, from_patch),
                              PatchAt(sample, to_patch), ReadLine(piece, kFromCornering).At(sample),
                              speed.At(sample));
    };
    const double low = shed_at(kBandStart);
    SkillLine shed{low, low};
    if (!ground.MayBeFlown() && (speed.low < top_speed_ || low < 0)) {
      shed = LineUnder(shed_at(kJustBelow), low, shed_at(kBandEnd));
      // Where the car gathers speed even as it brakes, it has to end under its top speed.
      if (std::min(shed.low, shed.high) < 0 && speed.high > top_speed_) {
        speed.high = top_speed_;
        shed = LineUnder(shed_at(kJustBelow), low, shed_at(kBandEnd));
      }
      // More skill is never slower.
      shed.high = std::max(shed.high, low - (speed.high - speed.low));
    }
    WriteLine(piece, kToSpeed, speed);
    WriteLine(piece, kShed, shed);
  }

  SpeedTable::Braked BrakeOn(StepIndex step) {
    const StepIncline incline(route_view_, step, table_.line(), table_.vehicle());
    const SpeedTable::Address address = table_.AddressOf(step);
    const SpeedTable::StepPieces cut = table_.PiecesOn(address);
    Piece* const pieces = band_.pages_.Own(address.page).data() + address.first;
    const SkillLine entry = FromSpeedOf(cut.pieces.front(), *pieces);
    const Interface& exit = *route_view_.road().sections()[route_view_.Exit(step)].iface;
    const double node_limit = Square(NodeLimitMps(exit, table_.line()));
    SkillLine speed = Lesser(EntrySpeedOf(route_view_.Ahead(step)), {node_limit, node_limit});
    bool changed = false;
    for (size_t i = cut.size(); i-- > 0;) {
      Piece& piece = pieces[i];
      const float was = piece.low[kToSpeed];
      speed = Lesser(speed, {cut.pieces[i].limit, cut.pieces[i].limit});
      if (cut.GroundOf(i).MayBeFlown()) [[unlikely]]
        speed = TakeOff(step, i, speed.low, piece);
      BrakeTo(Lesser(speed, ReadLine(piece, kToCornering)), incline, cut.pieces[i], cut.GroundOf(i),
              piece);
      changed |= piece.low[kToSpeed] != was;
      speed = FromSpeedOf(cut.pieces[i], piece);
    }
    return {changed, speed != entry};
  }

  const RouteView& route_view_;
  const SpeedTable& table_;
  SkillBand& band_;
  double top_speed_;
  std::array<double, 3> skills_;  // By SkillSample, as are the next two.
  std::array<Vehicle, 3> vehicles_;
  std::array<double, 3> most_bank_sins_{};
  double banking_grip_ = 0;  // Of the surface that those are for.
};

RoadPatch SkillBand::PatchFor(const Vehicle& driven, const RoadPatch& patch) {
  return patch.bank_sin == 0 ? patch : WithBankingUpTo(patch, MostBankSin(driven, patch.grip));
}

SkillBand::SkillBand(const RouteView& route_view, const SpeedTable& table, int band) : band_(band) {
  Builder(route_view, table, *this).Rebuild(AllSteps(route_view.road()), table);
}

SkillBand::SkillBand(const RouteView& route_view, const SpeedTable& table, const SkillBand& earlier,
                     const SpeedTable& earlier_table, std::span<const StepIndex> recut)
    : SkillBand(earlier) {
  Builder(route_view, table, *this).Rebuild(recut, earlier_table);
}

}  // namespace trackd
