#include "core/formats/svg/svg_surfaces.h"

#include <fmt/core.h>

#include "core/road/locate/edge_strips.h"

namespace trackd {
namespace {

struct SurfaceStyle {
  const char* name;
  const char* colour;
  double opacity;
};

constexpr SurfaceStyle kKerbStyle{"kerb", "#e0523f", 1};
constexpr SurfaceStyle kRunoffStyle{"run-off", "#d3e8c0", 1};
constexpr SurfaceStyle kLessGripStyle{"less grip", "#3d9be9", 0.55};
constexpr SurfaceStyle kMoreGripStyle{"more grip", "#8a6a4a", 0.45};
constexpr SurfaceStyle kJumpStyle{"jump", "#f59e0b", 0.55};
constexpr SurfaceStyle kHoleStyle{"hole", "#000000", 1};
constexpr SurfaceStyle kSectorStyle{"sector", "#7c3aed", 1};
constexpr SurfaceStyle kPitBoxStyle{"pit box", "#0d9488", 0.7};
constexpr SurfaceStyle kNoOvertakingStyle{"no overtaking", "#db2777", 0.3};
constexpr SurfaceStyle kYellowFlagStyle{"yellow flag", "#fde047", 0.7};

const SurfaceStyle& StyleOfZone(const Zone& zone) {
  if (zone.kind == Zone::Kind::kJump) return kJumpStyle;
  if (zone.kind == Zone::Kind::kHole) return kHoleStyle;
  if (zone.kind == Zone::Kind::kSector) return kSectorStyle;
  if (zone.kind == Zone::Kind::kPitBox) return kPitBoxStyle;
  if (zone.kind == Zone::Kind::kNoOvertaking) return kNoOvertakingStyle;
  if (zone.kind == Zone::Kind::kYellowFlag) return kYellowFlagStyle;
  return zone.grip < 1 ? kLessGripStyle : kMoreGripStyle;
}

std::string LabelOfZone(const Zone& zone) {
  if (zone.kind != Zone::Kind::kSurface)
    return zone.name.empty() ? StyleOfZone(zone).name : zone.name;
  return fmt::format("{}{}grip {:.3g}", zone.name, zone.name.empty() ? "" : ", ", zone.grip);
}

// A zone's interfaces in order, or `most` of them at even intervals.
std::vector<const Interface*> InterfacesOfZone(const Road& road, const Zone& zone, size_t most) {
  const Slot first = road.SlotOf(zone.first);
  const Slot last = road.SlotOf(zone.last);
  const PathLayout& path = road.paths()[road.sections()[first].path];
  const size_t count = path.end - path.first;
  const size_t steps = last > first ? last - first : last + count - first;
  const size_t drawn = std::min(steps, most - 1);
  std::vector<const Interface*> interfaces;
  for (size_t i = 0; i <= drawn; ++i) {
    const size_t slot = path.first + (first - path.first + i * steps / drawn) % count;
    interfaces.push_back(road.sections()[slot].iface);
  }
  return interfaces;
}

// Sectors cover the whole lap, so each is only a bar across the road where it starts.
std::vector<Pixel> BarAcross(const Pixel& left, const Pixel& right) {
  constexpr double kOverhang = 4;
  const Vec3 across = DirectionOr({right.x - left.x, right.y - left.y, 0}, kRight);
  const auto corner = [&](const Pixel& end, double out, double along) {
    return Pixel{end.x + out * across.x - along * across.y,
                 end.y + out * across.y + along * across.x};
  };
  return {corner(left, -kOverhang, -1), corner(left, -kOverhang, 1), corner(right, kOverhang, 1),
          corner(right, kOverhang, -1)};
}

}  // namespace

void SvgSurfaces::DrawEdges() const {
  for (const auto& [boundary, style] :
       {std::pair(Boundary::kBarrier, kRunoffStyle), {Boundary::kKerb, kKerbStyle}}) {
    bool has_group = false;
    for (const PathLayout& path : road_.paths()) {
      for (const bool right : {false, true}) {
        for (const Strip& strip : StripsOf(road_, path, right, boundary)) {
          if (!std::exchange(has_group, true)) canvas_.BeginGroup(style.name);
          std::vector<Pixel> outline(2 * strip.size());
          for (size_t i = 0; i < strip.size(); ++i) {
            outline[i] = pixel_of_(strip[i][0]);
            outline[outline.size() - 1 - i] = pixel_of_(strip[i][1]);
          }
          canvas_.Patch(outline, style.colour, style.opacity, style.name);
        }
      }
    }
  }
}

void SvgSurfaces::DrawZones() const {
  const std::span<const Zone> zones = road_.track().zones();
  if (zones.empty()) return;
  // Thousands of zones that each span a long track are drawn coarsely.
  constexpr size_t kMostInterfaces = 1'000'000;
  canvas_.BeginGroup("zones");
  for (const bool holes : {false, true}) {
    for (const Zone& zone : zones) {
      if ((zone.kind == Zone::Kind::kHole) != holes) continue;
      CheckInterruption();
      const std::vector<const Interface*> interfaces =
          InterfacesOfZone(road_, zone, kMostInterfaces / zones.size());
      std::vector<Pixel> outline(2 * interfaces.size());
      for (size_t i = 0; i < interfaces.size(); ++i) {
        outline[i] = pixel_of_(interfaces[i]->PointAt(zone.from_t));
        outline[outline.size() - 1 - i] = pixel_of_(interfaces[i]->PointAt(zone.to_t));
      }
      if (zone.kind == Zone::Kind::kSector)
        outline =
            BarAcross(pixel_of_(interfaces[0]->PointAt(0)), pixel_of_(interfaces[0]->PointAt(1)));
      const SurfaceStyle& style = StyleOfZone(zone);
      canvas_.Patch(outline, style.colour, style.opacity, LabelOfZone(zone));
    }
  }
}

void SvgSurfaces::DrawZoneLabels() const {
  constexpr size_t kMostLabels = 50;
  std::vector<Pixel> taken;
  for (const Zone& zone : road_.track().zones()) {
    const Interface& iface =
        *InterfacesOfZone(road_, zone, 3)[zone.kind == Zone::Kind::kSector ? 0 : 1];
    // Beyond the nearer wall.
    const double side = zone.from_t + zone.to_t < 1 ? -1 : 1;
    const Vec3 out = DirectionOr(Horizontal(iface.right()), kRight) * side;
    const Pixel wall = pixel_of_(iface.PointAt(0.5 + side / 2));
    const Pixel at{wall.x + 10 * out.x, wall.y - 10 * out.z + 4};
    const auto is_covered = [&](const Pixel& other) {
      return std::abs(other.x - at.x) < 90 && std::abs(other.y - at.y) < 12;
    };
    if (std::ranges::any_of(taken, is_covered)) continue;
    if (taken.empty()) canvas_.BeginGroup("zone-labels");
    canvas_.Text(at, LabelOfZone(zone), out.x < 0 ? "end" : "start", 11);
    taken.push_back(at);
    if (taken.size() == kMostLabels) break;
  }
}

void SvgSurfaces::DrawKey(const Pixel& corner) const {
  if (road_.track().weather_grip() != 1) {
    canvas_.Text({corner.x, corner.y - 6},
                 fmt::format("Weather: all grip times {:.3g}", road_.track().weather_grip()));
  }
  const auto is_shown = [&](const SurfaceStyle* style) {
    const auto has_edge = [&](const Section& section) {
      return std::ranges::any_of(section.iface->edges(), [&](const Edge& edge) {
        return (style == &kKerbStyle ? edge.kerb_m : edge.runoff_m) > 0;
      });
    };
    if (style == &kKerbStyle || style == &kRunoffStyle)
      return std::ranges::any_of(road_.sections(), has_edge);
    return std::ranges::any_of(road_.track().zones(),
                               [&](const Zone& zone) { return &StyleOfZone(zone) == style; });
  };
  auto [x, y] = corner;
  for (const SurfaceStyle* style :
       {&kKerbStyle, &kRunoffStyle, &kLessGripStyle, &kMoreGripStyle, &kJumpStyle, &kHoleStyle,
        &kSectorStyle, &kPitBoxStyle, &kNoOvertakingStyle, &kYellowFlagStyle}) {
    if (!is_shown(style)) continue;
    canvas_.Patch(std::array<Pixel, 4>{{{x, y}, {x + 12, y}, {x + 12, y + 12}, {x, y + 12}}},
                  style->colour, style->opacity, style->name);
    canvas_.Text({x + 16, y + 11}, style->name);
    x += 26 + 7 * static_cast<double>(std::string_view(style->name).size());
  }
}

}  // namespace trackd
