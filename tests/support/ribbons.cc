#include "tests/support/ribbons.h"

namespace trackd {
namespace {

void AddQuad(Mesh& mesh, const std::array<Vec3, 4>& corners) {
  const auto first = static_cast<std::uint32_t>(mesh.vertices.size());
  for (const Vec3& corner : corners) {
    const Vec3 p = corner - mesh.origin;
    mesh.vertices.push_back(
        {static_cast<float>(p.x), static_cast<float>(p.y), static_cast<float>(p.z)});
  }
  mesh.triangles.push_back({first, first + 1, first + 2});
  mesh.triangles.push_back({first, first + 2, first + 3});
}

}  // namespace

void AddRibbon(Mesh& mesh, const std::vector<Vec3>& middles, const RibbonStyle& style,
               const std::string& name) {
  const auto first = static_cast<std::uint32_t>(mesh.triangles.size());
  const int count = static_cast<int>(middles.size());
  const auto at = [&](int i) {
    return middles[style.closed ? (i + count) % count : std::clamp(i, 0, count - 1)];
  };
  const auto half = [&](int i) {
    const Vec3 out = DirectionOr(Horizontal(at(i + 1) - at(i)), {});
    const Vec3 in = DirectionOr(Horizontal(at(i) - at(i - 1)), out);
    const Vec3 look = DirectionOr(in + out, {});
    const Vec3 right = Cross(kUp, look) / Dot(look, in);
    return (right * std::cos(style.bank_rad) + kUp * std::sin(style.bank_rad)) *
           (style.width_m / 2);
  };
  for (int i = 0; i < count - (style.closed ? 0 : 1); ++i) {
    const auto point = [&](double across, double along) {
      return Lerp(at(i) + half(i) * across, at(i + 1) + half(i + 1) * across, along);
    };
    const auto add = [&](double left, double right, double from, double to,
                         const Vec3& shift = {}) {
      AddQuad(mesh, {point(left, from) + shift, point(right, from) + shift,
                     point(right, to) + shift, point(left, to) + shift});
    };
    const double seam = style.crack_m / style.width_m;
    const double end = 1 - style.crack_m / Distance(at(i), at(i + 1));
    add(-1, -seam, 0, end);
    add(seam, 1, 0, style.is_messy ? 0.3 : end);
    if (!style.is_messy) continue;
    add(1, seam, 0.3, end);
    if (i % 3 == 0) add(-1, -seam, 0, end);
    add(1, -1, 0, 1, kUp * (-style.width_m / 10));
  }
  mesh.objects.push_back(
      {.node_name = name,
       .first_triangle = first,
       .triangle_count = static_cast<std::uint32_t>(mesh.triangles.size() - first)});
}

std::vector<Vec3> PointsOf(int count, double end, const std::function<Vec3(double)>& curve) {
  std::vector<Vec3> points;
  points.reserve(count);
  for (int i = 0; i < count; ++i) points.push_back(curve(end * i / count));
  return points;
}

}  // namespace trackd
