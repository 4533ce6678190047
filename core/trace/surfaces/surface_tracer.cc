#include "core/trace/surfaces/surface_tracer.h"

#include <set>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/road/line/line_curve.h"
#include "core/road/speed/lap.h"
#include "core/trace/probing/trace_size.h"
#include "core/trace/surfaces/edge_gauge.h"
#include "core/track/edit/stretch.h"
#include "core/track/model/edges.h"

namespace trackd {
namespace {

// Where a line crosses an interface that lies within the curve's step.
double CrossingT(const LineCurve& curve, const Interface& iface, double direction) {
  double low = 0;
  double high = 1;
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = (low + high) / 2;
    const double ahead_m = direction * Dot(curve.At(middle) - iface.position, iface.look());
    (ahead_m < 0 ? low : high) = middle;
  }
  return 0.5 + Dot(curve.At(low) - iface.position, iface.right()) / iface.width_m;
}

// An interface between the walls at `place`, with its nodes where the lines run. It has no id.
Interface InterfaceAtPlace(const RouteView& route, const Place& place) {
  const Road& road = route.road();
  const Interface& from = *road.sections()[road.steps()[place.step].from].iface;
  const Interface& to = *road.sections()[road.steps()[place.step].to].iface;
  Interface made =
      InterfaceAlong({.interfaces = {from, to}, .junctions = {false, false}}, 0, place.share, true);
  for (const Node& node : to.nodes) made.WriteNode(node.line);
  if (made.nodes.empty()) made.WriteNode(0);
  const double direction = Dot(to.position - from.position, made.look()) < 0 ? -1 : 1;
  for (Node& node : made.nodes) {
    node.t = WithinKerbs(made, CrossingT(LineCurve(route, place.step, node.line), made, direction));
  }
  return made;
}

// Traces one path into a track.
class PathSurfaces {
 public:
  PathSurfaces(const World& world, const Road& road, const SurfaceOptions& options,
               std::uint32_t path)
      : world_(world),
        road_(road),
        options_(options),
        path_(path),
        rows_(ScanRowsOf(road, road.paths()[path])) {
    for (const ScanRow& row : rows_) has_interface_.push_back(row.IsInterface());
  }

  // Returns whether the path has road under it. `moved_nodes` counts those that lost their kerb.
  absl::StatusOr<bool> Run(const ProgressCallback& on_progress, TracedSurfaces& traced,
                           std::vector<Zone>& zones, size_t& moved_nodes) {
    if (rows_.empty()) return false;
    ASSIGN_OR_RETURN(PathZones found,
                     FindZones(world_, options_.layers, options_.holes, rows_,
                               road_.paths()[path_].path->closed, PartOf(on_progress, 0, 0.6)));
    if (zones.size() + found.zones.size() > kMaxZones) return TooManyTracedZones();
    traced.summary.groundless_m += found.groundless_m;
    if (!found.has_road) return false;
    if (MeasuresEdges()) RETURN_IF_ERROR(MarkWhereEdgesChange(PartOf(on_progress, 0.6, 1)));
    for (RowZone& zone : found.zones) {
      zone.first_row = MarkAtOrBeyond(zone.first_row, -1);
      zone.last_row = MarkAtOrBeyond(zone.last_row, 1);
    }
    ASSIGN_OR_RETURN(const std::vector<InterfaceId> ids,
                     WriteInterfaces(traced.track, moved_nodes));
    for (RowZone& zone : found.zones) {
      zone.zone.id = traced.track.NewZoneId();
      zone.zone.first = ids[zone.first_row];
      zone.zone.last = ids[zone.last_row];
      zones.push_back(std::move(zone.zone));
    }
    traced.summary.holes.insert(traced.summary.holes.end(), found.holes.begin(), found.holes.end());
    return true;
  }

 private:
  bool MeasuresEdges() const {
    return !options_.layers.kerbs.empty() || !options_.layers.runoff.empty();
  }

  const Edges& EdgesOfRow(size_t row) {
    const auto [at, is_new] = edges_.try_emplace(row);
    if (is_new) at->second = MeasureEdges(world_, options_.layers, road_, rows_[row]);
    return at->second;
  }

  // How far a blend of the edges at rows `from` and `to` is from those at `row`. Over 1 is too far.
  double MisfitAt(size_t from, size_t row, size_t to) {
    const double share = static_cast<double>(row - from) / static_cast<double>(to - from);
    const std::array all = {EdgesOfRow(from), EdgesOfRow(row), EdgesOfRow(to)};
    double misfit = 0;
    for (const size_t side : {0, 1}) {
      const auto off_m = [&](double Edge::* width_m) {
        return std::abs(std::lerp(all[0][side].*width_m, all[2][side].*width_m, share) -
                        all[1][side].*width_m);
      };
      misfit = std::max({misfit, off_m(&Edge::kerb_m) / 0.025, off_m(&Edge::runoff_m) / 0.75});
    }
    return misfit / rows_[row].width_m;
  }

  // Edges blend from one interface to the next, so a kerb that begins within a step needs
  // interfaces there. Each new one is as far from the last as the blend allows.
  absl::Status MarkWhereEdgesChange(const ProgressCallback& on_progress) {
    constexpr size_t kStride = kProbesInWidth / 4;
    constexpr size_t kMostTried = 8;  // Of the rows in between, which keeps a long step linear.
    for (size_t from = 0, to = 0; to + 1 < rows_.size();) {
      if (to % 256 == 0)
        RETURN_IF_ERROR(on_progress(static_cast<double>(to) / static_cast<double>(rows_.size())));
      // The next row to measure is a stride on, unless an interface comes soon.
      size_t next = to + 1;
      while (!has_interface_[next] && next < to + kStride * 3 / 2) ++next;
      if (!has_interface_[next]) next = to + kStride;
      bool fits = true;
      for (size_t row = to; row > from && row + kMostTried * kStride > to; row -= kStride)
        fits = fits && MisfitAt(from, row, next) <= 1;
      if (!fits) has_interface_[from = to] = true;
      to = next;
      if (has_interface_[to]) from = to;
    }
    return absl::OkStatus();
  }

  // An interface a little further out serves a zone as well as a new one would.
  size_t MarkAtOrBeyond(size_t row, int direction) {
    for (size_t tried = row, count = 0; tried < rows_.size() && count < 3;
         tried += direction, ++count) {
      if (has_interface_[tried]) return tried;
    }
    has_interface_[row] = true;
    return row;
  }

  // The ids, by row.
  absl::StatusOr<std::vector<InterfaceId>> WriteInterfaces(Track& track, size_t& moved_nodes) {
    const RouteView route = RouteThrough(road_, path_);
    std::vector<InterfaceId> ids(rows_.size());
    InterfaceId previous = kNoInterface;
    for (size_t row = 0; row < rows_.size(); ++row) {
      if (!has_interface_[row]) continue;
      CheckInterruptionSometimes();
      const Place& place = rows_[row].place;
      const Step& step = road_.steps()[place.step];
      Interface iface = rows_[row].IsInterface()
                            ? *road_.sections()[place.share == 0 ? step.from : step.to].iface
                            : InterfaceAtPlace(route, place);
      ids[row] = iface.id;
      if (row > 0 && iface.id == ids[0]) break;
      if (MeasuresEdges()) iface.SetEdges(EdgesOfRow(row));
      for (Node& node : iface.nodes) {
        const double t = WithinKerbs(iface, node.t);
        moved_nodes += std::exchange(node.t, t) != t ? 1 : 0;
      }
      if (rows_[row].IsInterface()) {
        if (MeasuresEdges()) track.Replace(std::move(iface));
      } else if (track.interfaces().size() < options_.max_interfaces) {
        ids[row] = iface.id = track.NewInterfaceId();
        track.Insert(road_.paths()[path_].path->id, previous, std::move(iface));
      } else {
        return Error(reason::kLimitExceeded,
                     "with interfaces at the ends of its zones and kerbs, the track would have "
                     "over {}, which is the most; simplify it first",
                     options_.max_interfaces);
      }
      previous = ids[row];
    }
    return ids;
  }

  const World& world_;
  const Road& road_;
  const SurfaceOptions& options_;
  std::uint32_t path_;
  std::vector<ScanRow> rows_;
  std::vector<bool> has_interface_;           // By row: whether it has one, or is to get one.
  absl::flat_hash_map<size_t, Edges> edges_;  // Of the rows that have been measured.
};

// The zones that an earlier call made, and that this one makes again. Those of a path that has no
// road under it stay.
std::vector<ZoneId> OutdatedZones(const Road& road, const SurfaceOptions& options,
                                  const std::vector<bool>& traced_paths) {
  std::set<std::string> layers;
  if (options.holes) layers.insert(kNoLayerName);
  for (const LayerGrip& layer : options.layers.zones) layers.insert(layer.name);
  std::vector<ZoneId> ids;
  for (const Zone& zone : road.track().zones()) {
    if (layers.contains(zone.layer) && traced_paths[road.sections()[road.SlotOf(zone.first)].path])
      ids.push_back(zone.id);
  }
  return ids;
}

// How much of the track's walls has a kerb, or run-off. A step with it at one end counts half.
double EdgeLengthM(const Track& track, double Edge::* width_m) {
  double length_m = 0;
  for (const auto& [id, chain] : track.paths()) {
    track.ForEachIn(chain, [&](const Link& link) {
      for (const size_t side : {0, 1}) {
        if (link.iface.edges()[side].*width_m == 0) continue;
        const auto t = static_cast<double>(side);
        for (const Interface* other : {track.Before(link), track.After(link)})
          length_m += other != nullptr ? Distance(link.iface.PointAt(t), other->PointAt(t)) / 2 : 0;
      }
    });
  }
  return length_m;
}

void Summarize(const SurfaceLayers& layers, std::span<const Zone> zones, TracedSurfaces& traced) {
  SurfaceSummary& summary = traced.summary;
  summary.zone_count = std::ranges::count(zones, Zone::Kind::kSurface, &Zone::kind);
  summary.jump_count = std::ranges::count(zones, Zone::Kind::kJump, &Zone::kind);
  if (!layers.kerbs.empty()) summary.kerb_length_m = EdgeLengthM(traced.track, &Edge::kerb_m);
  if (!layers.runoff.empty()) summary.runoff_length_m = EdgeLengthM(traced.track, &Edge::runoff_m);
  for (const LayerGrip& layer : layers.zones) {
    if (std::ranges::count(zones, layer.name, &Zone::layer) == 0)
      traced.notes.push_back(fmt::format("layer {} lies nowhere on the road", Quote(layer.name)));
  }
  if (!layers.kerbs.empty() && summary.kerb_length_m == 0)
    traced.notes.emplace_back("no wall borders the kerbs' layers");
  if (!layers.runoff.empty() && summary.runoff_length_m == 0)
    traced.notes.emplace_back("no wall or kerb borders the run-off's layers");
  if (summary.groundless_m > 0) {
    traced.notes.push_back(
        fmt::format("warning: {:.1f} m of the track has no road under it", summary.groundless_m));
  }
}

}  // namespace

absl::StatusOr<TracedSurfaces> TraceSurfaces(const World& world, const Road& road,
                                             const SurfaceOptions& options,
                                             const ProgressCallback& on_progress) {
  if (options.layers.empty() && !options.holes)
    return Invalid("nothing is asked for; name layers for zones, kerbs or run-off, or set holes");
  if (world.meshes().empty())
    return Error(reason::kNoRoad, "the session has no mesh; add one first");
  if (road.empty())
    return Error(reason::kEmptyTrack, "the track has no interfaces; trace or import one first");
  std::vector<double> rows_before = {0};  // By path.
  for (const PathLayout& path : road.paths()) {
    double& count = rows_before.emplace_back(double{rows_before.back()});
    for (StepIndex step = path.first_step; step < path.end_step; ++step)
      count += RowCountOf(road, step);
  }
  // Rows go by the longer wall, and each step has at least one.
  const double beyond_steps = rows_before.back() - static_cast<double>(road.steps().size());
  if (beyond_steps > 1.5 * kMaxTracedWidths * kProbesInWidth) {
    return Error(reason::kLimitExceeded,
                 "the track is {:.0f} times as long as it is wide, and the most that can be traced "
                 "is {:.0f}",
                 beyond_steps / kProbesInWidth, 1.5 * kMaxTracedWidths);
  }

  TracedSurfaces traced{road.track()};
  std::vector<Zone> zones;
  std::vector<bool> traced_paths;
  size_t moved_nodes = 0;
  const double all_rows = std::max(1.0, rows_before.back());
  for (std::uint32_t path = 0; path < road.paths().size(); ++path) {
    const ProgressCallback part =
        PartOf(on_progress, rows_before[path] / all_rows, rows_before[path + 1] / all_rows);
    ASSIGN_OR_RETURN(
        const bool has_road,
        PathSurfaces(world, road, options, path).Run(part, traced, zones, moved_nodes));
    traced_paths.push_back(has_road);
  }
  if (std::ranges::count(traced_paths, true) == 0) {
    return Error(reason::kNoRoad,
                 "no road lies under the track; snap the track to the mesh, and check the road's "
                 "layers and the mesh's frame");
  }
  traced.track.WriteZones(zones, OutdatedZones(road, options, traced_paths));
  if (traced.track.zones().size() > kMaxZones) return TooManyTracedZones();
  Summarize(options.layers, zones, traced);
  if (moved_nodes > 0) {
    traced.notes.push_back(fmt::format(
        "warning: {} of the nodes lay beyond the new kerbs, and moved in", moved_nodes));
  }
  return traced;
}

}  // namespace trackd
