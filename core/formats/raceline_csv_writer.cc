#include <numbers>

#include "core/drive/line_curve.h"
#include "core/formats/raceline_csv.h"
#include "core/formats/reading.h"
#include "core/formats/writing.h"
#include "core/geometry/frame.h"

namespace trackd {

absl::StatusOr<ExportedTrack> WriteRacelineCsv(const Workspace& workspace,
                                               const ExportOptions& options) {
  ASSIGN_OR_RETURN(const Frame frame, FindFrame(options.frame, "ros"));
  ASSIGN_OR_RETURN(const Vehicle vehicle, FindVehicle(options.vehicle, workspace.vehicles));
  const Road road(InWorld(workspace.track));
  const Way way = WayThrough(road, 0);
  const std::vector<LapPoint> lap = DriveLap(way, Envelope(way, vehicle, options.line),
                                             PlacesAlong(road, 0, 1.25 * vehicle.length_m));

  // Headings and curvatures turn from the file's first ground axis to its second.
  const auto ground = [&](const Vec3& wire) {
    const Vec3 file = frame.FromWire(wire);
    return std::pair(file.x, frame.z_is_up() ? file.y : file.z);
  };
  const double right_turn =
      ground(kLook).first * ground(kRight).second - ground(kLook).second * ground(kRight).first > 0
          ? 1
          : -1;
  ExportedTrack exported;
  exported.bytes = fmt::format("# s_m; x_{0}; {1}_{0}; psi_rad; kappa_radpm; vx_mps; ax_mps2\n",
                               frame.units_per_m == 1 ? "m" : "cm", frame.z_is_up() ? "y" : "z");
  Vec3 direction = kLook;
  for (const LapPoint& at : lap) {
    const LineCurve curve(way, at.place.step, options.line);
    direction = DirectionOr(
        curve.AtShare(at.place.share + 1e-4) - curve.AtShare(at.place.share - 1e-4), direction);
    const double heading_rad = std::atan2(ground(direction).second, ground(direction).first);
    exported.bytes += fmt::format(
        "{:.7f};{:.7f};{:.7f};{:.7f};{:.7f};{:.7f};{:.7f}\n", at.distance_m,
        Tidy(ground(at.point).first), Tidy(ground(at.point).second),
        Tidy(heading_rad + (heading_rad < 0 ? 2 * std::numbers::pi : 0)),
        Tidy(right_turn * at.curvature_per_m), at.speed_mps, Tidy(at.acceleration_mps2));
  }
  exported.notes.emplace_back("it holds one line of the main path, and no road");
  exported.notes.push_back(
      std::isfinite(LapTimeS(lap))
          ? fmt::format("the speeds are those of a {:.2f} s lap", LapTimeS(lap))
          : "warning: a speed limit of 0 stops the car");
  if (std::ranges::any_of(lap, [](const LapPoint& at) { return Tidy(at.point.y) != 0; }))
    exported.notes.emplace_back("the format has no heights");
  return exported;
}

}  // namespace trackd
