#include "core/formats/base/reading.h"
#include "core/formats/base/writing.h"
#include "core/formats/edges/edges_csv.h"
#include "core/formats/tables/point_columns.h"

namespace trackd {

absl::StatusOr<ExportedTrack> WriteEdgesCsv(const Workspace& workspace,
                                            const ExportOptions& options) {
  ASSIGN_OR_RETURN(const Frame frame, FrameOf(workspace, options, kTableFrame));
  const Road road(InWorld(workspace.track));
  ExportedTrack exported{.bytes = fmt::format("right_bound_x{0},right_bound_y{0},right_bound_z{0},"
                                              "left_bound_x{0},left_bound_y{0},left_bound_z{0}\n",
                                              frame.units_per_m == 1 ? "" : "_cm"),
                         .notes = {"it holds the walls of the road, and no race line"}};
  NoteLosses(road, {.lines = true}, exported.notes);
  const PathLayout& main = road.paths()[0];
  std::vector<CenterlineRow> middles;
  for (Slot slot = main.first; slot < main.end; ++slot) {
    const Interface& iface = *road.sections()[slot].iface;
    const Vec3 right = frame.FromWire(iface.PointAt(1));
    const Vec3 left = frame.FromWire(iface.PointAt(0));
    exported.bytes += fmt::format("{},{},{},{},{},{}\n", Tidy(right.x), Tidy(right.y),
                                  Tidy(right.z), Tidy(left.x), Tidy(left.y), Tidy(left.z));
    middles.push_back({iface.position});
  }
  NoteUnlikelyClosing(middles, main.path->closed, exported.notes);
  return exported;
}

}  // namespace trackd
