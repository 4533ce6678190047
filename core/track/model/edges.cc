#include "core/track/model/edges.h"

#include <algorithm>
#include <cmath>

namespace trackd {
namespace {

double BlendGrip(double from_m, double from_grip, double to_m, double to_grip, double share) {
  if ((from_m > 0) != (to_m > 0)) return from_m > 0 ? from_grip : to_grip;
  return std::lerp(from_grip, to_grip, share);
}

Edge BlendEdge(const Edge& a, const Edge& b, double share) {
  if (a == b) return a;
  return {std::lerp(a.kerb_m, b.kerb_m, share),
          BlendGrip(a.kerb_m, a.kerb_grip, b.kerb_m, b.kerb_grip, share),
          std::lerp(a.runoff_m, b.runoff_m, share),
          BlendGrip(a.runoff_m, a.runoff_grip, b.runoff_m, b.runoff_grip, share)};
}

}  // namespace

Edges BlendEdges(const Edges& from, const Edges& to, double share) {
  share = std::clamp(share, 0.0, 1.0);
  return {BlendEdge(from[0], to[0], share), BlendEdge(from[1], to[1], share)};
}

double MirroredT(double t) { return std::round((1 - t) * 1e15) / 1e15; }

double WithinKerbs(const Interface& iface, double t) {
  if (t < 0) return std::max(t, iface.LeastT());
  return t > 1 ? std::min(t, iface.MostT()) : t;
}

void KeepNodesOnKerbs(Interface& iface) {
  for (Node& node : iface.nodes) node.t = WithinKerbs(iface, node.t);
}

}  // namespace trackd
