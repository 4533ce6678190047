#include "core/road/speed/envelope.h"

#include <utility>

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/road/speed/step_incline.h"

namespace trackd {
namespace {

// The cars whose reads of memory overlap.
constexpr size_t kLookUpsAtOnce = 64;

size_t FindPiece(std::span<const SpeedTable::Piece> pieces, double driven) {
  return std::partition_point(pieces.begin(), pieces.end() - 1,
                              [&](const SpeedTable::Piece& piece) { return piece.to < driven; }) -
         pieces.begin();
}

// Most steps are cut evenly.
int GuessPiece(const SpeedTable::Address& address, double driven) {
  const auto count = static_cast<int>(address.count);
  return std::min(static_cast<int>(driven * count), count - 1);
}

double ShareOfPiece(const SpeedTable::Piece& piece, double driven) {
  return piece.to > piece.from ? (driven - piece.from) / (piece.to - piece.from) : 0;
}

// A car's skill. At the table's own it has no band.
struct BandAndShare {
  const SkillBand* band = nullptr;
  float share = 0;
};

// Squared speeds for up to kLookUpsAtOnce cars. `skill_of(i)` gives a BandAndShare.
template <typename SkillOf>
void LookUpSpeeds(const RouteView& route_view, const SpeedTable& table,
                  std::span<const LocateQuery> cars, const SkillOf& skill_of, double* speeds) {
  std::array<const SpeedTable::Piece*, kLookUpsAtOnce> guesses;
  std::array<const SkillBand::Piece*, kLookUpsAtOnce> in_bands;
  std::array<float, kLookUpsAtOnce> shares;
  constexpr bool kHasBands = !std::is_null_pointer_v<SkillOf>;
  for (size_t i = 0; i < cars.size(); ++i) {
    const SpeedTable::Address address = table.AddressOf(cars[i].place.step);
    const int guess = GuessPiece(address, route_view.Driven(cars[i].place));
    guesses[i] = &table.PiecesAt(address)[guess];
    PrefetchMemory(guesses[i]);
    if constexpr (kHasBands) {
      const BandAndShare skill = skill_of(i);
      in_bands[i] = skill.band != nullptr ? skill.band->PiecesAt(address) + guess : nullptr;
      shares[i] = skill.share;
      PrefetchMemory(in_bands[i]);
    }
  }
  const double top_speed = table.top_speed();
  for (size_t i = 0; i < cars.size(); ++i) {
    const double driven = route_view.Driven(cars[i].place);
    const SpeedTable::Piece* piece = guesses[i];
    if (!piece->Holds(driven)) [[unlikely]] {
      const auto pieces = table.PiecesAt(table.AddressOf(cars[i].place.step));
      piece = &pieces[FindPiece(pieces, driven)];
    }
    if constexpr (kHasBands) {
      if (in_bands[i] != nullptr) {
        const Float4 at = in_bands[i][piece - guesses[i]].At(shares[i]);
        speeds[i] = SkillBand::SpeedAt(*piece, at, driven, top_speed);
        continue;
      }
    }
    speeds[i] = piece->SpeedAt(driven, top_speed);
  }
}

// Calls `look_up(first, cars)` for each chunk, and takes the roots of what that gives.
template <typename LookUp>
void LookUpInChunks(std::span<const LocateQuery> cars, std::span<double> speeds,
                    const LookUp& look_up) {
  for (size_t first = 0; first < cars.size(); first += kLookUpsAtOnce)
    look_up(first, cars.subspan(first, std::min(kLookUpsAtOnce, cars.size() - first)));
  for (double& speed : speeds.first(cars.size())) speed = std::sqrt(speed);
}

SpeedTable TableWithinBudget(const RouteView& route_view, const Vehicle& vehicle, int line,
                             SpeedTable::Crests crests) {
  InterruptUnless([&] {
    return Envelope::CheckBudget(vehicle,
                                 Envelope::EstimateBytes(route_view.road(), vehicle, line));
  });
  return {route_view, vehicle, line, crests};
}

}  // namespace

SharedEnvelope::SharedEnvelope(const RouteView& route_view, const Vehicle& vehicle, int line,
                               SpeedTable::Crests crests)
    : table_(TableWithinBudget(route_view, vehicle, line, crests)) {}

SharedEnvelope::SharedEnvelope(const RouteView& route_view, const SharedEnvelope& earlier,
                               const LayoutChange& change, SkillSet kept)
    : SharedEnvelope(route_view, earlier, change, kept, {}) {}

SharedEnvelope::SharedEnvelope(const RouteView& route_view, const SharedEnvelope& earlier,
                               const LayoutChange& change, SkillSet kept,
                               std::vector<StepIndex> recut)
    : table_(route_view, earlier.table_, change, recut) {
  for (int band = 0; band < kSkillBands; ++band) {
    const SkillBand* const was = earlier.bands_[band].load(std::memory_order_acquire);
    if (was != nullptr && kept.Has(band))
      Keep(band, std::make_unique<SkillBand>(route_view, table_, *was, earlier.table_, recut));
  }
}

const SkillBand& SharedEnvelope::Build(const RouteView& route_view, int band) const {
  std::call_once(once_[band], [&] {
    const Uninterruptible kept_for_later_callers;
    Keep(band, std::make_unique<SkillBand>(route_view, table_, band));
  });
  return *owned_[band];
}

void SharedEnvelope::Keep(int band, std::unique_ptr<const SkillBand> built) const {
  owned_[band] = std::move(built);
  bands_[band].store(owned_[band].get(), std::memory_order_release);
  skills_.fetch_or(1U << band, std::memory_order_release);
}

absl::Status Envelope::CheckBudget(const Vehicle& vehicle, size_t bytes) {
  if (bytes <= kBudgetBytes) return absl::OkStatus();
  return Error(reason::kLimitExceeded,
               "the speed envelope of a vehicle {} m long would take {} MB on this track, and the "
               "most is {} MB; use a longer vehicle, or a shorter track",
               vehicle.length_m, (bytes >> 20) + 1, kBudgetBytes >> 20);
}

Envelope::Envelope(const RouteView& route_view, const Vehicle& vehicle, int line, Crests crests)
    : owned_(std::make_shared<SharedEnvelope>(route_view, vehicle, line, crests)),
      shared_(owned_.get()),
      vehicle_(table().vehicle()) {}

Envelope::Envelope(const RouteView& route_view, const Envelope& earlier,
                   std::span<const Slot> changed) {
  const SpeedTable& was = earlier.table();
  owned_ =
      was.keys() == route_view.road().keys()
          ? std::make_shared<SharedEnvelope>(
                route_view, *earlier.shared_,
                LayoutChange{.changed = {changed.begin(), changed.end()}},
                earlier.shared_->skills())
          : std::make_shared<SharedEnvelope>(route_view, was.vehicle(), was.line(), was.crests());
  shared_ = owned_.get();
  SetSkill(route_view, earlier.skill_);
}

Envelope::Envelope(const RouteView& route_view, const SharedEnvelope& shared, double skill)
    : shared_(&shared) {
  SetSkill(route_view, skill);
}

void Envelope::SetSkill(const RouteView& route_view, double skill) {
  skill_ = skill;
  band_ = nullptr;
  vehicle_ = table().vehicle();
  if (!(skill < 1)) return;
  const PlaceInBand place(skill);
  band_ = &shared_->Band(route_view, place.band);
  share_ = place.share;
  vehicle_.skill = skill;
  vehicle_ = vehicle_.AsDriven();
}

double Envelope::SquaredSpeedAt(const SpeedTable::Address& address, size_t index,
                                double driven) const {
  const SpeedTable::Piece& piece = table().PiecesAt(address)[index];
  if (band_ == nullptr) return piece.SpeedAt(driven, table().top_speed());
  return SkillBand::SpeedAt(piece, band_->PiecesAt(address)[index].At(share_), driven,
                            table().top_speed());
}

double Envelope::SpeedMps(StepIndex step, double driven) const {
  const SpeedTable::Address address = table().AddressOf(step);
  return std::sqrt(SquaredSpeedAt(address, FindPiece(table().PiecesAt(address), driven), driven));
}

void Envelope::SpeedsMps(const RouteView& route_view, std::span<const LocateQuery> located_cars,
                         std::span<double> speeds) const {
  const auto skill_of = [skill = BandAndShare{band_, share_}](size_t /*car*/) { return skill; };
  LookUpInChunks(located_cars, speeds, [&](size_t first, std::span<const LocateQuery> cars) {
    if (band_ == nullptr) {
      LookUpSpeeds(route_view, table(), cars, nullptr, &speeds[first]);
    } else {
      LookUpSpeeds(route_view, table(), cars, skill_of, &speeds[first]);
    }
  });
}

void Envelope::SpeedsMps(const RouteView& route_view, std::span<const LocateQuery> located_cars,
                         std::span<const double> skills, std::span<double> speeds) const {
  LookUpInChunks(located_cars, speeds, [&](size_t first, std::span<const LocateQuery> cars) {
    const auto skill_of = [&](size_t car) {
      if (!(skills[first + car] < 1)) return BandAndShare();
      const PlaceInBand place(skills[first + car]);
      return BandAndShare{&shared_->Band(route_view, place.band), place.share};
    };
    LookUpSpeeds(route_view, table(), cars, skill_of, &speeds[first]);
  });
}

double Envelope::CurvaturePerM(StepIndex step, double driven) const {
  const auto pieces = table().PiecesAt(table().AddressOf(step));
  const SpeedTable::Piece& piece = pieces[FindPiece(pieces, driven)];
  return std::lerp(double{piece.from_curvature_per_m}, double{piece.to_curvature_per_m},
                   ShareOfPiece(piece, driven));
}

double Envelope::AccelerationMps2(StepIndex step, double driven) const {
  constexpr double kShare = 1e-3;  // Of the piece, to either side.
  const SpeedTable::Address address = table().AddressOf(step);
  const size_t index = FindPiece(table().PiecesAt(address), driven);
  const SpeedTable::Piece& piece = table().PiecesAt(address)[index];
  const double nudge = kShare * (piece.to - piece.from);
  if (nudge < SpeedTable::kAtStart || piece.length_m <= 0) return 0;
  const double middle = std::clamp(driven, piece.from + 2 * nudge, piece.to - nudge);
  return (SquaredSpeedAt(address, index, middle + nudge) -
          SquaredSpeedAt(address, index, middle - nudge)) /
         (4 * kShare * piece.length_m);
}

RoadPatch Envelope::PatchAt(const StepIncline& incline, StepIndex step, double driven) const {
  const SpeedTable::StepPieces cut = table().PiecesOn(step);
  const size_t index = cut.stride == 0 ? 0 : FindPiece(cut.pieces, driven);
  const SpeedTable::Ground& ground = cut.GroundOf(index);
  RoadPatch patch = incline.At(driven, ground.grip,
                               std::lerp(double{ground.from_dip_per_m}, double{ground.to_dip_per_m},
                                         ShareOfPiece(cut.pieces[index], driven)));
  patch.jump = ground.jump;
  return patch;
}

LinePiece Envelope::PieceAt(StepIndex step, double driven) const {
  const StepPieces pieces = PiecesOn(step);
  return pieces[FindPiece(pieces.cut_.pieces, driven)];
}

}  // namespace trackd
