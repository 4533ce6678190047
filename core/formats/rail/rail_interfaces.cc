#include "core/formats/rail/rail_interfaces.h"

#include <cmath>
#include <numbers>

#include "core/track/model/rail_marks.h"

namespace trackd {
namespace {

// A line's direction at an interface comes from its two neighbours, and past a merge the one behind
// may be taken from the arm that the train did not use. So every rail runs straight for two leads
// from its tile's edge, with an interface after each: both arms then give a fork the same
// direction.
constexpr double kLeadTiles = 0.02;
constexpr int kArcSteps = 12;

// Zero for the middle.
Vec3 Towards(TileSide side) {
  const GridPlace step = Beside({}, side);
  return {static_cast<double>(step.column), 0, static_cast<double>(-step.row)};
}

std::vector<Interface> Unmarked(const RailRun& run, const RailScale& scale) {
  std::vector<Interface> interfaces;
  const Vec3 middle = MiddleOf(run.place, scale);
  const auto add = [&](const Vec3& offset, const Vec3& look) {
    interfaces.push_back({.position = middle + offset,
                          .rotation = LookAlong(look),
                          .width_m = scale.width_m,
                          .nodes = {Node{}}});
  };
  const Vec3 in = Towards(run.entry);
  const Vec3 out = Towards(run.exit);
  const double reach_m = scale.tile_m * (0.5 - kLeadTiles);
  const bool begins = run.entry == TileSide::kMiddle;
  const bool ends = run.exit == TileSide::kMiddle;
  if (!begins && !(run.diverges && run.from_toe)) add(in * reach_m, -in);
  if (begins || ends || run.tile->kind == TileKind::kStation) {
    add({}, out - in);
  } else if (run.exit != Opposite(run.entry)) {
    for (int step = 0; step <= kArcSteps; ++step) {
      const double angle = std::numbers::pi / 2 * step / kArcSteps;
      add((in * (1 - std::sin(angle)) + out * (1 - std::cos(angle))) * scale.CurveRadiusM(),
          out * std::sin(angle) - in * std::cos(angle));
    }
  }
  if (!ends && !(run.diverges && !run.from_toe)) add(out * reach_m, out);
  return interfaces;
}

// Where a rail is laid both ways no train is reversed, so each copy has only what its own trains
// use.
Attributes::Map MarksOfEnd(const RailRun& run, bool both_ways) {
  const bool outwards = run.entry == TileSide::kMiddle;
  Attributes::Map marks;
  if (Spawns(run.tile->kind) && (outwards || !both_ways)) {
    marks[kRailSpawn] = run.tile->settings.cars;
    marks[kRailEvery] = run.tile->settings.every_s;
    if (!outwards) marks[kRailReversed] = "true";
  }
  if (Sinks(run.tile->kind) && (!outwards || !both_ways)) marks[kRailSink] = "true";
  return marks;
}

}  // namespace

double RailScale::CurveRadiusM() const { return tile_m * (0.5 - 2 * kLeadTiles); }

Vec3 MiddleOf(GridPlace place, const RailScale& scale) {
  return Vec3{place.column + 0.5, 0, -(place.row + 0.5)} * scale.tile_m;
}

std::vector<Interface> InterfacesAlong(const RailRun& run, bool both_ways, const RailScale& scale) {
  std::vector<Interface> interfaces = Unmarked(run, scale);
  const RailTile& tile = *run.tile;
  const auto mark = [&](Interface& iface, Attributes::Map marks) {
    marks[kRailName] = tile.settings.name;
    iface.attributes = Attributes(std::move(marks));
  };
  if (tile.kind == TileKind::kStation) {
    mark(interfaces[1], {{kRailStation, tile.settings.halt_s}});
  } else if (tile.kind == TileKind::kSwitch) {
    if (!run.diverges && (run.from_toe || !both_ways))
      mark(run.from_toe ? interfaces.front() : interfaces.back(), {});
  } else if (Attributes::Map marks = MarksOfEnd(run, both_ways); !marks.empty()) {
    mark(run.entry == TileSide::kMiddle ? interfaces.front() : interfaces.back(), std::move(marks));
  }
  return interfaces;
}

}  // namespace trackd
