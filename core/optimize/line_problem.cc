#include "core/optimize/line_problem.h"

namespace trackd {
namespace {

// What share of a span's time it costs to go from straight to full cornering within it. A curve
// through nodes overshoots where their curvature jumps, and no driver could follow the jump.
constexpr double kSteeringCost = 0.25;

// Keeps the roots of lengths smooth at zero.
constexpr double kTinySquareM = 1e-12;

// N of a link's values, from `first` on, as variables of their own.
template <typename Number, int N>
auto Variables(const ChainProblem::Values& values, int first) {
  if constexpr (std::is_same_v<Number, double>) {
    std::array<double, N> plain;
    std::copy_n(values.begin() + first, N, plain.begin());
    return plain;
  } else {
    std::array<Jet<N>, N> jets;
    for (int i = 0; i < N; ++i) jets[i] = Jet<N>::Variable(i, values[first + i]);
    return jets;
  }
}

// Puts a function of those back among all of the link's.
double InLink(double value, int /*first*/) { return value; }

template <int N>
Jet<ChainProblem::kLinkVariables> InLink(const Jet<N>& jet, int first) {
  return jet.template Among<ChainProblem::kLinkVariables>(first);
}

}  // namespace

// A span's length, and the curvature at its ends.
template <typename Number>
struct LineProblem::Shape {
  Number length_m;
  Number rise_m;
  Number from_per_m;
  Number to_per_m;
};

LineProblem::LineProblem(const Knots& knots, const Vehicle& vehicle, Objective objective,
                         std::span<const ChainVariable> variables)
    : knots_(knots), vehicle_(vehicle.AsDriven()), objective_(objective) {
  for (std::ptrdiff_t knot = 0; std::cmp_less(knot, knots.size()); ++knot) {
    const std::array at = {knots.Wrapped(knot - 1), knots.Wrapped(knot), knots.Wrapped(knot + 1)};
    const auto point = [&](size_t index) {
      return knots[index].At(variables[OffsetOf(index)].value);
    };
    const Gate& own = knots[knot];
    const Vec3 look = DirectionOr(point(at[2]) - point(at[0]), own.Forward());
    // As LineSamples has it: sideways is level, except on the wall of a loop.
    const Vec3 up = std::abs(look.y) < 0.7 ? kUp * std::copysign(1, own.up.y) : own.up;
    const Vec3 right = DirectionOr(Cross(up, look), own.right);
    const auto flat = [&](const Vec3& v) { return Vec3{Dot(v, right), 0, Dot(v, look)}; };
    Bend& bend = bends_.emplace_back(Bend{.incline = RoadPatch::Of(look, own.up, vehicle_),
                                          .measured = at[0] != at[1] && at[1] != at[2]});
    for (size_t i = 0; i < at.size(); ++i) {
      bend.middles[i] = flat(knots[at[i]].middle - own.middle);
      bend.rights[i] = flat(knots[at[i]].right);
    }
  }
  // A straight line has no curvature to go by, and is taken to have a radius of 1,000 widths.
  const Corridor& corridor = knots.corridor();
  double total =
      objective == Objective::kCurvature ? corridor.length_m / Square(1000 * corridor.width_m) : 0;
  for (size_t link = 0; link < LinkCount(); ++link) {
    Values values;
    std::ranges::transform(VariablesOf(link), values.begin(),
                           [&](int i) { return variables[i].value; });
    Terms<double> terms{};
    EvaluateAs(link, values, terms);
    total += terms.cost;
  }
  weight_ = static_cast<double>(LinkCount()) / total;
}

ChainProblem::Indexes LineProblem::VariablesOf(size_t link) const {
  const auto knot = [&](std::ptrdiff_t on) {
    return knots_.Wrapped(static_cast<std::ptrdiff_t>(link) + on);
  };
  return {OffsetOf(knot(-1)), OffsetOf(link), OffsetOf(knot(1)),
          OffsetOf(knot(2)),  SpeedOf(link),  SpeedOf(knot(1))};
}

// Four times the sine of half the turn, over the two chords: exact on a circle.
template <typename Number>
Number LineProblem::CurvatureAt(const Bend& bend, const std::array<Number, 3>& offsets_m) {
  const auto chord = [&](int i, double Vec3::* axis) {
    return offsets_m[i + 1] * bend.rights[i + 1].*axis - offsets_m[i] * bend.rights[i].*axis +
           (bend.middles[i + 1].*axis - bend.middles[i].*axis);
  };
  const Number in_x = chord(0, &Vec3::x);
  const Number in_z = chord(0, &Vec3::z);
  const Number out_x = chord(1, &Vec3::x);
  const Number out_z = chord(1, &Vec3::z);
  const Number in_m = Root(Square(in_x) + Square(in_z) + kTinySquareM);
  const Number out_m = Root(Square(out_x) + Square(out_z) + kTinySquareM);
  const Number both = in_m * out_m;
  const Number below = Root(both * (both + in_x * out_x + in_z * out_z) * 2) * (in_m + out_m);
  return (in_z * out_x - in_x * out_z) * Reciprocal(below) * 4;
}

template <typename Number>
void LineProblem::EvaluateAs(size_t link, const Values& values, Terms<Number>& terms) const {
  const size_t next = knots_.Wrapped(static_cast<std::ptrdiff_t>(link) + 1);
  const auto ends_m = Variables<Number, 2>(values, 1);
  const auto chord = [&](double Vec3::* axis) {
    return ends_m[1] * knots_[next].right.*axis - ends_m[0] * knots_[link].right.*axis +
           (knots_[next].middle.*axis - knots_[link].middle.*axis);
  };
  const auto rise_m = chord(&Vec3::y);
  Shape<Number> shape{.length_m = InLink(Root(Square(chord(&Vec3::x)) + Square(rise_m) +
                                              Square(chord(&Vec3::z)) + kTinySquareM),
                                         1),
                      .rise_m = InLink(rise_m, 1)};
  if (objective_ == Objective::kLength) {
    terms.cost = shape.length_m * weight_;
    return;
  }
  const auto curvature = [&](bool at_exit) {
    const int first = at_exit ? 1 : 0;
    return InLink(CurvatureAt(bends_[at_exit ? next : link], Variables<Number, 3>(values, first)),
                  first);
  };
  shape.from_per_m = curvature(!bends_[link].measured);
  shape.to_per_m = curvature(bends_[next].measured);
  if (objective_ == Objective::kCurvature) {
    terms.cost =
        (Square(shape.from_per_m) + Square(shape.to_per_m)) * shape.length_m * (weight_ / 2);
    return;
  }
  const auto speeds = Variables<Number, 2>(values, 4);
  Drive(link, shape, InLink(speeds[0], 4), InLink(speeds[1], 4), terms);
}

// `from` and `to` are the squared speeds at the span's ends.
template <typename Number>
void LineProblem::Drive(size_t link, const Shape<Number>& shape, const Number& from,
                        const Number& to, Terms<Number>& terms) const {
  const size_t next = knots_.Wrapped(static_cast<std::ptrdiff_t>(link) + 1);
  const Number speed_mps = (Root(from) + Root(to)) * 0.5;
  const double per_grip = 1 / vehicle_.lateral_grip_mps2;
  const RoadPatch& entry = bends_[link].incline;
  const RoadPatch& exit = bends_[next].incline;
  const Number entry_load = LoadMps2(entry, from, shape.from_per_m, 0.0) / kGravityMps2;
  const Number exit_load = LoadMps2(exit, to, shape.to_per_m, 0.0) / kGravityMps2;
  const Number entry_side = SideMps2(entry, from, shape.from_per_m, 0.0) * per_grip;
  const Number exit_side = SideMps2(exit, to, shape.to_per_m, 0.0) * per_grip;
  const Number push_mps2 = PushNeededMps2(vehicle_, from, to, shape.length_m, shape.rise_m);
  terms.constraints = {
      Square(push_mps2 / vehicle_.braking_mps2) -
          (Square(entry_load) - Square(entry_side) + Square(exit_load) - Square(exit_side)) * 0.5,
      entry_side - entry_load, (entry_side + entry_load) * -1, push_mps2 / vehicle_.drive_mps2 - 1,
      push_mps2 * speed_mps / vehicle_.power_w_per_kg - 1};

  const Number squared = (from + to) * 0.5;
  const double span_m = Distance(knots_[link].middle, knots_[next].middle);
  const Number steering = (shape.to_per_m - shape.from_per_m) * squared *
                          (per_grip * std::max(1.0, vehicle_.length_m / span_m));
  terms.cost =
      shape.length_m * Reciprocal(speed_mps) * (Square(steering) * kSteeringCost + 1) * weight_;
}

void LineProblem::Evaluate(size_t link, const Values& values, Terms<double>& terms) const {
  EvaluateAs(link, values, terms);
}

[[gnu::flatten]] void LineProblem::Evaluate(size_t link, const Values& values,
                                            Terms<Jet<kLinkVariables>>& terms) const {
  EvaluateAs(link, values, terms);
}

}  // namespace trackd
