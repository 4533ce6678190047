#include "core/optimize/line_problem.h"

#include <tuple>

#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

// What share of a span's time it costs to go from straight to full cornering within it. A curve
// through nodes overshoots where their curvature jumps, and no driver could follow the jump.
constexpr double kSteeringCost = 0.2;

// As shares of the lateral limit: how far the tyres' rule is rounded where a force passes through
// zero, and the grip that is left to a car in the air, so that the solver has some room.
constexpr double kRounding = 0.02;
constexpr double kGripInAir = 0.04;

// A link's variables, in the order of ChainProblem::kLinkOffsets.
enum : std::uint8_t { kBefore, kEntry, kEntrySpeed, kExit, kExitSpeed, kAfter };

template <int... kIndex>
constexpr unsigned kMaskOf = ((1U << kIndex) | ...);
constexpr unsigned kExitOffsets = kMaskOf<kEntry, kExit, kAfter>;
constexpr unsigned kExitState = kExitOffsets | kMaskOf<kExitSpeed>;
constexpr unsigned kBothSpeeds = kMaskOf<kEntrySpeed, kExitSpeed>;

template <bool kDerivatives, int kIndex>
auto NumberOf(double value) {
  if constexpr (kDerivatives) {
    return Variable<kIndex>(value);
  } else {
    return value;
  }
}

// x^power, for x > 0.
Taylor PowerOf(double x, double power) {
  if (power == 1) return {x, 1, 0};
  const double value = power == 0.5 ? std::sqrt(x) : std::pow(x, power);
  const double over = 1 / x;
  return {value, power * value * over, power * (power - 1) * value * over * over};
}

// (a^2 + kRounding^2)^(exponent / 2), where a is `factor` times `number`.
auto SizeToThe(const auto& number, double factor, double exponent) {
  const double slope = 2 * factor * factor * ValueOf(number);
  const Taylor outer = PowerOf(Square(factor * ValueOf(number)) + Square(kRounding), exponent / 2);
  return Through({outer.value, outer.slope * slope,
                  outer.bend * slope * slope + outer.slope * 2 * factor * factor},
                 number);
}

auto ToThe(const auto& number, double exponent) {
  return Through(PowerOf(ValueOf(number), exponent), number);
}

// The same for an exponent that varies: a^b = exp(b log a).
template <unsigned kMask>
auto ToThe(const auto& number, const Jet<kMask>& exponent) {
  const double over = 1 / ValueOf(number);
  const auto power = Through({std::log(ValueOf(number)), over, -over * over}, number) * exponent;
  const double value = std::exp(ValueOf(power));
  return Through({value, value, value}, power);
}

// |x|, rounded so that it is `least` at zero.
Taylor SizeOf(double x, double least) {
  if (std::abs(x) >= 2 * least) return {std::abs(x), std::copysign(1.0, x), 0};
  return {least + x * x / (4 * least), x / (2 * least), 1 / (2 * least)};
}

// max(x, least), rounded.
Taylor AtLeast(double x, double least) {
  const Taylor size = SizeOf(x - least, 2 * least);
  return {(x + least + size.value) / 2, (1 + size.slope) / 2, size.bend / 2};
}

// The car at a knot.
template <typename Speed, typename Curvature, typename Force>
struct KnotState {
  Speed speed_mps;
  Curvature curvature_per_m;
  Force side_mps2;
  Force load_mps2;
  Force lateral_mps2;
};

struct ValueSink {
  static constexpr bool kDerivatives = false;

  void Add(size_t /*link*/, double link_cost, const auto&... own) {
    cost += link_cost;
    ((constraints[row++] = own), ...);
  }

  std::span<double> constraints;
  size_t row = 0;
  double cost = 0;
};

struct DerivativeSink {
  static constexpr bool kDerivatives = true;

  template <typename Number>
  static ChainProblem::Gradient GradientOf(const Number& a) {
    return {a.FirstBy(0), a.FirstBy(1), a.FirstBy(2), a.FirstBy(3), a.FirstBy(4), a.FirstBy(5)};
  }

  void Add(size_t link, const auto& cost, const auto&... own) {
    [&]<size_t... kRow>(std::index_sequence<kRow...>) {
      const auto sum = (cost + ... + (own * multipliers[row + kRow]));
      const auto all = Jet<(1U << ChainProblem::kLinkVariables) - 1>::Of(
          0, [](int) { return 0.0; }, [&](int i, int j) { return sum.SecondBy(i, j); });
      derivatives.cost = GradientOf(cost);
      derivatives.second = all.second;
      ((derivatives.constraints[kRow] = GradientOf(own)), ...);
    }(std::index_sequence_for<decltype(own)...>());
    row += sizeof...(own);
    visit(link, derivatives);
  }

  std::span<const double> multipliers;
  ChainProblem::Visitor visit;
  size_t row = 0;
  ChainProblem::Derivatives derivatives{};
};

}  // namespace

LineProblem::LineProblem(const Inputs& inputs, std::span<const ChainVariable> variables)
    : in_(inputs), per_driven_share_(1 / DrivenShare(inputs.vehicle)) {
  const Vehicle& vehicle = in_.vehicle;
  for (size_t link = 0; link < LinkCount() && in_.objective == Objective::kTime; ++link) {
    const KnotFrame& frame = in_.frames[link];
    const KnotFrame& next = in_.frames[in_.knots.After(link)];
    const double squared = variables[SpeedOf(link)].value;
    const double speed_mps = std::sqrt(squared);
    const double load_mps2 =
        std::max(kGravityMps2 / 4, LoadMps2(frame.patch, squared, frame.curvature_per_m));
    const TyreLimits limits = TyreLimitsAt(vehicle, squared, load_mps2);
    const double per_mps2 = 1 / LateralLimitMps2(vehicle, {.grip = frame.patch.grip}, squared);
    const double dry_mps2 = EngineMps2(vehicle, speed_mps, load_mps2, 1.0);
    tyres_.push_back(
        {.per_mps2 = per_mps2,
         .per_braking = limits.lateral_mps2 / limits.braking_mps2,
         .exponent = limits.exponent,
         .load_mps2 = load_mps2,
         .engine_share =
             dry_mps2 > 0 ? EngineMps2(vehicle, speed_mps, load_mps2, frame.patch.grip) / dry_mps2
                          : 1,
         .per_steering = frame.measured && next.measured
                             ? per_mps2 * std::max(1.0, vehicle.length_m / in_.knots.SpanM(link))
                             : 0});
  }
  std::vector<double> values(variables.size());
  std::ranges::transform(variables, values.begin(), &ChainVariable::value);
  std::vector<double> constraints(LinkCount() * LineProblem::ConstraintsPerLink());
  // A straight line has no curvature to go by, and is taken to have a radius of 1,000 widths.
  const Corridor& corridor = in_.knots.corridor();
  const double least = in_.objective == Objective::kCurvature
                           ? corridor.length_m / Square(1000 * corridor.width_m)
                           : 0;
  weight_ =
      static_cast<double>(in_.knots.spans()) / (least + LineProblem::Evaluate(values, constraints));
  exit_worth_ = in_.exit_worth * weight_;
}

template <bool kDerivatives>
auto LineProblem::OffsetsAround(std::span<const double> values, size_t knot) const {
  return std::tuple(NumberOf<kDerivatives, kBefore>(values[OffsetOf(in_.knots.Before(knot))]),
                    NumberOf<kDerivatives, kEntry>(values[OffsetOf(knot)]),
                    NumberOf<kDerivatives, kExit>(values[OffsetOf(in_.knots.After(knot))]));
}

// Its length, and its rise.
template <bool kDerivatives>
auto LineProblem::ChordOf(std::span<const double> values, size_t link) const {
  const auto [before_m, entry_m, exit_m] = OffsetsAround<kDerivatives>(values, link);
  const auto& [x, y, z] = in_.frames[link].chord;
  const auto rise_m = y.Of(entry_m, exit_m);
  return std::pair(Root(Square(x.Of(entry_m, exit_m)) + Square(rise_m) +
                        Square(z.Of(entry_m, exit_m)) + KnotFrame::kTinySquareM),
                   rise_m);
}

// In the variables of the link that starts there.
template <bool kDerivatives>
auto LineProblem::StateAt(std::span<const double> values, size_t knot) const {
  const KnotFrame& frame = in_.frames[knot];
  const auto [before_m, own_m, after_m] = OffsetsAround<kDerivatives>(values, knot);
  const auto squared = NumberOf<kDerivatives, kEntrySpeed>(values[SpeedOf(knot)]);
  const auto speed_mps = Root(squared);
  const auto curvature_per_m = frame.CurvaturePerM(before_m, own_m, after_m);
  const auto dip_per_m = frame.DipPerM(before_m, own_m, after_m);
  const auto load_mps2 = LoadMps2(frame.patch, squared, curvature_per_m, dip_per_m);
  Jet<3> limit = in_.limits->LateralMps2(ValueOf(speed_mps), ValueOf(load_mps2)) * frame.patch.grip;
  if (frame.patch.jump) {
    const double per_mps2 = tyres_[std::min(knot, tyres_.size() - 1)].per_mps2;
    limit = Through(AtLeast(limit.value, kGripInAir / per_mps2), limit);
  }
  const auto side_mps2 = SideMps2(frame.patch, squared, curvature_per_m, dip_per_m);
  return KnotState<std::remove_const_t<decltype(speed_mps)>,
                   std::remove_const_t<decltype(curvature_per_m)>,
                   std::remove_const_t<decltype(side_mps2)>>{
      speed_mps, curvature_per_m, side_mps2, load_mps2, Through(limit, speed_mps, load_mps2)};
}

// The left side of the tyres' rule, as a share of their usual limit, and the engine's limit.
template <bool kFollowsTable>
auto LineProblem::DemandAndEngine(const Tyres& tyres, const auto& speed_mps, const auto& load_mps2,
                                  const auto& push_mps2, const auto& entry_side_mps2,
                                  const auto& exit_side_mps2) const {
  const SmoothLimits& limits = *in_.limits;
  if constexpr (kFollowsTable) {
    const auto read = [&](auto limit) {
      return Through((limits.*limit)(ValueOf(speed_mps), ValueOf(load_mps2)), speed_mps, load_mps2);
    };
    const auto half_exponent = read(&SmoothLimits::Exponent) * 0.5;
    const auto size = [&](const auto& mps2) {
      return ToThe(Square(mps2 * tyres.per_mps2) + Square(kRounding), half_exponent);
    };
    const auto sum = size(push_mps2 * read(&SmoothLimits::PerBraking)) +
                     (size(entry_side_mps2) + size(exit_side_mps2)) * 0.5;
    return std::pair(ToThe(sum, Reciprocal(half_exponent) * 0.5), read(&SmoothLimits::EngineMps2));
  } else {
    const double per_push = tyres.per_braking * (ValueOf(push_mps2) > 0 ? per_driven_share_ : 1);
    const auto sum = SizeToThe(push_mps2, per_push * tyres.per_mps2, tyres.exponent) +
                     (SizeToThe(entry_side_mps2, tyres.per_mps2, tyres.exponent) +
                      SizeToThe(exit_side_mps2, tyres.per_mps2, tyres.exponent)) *
                         0.5;
    const Jet<3> engine = limits.EngineMps2(ValueOf(speed_mps), tyres.load_mps2);
    return std::pair(ToThe(sum, 1 / tyres.exponent),
                     Through({engine.value, engine.first[0], engine.second[0]}, speed_mps));
  }
}

template <bool kFollowsTable, typename Sink>
[[gnu::flatten]] void LineProblem::Drive(std::span<const double> values, Sink& sink) const {
  constexpr bool kDerivatives = Sink::kDerivatives;
  auto next = StateAt<kDerivatives>(values, 0);
  for (size_t link = 0; link < tyres_.size(); ++link) {
    const Tyres& tyres = tyres_[link];
    const auto entry = std::exchange(next, StateAt<kDerivatives>(values, in_.knots.After(link)));
    const auto [length_m, rise_m] = ChordOf<kDerivatives>(values, link);
    // The model takes both speeds as numbers of one type.
    const auto own = NumberOf<kDerivatives, kEntrySpeed>(values[SpeedOf(link)]);
    const auto other = NumberOf<kDerivatives, kExitSpeed>(values[SpeedOf(in_.knots.After(link))]);
    const auto from = Among<kBothSpeeds>(own);
    const auto to = Among<kBothSpeeds>(other);
    const auto push_mps2 = PushNeededMps2(in_.vehicle, from, to, length_m, rise_m);
    const auto speed_mps = (entry.speed_mps + Renamed<kMaskOf<kExitSpeed>>(next.speed_mps)) * 0.5;

    const auto [demand, engine_mps2] = DemandAndEngine<kFollowsTable>(
        tyres, speed_mps, (entry.load_mps2 + Renamed<kExitState>(next.load_mps2)) * 0.5, push_mps2,
        entry.side_mps2, Renamed<kExitState>(next.side_mps2));
    const auto sliding = demand - (entry.lateral_mps2 + Renamed<kExitState>(next.lateral_mps2)) *
                                      (tyres.per_mps2 / 2);
    const auto driving = (push_mps2 - engine_mps2 * tyres.engine_share) * (2 * tyres.per_mps2);

    const double least = in_.frames[link].patch.jump ? kGripInAir / 4 : kLeastLoadShare;
    const auto cornering =
        (Through(SizeOf(ValueOf(entry.side_mps2), least / tyres.per_mps2), entry.side_mps2) -
         entry.lateral_mps2) *
        tyres.per_mps2;

    const auto steering = (Renamed<kExitOffsets>(next.curvature_per_m) - entry.curvature_per_m) *
                          ((from + to) * (tyres.per_steering / 2));
    const double raised = ValueOf(steering) * kSteeringCost;
    const auto cost =
        length_m * (Reciprocal(speed_mps) * weight_) *
            Through({1 + raised * ValueOf(steering), 2 * raised, 2 * kSteeringCost}, steering) -
        other * (link + 1 == tyres_.size() ? exit_worth_ : 0);
    if (in_.least_radii_m.empty()) {
      sink.Add(link, cost, sliding, cornering, driving);
    } else {
      sink.Add(link, cost, sliding, cornering, driving,
               Square(entry.curvature_per_m * in_.least_radii_m[link]) - 1.0);
    }
  }
}

template <typename Sink>
[[gnu::flatten]] void LineProblem::Shape(std::span<const double> values, Sink& sink) const {
  constexpr bool kDerivatives = Sink::kDerivatives;
  const auto curvature_at = [&](size_t knot) {
    const auto [before_m, own_m, after_m] = OffsetsAround<kDerivatives>(values, knot);
    return in_.frames[knot].CurvaturePerM(before_m, own_m, after_m);
  };
  const double for_length = in_.objective == Objective::kLength ? weight_ : 0;
  auto next = Square(curvature_at(0));
  for (size_t link = 0; link < in_.knots.spans(); ++link) {
    const auto entry = std::exchange(next, Square(curvature_at(in_.knots.After(link))));
    const auto cost =
        ((entry + Renamed<kExitOffsets>(next)) * ((weight_ - for_length) / 2) + for_length) *
        ChordOf<kDerivatives>(values, link).first;
    if (in_.least_radii_m.empty()) {
      sink.Add(link, cost);
    } else {
      sink.Add(link, cost, entry * Square(in_.least_radii_m[link]) - 1.0);
    }
  }
}

double LineProblem::Evaluate(std::span<const double> values, std::span<double> constraints) const {
  ValueSink sink{constraints};
  Run(values, sink);
  return sink.cost;
}

void LineProblem::Differentiate(std::span<const double> values, std::span<const double> multipliers,
                                Visitor visit) const {
  DerivativeSink sink{multipliers, visit};
  Run(values, sink);
}

template <typename Sink>
void LineProblem::Run(std::span<const double> values, Sink& sink) const {
  if (in_.objective != Objective::kTime) return Shape(values, sink);
  in_.follows_table ? Drive<true>(values, sink) : Drive<false>(values, sink);
}

}  // namespace trackd
