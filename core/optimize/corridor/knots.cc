#include "core/optimize/corridor/knots.h"

namespace trackd {
namespace {

// The direction at `here` of the circle through three points, or of the chord that there is.
Vec3 TangentOf(const Vec3& before, const Vec3& here, const Vec3& after) {
  const Vec3 in = here - before;
  const Vec3 out = after - here;
  return DirectionOr(in * SquaredLength(out) + out * SquaredLength(in), DirectionOr(in + out, {}));
}

// A cubic between two knots that is all but a circular arc where they turn alike.
class Arc {
 public:
  Arc(const Vec3& before, const Vec3& from, const Vec3& to, const Vec3& after) : from_(from) {
    const Vec3 chord = to - from;
    const auto velocity = [&](const Vec3& tangent) {
      const double cosine = Dot(tangent, DirectionOr(chord, {}));
      return tangent * (2 * Length(chord) / (1 + std::max(0.0, cosine)));
    };
    const Vec3 arriving = velocity(TangentOf(from, to, after));
    linear_ = velocity(TangentOf(before, from, to));
    square_ = chord * 3 - linear_ * 2 - arriving;
    cube_ = linear_ + arriving - chord * 2;
  }

  // Where it crosses `gate`, which it does at about `share`.
  double OffsetAt(const Gate& gate, double share) const {
    const Vec3 normal = gate.Forward();
    for (int i = 0; i < 4; ++i) {
      const double slope = Dot(linear_ + (square_ * 2 + cube_ * (3 * share)) * share, normal);
      if (slope <= 1e-12) break;
      share = std::clamp(share - Dot(At(share) - gate.middle, normal) / slope, -0.5, 1.5);
    }
    return Dot(At(share) - gate.middle, gate.right);
  }

 private:
  Vec3 At(double share) const {
    return from_ + (linear_ + (square_ + cube_ * share) * share) * share;
  }

  Vec3 from_;
  Vec3 linear_;
  Vec3 square_;
  Vec3 cube_;
};

}  // namespace

Knots::Knots(const Corridor& corridor, const Vehicle& vehicle, int fineness) : corridor_(corridor) {
  // The envelope sees no curvature within a vehicle's length, but a short loop needs knots too.
  const double spacing_m =
      std::min({0.6 * vehicle.length_m, corridor.width_m / 2, corridor.length_m / 16}) / fineness;
  const std::vector<Gate>& gates = corridor.gates;
  const size_t end = corridor.steps.size();
  const auto station_m = [&](size_t gate) {
    return gate < end ? gates[gate].station_m : corridor.length_m;
  };
  const auto anchors = [&](size_t gate) {
    return gate == end ||
           (!gates[gate].free && (gates[gate - 1].free || gates[corridor.Next(gate)].free));
  };
  gates_.push_back(0);
  for (size_t anchor = 1, from = 0; anchor <= end; ++anchor) {
    if (!anchors(anchor)) continue;
    for (size_t gate = from + 1; gate < anchor; ++gate) {
      if (station_m(gate) - station_m(gates_.back()) >= spacing_m &&
          station_m(anchor) - station_m(gate) >= spacing_m / 2)
        gates_.push_back(gate);
    }
    // Two knots in one place would have no direction between them.
    if (station_m(anchor) - station_m(gates_.back()) > spacing_m / 100 && anchor < gates.size())
      gates_.push_back(anchor);
    from = anchor;
  }
  for (size_t gate = 0, knot = 0; gate < gates.size(); ++gate) {
    if (knot + 1 < size() && gates_[knot + 1] == gate) ++knot;
    knot_before_.push_back(knot);
  }
}

double Knots::SpanM(size_t knot) const {
  return (knot + 1 < size() ? (*this)[knot + 1].station_m : corridor_.length_m) -
         (*this)[knot].station_m;
}

Knots::Between Knots::Locate(size_t gate, double share_of_step) const {
  const size_t knot = knot_before_[gate];
  const double past_m = corridor_.gates[gate].station_m - (*this)[knot].station_m +
                        share_of_step * corridor_.StepM(gate);
  return {knot, SpanM(knot) > 0 ? past_m / SpanM(knot) : 0};
}

std::vector<double> Knots::Spread(std::span<const double> offsets_m) const {
  std::vector<double> spread;
  for (std::ptrdiff_t knot = 0; knot < std::ssize(gates_); ++knot) {
    const auto point = [&](std::ptrdiff_t at) {
      return (*this)[Wrapped(at)].At(offsets_m[Wrapped(at)]);
    };
    const Arc arc(point(knot - 1), point(knot), point(knot + 1), point(knot + 2));
    spread.push_back(offsets_m[knot]);
    while (spread.size() < corridor_.gates.size() &&
           std::cmp_equal(knot_before_[spread.size()], knot)) {
      const Gate& gate = corridor_.gates[spread.size()];
      spread.push_back(gate.free ? arc.OffsetAt(gate, Locate(spread.size()).share) : gate.start_m);
    }
  }
  return spread;
}

}  // namespace trackd
