#include "core/road/speed/envelope.h"

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/road/line/line_curve.h"
#include "core/road/locate/steps_around.h"
#include "core/road/speed/step_incline.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

// A car this close to the start of a piece, as a share of its step, is at it.
constexpr double kAtStart = 1e-9;

}  // namespace

size_t Envelope::EstimateStepBytes(const Road& road, const Vehicle& vehicle, int line,
                                   StepIndex step) {
  const Step& span = road.steps()[step];
  const double chord_m = Distance(road.LinePoint(span.from, line), road.LinePoint(span.to, line));
  // Each of a speed limit's two edges cuts a piece in two.
  const bool limited = NodeLimitMps(*road.sections()[span.from].interface, line) != kInfinity;
  return (MostPiecesOfStep(chord_m, vehicle.length_m) + (limited ? 2 : 0)) * sizeof(Piece);
}

size_t Envelope::EstimateBytes(const Road& road, const Vehicle& vehicle, int line) {
  size_t bytes = 0;
  for (StepIndex step = 0; step < road.steps().size(); ++step)
    bytes += EstimateStepBytes(road, vehicle, line, step);
  return bytes;
}

absl::Status Envelope::CheckBudget(const Vehicle& vehicle, size_t bytes) {
  if (bytes <= kBudgetBytes) return absl::OkStatus();
  return Error(reason::kLimitExceeded,
               "the speed envelope of a vehicle {} m long would take {} MB on this track, and the "
               "most is {} MB; use a longer vehicle, or a shorter track",
               vehicle.length_m, (bytes >> 20) + 1, kBudgetBytes >> 20);
}

Envelope::Envelope(const RouteView& route_view, const Vehicle& vehicle, int line)
    : vehicle_(vehicle.AsDriven()),
      line_(line),
      pages_((route_view.road().steps().size() + kPageSteps - 1) / kPageSteps),
      firsts_(pages_.size() * (kPageSteps + 1)) {
  InterruptUnless(
      [&] { return CheckBudget(vehicle, EstimateBytes(route_view.road(), vehicle, line)); });
  for (Slot slot = 0; slot < route_view.road().sections().size(); ++slot)
    NoteReach(route_view.road(), slot);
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
      NoteReach(road, road.steps()[step].from);
      NoteReach(road, road.steps()[step].to);
    });
  }
  // A change bends the curves of the steps whose tangents look at it. From those, it reaches as far
  // as curvature is measured, and to the far edge of any zone that covers it.
  const auto length_m = [&](StepIndex index) {
    const Step& step = road.steps()[index];
    return std::min(step.length_m,
                    Distance(road.LinePoint(step.from, line_), road.LinePoint(step.to, line_)));
  };
  const double reach_m = vehicle_.length_m + 2 * longest_reach_m_;
  const std::vector<StepIndex> bent =
      StepsAround(road, touched, LineCurve::kStepsInSight, [](StepIndex) { return 1; });
  const std::vector<StepIndex> steps = StepsAround(road, bent, reach_m, length_m);
  Rebuild(route_view, steps, StepsAround(road, steps, reach_m, length_m));
}

void Envelope::NoteReach(const Road& road, Slot slot) {
  if (NodeLimitMps(*road.sections()[slot].interface, line_) == kInfinity) return;
  longest_reach_m_ = std::max(longest_reach_m_, road.RadiusM(slot));
}

void Envelope::Own(StepIndex number, const Page& pieces) {
  const auto page = std::make_shared<Page>(pieces);
  piece_count_ += page->size() - (pages_[number].page ? pages_[number].page->size() : 0);
  pages_[number] = {page, page->data()};
}

void Envelope::Rebuild(const RouteView& route_view, std::span<const StepIndex> steps,
                       std::span<const StepIndex> context) {
  const std::span<const Step> all = route_view.road().steps();
  const LineSamples samples(route_view, line_, vehicle_.length_m, context);
  const auto zones = SpeedZonesOf(route_view, line_, context);
  std::vector<bool> own(pages_.size());
  Page pieces;
  for (auto next = steps.begin(); next != steps.end();) {
    CheckInterruption();
    const StepIndex number = *next / kPageSteps;
    std::array<std::uint32_t, kPageSteps + 1> firsts{};
    pieces.clear();
    for (StepIndex step = number * kPageSteps;
         step < std::min<size_t>(all.size(), (number + 1) * kPageSteps); ++step) {
      if (next != steps.end() && *next == step) {
        Cut(route_view, step, samples.Of(step), zones.at(all[step].path), pieces);
        ++next;
      } else {
        pieces.insert(pieces.end(), PiecesOf(step).begin(), PiecesOf(step).end());
      }
      firsts.at(step % kPageSteps + 1) = pieces.size();
    }
    std::ranges::copy(firsts, &firsts_[number * firsts.size()]);
    Own(number, pieces);
    own[number] = true;
  }
  Brake(route_view, steps, own);
}

void Envelope::Cut(const RouteView& route_view, StepIndex step, std::span<const LineSample> samples,
                   std::span<const SpeedZone> zones, Page& pieces) const {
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
  const auto bend = [&](double driven, double curvature_per_m) {
    return static_cast<float>(
        InverseSquaredCorneringSpeed(vehicle_, incline.At(driven), curvature_per_m));
  };
  for (size_t i = 0; i + 1 < samples.size(); ++i) {
    const LineSample& from = samples[i];
    const LineSample& to = samples[i + 1];
    const auto add = [&](double driven, double share) {
      const double curvature_per_m = std::lerp(from.curvature_per_m, to.curvature_per_m, share);
      pieces.push_back({.from = driven,
                        .to = to.driven,
                        .from_bend = bend(driven, curvature_per_m),
                        .to_bend = bend(to.driven, to.curvature_per_m),
                        .from_curvature_per_m = static_cast<float>(curvature_per_m),
                        .to_curvature_per_m = static_cast<float>(to.curvature_per_m),
                        .length_m = static_cast<float>(from.gap_m * (1 - share)),
                        .limit = Square(std::min(zone->limit_mps, vehicle_.top_speed_mps)),
                        .from_speed = kInfinity,
                        .to_speed = kInfinity});
    };
    add(from.driven, 0);
    while (zone_end() < to.driven) {
      const double driven = zone_end();
      zone += reversed ? -1 : 1;
      add(driven, (driven - from.driven) / (to.driven - from.driven));
      Piece& cut = pieces[pieces.size() - 2];
      cut.to = driven;
      cut.to_bend = pieces.back().from_bend;
      cut.to_curvature_per_m = pieces.back().from_curvature_per_m;
      cut.length_m -= pieces.back().length_m;
    }
  }
}

void Envelope::BrakeOn(const RouteView& route_view, StepIndex step) {
  const auto node_limit = [&](Slot slot) {
    return Square(NodeLimitMps(*route_view.road().sections()[slot].interface, line_));
  };
  const auto cornering = [](double bend) { return 1 / bend; };
  const StepIncline incline(route_view, step, line_, vehicle_);
  const std::span<Piece> pieces = PiecesOf(step);
  const StepIndex next = route_view.Ahead(step);
  double speed = std::min({node_limit(route_view.Exit(step)), pieces.back().limit,
                           cornering(pieces.back().to_bend),
                           next != kNone ? PiecesOf(next).front().from_speed : kInfinity});
  for (size_t i = pieces.size(); i-- > 0;) {
    Piece& piece = pieces[i];
    const double shed =
        2 * piece.length_m *
        BrakingOnLineMps2(vehicle_, incline.At(piece.to), speed, piece.to_curvature_per_m);
    piece.to_speed = speed;
    // The factor keeps rounding from taking a speed below zero.
    piece.shed = static_cast<float>(
        shed >= 0 ? shed : std::max(shed, Square(kCrawlMps) - speed * (1 - 1e-6)));
    speed = std::min({speed + piece.shed, piece.limit, cornering(piece.from_bend),
                      i > 0 ? pieces[i - 1].limit : node_limit(route_view.Entry(step))});
    piece.from_speed = speed;
  }
}

void Envelope::Brake(const RouteView& route_view, std::span<const StepIndex> steps,
                     std::vector<bool>& own) {
  const Road& road = route_view.road();
  // Taken from the back, so against the driving order: most steps are then settled at first sight.
  std::vector<StepIndex> pending(steps.begin(), steps.end());
  if (route_view.reversed()) std::reverse(pending.begin(), pending.end());
  std::vector<bool> waits(road.steps().size());
  const auto wake_those_behind = [&](StepIndex step) {
    road.ForEachStepAt(route_view.Entry(step), [&](StepIndex other) {
      if (waits[other] || route_view.Ahead(other) != step) return;
      waits[other] = true;
      pending.push_back(other);
    });
  };
  for (const StepIndex step : steps) waits[step] = true;

  // A loop settles within two rounds unless it is so short that braking gains next to nothing.
  for (size_t patience = 64 * road.steps().size() + 100'000; !pending.empty() && patience > 0;
       --patience) {
    CheckInterruptionSometimes();
    const StepIndex step = pending.back();
    pending.pop_back();
    waits[step] = false;
    const StepIndex number = step / kPageSteps;
    if (!own[number]) Own(number, *pages_[number].page);
    own[number] = true;
    const double before = PiecesOf(step).front().from_speed;
    BrakeOn(route_view, step);
    if (PiecesOf(step).front().from_speed != before) wake_those_behind(step);
  }
}

inline double Envelope::Piece::SpeedAt(double driven) const {
  const double done = driven - from;
  if (done < kAtStart) [[unlikely]]
    return from_speed;
  const double left = to - driven;
  const Pair shares =
      Pair{to - from, shed * left} / Pair{from_bend * left + to_bend * done, to - from};
  return std::min(std::min(limit, shares[0]), to_speed + shares[1]);
}

const Envelope::Piece& Envelope::PieceAt(StepIndex step, double driven) const {
  const std::span<const Piece> pieces = PiecesOf(step);
  return *std::partition_point(pieces.begin(), pieces.end() - 1,
                               [&](const Piece& piece) { return piece.to < driven; });
}

double Envelope::SpeedMps(StepIndex step, double driven) const {
  return std::sqrt(PieceAt(step, driven).SpeedAt(driven));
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
        guesses[i] = &PieceAt(place.step, driven);
      speeds[first + i] = guesses[i]->SpeedAt(driven);
    }
  }
  for (double& speed : speeds.first(located_cars.size())) speed = std::sqrt(speed);
}

double Envelope::CurvaturePerM(StepIndex step, double driven) const {
  const Piece& piece = PieceAt(step, driven);
  const double share = piece.to > piece.from ? (driven - piece.from) / (piece.to - piece.from) : 0;
  return std::lerp(double{piece.from_curvature_per_m}, double{piece.to_curvature_per_m}, share);
}

}  // namespace trackd
