#include "core/road/locate/cells.h"

#include <bit>

#include "core/road/locate/hint.h"
#include "core/road/locate/steps_around.h"

namespace trackd {
namespace {

// A box whose sides are this share of a radius from its middle lies within that radius.
constexpr double kInscribed = 0.7;

Vec3 Chord(const Layout& layout, const Step& step) {
  return layout.middles()[step.to] - layout.middles()[step.from];
}

// The most that a step's `calm_m` is of use for.
double AmpleM(const Layout& layout, StepIndex step) {
  return std::min(layout.WidthM(step) / kInscribed, 64.0);
}

// The step's direction, and the normals of its two planes at any length.
struct Bends {
  Vec3 direction;
  Vec3 back;
  Vec3 front;
};

Bends BendsOf(const Layout& layout, const Step& step) {
  const Vec3 direction = DirectionOr(Chord(layout, step), {});
  const auto halving = [&](StepIndex other) {
    if (other == kNone) return direction;
    return direction + DirectionOr(Chord(layout, layout.steps()[other]), {});
  };
  return {direction, halving(layout.sections()[step.from].in),
          halving(layout.sections()[step.to].out)};
}

float RadiusOf(const Layout& layout, const Step& step, const Bends& bends) {
  // Which step comes next at a junction depends on the route.
  if (layout.sections()[step.from].has_other_steps || layout.sections()[step.to].has_other_steps)
    return 0;
  double leaning = 1e-30;  // The tangents of the planes' angles from square.
  for (const Vec3& normal : {bends.back, bends.front}) {
    const double along = Dot(normal, bends.direction);
    if (along < 1e-3) return 0;
    leaning += Length(normal - bends.direction * along) / along;
  }
  // Rounded down to two binary places, so that a smooth bend has runs of one value.
  const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(step.length_m / leaning));
  return std::bit_cast<float>(bits >> 21 << 21);
}

// How far to the side a car is taken to be on this road without a look at others.
double OwnM(const Layout& layout, StepIndex index, const Vec3& right) {
  if (layout.paths().size() == 1) return layout.WidthM(index);
  const Step& step = layout.steps()[index];
  return std::min(std::abs(Dot(layout.sections()[step.from].half, right)),
                  std::abs(Dot(layout.sections()[step.to].half, right)));
}

Point4 PlanesOf(const Layout& layout, StepIndex index, double calm_m) {
  const Step& step = layout.steps()[index];
  const Bends bends = BendsOf(layout, step);
  const Vec3 up = layout.sections()[step.from].up + layout.sections()[step.to].up;
  const Vec3 right = DirectionOr(Cross(up, bends.direction), {});
  const double side_m = std::min(kInscribed * calm_m, OwnM(layout, index, right));
  const Float4 nowhere = Broadcast(std::numeric_limits<float>::quiet_NaN());
  Point4 planes{nowhere, nowhere, nowhere};
  if (side_m < 1e-6 || right == Vec3{}) return planes;
  SetLane(planes, 0, bends.back);
  SetLane(planes, 1, bends.front / Dot(bends.front, Chord(layout, step)));
  SetLane(planes, 2, right / side_m);
  SetLane(planes, 3, Cross(bends.direction, right) / std::min(kInscribed * calm_m, kStandingM));
  return planes;
}

}  // namespace

Cells::Cells(const Layout& layout) {
  const std::vector<StepIndex> steps = AllSteps(layout);
  for (const StepIndex step : steps) calmest_m_ = std::max(calmest_m_, AmpleM(layout, step));
  Rebuild(layout, steps, steps);
}

Cells::Cells(const Layout& layout, const Cells& earlier, std::span<const Slot> moved)
    : Cells(earlier) {
  std::vector<StepIndex> touched;
  for (const Slot slot : moved) {
    layout.ForEachStepAt(slot, [&](StepIndex step) {
      touched.push_back(step);
      calmest_m_ = std::max(calmest_m_, AmpleM(layout, step));
    });
  }
  const auto length_m = [&](StepIndex step) { return layout.steps()[step].length_m; };
  const std::vector<StepIndex> bent = StepsAround(layout, touched, 0, [](StepIndex) { return 1; });
  const std::vector<StepIndex> steps = StepsAround(layout, bent, calmest_m_, length_m);
  Rebuild(layout, steps, StepsAround(layout, steps, calmest_m_, length_m));
}

void Cells::Rebuild(const Layout& layout, std::span<const StepIndex> steps,
                    std::span<const StepIndex> context) {
  keys_ = layout.keys();
  pages_.Cover(keys_);
  for (const StepIndex index : steps) {
    const Step& step = layout.steps()[index];
    const Vec3 chord = Chord(layout, step);
    Cell& cell = Write(index);
    cell.from = layout.middles()[step.from];
    cell.along = step.length_m > 0 ? chord / SquaredLength(chord) : Vec3{};
    cell.hint = WithoutGuess(HintFor(layout, index));
    cell.radius_m = RadiusOf(layout, step, BendsOf(layout, step));
    cell.calm_m = std::min(cell.radius_m, static_cast<float>(AmpleM(layout, index)));
  }
  // The cells outside `steps` allow for all of these already, so no shared page is written.
  for (const StepIndex step : context) {
    if ((*this)[step].radius_m < calmest_m_) Spread(layout, step);
  }
  for (const StepIndex step : steps)
    Write(step).planes = PlanesOf(layout, step, (*this)[step].calm_m);
}

void Cells::Spread(const Layout& layout, StepIndex tight) {
  const float radius_m = (*this)[tight].radius_m;
  for (const bool forwards : {true, false}) {
    StepIndex step = tight;
    for (double gap_m = 0; gap_m < calmest_m_;) {
      const Step& ends = layout.steps()[step];
      step = forwards ? layout.sections()[ends.to].out : layout.sections()[ends.from].in;
      // One that is as tight does the rest.
      if (step == kNone || (*this)[step].radius_m <= radius_m) break;
      const float calm_m = std::max(radius_m, static_cast<float>(gap_m));
      if (calm_m < (*this)[step].calm_m) Write(step).calm_m = calm_m;
      gap_m += layout.steps()[step].length_m;
    }
  }
}

}  // namespace trackd
