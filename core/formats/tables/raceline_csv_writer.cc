#include <numbers>

#include "core/formats/base/reading.h"
#include "core/formats/base/writing.h"
#include "core/formats/tables/flat_export.h"
#include "core/formats/tables/point_columns.h"
#include "core/formats/tables/raceline_csv.h"
#include "core/road/line/line_curve.h"

namespace trackd {
namespace {

struct RacelineRow {
  LapPoint at;
  Vec3 direction;
};

// A loop's last row repeats its first.
absl::StatusOr<std::vector<RacelineRow>> FlyingLapRows(const Workspace& workspace,
                                                       const ExportOptions& options,
                                                       std::vector<std::string>& notes) {
  ASSIGN_OR_RETURN(const Vehicle vehicle, FindVehicle(options.vehicle, workspace.vehicles));
  const Road road(InWorld(workspace.track));
  const RouteView route = RouteThrough(road, 0);
  std::vector<LapPoint> lap = DriveLap(route, Envelope(route, vehicle, options.line),
                                       PlacesAlong(road, 0, 1.25 * vehicle.length_m));
  notes.emplace_back("it holds one line of the main path, and no road");
  notes.push_back(std::isfinite(LapTimeS(lap))
                      ? fmt::format("the speeds are those of a {:.2f} s lap", LapTimeS(lap))
                      : "warning: a speed limit of 0 stops the car");
  const LapPoint last = lap.back();
  DropCoincident(lap, &LapPoint::point);
  lap.back() = last;
  std::vector<RacelineRow> rows;
  Vec3 direction = kLook;
  for (const LapPoint& at : lap) {
    const LineCurve curve(route, at.place.step, options.line);
    direction = DirectionOr(
        curve.AtShare(at.place.share + 1e-4) - curve.AtShare(at.place.share - 1e-4), direction);
    rows.push_back({at, direction});
  }
  return rows;
}

enum class HeadingZero : std::uint8_t {
  kAlongX,  // From 0 to 2 pi, as in F1TENTH's race lines.
  kAlongY,  // From -pi to pi, as in TU Munich's.
};

// Headings and curvatures turn from the frame's first ground axis to its second.
// `axes` has the letters of the coordinates' columns: two for the ground plane, or all three.
absl::StatusOr<ExportedTrack> WriteTrajectory(const Workspace& workspace,
                                              const ExportOptions& options, const Frame& frame,
                                              HeadingZero zero, std::string_view axes,
                                              std::vector<std::string> notes) {
  ASSIGN_OR_RETURN(const std::vector<RacelineRow> rows, FlyingLapRows(workspace, options, notes));
  const bool with_heights = axes.size() == 3;
  if (!with_heights &&
      std::ranges::any_of(rows, [](const RacelineRow& row) { return Tidy(row.at.point.y) != 0; }))
    notes.emplace_back("the format has no heights; raceline-3d-csv has them");
  // F1TENTH's gym skips three lines, whatever they hold.
  std::string text =
      fmt::format("# Race line {}, written by trackd\n# Heading 0 is along +{}\n# s_m; ",
                  options.line, zero == HeadingZero::kAlongX ? 'x' : axes[1]);
  for (const char axis : axes)
    text += fmt::format("{}_{}; ", axis, frame.units_per_m == 1 ? "m" : "cm");
  text += "psi_rad; kappa_radpm; vx_mps; ax_mps2\n";
  const double right_turn = TurnsLeftFromXToY(frame) ? -1 : 1;
  for (const auto& [at, direction] : rows) {
    const Vec3 p = frame.FromWire(at.point);
    const auto [dx, dy] = GroundAxes(frame, frame.AxesFromWire(direction));
    double heading_rad = zero == HeadingZero::kAlongX ? std::atan2(dy, dx) : std::atan2(-dx, dy);
    if (zero == HeadingZero::kAlongX && heading_rad < 0) heading_rad += 2 * std::numbers::pi;
    text += fmt::format("{:.7f};{:.7f};", at.distance_m, Tidy(p.x));
    text += with_heights ? fmt::format("{:.7f};{:.7f};", Tidy(p.y), Tidy(p.z))
                         : fmt::format("{:.7f};", Tidy(GroundAxes(frame, p).second));
    text += fmt::format("{:.7f};{:.7f};{:.7f};{:.7f}\n", Tidy(heading_rad),
                        Tidy(right_turn * at.curvature_per_m), at.speed_mps,
                        Tidy(at.acceleration_mps2));
  }
  return ExportedTrack{std::move(text), std::move(notes)};
}

absl::StatusOr<ExportedTrack> WriteFlatTrajectory(const Workspace& workspace,
                                                  const ExportOptions& options, HeadingZero zero) {
  std::vector<std::string> notes;
  ASSIGN_OR_RETURN(const Frame frame, FlatExportFrame(workspace, options, notes));
  return WriteTrajectory(workspace, options, frame, zero, "xy", std::move(notes));
}

}  // namespace

absl::StatusOr<ExportedTrack> WriteRacelineCsv(const Workspace& workspace,
                                               const ExportOptions& options) {
  ASSIGN_OR_RETURN(const Frame frame, FrameOf(workspace, options, kTableFrame));
  return WriteTrajectory(workspace, options, frame, HeadingZero::kAlongX,
                         frame.z_is_up() ? "xy" : "xz", {});
}

absl::StatusOr<ExportedTrack> WriteRaceline3dCsv(const Workspace& workspace,
                                                 const ExportOptions& options) {
  ASSIGN_OR_RETURN(const Frame frame, FrameOf(workspace, options, kTableFrame));
  return WriteTrajectory(workspace, options, frame, HeadingZero::kAlongX, "xyz", {});
}

absl::StatusOr<ExportedTrack> WriteF1tenthRaceline(const Workspace& workspace,
                                                   const ExportOptions& options) {
  return WriteFlatTrajectory(workspace, options, HeadingZero::kAlongX);
}

absl::StatusOr<ExportedTrack> WriteTumRaceline(const Workspace& workspace,
                                               const ExportOptions& options) {
  return WriteFlatTrajectory(workspace, options, HeadingZero::kAlongY);
}

absl::StatusOr<ExportedTrack> WriteTumLaptimeLine(const Workspace& workspace,
                                                  const ExportOptions& options) {
  ExportedTrack exported{.bytes = "# x_m,y_m\n"};
  ASSIGN_OR_RETURN(const Frame frame, FlatExportFrame(workspace, options, exported.notes));
  std::vector<std::string> notes_on_speeds;
  ASSIGN_OR_RETURN(std::vector<RacelineRow> rows,
                   FlyingLapRows(workspace, options, notes_on_speeds));
  exported.notes.emplace_back("it holds one line of the main path, and no road, heights or speeds");
  // The simulation closes the loop itself.
  if (rows.size() > 1 && AreCoincident(rows.front().at.point, rows.back().at.point))
    rows.pop_back();
  for (const RacelineRow& row : rows) {
    const auto [x, y] = GroundAxes(frame, frame.FromWire(row.at.point));
    exported.bytes += fmt::format("{:.7f},{:.7f}\n", Tidy(x), Tidy(y));
  }
  return exported;
}

}  // namespace trackd
