#include "core/road/speed/speed_table.h"

#include <tuple>
#include <utility>

#include "core/base/interruption.h"
#include "core/road/line/dips.h"
#include "core/road/line/line_curve.h"
#include "core/road/line/line_samples.h"
#include "core/road/locate/steps_around.h"
#include "core/road/speed/line_surface.h"
#include "core/road/speed/speed_zones.h"
#include "core/road/speed/step_incline.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

// Near an open end, the windows that measure a dip slide inwards, which is why kDipReachLengths is
// so long. Elsewhere they reach 18 vehicle lengths, and a few samples further.
constexpr double kDipReachBetweenEndsLengths = 22;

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
  return std::ranges::all_of(road.track().zones(), &Zone::IsRule);
}

// Whether they are the same but for their speeds.
bool AreCutAlike(const SpeedTable::StepPieces& a, const SpeedTable::StepPieces& b) {
  const auto cut = [](const SpeedTable::Piece& piece) {
    return std::tie(piece.from, piece.to, piece.from_curvature_per_m, piece.to_curvature_per_m,
                    piece.length_m, piece.limit);
  };
  if (!std::ranges::equal(a.pieces, b.pieces, {}, cut, cut)) return false;
  for (size_t i = 0; i < a.size(); ++i) {
    if (a.GroundOf(i) != b.GroundOf(i)) return false;
  }
  return true;
}

}  // namespace

struct SpeedTable::StepToCut {
  StepIndex step;
  std::span<const LineSample> samples;
  std::span<const SpeedZone> zones;
  bool jump;
};

std::vector<std::pair<StepKey, StepIndex>> InOrderOfKey(const StepKeys& keys,
                                                        std::span<const StepIndex> steps) {
  std::vector<std::pair<StepKey, StepIndex>> keyed;
  keyed.reserve(steps.size());
  for (const StepIndex step : steps) keyed.emplace_back(keys[step], step);
  if (!std::ranges::is_sorted(keyed)) std::ranges::stable_sort(keyed);
  return keyed;
}

size_t SpeedTable::EstimateStepBytes(const Road& road, const Vehicle& vehicle, int line,
                                     StepIndex step, size_t more_bytes) {
  return MostPiecesOn(road, vehicle, line, step) * (sizeof(Piece) + sizeof(Ground) + more_bytes);
}

size_t SpeedTable::EstimateBytes(const Road& road, const Vehicle& vehicle, int line,
                                 size_t more_bytes) {
  size_t pieces = 0;
  for (StepIndex step = 0; step < road.steps().size(); ++step)
    pieces += MostPiecesOn(road, vehicle, line, step);
  return pieces * (sizeof(Piece) + (IsLevelAndPlain(road) ? 0 : sizeof(Ground)) + more_bytes);
}

SpeedTable::SpeedTable(const RouteView& route_view, const Vehicle& vehicle, int line, Crests crests)
    : vehicle_(vehicle.AsDriven()),
      line_(line),
      crests_(crests),
      top_speed_(Square(vehicle.top_speed_mps)),
      level_ground_{.grip = static_cast<float>(route_view.road().track().weather_grip())} {
  for (Slot slot = 0; slot < route_view.road().sections().size(); ++slot)
    NoteReach(route_view, slot);
  const std::vector<StepIndex> steps = AllSteps(route_view.road());
  Rebuild(route_view, steps, steps);
}

SpeedTable::SpeedTable(const RouteView& route_view, const SpeedTable& earlier,
                       const LayoutChange& change, std::vector<StepIndex>& recut)
    : SpeedTable(earlier) {
  const Road& road = route_view.road();
  if (change.renumbered) {
    for (StepIndex& step : flown_steps_) step = change.steps.positions[step];
    std::erase(flown_steps_, kNone);
  }
  std::vector<StepIndex> touched;
  for (const Slot slot : change.changed) {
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
  const std::vector<StepIndex> bent =
      StepsAround(road, touched, LineCurve::kStepsInSight, [](StepIndex) { return 1; });
  std::vector<StepIndex> steps;
  std::vector<StepIndex> context;
  const auto reach = [&](double lengths) {
    const double reach_m = lengths * vehicle_.length_m + 2 * longest_reach_m_;
    steps = StepsAround(road, bent, reach_m, length_m);
    context = StepsAround(road, steps, reach_m, length_m);
  };
  const auto is_open = [&](StepIndex step) {
    return route_view.Ahead(step) == kNone || route_view.Behind(step) == kNone;
  };
  // Any other change may have done away with an open end.
  const bool only_moves = !change.renumbered && change.changed == change.moved;
  if (level || only_moves) reach(level ? kJumpReachLengths : kDipReachBetweenEndsLengths);
  if (!level && (!only_moves || std::ranges::any_of(context, is_open))) reach(kDipReachLengths);
  Rebuild(route_view, steps, context);

  // A step that is new is among those touched, so each of the others has its key in `earlier` too.
  std::ranges::sort(touched);
  recut.clear();
  for (const StepIndex step : steps) {
    if (std::ranges::binary_search(touched, step) ||
        !AreCutAlike(PiecesOn(step), earlier.PiecesOn(earlier.AddressOfKey(keys_[step]))))
      recut.push_back(step);
  }
}

void SpeedTable::NoteReach(const RouteView& route_view, Slot slot) {
  const Road& road = route_view.road();
  const double height_m = route_view.LinePoint(slot, line_).y;
  lowest_m_ = std::min(lowest_m_, height_m);
  highest_m_ = std::max(highest_m_, height_m);
  if (NodeLimitMps(*road.sections()[slot].iface, line_) == kInfinity) return;
  longest_reach_m_ = std::max(longest_reach_m_, road.RadiusM(slot));
}

void SpeedTable::PutPage(std::uint32_t number, const Page& page) {
  if (const Page* was = pages_.Find(number)) {
    piece_count_ -= was->pieces.size();
    memory_bytes_ -= was->MemoryBytes();
  }
  piece_count_ += page.pieces.size();
  memory_bytes_ += page.MemoryBytes();
  pages_.Put(number, page);
}

void SpeedTable::Rebuild(const RouteView& route_view, std::span<const StepIndex> steps,
                         std::span<const StepIndex> context) {
  const std::span<const Step> all = route_view.road().steps();
  const LineSamples samples(route_view, line_, vehicle_.length_m, context);
  const auto zones = SpeedZonesOf(route_view, line_, context);
  keys_ = route_view.road().keys();
  pages_.Cover(keys_);
  firsts_.resize(pages_.size() * (kPageSteps + 1));
  const bool has_jumps = HasJumps(route_view.road());
  std::erase_if(flown_steps_,
                [&](StepIndex step) { return std::ranges::binary_search(steps, step); });
  Page page;
  const auto keyed = InOrderOfKey(keys_, steps);
  for (auto next = keyed.begin(); next != keyed.end();) {
    CheckInterruption();
    const std::uint32_t number = next->first / kPageSteps;
    std::array<std::uint32_t, kPageSteps + 1> firsts{};
    page.pieces.clear();
    page.grounds.clear();
    for (StepKey key = number * kPageSteps; key < (number + 1) * kPageSteps; ++key) {
      if (next != keyed.end() && next->first == key) {
        const StepIndex step = next->second;
        const bool jump = has_jumps && IsAtJump(route_view, step, line_, vehicle_.length_m);
        Cut(route_view, {step, samples.Of(step), zones.at(all[step].path), jump}, page);
        const auto cut = std::span(page.grounds).subspan(firsts.at(key % kPageSteps));
        if (jump && std::ranges::any_of(cut, &Ground::MayBeFlown)) flown_steps_.push_back(step);
        ++next;
      } else if (const Address address = AddressOfKey(key); address.count > 0) {
        const StepPieces kept = PiecesOn(address);
        page.pieces.insert(page.pieces.end(), kept.pieces.begin(), kept.pieces.end());
        for (size_t i = 0; i < kept.size(); ++i) page.grounds.push_back(kept.GroundOf(i));
      }
      firsts.at(key % kPageSteps + 1) = page.pieces.size();
    }
    if (std::ranges::count(page.grounds, level_ground_) == std::ssize(page.grounds))
      page.grounds.clear();
    std::ranges::copy(firsts, &firsts_[number * firsts.size()]);
    PutPage(number, page);
  }
  std::ranges::sort(flown_steps_);
  Settle(route_view, steps, [&](StepIndex step) { return BrakeOn(route_view, step); });
}

void SpeedTable::Cut(const RouteView& route_view, const StepToCut& cut, Page& page) const {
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

}  // namespace trackd
