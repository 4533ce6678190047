#include "core/road/speed/envelope.h"

#include <utility>

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/road/line/dips.h"
#include "core/road/line/line_curve.h"
#include "core/road/locate/steps_around.h"
#include "core/road/speed/line_surface.h"
#include "core/road/speed/step_incline.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

// A car this close to the start of a piece, as a share of its step, is at it.
constexpr double kAtStart = 1e-9;

size_t MostPiecesOn(const Road& road, const Vehicle& vehicle, int line, StepIndex step) {
  const Step& span = road.steps()[step];
  const double chord_m = Distance(road.LinePoint(span.from, line), road.LinePoint(span.to, line));
  // Each of a speed limit's two edges cuts a piece in two.
  const bool limited = NodeLimitMps(*road.sections()[span.from].iface, line) != kInfinity;
  return MostPiecesOfStep(chord_m, vehicle.length_m) + (limited ? 2 : 0);
}

bool IsLevelAndPlain(const Road& road) {
  for (Slot slot = 0; slot < road.sections().size(); ++slot) {
    const Section& section = road.sections()[slot];
    if (road.middles()[slot].y != road.middles()[0].y || section.half.y != 0 ||
        Horizontal(section.up) != Vec3{} || section.iface->stored_edges)
      return false;
  }
  return road.track().zones().empty();
}

}  // namespace

struct Envelope::StepToCut {
  StepIndex step;
  std::span<const LineSample> samples;
  std::span<const SpeedZone> zones;
  bool jump;
};

size_t Envelope::EstimateStepBytes(const Road& road, const Vehicle& vehicle, int line,
                                   StepIndex step) {
  return MostPiecesOn(road, vehicle, line, step) * (sizeof(Piece) + sizeof(Ground));
}

size_t Envelope::EstimateBytes(const Road& road, const Vehicle& vehicle, int line) {
  size_t pieces = 0;
  for (StepIndex step = 0; step < road.steps().size(); ++step)
    pieces += MostPiecesOn(road, vehicle, line, step);
  return pieces * (sizeof(Piece) + (IsLevelAndPlain(road) ? 0 : sizeof(Ground)));
}

absl::Status Envelope::CheckBudget(const Vehicle& vehicle, size_t bytes) {
  if (bytes <= kBudgetBytes) return absl::OkStatus();
  return Error(reason::kLimitExceeded,
               "the speed envelope of a vehicle {} m long would take {} MB on this track, and the "
               "most is {} MB; use a longer vehicle, or a shorter track",
               vehicle.length_m, (bytes >> 20) + 1, kBudgetBytes >> 20);
}

Envelope::Envelope(const RouteView& route_view, const Vehicle& vehicle, int line, Crests crests)
    : vehicle_(vehicle.AsDriven()),
      line_(line),
      crests_(crests),
      top_speed_(Square(vehicle.top_speed_mps)),
      level_ground_{.grip = static_cast<float>(route_view.road().track().weather_grip())},
      pages_((route_view.road().steps().size() + kPageSteps - 1) / kPageSteps),
      firsts_(pages_.size() * (kPageSteps + 1)) {
  InterruptUnless(
      [&] { return CheckBudget(vehicle, EstimateBytes(route_view.road(), vehicle, line)); });
  for (Slot slot = 0; slot < route_view.road().sections().size(); ++slot)
    NoteReach(route_view, slot);
  const std::vector<StepIndex> steps = AllSteps(route_view.road());
  Rebuild(route_view, steps, steps);
}

Envelope::Envelope(const RouteView& route_view, const Envelope& earlier,
                   std::span<const Slot> changed)
    : Envelope(earlier) {
  const Road& road = route_view.road();
  std::vector<StepIndex> touched;
  for (const Slot slot : changed) {
    road.ForEachStepAt(slot, [&](StepIndex step) {
      touched.push_back(step);
      // A neighbour's default radius follows this step's length.
      NoteReach(route_view, road.steps()[step].from);
      NoteReach(route_view, road.steps()[step].to);
    });
  }
  // A change bends the curves of the steps whose tangents look at it. From those, it reaches as far
  // as bends and dips are measured, and to the far edge of any zone that covers it.
  const auto length_m = [&](StepIndex index) {
    const Step& step = road.steps()[index];
    return std::min(step.length_m,
                    Distance(road.LinePoint(step.from, line_), road.LinePoint(step.to, line_)));
  };
  const bool level = highest_m_ - lowest_m_ < kLevelWithinLengths * vehicle_.length_m / 2;
  const double reach_m =
      (level ? kJumpReachLengths : kDipReachLengths) * vehicle_.length_m + 2 * longest_reach_m_;
  const std::vector<StepIndex> bent =
      StepsAround(road, touched, LineCurve::kStepsInSight, [](StepIndex) { return 1; });
  const std::vector<StepIndex> steps = StepsAround(road, bent, reach_m, length_m);
  Rebuild(route_view, steps, StepsAround(road, steps, reach_m, length_m));
}

void Envelope::NoteReach(const RouteView& route_view, Slot slot) {
  const Road& road = route_view.road();
  const double height_m = route_view.LinePoint(slot, line_).y;
  lowest_m_ = std::min(lowest_m_, height_m);
  highest_m_ = std::max(highest_m_, height_m);
  if (NodeLimitMps(*road.sections()[slot].iface, line_) == kInfinity) return;
  longest_reach_m_ = std::max(longest_reach_m_, road.RadiusM(slot));
}

void Envelope::Own(StepIndex number, const Page& page) {
  const auto own = std::make_shared<Page>(page);
  memory_bytes_ +=
      own->MemoryBytes() - (pages_[number].page ? pages_[number].page->MemoryBytes() : 0);
  pages_[number] = {own, own->pieces.data()};
}

void Envelope::Rebuild(const RouteView& route_view, std::span<const StepIndex> steps,
                       std::span<const StepIndex> context) {
  const std::span<const Step> all = route_view.road().steps();
  const LineSamples samples(route_view, line_, vehicle_.length_m, context);
  const auto zones = SpeedZonesOf(route_view, line_, context);
  std::vector<bool> own(pages_.size());
  const bool has_jumps = HasJumps(route_view.road());
  std::erase_if(flown_steps_,
                [&](StepIndex step) { return std::ranges::binary_search(steps, step); });
  Page page;
  for (auto next = steps.begin(); next != steps.end();) {
    CheckInterruption();
    const StepIndex number = *next / kPageSteps;
    std::array<std::uint32_t, kPageSteps + 1> firsts{};
    page.pieces.clear();
    page.grounds.clear();
    for (StepIndex step = number * kPageSteps;
         step < std::min<size_t>(all.size(), (number + 1) * kPageSteps); ++step) {
      if (next != steps.end() && *next == step) {
        const bool jump = has_jumps && IsAtJump(route_view, step, line_, vehicle_.length_m);
        Cut(route_view, {step, samples.Of(step), zones.at(all[step].path), jump}, page);
        const auto cut = std::span(page.grounds).subspan(firsts.at(step % kPageSteps));
        if (jump && std::ranges::any_of(cut, &Ground::MayBeFlown)) flown_steps_.push_back(step);
        ++next;
      } else {
        const StepPieces kept = PiecesOn(step);
        page.pieces.insert(page.pieces.end(), kept.pieces_.begin(), kept.pieces_.end());
        for (size_t i = 0; i < kept.size(); ++i) page.grounds.push_back(kept.GroundOf(i));
      }
      firsts.at(step % kPageSteps + 1) = page.pieces.size();
    }
    if (std::ranges::count(page.grounds, level_ground_) == std::ssize(page.grounds))
      page.grounds.clear();
    std::ranges::copy(firsts, &firsts_[number * firsts.size()]);
    Own(number, page);
    own[number] = true;
  }
  std::ranges::sort(flown_steps_);
  Brake(route_view, steps, own);
}

void Envelope::Cut(const RouteView& route_view, const StepToCut& cut, Page& page) const {
  const StepIndex step = cut.step;
  const std::span<const SpeedZone> zones = cut.zones;
  const Step& span = route_view.road().steps()[step];
  const bool reversed = route_view.reversed();
  const double entry_m = reversed ? span.station_m + span.length_m : span.station_m;
  // A zone's edge at an interface is on the same side of it, however the stations were rounded.
  constexpr double kRoundingM = 1e-7;
  auto zone =
      std::partition_point(zones.begin(), zones.end(),
                           [&](const SpeedZone& one) {
                             return one.station_m < entry_m + (reversed ? -kRoundingM : kRoundingM);
                           }) -
      1;
  // How much of the step is driven when the car leaves `zone`.
  const auto zone_end = [&] {
    if (!reversed && zone + 1 == zones.end()) return kInfinity;
    const double distance_m = std::abs((reversed ? zone : zone + 1)->station_m - entry_m);
    return distance_m < span.length_m - kRoundingM ? distance_m / span.length_m : kInfinity;
  };
  const StepIncline incline(route_view, step, line_, vehicle_);
  const bool plain = HasPlainSurface(route_view.road(), step);
  float grip = 0;
  // One end of a piece.
  struct End {
    double driven;
    float curvature_per_m;
    float bend;
    RoadPatch patch;
  };
  const auto end_at = [&](double driven, double curvature_per_m, double dip_per_m) {
    const RoadPatch patch = incline.At(driven, grip, crests_ == Crests::kCount ? dip_per_m : 0);
    return End{driven, static_cast<float>(curvature_per_m),
               static_cast<float>(InverseSquaredCorneringSpeed(vehicle_, patch, curvature_per_m)),
               patch};
  };
  End start{};
  const auto add = [&](const End& end, float length_m) {
    page.pieces.push_back({start.driven, end.driven, start.bend, end.bend, start.curvature_per_m,
                           end.curvature_per_m, length_m, 0, Square(zone->limit_mps), kInfinity,
                           kInfinity});
    const auto single = [](double value) { return static_cast<float>(value); };
    page.grounds.push_back({single(end.patch.slope_sin), single(end.patch.slope_cos),
                            single(end.patch.bank_sin), single(end.patch.bank_cos),
                            single(start.patch.dip_per_m), single(end.patch.dip_per_m), grip,
                            cut.jump});
    start = end;
  };
  for (size_t i = 0; i + 1 < cut.samples.size(); ++i) {
    const LineSample& from = cut.samples[i];
    const LineSample& to = cut.samples[i + 1];
    const float least_grip =
        plain
            ? level_ground_.grip
            : static_cast<float>(SurfaceBetween(route_view, step, from, to, vehicle_.width_m).grip);
    if (std::exchange(grip, least_grip) != least_grip)
      start = end_at(from.driven, from.curvature_per_m, from.dip_per_m);
    auto left_m = static_cast<float>(from.gap_m);
    for (; zone_end() < to.driven; zone += reversed ? -1 : 1) {
      const double share = (zone_end() - from.driven) / (to.driven - from.driven);
      const auto beyond_m = static_cast<float>(from.gap_m * (1 - share));
      add(end_at(zone_end(), std::lerp(from.curvature_per_m, to.curvature_per_m, share),
                 std::lerp(from.dip_per_m, to.dip_per_m, share)),
          std::exchange(left_m, beyond_m) - beyond_m);
    }
    add(end_at(to.driven, to.curvature_per_m, to.dip_per_m), left_m);
  }
}

inline double Envelope::Piece::SpeedAt(double driven, double top_speed) const {
  const double done = driven - from;
  if (done < kAtStart) [[unlikely]]
    return from_speed;
  const double left = to - driven;
  const Pair shares =
      Pair{to - from, shed * left} / Pair{from_bend * left + to_bend * done, to - from};
  return std::min(std::min(std::min(limit, top_speed), shares[0]), to_speed + shares[1]);
}

const Envelope::Piece& Envelope::FindPiece(StepIndex step, double driven) const {
  const std::span<const Piece> pieces = PiecesOf(step);
  return *std::partition_point(pieces.begin(), pieces.end() - 1,
                               [&](const Piece& piece) { return piece.to < driven; });
}

double Envelope::SpeedMps(StepIndex step, double driven) const {
  return std::sqrt(FindPiece(step, driven).SpeedAt(driven, top_speed_));
}

void Envelope::SpeedsMps(const RouteView& route_view, std::span<const LocateQuery> located_cars,
                         std::span<double> speeds) const {
  constexpr size_t kChunk = 64;
  std::array<const Piece*, kChunk> guesses;
  for (size_t first = 0; first < located_cars.size(); first += kChunk) {
    const size_t count = std::min(kChunk, located_cars.size() - first);
    // Most steps are cut evenly.
    for (size_t i = 0; i < count; ++i) {
      const Place& place = located_cars[first + i].place;
      const std::span<const Piece> pieces = PiecesOf(place.step);
      const auto size = static_cast<int>(pieces.size());
      guesses[i] = &pieces[std::min(static_cast<int>(route_view.Driven(place) * size), size - 1)];
      __builtin_prefetch(guesses[i]);
    }
    for (size_t i = 0; i < count; ++i) {
      const Place& place = located_cars[first + i].place;
      const double driven = route_view.Driven(place);
      if (!guesses[i]->Holds(driven)) [[unlikely]]
        guesses[i] = &FindPiece(place.step, driven);
      speeds[first + i] = guesses[i]->SpeedAt(driven, top_speed_);
    }
  }
  for (double& speed : speeds.first(located_cars.size())) speed = std::sqrt(speed);
}

double Envelope::CurvaturePerM(StepIndex step, double driven) const {
  const Piece& piece = FindPiece(step, driven);
  const double share = piece.to > piece.from ? (driven - piece.from) / (piece.to - piece.from) : 0;
  return std::lerp(double{piece.from_curvature_per_m}, double{piece.to_curvature_per_m}, share);
}

double Envelope::AccelerationMps2(StepIndex step, double driven) const {
  constexpr double kShare = 1e-3;  // Of the piece, to either side.
  const Piece& piece = FindPiece(step, driven);
  const double nudge = kShare * (piece.to - piece.from);
  if (nudge < kAtStart || piece.length_m <= 0) return 0;
  const double middle = std::clamp(driven, piece.from + 2 * nudge, piece.to - nudge);
  return (piece.SpeedAt(middle + nudge, top_speed_) - piece.SpeedAt(middle - nudge, top_speed_)) /
         (4 * kShare * piece.length_m);
}

RoadPatch Envelope::PatchAt(const StepIncline& incline, StepIndex step, double driven) const {
  const StepPieces pieces = PiecesOn(step);
  if (pieces.stride_ == 0) return {.grip = level_ground_.grip};
  const Piece& piece = FindPiece(step, driven);
  const Ground& ground = pieces.GroundOf(&piece - pieces.pieces_.data());
  const double share = piece.to > piece.from ? (driven - piece.from) / (piece.to - piece.from) : 0;
  RoadPatch patch =
      incline.At(driven, ground.grip,
                 std::lerp(double{ground.from_dip_per_m}, double{ground.to_dip_per_m}, share));
  patch.jump = ground.jump;
  return patch;
}

}  // namespace trackd
