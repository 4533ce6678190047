#include <numbers>

#include "core/track/edit/stretch.h"
#include "core/track/model/edges.h"

namespace trackd {
namespace {

using Index = std::ptrdiff_t;
using Values = std::vector<Vec3>;

// A low-pass filter along a stretch, in linear time whatever the spacing. Its two ends stay put; a
// loop is laid out three times, and read from the middle.
class Filter {
 public:
  Filter(const Stretch& stretch, double length_m)
      : first_(stretch.loop ? static_cast<Index>(stretch.size()) : 0),
        size_(static_cast<Index>(stretch.size())),
        stiffness_(std::pow(length_m / (2 * std::numbers::pi), 2)) {
    for (Index i = 0; i + 1 < size_ + 2 * first_; ++i)
      steps_m_.push_back(std::max(stretch.StepM(i), length_m * 1e-6));
  }

  template <typename ValueOf>
  Values Apply(const ValueOf& value_of) const {
    Values values(steps_m_.size() + 1);
    for (size_t i = 0; i < values.size(); ++i) values[i] = value_of(static_cast<Index>(i) % size_);
    for (int pass = 0; pass < 2; ++pass) {
      // Relaxing shrinks a bend. Adding back the relaxed loss undoes that, but not the smoothing.
      const Values relaxed = Relax(values);
      for (size_t i = 0; i < values.size(); ++i) values[i] = values[i] - relaxed[i];
      values = Relax(values);
      for (size_t i = 0; i < values.size(); ++i) values[i] = values[i] + relaxed[i];
    }
    return {values.begin() + first_, values.begin() + first_ + size_};
  }

 private:
  // Solves u - stiffness * u'' = values, which is tridiagonal.
  Values Relax(Values values) const {
    std::vector<double> carried(values.size());
    for (size_t i = 1; i + 1 < values.size(); ++i) {
      const double pull = 2 * stiffness_ / (steps_m_[i - 1] + steps_m_[i]);
      const double before = pull / steps_m_[i - 1];
      const double after = pull / steps_m_[i];
      const double pivot = 1 + before * (1 - carried[i - 1]) + after;
      carried[i] = after / pivot;
      values[i] = (values[i] + values[i - 1] * before) / pivot;
    }
    for (size_t i = values.size() - 1; i-- > 1;) values[i] = values[i] + values[i + 1] * carried[i];
    return values;
  }

  Index first_;
  Index size_;
  double stiffness_;
  std::vector<double> steps_m_;
};

// The direction at each interface, from the nearest ones that are elsewhere.
Values DirectionsOf(const Stretch& stretch) {
  constexpr Index kMaxRepeats = 16;
  Values directions;
  for (Index i = 0; std::cmp_less(i, stretch.size()); ++i) {
    Vec3 sum;
    for (const Index side : {-1, 1}) {
      Vec3 away;
      for (Index k = 1; k <= kMaxRepeats && Length(away) < 1e-3; ++k)
        away = stretch.At(i + side * k).position - stretch.At(i).position;
      sum = sum + DirectionOr(away, {}) * static_cast<double>(side);
    }
    directions.push_back(DirectionOr(sum, stretch.At(i).look()));
  }
  return directions;
}

// Evens out one width of one side. Each kerb or run-off is taken by itself, so that it starts and
// ends where it did, and keeps within the widths that it had.
void SmoothEdge(const Stretch& stretch, double length_m, size_t side, double Edge::* width,
                std::vector<Interface>& made) {
  const auto width_of = [&](const Interface& one) { return one.edges()[side].*width; };
  const auto has_it = [&](const Interface& one) { return width_of(one) > 0; };
  const std::vector<Interface>& all = stretch.interfaces;
  for (auto end = all.begin(); end != all.end();) {
    const auto first = std::find_if(end, all.end(), has_it);
    end = std::find_if_not(first, all.end(), has_it);
    if (end - first < 3) continue;
    const Stretch run{.interfaces = {first, end},
                      .loop = stretch.loop && end - first == std::ssize(all)};
    const auto [least, most] = std::ranges::minmax_element(run.interfaces, {}, width_of);
    const Values widths =
        Filter(run, length_m).Apply([&](Index i) { return Vec3{width_of(run.At(i))}; });
    const size_t fixed = run.loop ? 0 : 1;
    for (size_t i = fixed; i + fixed < run.size(); ++i) {
      Interface& iface = made[first - all.begin() + i];
      Edges edges = iface.edges();
      edges[side].*width = std::clamp(widths[i].x, width_of(*least), width_of(*most));
      iface.SetEdges(edges);
    }
  }
}

}  // namespace

std::vector<Interface> Smoothed(const Stretch& stretch, double length_m) {
  if (stretch.size() < 3) return stretch.interfaces;
  const Filter filter(stretch, length_m);
  const Vec3 origin = stretch.At(0).position;
  const Values positions = filter.Apply([&](Index i) { return stretch.At(i).position - origin; });
  Stretch made = stretch;
  const size_t fixed = stretch.loop ? 0 : 1;
  for (size_t i = fixed; i + fixed < made.size(); ++i)
    made.interfaces[i].position = origin + positions[i];

  const Values directions = DirectionsOf(made);
  const Values ups = filter.Apply([&](Index i) { return stretch.At(i).up(); });
  // A skewed interface is wider than the road that it crosses.
  double narrowest_m = kInfinity;
  const Values widths = filter.Apply([&](Index i) {
    const double width_m =
        stretch.At(i).width_m * std::max(0.5, Length(Cross(stretch.At(i).right(), directions[i])));
    narrowest_m = std::min(narrowest_m, width_m);
    return Vec3{width_m};
  });
  for (size_t i = fixed; i + fixed < made.size(); ++i) {
    made.interfaces[i].rotation = LookAlong(directions[i], DirectionOr(ups[i], kUp));
    made.interfaces[i].width_m = std::max(narrowest_m, widths[i].x);
  }
  for (const size_t side : {0, 1}) {
    for (const auto width : {&Edge::kerb_m, &Edge::runoff_m})
      SmoothEdge(stretch, length_m, side, width, made.interfaces);
  }
  for (int line = 0; line < kMaxNodes; ++line) {
    const auto has_it = [&](const Interface& one) { return one.FindNode(line) != nullptr; };
    if (std::ranges::none_of(stretch.interfaces, has_it)) continue;
    const Values ts =
        filter.Apply([&](Index i) { return Vec3{stretch.At(i).MatchingT(line) - 0.5}; });
    for (size_t i = fixed; i + fixed < made.size(); ++i) {
      if (!has_it(made.interfaces[i])) continue;
      // A node goes no further onto a kerb than it was.
      double& t = made.interfaces[i].WriteNode(line).t;
      t = WithinKerbs(made.interfaces[i],
                      std::clamp(0.5 + ts[i].x, std::min(t, 0.0), std::max(t, 1.0)));
    }
  }
  return made.interfaces;
}

}  // namespace trackd
