#include "core/track/edit/stretch.h"

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/geometry/curve.h"
#include "core/geometry/triangle.h"
#include "core/track/model/attributes.h"
#include "core/track/model/edges.h"

namespace trackd {
namespace {

using Index = std::ptrdiff_t;

bool IsCorner(const Stretch& stretch, Index index) {
  constexpr double kCosineOf50Degrees = 0.6428;
  const Vec3 in = stretch.At(index).position - stretch.At(index - 1).position;
  const Vec3 out = stretch.At(index + 1).position - stretch.At(index).position;
  // A kink between steps that are short beside the road's width is noise.
  const bool long_steps = std::min(Length(in), Length(out)) > stretch.At(index).width_m / 4;
  return long_steps && Dot(in, out) < kCosineOf50Degrees * Length(in) * Length(out);
}

// Whether an interface between these two can take all but its numbers from either.
bool Alike(const Interface& a, const Interface& b) {
  const auto alike = [](const Node& x, const Node& y) {
    return x.line == y.line && x.max_speed_mps.has_value() == y.max_speed_mps.has_value() &&
           x.speed_is_baked == y.speed_is_baked && x.hidden == y.hidden &&
           x.attributes == y.attributes;
  };
  const auto alike_edges = [](const Edge& x, const Edge& y) {
    return (x.kerb_m > 0) == (y.kerb_m > 0) && x.kerb_grip == y.kerb_grip &&
           (x.runoff_m > 0) == (y.runoff_m > 0) && x.runoff_grip == y.runoff_grip;
  };
  return a.hidden == b.hidden && a.attributes == b.attributes &&
         std::ranges::equal(a.edges(), b.edges(), alike_edges) &&
         std::ranges::equal(a.nodes, b.nodes, alike);
}

bool HasLimit(const Interface& iface) {
  return std::ranges::any_of(
      iface.nodes, [](const Node& node) { return node.max_speed_mps && !node.speed_is_baked; });
}

// Whether a limit begins or ends here: a neighbour has none on its line, or it is well under one
// neighbour's and no higher than the other's.
bool IsLimitsEdge(const Stretch& stretch, Index index) {
  return std::ranges::any_of(stretch.At(index).nodes, [&](const Node& node) {
    if (!node.max_speed_mps || node.speed_is_baked) return false;
    const auto speed = [&](Index at) {
      const Node* other = stretch.At(at).FindNode(node.line);
      return other != nullptr ? other->max_speed_mps.value_or(kInfinity) : kInfinity;
    };
    const auto [low, high] = std::minmax({speed(index - 1), speed(index + 1)});
    return high == kInfinity || (*node.max_speed_mps <= low && *node.max_speed_mps < 0.98 * high);
  });
}

// The indexes of the interfaces that must stay, rising, from 0 to steps().
std::vector<Index> Anchors(const Stretch& stretch) {
  const auto end = static_cast<Index>(stretch.steps());
  std::vector<bool> stays(end + 1);
  for (const Index side : {-1, 1}) {
    // A limit reaches half a step each way. With steps that at most double from a zone's edge
    // inwards, the zone gets no holes, and grows no longer.
    for (Index n = 0, inside = -1; n <= end; ++n) {
      const Index i = side > 0 ? n : end - n;
      inside = IsLimitsEdge(stretch, i)                 ? 0
               : inside >= 0 && HasLimit(stretch.At(i)) ? inside + 1
                                                        : -1;
      if (inside >= 0 && (inside & (inside - 1)) == 0) stays[i] = true;
    }
  }
  std::vector<Index> anchors;
  for (Index i = 0; i <= end; ++i) {
    if (i == 0 || i == end || stays[i] || stretch.junctions[i] || IsCorner(stretch, i) ||
        !Alike(stretch.At(i - 1), stretch.At(i)) || !Alike(stretch.At(i), stretch.At(i + 1)) ||
        (HasLimit(stretch.At(i)) && stretch.At(i).radius_m) ||
        std::ranges::any_of(stretch.At(i).nodes, &Node::pinned))
      anchors.push_back(i);
  }
  return anchors;
}

// An interface whose steps change, with its limits reaching as far as they did.
Interface Kept(const Stretch& stretch, Index index) {
  Interface iface = stretch.At(index);
  if (IsLimitsEdge(stretch, index) && !iface.radius_m)
    iface.radius_m = std::max(stretch.StepM(index - 1), stretch.StepM(index)) / 2;
  return iface;
}

// The outer sides of an interface's kerbs, and of its run-off.
std::array<Vec3, 4> OuterPoints(const Interface& iface) {
  const auto& [left, right] = iface.edges();
  return {iface.PointAt(iface.LeastT()), iface.PointAt(iface.MostT()),
          iface.PointAt(iface.LeastT() - left.runoff_m / iface.width_m),
          iface.PointAt(iface.MostT() + right.runoff_m / iface.width_m)};
}

// Where the line of two nodes passes `point`, on the interface `made` between theirs. It is no
// further out on a kerb than one of the two.
double TBetween(const Interface& made, const Vec3& left, const Vec3& right, const Vec3& point,
                double from_t, double to_t) {
  const double least = std::min({0.0, from_t, to_t});
  const double most = std::max({1.0, from_t, to_t});
  if (least == 0 && most == 1) return ClosestShare(left, right, point);
  const double share = ClosestShare(Lerp(left, right, least), Lerp(left, right, most), point);
  return WithinKerbs(made, std::lerp(least, most, share));
}

// How far the interface at `index` strays from the straight road between two others, in tolerances.
double Straying(const Stretch& stretch, Index from, Index to, Index index, double tolerance_m) {
  const Interface& a = stretch.At(from);
  const Interface& b = stretch.At(to);
  const Interface& here = stretch.At(index);
  double squared = 0;
  for (const double t : {0.0, 1.0})
    squared =
        std::max(squared, SquaredDistanceToSegment(a.PointAt(t), b.PointAt(t), here.PointAt(t)));
  if (here.stored_edges) {
    const std::array points = {OuterPoints(a), OuterPoints(b), OuterPoints(here)};
    for (size_t i = 0; i < points[0].size(); ++i)
      squared =
          std::max(squared, SquaredDistanceToSegment(points[0][i], points[1][i], points[2][i]));
  }
  double most = 0;
  // Between two anchors, all have the same lines.
  for (size_t i = 0; i < here.nodes.size(); ++i) {
    const Node& node = here.nodes[i];
    squared =
        std::max(squared, SquaredDistanceToSegment(a.PointAt(a.nodes[i].t), b.PointAt(b.nodes[i].t),
                                                   here.PointAt(node.t)));
    if (!node.max_speed_mps) continue;
    constexpr double kSpeedTolerance = 0.05;
    for (const Interface* end : {&a, &b}) {
      const double off_mps =
          std::abs(end->nodes[i].max_speed_mps.value_or(0) - *node.max_speed_mps);
      most = std::max(most, off_mps / (kSpeedTolerance * *node.max_speed_mps + 1e-9));
    }
  }
  return std::max(most, std::sqrt(squared) / tolerance_m);
}

}  // namespace

const Interface& Stretch::At(Index index) const {
  const auto count = static_cast<Index>(size());
  return interfaces[loop ? (index % count + count) % count
                         : std::clamp<Index>(index, 0, count - 1)];
}

Interface InterfaceAlong(const Stretch& stretch, Index index, double share, bool straight) {
  const Interface& from = stretch.At(index);
  const Interface& to = stretch.At(index + 1);
  const CurveWeights weights(
      straight || IsCorner(stretch, index) ? 0 : stretch.StepM(index - 1), stretch.StepM(index),
      straight || IsCorner(stretch, index + 1) ? 0 : stretch.StepM(index + 1), share);
  const auto curve = [&](const auto& t_of) {
    const auto point = [&](Index at) { return stretch.At(at).PointAt(t_of(stretch.At(at))); };
    return weights.Of(point(index - 1), point(index), point(index + 1), point(index + 2));
  };
  const Vec3 left = curve([](const Interface& /*any*/) { return 0.0; });
  const Vec3 right = curve([](const Interface& /*any*/) { return 1.0; });
  Interface made =
      InterfaceBetween(left, right, Rotate(Blend(from.rotation, to.rotation, share), kLook));
  // The walls cross next to an interface that is turned round.
  if (Dot(from.right(), to.right()) < -0.9) {
    made.rotation = from.rotation;
    made.width_m = std::lerp(from.width_m, to.width_m, share);
  }
  if (from.radius_m && to.radius_m) made.radius_m = std::lerp(*from.radius_m, *to.radius_m, share);
  made.SetEdges(BlendEdges(from.edges(), to.edges(), share));
  made.hidden = from.hidden && to.hidden;
  if (from.attributes == to.attributes) made.attributes = from.attributes;
  for (const Node& node : from.nodes) {
    const Vec3 point = curve([&](const Interface& one) { return one.MatchingT(node.line); });
    Node& added = made.nodes.emplace_back(Node{node.line, WithinKerbs(made, node.t)});
    const Node* next = to.FindNode(node.line);
    const Node other = next != nullptr ? *next : Node();
    if (next == nullptr || other.t != node.t)
      added.t = TBetween(made, left, right, point, node.t, to.MatchingT(node.line));
    if (node.max_speed_mps && other.max_speed_mps) {
      added.max_speed_mps = std::lerp(*node.max_speed_mps, *other.max_speed_mps, share);
      added.speed_is_baked = node.speed_is_baked || other.speed_is_baked;
    }
    added.hidden = node.hidden && other.hidden;
    if (node.attributes == other.attributes) added.attributes = node.attributes;
  }
  return made;
}

absl::StatusOr<ResamplePlan> PlanResampling(const Stretch& stretch, double spacing_m, size_t most) {
  const std::vector<Index> anchors = Anchors(stretch);
  const double least_pieces = stretch.loop && anchors.size() <= 3 ? 3 : 1;
  ResamplePlan plan;
  double count = 0;
  for (size_t i = 0; i + 1 < anchors.size(); ++i) {
    ResamplePlan::Span span{anchors[i], anchors[i + 1]};
    for (Index step = span.first; step < span.last; ++step) span.length_m += stretch.StepM(step);
    if (span.length_m > 0)
      span.pieces = std::max(least_pieces, std::round(span.length_m / spacing_m));
    count += span.pieces;
    if (count > static_cast<double>(most)) {
      return Error(
          reason::kLimitExceeded,
          "spacing_m is {}, which would take the track over this server's --max-interfaces",
          spacing_m);
    }
    // Interfaces that differ in their attributes stay, so all new ones of a span get the same.
    const size_t kept_bytes = AttributeBytes(stretch.At(span.first));
    const size_t new_bytes =
        kept_bytes > 0 ? AttributeBytes(InterfaceAlong(stretch, span.first, 0.5, true)) : 0;
    plan.attribute_bytes += kept_bytes + new_bytes * static_cast<size_t>(span.pieces - 1);
    plan.spans.push_back(span);
  }
  if (!stretch.loop) plan.attribute_bytes += AttributeBytes(stretch.At(anchors.back()));
  return plan;
}

std::vector<Interface> Resampled(const Stretch& stretch, const ResamplePlan& plan, bool straight) {
  std::vector<Interface> made;
  for (const auto& [first, last, length_m, pieces] : plan.spans) {
    made.push_back(Kept(stretch, first));
    Index step = first;
    double passed_m = 0;
    for (int piece = 1; piece < pieces; ++piece) {
      const double at_m = length_m * piece / pieces;
      for (; step + 1 < last && passed_m + stretch.StepM(step) <= at_m; ++step)
        passed_m += stretch.StepM(step);
      made.push_back(
          InterfaceAlong(stretch, step, (at_m - passed_m) / stretch.StepM(step), straight));
    }
  }
  if (!stretch.loop) made.push_back(Kept(stretch, static_cast<Index>(stretch.steps())));
  return made;
}

std::vector<Interface> Simplified(const Stretch& stretch, double tolerance_m) {
  // Douglas and Peucker's method: split at what strays most, until nothing strays too far.
  const std::vector<Index> anchors = Anchors(stretch);
  std::vector<bool> stays(stretch.steps() + 1);
  std::vector<std::pair<Index, Index>> pending;
  for (size_t i = 0; i < anchors.size(); ++i) {
    stays[anchors[i]] = true;
    if (i > 0) pending.emplace_back(anchors[i - 1], anchors[i]);
  }
  for (size_t count = pending.size(); !pending.empty();) {
    CheckInterruptionSometimes();
    const auto [from, to] = pending.back();
    pending.pop_back();
    // A loop needs three.
    const bool too_few = stretch.loop && count < 3;
    std::pair<double, Index> worst{too_few ? 0 : 1, 0};
    for (Index i = from + 1; i < to; ++i)
      worst = std::max(worst, {Straying(stretch, from, to, i, tolerance_m), i});
    if (worst.second == 0) continue;
    // Splitting a long span near its end, again and again, would take quadratic time.
    const Index margin = to - from > 256 ? (to - from) / 8 : 1;
    const Index split = std::clamp(worst.second, from + margin, to - margin);
    stays[split] = true;
    ++count;
    pending.insert(pending.end(), {{from, split}, {split, to}});
  }
  std::vector<Interface> kept;
  for (Index i = 0; std::cmp_less(i, stretch.size()); ++i) {
    const bool neighbours_stay =
        stays[i > 0 ? i - 1 : 0] && stays[std::min<size_t>(i + 1, stretch.steps())];
    if (stays[i]) kept.push_back(neighbours_stay ? stretch.At(i) : Kept(stretch, i));
  }
  return kept;
}

Interface TurnedRound(Interface iface) {
  // Half a turn about its up. Two make -q, so of the two ways to write it, each takes the other.
  const auto [x, y, z, w] = iface.rotation;
  const std::array order = {std::abs(w) - std::abs(y), w * y, std::abs(x) - std::abs(z), x * z};
  const double sign = order > std::array<double, 4>{} ? 1 : -1;
  iface.rotation = {0 - sign * z, 0 + sign * w, 0 + sign * x, 0 - sign * y};
  iface.SetEdges(Swapped(iface.edges()));
  for (Node& node : iface.nodes) node.t = WithinKerbs(iface, MirroredT(node.t));
  return iface;
}

}  // namespace trackd
