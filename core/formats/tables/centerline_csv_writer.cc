#include "core/formats/base/reading.h"
#include "core/formats/base/writing.h"
#include "core/formats/tables/centerline_csv.h"
#include "core/formats/tables/flat_export.h"
#include "core/formats/tables/point_columns.h"

namespace trackd {
namespace {

// The rows of the main path, with notes on what they lose.
std::vector<CenterlineRow> LevelRows(const Road& road, int line, std::vector<std::string>& notes) {
  EdgeRows edges = RowsOf(road, 0, line, false);
  NoteStraying(edges, "skew", notes);
  if (std::ranges::any_of(
          edges.places, [&](const Place& place) { return std::abs(road.HalfAt(place).y) > 1e-3; }))
    notes.emplace_back("the format has no banking, so the road is level from wall to wall");
  return std::move(edges.rows);
}

bool HasHeights(std::span<const CenterlineRow> rows) {
  return std::ranges::any_of(rows, [](const CenterlineRow& row) { return Tidy(row.point.y) != 0; });
}

std::string CenterlineText(std::span<const CenterlineRow> rows, const Frame& frame,
                           std::string_view axes, bool with_heights) {
  std::string text =
      fmt::format(fmt::runtime(fmt::format("# {},w_tr_right_{{0}},w_tr_left_{{0}}\n", axes)),
                  frame.units_per_m == 1 ? "m" : "cm");
  for (const CenterlineRow& row : rows) {
    const Vec3 p = frame.FromWire(row.point);
    text += with_heights ? fmt::format("{},{},{}", Tidy(p.x), Tidy(p.y), Tidy(p.z))
                         : fmt::format("{},{}", Tidy(p.x), Tidy(GroundAxes(frame, p).second));
    text += fmt::format(",{},{}\n", Tidy(row.right_m * frame.units_per_m),
                        Tidy(row.left_m * frame.units_per_m));
  }
  return text;
}

// With no nodes, every line runs along the middle.
Track WithoutNodes(const Track& track) {
  Track bare = track;
  track.ForEachIn(track.paths().begin()->second, [&](const Link& link) {
    Interface interface = link.interface;
    interface.nodes.clear();
    bare.Replace(std::move(interface));
  });
  return bare;
}

}  // namespace

absl::StatusOr<ExportedTrack> WriteCenterlineCsv(const Workspace& workspace,
                                                 const ExportOptions& options) {
  ASSIGN_OR_RETURN(const Frame frame, FrameOf(workspace, options, kTableFrame));
  const Road road(InWorld(workspace.track));
  ExportedTrack exported;
  NoteLosses(road, {}, exported.notes);
  const std::vector<CenterlineRow> rows = LevelRows(road, options.line, exported.notes);
  const bool closed = road.paths()[0].path->closed;
  if (LooksClosed(rows) != closed) {
    exported.notes.push_back(
        fmt::format("the format cannot say that the track is {0}, and it does not look so; import "
                    "it with --{0}",
                    closed ? "closed" : "open"));
  }
  const bool hilly = HasHeights(rows);
  const char* axes = hilly ? "x_{0},y_{0},z_{0}" : frame.z_is_up() ? "x_{0},y_{0}" : "x_{0},z_{0}";
  exported.bytes = CenterlineText(rows, frame, axes, hilly);
  return exported;
}

absl::StatusOr<ExportedTrack> WriteFlatCenterline(const Workspace& workspace,
                                                  const ExportOptions& options) {
  ExportedTrack exported;
  ASSIGN_OR_RETURN(const Frame frame, FlatExportFrame(workspace, options, exported.notes));
  const Track track = InWorld(workspace.track);
  NoteLosses(Road(track), {.lines = true}, exported.notes);
  std::vector<CenterlineRow> rows = LevelRows(Road(WithoutNodes(track)), 0, exported.notes);
  exported.notes.push_back(fmt::format("it holds the middle of the road, and no race line{}",
                                       HasHeights(rows) ? "; the format has no heights" : ""));
  DropCoincident(rows, &CenterlineRow::point);
  // The readers close the loop themselves.
  if (rows.size() > 1 && AreCoincident(rows.front().point, rows.back().point)) rows.pop_back();
  exported.bytes = CenterlineText(rows, frame, "x_m,y_m", false);
  return exported;
}

}  // namespace trackd
