// The rules for kerbs and run-off that edits, undo and queries share.
#pragma once

#include "core/track/model/model.h"

namespace trackd {

// The edges `share` of the way from one interface to the next. Widths blend linearly, and so do
// grips, except that a kerb or a run-off that tapers to nothing keeps the grip of its wide end.
Edges BlendEdges(const Edges& from, const Edges& to, double share);

// The same edges, for an interface that faces the other way.
inline Edges Swapped(const Edges& edges) { return {edges[1], edges[0]}; }

// The same place across the road, for an interface that faces the other way. It is rounded, or 0.2
// would come back as 0.19999999999999996.
double MirroredT(double t);

// The nearest `t` that a line may have at this interface.
double WithinKerbs(const Interface& iface, double t);

// Moves each node that lies beyond a kerb to that kerb's outer side. Call it after a change of the
// interface's width or edges.
void KeepNodesOnKerbs(Interface& iface);

}  // namespace trackd
