#include "client/trackbot/tyre_car/terrain.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"

namespace trackd {
namespace {

constexpr std::uint32_t kNoCell = GroundPoint::kNoCell;

double Mix(double a, double b, double share) { return a + (b - a) * share; }

// The direction, where two chords meet, of the parabola through their three points.
Vec3 TangentBetween(const Vec3& before, const Vec3& after) {
  return DirectionOr(
      DirectionOr(before, {}) * Length(after) + DirectionOr(after, {}) * Length(before),
      DirectionOr(before + after, {}));
}

}  // namespace

Terrain::Terrain(const Track& track, double verge_grip)
    : weather_grip_(track.weather_grip()), verge_grip_(verge_grip) {
  // The cells of an interface's own path that end and start at it.
  absl::flat_hash_map<InterfaceId, std::uint32_t> into;
  absl::flat_hash_map<InterfaceId, std::uint32_t> out_of;
  std::vector<std::pair<const Interface*, const Interface*>> ends;
  const auto add = [&](const Interface* from, const Interface* to, bool own_from, bool own_to) {
    if (from == nullptr || to == nullptr) return;
    if (own_from) out_of[from->id] = ends.size();
    if (own_to) into[to->id] = ends.size();
    ends.emplace_back(from, to);
  };
  for (const auto& entry : track.paths()) {
    const Track::Chain& chain = entry.second;
    track.ForEachIn(chain, [&](const Link& link) {
      if (link.previous == kNoInterface && !chain.path.closed)
        add(track.Before(link), &link.iface, false, true);
      add(&link.iface, track.After(link), true, link.next != kNoInterface || chain.path.closed);
    });
  }
  const auto find = [](const auto& cells, InterfaceId id) {
    const auto found = cells.find(id);
    return found == cells.end() ? kNoCell : found->second;
  };
  const auto gate = [](const Interface& at) {
    return Gate{.middle = at.position, .across = at.right() * at.width_m, .edges = at.edges()};
  };
  std::vector<Box> boxes(ends.size());
  cells_.reserve(ends.size());
  for (const auto& [from, to] : ends) {
    for (const Interface* end : {from, to}) {
      boxes[cells_.size()].Add(end->PointAt(end->LeastT()));
      boxes[cells_.size()].Add(end->PointAt(end->MostT()));
    }
    cells_.push_back({gate(*from), gate(*to), find(into, from->id), find(out_of, to->id)});
  }
  for (size_t i = 0; i < cells_.size(); ++i)
    ShapeCell(cells_[i], DirectionOr(ends[i].first->up() + ends[i].second->up(), kUp));
  tree_ = BoxTree(boxes);

  for (const Zone& zone : track.zones()) {
    if (zone.kind == Zone::Kind::kJump || zone.IsRule()) continue;
    std::uint32_t index = find(out_of, zone.first);
    for (size_t left = cells_.size(); index != kNoCell && left > 0; --left) {
      cells_[index].patches.push_back(
          {zone.from_t, zone.to_t, zone.grip, zone.kind == Zone::Kind::kHole});
      index = ends[index].second->id == zone.last ? kNoCell : cells_[index].next;
    }
  }
}

void Terrain::ShapeCell(Cell& cell, const Vec3& up) const {
  // Along the left wall for a `side` of -0.5, the middle for 0, and the right wall for 0.5.
  const auto chord = [](const Cell& of, double side) {
    const Vec3 middle = of.exit.middle - of.entry.middle;
    const Vec3 wall = middle + (of.exit.across - of.entry.across) * side;
    // The inner wall of a hairpin may stand still or run backwards.
    return Dot(wall, middle) > 0.3 * SquaredLength(middle) ? wall : middle;
  };
  const auto normal = [&](const Vec3& along, const Vec3& across) {
    const Vec3 found = DirectionOr(Cross(along, across), up);
    return Dot(found, up) < 0 ? -found : found;
  };
  for (const size_t wall : {0, 1}) {
    const double side = wall == 0 ? -0.5 : 0.5;
    const Vec3 own = chord(cell, side);
    const Vec3 before = cell.previous == kNoCell ? own : chord(cells_[cell.previous], side);
    const Vec3 after = cell.next == kNoCell ? own : chord(cells_[cell.next], side);
    cell.entry.normals[wall] = normal(TangentBetween(before, own), cell.entry.across);
    cell.exit.normals[wall] = normal(TangentBetween(own, after), cell.exit.across);
  }
  const Vec3 across = cell.entry.across + cell.exit.across;
  const Vec3 plane = DirectionOr(Cross(chord(cell, 0), across), up);
  for (Gate* gate : {&cell.entry, &cell.exit}) gate->ahead = Cross(gate->across, plane);
}

std::uint32_t Terrain::Walk(const Vec3& point, std::uint32_t cell) const {
  const auto past = [&](const Gate& gate) { return Dot(point - gate.middle, gate.ahead) >= 0; };
  const bool forwards = past(cells_[cell].exit);
  for (int steps = 0; steps < 256; ++steps) {
    const Cell& here = cells_[cell];
    const std::uint32_t beyond = forwards ? here.next : here.previous;
    if (beyond == kNoCell || (forwards ? !past(here.exit) : past(here.entry))) break;
    cell = beyond;
  }
  return cell;
}

Terrain::Footing Terrain::FootingIn(std::uint32_t index, const Vec3& point) const {
  const Gate& entry = cells_[index].entry;
  const Gate& exit = cells_[index].exit;
  // How far the point is past the cross-section at a share s is a + b s + c s^2.
  const double a = Dot(point - entry.middle, entry.ahead);
  const double at_exit = Dot(point - exit.middle, exit.ahead);
  const double c = -Dot(exit.middle - entry.middle, exit.ahead - entry.ahead);
  const double b = at_exit - a - c;
  double share = a == at_exit ? 0 : a / (a - at_exit);
  // Neighbours' planes differ a little, and so leave a thin gap for a point above them.
  const bool between_gates = share > -1e-3 && share < 1 + 1e-3 && a != at_exit;
  if (const double slope = b + 2 * c * share; between_gates && slope != 0)
    share -= (a + share * (b + c * share)) / slope;
  share = std::clamp(share, 0.0, 1.0);

  const Vec3 offset = point - Lerp(entry.middle, exit.middle, share);
  const Vec3 across = Lerp(entry.across, exit.across, share);
  const double width_m = std::max(Length(across), 1e-9);
  const double t = 0.5 + Dot(offset, across) / (width_m * width_m);
  const double within =
      std::clamp(t, -Mix(entry.edges[0].kerb_m, exit.edges[0].kerb_m, share) / width_m,
                 1 + Mix(entry.edges[1].kerb_m, exit.edges[1].kerb_m, share) / width_m);
  return {.cell = index,
          .share = share,
          .t = t,
          .width_m = width_m,
          .between_gates = between_gates,
          .covered = between_gates && within == t,
          .distance_m = Length(offset - across * (within - 0.5))};
}

Terrain::Footing Terrain::Nearest(const Vec3& point, Footing best) const {
  // A cell that covers the point at about its height beats one that merely ends close by.
  constexpr double kSameLevelM = 1;
  const auto cost = [](const Footing& footing) {
    return footing.distance_m + (footing.covered ? 0 : kSameLevelM);
  };
  BoxTree::Search search(tree_, point);
  if (best.cell != kNoCell) search.Narrow(static_cast<float>(cost(best)));
  tree_.Visit(search, [&](std::uint32_t index) {
    const Footing footing = FootingIn(index, point);
    if (cost(footing) >= cost(best)) return;
    best = footing;
    search.Narrow(static_cast<float>(cost(best)));
  });
  return best;
}

double Terrain::GripAt(const Footing& footing, double t) const {
  const Cell& cell = cells_[footing.cell];
  if (t >= 0 && t <= 1) {
    double grip = kInfinity;
    for (const Patch& patch : cell.patches) {
      if (!patch.hole && t >= patch.from_t && t <= patch.to_t) grip = std::min(grip, patch.grip);
    }
    return grip == kInfinity ? 1 : grip;
  }
  const size_t side = t < 0 ? 0 : 1;
  const auto blend = [&](double Edge::* field) {
    return Mix(cell.entry.edges[side].*field, cell.exit.edges[side].*field, footing.share);
  };
  const double beyond_m = (t < 0 ? -t : t - 1) * footing.width_m;
  if (beyond_m > blend(&Edge::kerb_m) && blend(&Edge::runoff_m) > 0)
    return blend(&Edge::runoff_grip);
  if (blend(&Edge::kerb_m) > 0) return blend(&Edge::kerb_grip);
  return std::min(verge_grip_, GripAt(footing, static_cast<double>(side)));
}

GroundPoint Terrain::Under(const Vec3& point, std::uint32_t cell, double width_m) const {
  if (cells_.empty()) return {.height_m = point.y, .grip = weather_grip_};
  Footing footing = cell < cells_.size() ? FootingIn(Walk(point, cell), point) : Footing{};
  if (!footing.covered) footing = Nearest(point, footing);
  if (footing.cell == kNoCell) return {.height_m = point.y, .on_track = false};
  const Gate& entry = cells_[footing.cell].entry;
  const Gate& exit = cells_[footing.cell].exit;
  const double s = footing.share;
  const double t = std::clamp(footing.t, 0.0, 1.0);

  // The height above the chord is s (1 - s) ((1 - s) rise + s fall), which meets both gates'
  // slopes.
  const Vec3 from = entry.middle + entry.across * (t - 0.5);
  const Vec3 chord = exit.middle + exit.across * (t - 0.5) - from;
  const Vec3 entry_normal = Lerp(entry.normals[0], entry.normals[1], t);
  const Vec3 exit_normal = Lerp(exit.normals[0], exit.normals[1], t);
  const double rise = -Dot(chord, entry_normal);
  const double fall = Dot(chord, exit_normal);
  const Vec3 up = DirectionOr(Lerp(entry_normal, exit_normal, s), kUp);
  const Vec3 ground = from + chord * s + up * (s * (1 - s) * Mix(rise, fall, s));
  const Vec3 along = chord + up * (rise * (1 - s) * (1 - 3 * s) + fall * s * (2 - 3 * s));
  const Vec3 right = Lerp(entry.across, exit.across, s) / footing.width_m;
  const Vec3 exact = DirectionOr(Cross(along, right), up);

  GroundPoint found{.cell = footing.cell, .normal = Dot(exact, up) > 0.95 ? exact : up};
  found.height_m = Dot(point - ground, found.normal);
  const double wheel_t = 0.45 * width_m / footing.width_m;
  found.grip = weather_grip_ *
               (GripAt(footing, footing.t - wheel_t) + GripAt(footing, footing.t + wheel_t)) / 2;
  found.on_track =
      footing.covered && std::ranges::none_of(cells_[footing.cell].patches, [&](const Patch& in) {
        return in.hole && footing.t > in.from_t && footing.t < in.to_t;
      });

  const size_t side = footing.t < 0.5 ? 0 : 1;
  const double edge_m = Mix(entry.edges[side].kerb_m + entry.edges[side].runoff_m,
                            exit.edges[side].kerb_m + exit.edges[side].runoff_m, s);
  const Vec3 square = DirectionOr(Cross(found.normal, chord), right);
  const double skew = Dot(square, right);
  found.inward = (skew > 0) == (side == 0) ? square : -square;
  found.barrier_m =
      ((side == 0 ? footing.t : 1 - footing.t) * footing.width_m + edge_m) * std::abs(skew);
  return found;
}

}  // namespace trackd
