#include "core/formats/centerline_csv.h"
#include "core/formats/reading.h"
#include "core/formats/writing.h"
#include "core/geometry/frame.h"

namespace trackd {

absl::StatusOr<ExportedTrack> WriteCenterlineCsv(const Workspace& workspace,
                                                 const ExportOptions& options) {
  ASSIGN_OR_RETURN(const Frame frame, FindFrame(options.frame, "ros"));
  const Road road(InWorld(workspace.track));
  const EdgeRows edges = RowsOf(road, 0, options.line, false);
  const std::vector<CenterlineRow>& rows = edges.rows;
  const bool closed = road.paths()[0].path->closed;

  ExportedTrack exported;
  NoteLosses(road, {}, exported.notes);
  NoteStraying(edges, "skew", exported.notes);
  if (std::ranges::any_of(
          edges.places, [&](const Place& place) { return std::abs(road.HalfAt(place).y) > 1e-3; }))
    exported.notes.emplace_back(
        "the format has no banking, so the road is level from wall to wall");
  if (LooksClosed(rows) != closed) {
    exported.notes.push_back(
        fmt::format("the format cannot say that the track is {0}, and it does not look so; import "
                    "it with --{0}",
                    closed ? "closed" : "open"));
  }

  const bool flat =
      std::ranges::all_of(rows, [](const CenterlineRow& row) { return Tidy(row.point.y) == 0; });
  const char* axes = !flat ? "x_{0},y_{0},z_{0}" : frame.z_is_up() ? "x_{0},y_{0}" : "x_{0},z_{0}";
  exported.bytes =
      fmt::format(fmt::runtime(std::string("# ") + axes + ",w_tr_right_{0},w_tr_left_{0}\n"),
                  frame.units_per_m == 1 ? "m" : "cm");
  for (const CenterlineRow& row : rows) {
    const Vec3 p = frame.FromWire(row.point);
    exported.bytes += flat ? fmt::format("{},{}", Tidy(p.x), Tidy(frame.z_is_up() ? p.y : p.z))
                           : fmt::format("{},{},{}", Tidy(p.x), Tidy(p.y), Tidy(p.z));
    exported.bytes += fmt::format(",{},{}\n", Tidy(row.right_m * frame.units_per_m),
                                  Tidy(row.left_m * frame.units_per_m));
  }
  return exported;
}

}  // namespace trackd
