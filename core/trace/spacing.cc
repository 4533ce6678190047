#include "core/trace/spacing.h"

#include "core/base/errors.h"
#include "core/geometry/triangle.h"

namespace trackd {
namespace {

constexpr double kInset = 0.005;  // Of the width.

// Where the inner wall of a sharp corner would run backwards, the sections fan out from one point
// of it.
std::vector<CrossSection> Unfolded(const std::vector<CrossSection>& sections) {
  std::vector<CrossSection> kept = {sections.front()};
  for (CrossSection section : sections) {
    const CrossSection& last = kept.back();
    const Vec3 look = Cross(last.walls[1] - last.walls[0], kUp);
    int advancing = 0;
    for (const int side : {0, 1}) {
      const Vec3 step = section.walls[side] - last.walls[side];
      if (Dot(step, look) > 0 && Dot(step, section.look) > 0) {
        ++advancing;
      } else {
        section.walls[side] = last.walls[side];
      }
    }
    if (advancing > 0 && section.WidthM() > last.WidthM() / 100) kept.push_back(section);
  }
  return kept;
}

// The longest step that the road allows, round each section.
std::vector<double> AllowedStepsM(const std::vector<CrossSection>& sections, bool closed,
                                  double spacing_m) {
  constexpr double kCosineOf6Degrees = 0.9945;
  const std::ptrdiff_t count = std::ssize(sections);
  const auto at = [&](std::ptrdiff_t i) -> const CrossSection& {
    return sections[closed ? (i + count) % count : std::clamp<std::ptrdiff_t>(i, 0, count - 1)];
  };
  std::vector<double> steps_m;
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    const CrossSection& section = sections[i];
    const double tolerance_m = section.WidthM() * kInset;
    double step_m = std::max(tolerance_m, Distance(at(i - 1).middle, at(i + 1).middle) / 2);
    for (std::ptrdiff_t reach = 1; step_m < spacing_m && reach < count / 2;
         reach += 1 + reach / 8) {
      const CrossSection& from = at(i - reach);
      const CrossSection& to = at(i + reach);
      const auto holds = [&](int side) {
        return SquaredDistanceToSegment(from.walls[side], to.walls[side], section.walls[side]) <
               tolerance_m * tolerance_m;
      };
      if (!holds(0) || !holds(1) || Dot(from.look, to.look) < kCosineOf6Degrees) break;
      step_m = Distance(from.middle, to.middle);
    }
    steps_m.push_back(std::min(step_m, spacing_m));
  }
  constexpr double kGrowth = 0.3;
  for (std::ptrdiff_t i = 0; i < (closed ? 2 * count : count - 1); ++i) {
    for (const auto& [from, to] : {std::pair(i, i + 1), {3 * count - 1 - i, 3 * count - 2 - i}}) {
      double& step_m = steps_m[to % count];
      step_m =
          std::min(step_m, steps_m[from % count] + kGrowth * Distance(sections[from % count].middle,
                                                                      sections[to % count].middle));
    }
  }
  return steps_m;
}

Interface Between(const CrossSection& from, const CrossSection& to, double share) {
  const Vec3 left = Lerp(from.walls[0], to.walls[0], share);
  const Vec3 right = Lerp(from.walls[1], to.walls[1], share);
  const Vec3 middle = Lerp(from.middle, to.middle, share);
  const double t = ClosestShare(left, right, middle);
  Interface iface = InterfaceBetween(Lerp(left, right, kInset), Lerp(right, left, kInset),
                                     Lerp(from.look, to.look, share));
  // A road with a crown is higher in the middle than its edges say.
  iface.position.y += middle.y - Lerp(left, right, t).y;
  iface.nodes.push_back({.t = std::clamp((t - kInset) / (1 - 2 * kInset), 0.0, 1.0)});
  return iface;
}

}  // namespace

absl::StatusOr<std::vector<Interface>> PlaceInterfaces(std::vector<CrossSection> sections,
                                                       bool closed, double spacing_m, size_t most) {
  sections = Unfolded(sections);
  const std::vector<double> steps_m = AllowedStepsM(sections, closed, spacing_m);
  // How many steps lie before each section.
  std::vector<double> counts = {0};
  for (size_t i = 0; i + (closed ? 0 : 1) < sections.size(); ++i) {
    const size_t next = (i + 1) % sections.size();
    counts.push_back(counts.back() + Distance(sections[i].middle, sections[next].middle) /
                                         std::min(steps_m[i], steps_m[next]));
  }
  const double steps = std::ceil(counts.back());
  if (steps + 1 > static_cast<double>(most)) {
    return Error(reason::kLimitExceeded,
                 "the road would have {:.0f} interfaces, and the most is {}; give a larger spacing",
                 steps, most);
  }
  std::vector<Interface> interfaces;
  for (size_t step = 0, at = 0; static_cast<double>(step) < steps; ++step) {
    const double due = counts.back() * static_cast<double>(step) / steps;
    while (counts[at + 1] <= due) ++at;
    interfaces.push_back(Between(sections[at], sections[(at + 1) % sections.size()],
                                 (due - counts[at]) / (counts[at + 1] - counts[at])));
  }
  if (!closed) interfaces.push_back(Between(sections.back(), sections.back(), 0));
  return interfaces;
}

}  // namespace trackd
