#include <cmath>
#include <numbers>

#include "core/formats/base/reading.h"
#include "core/formats/base/writing.h"
#include "core/formats/tables/centerline_csv.h"
#include "core/formats/tables/flat_export.h"
#include "core/formats/tables/point_columns.h"

namespace trackd {
namespace {

bool HasTiltedSection(const Road& road) {
  const PathLayout& main = road.paths()[0];
  return std::any_of(road.sections().begin() + main.first, road.sections().begin() + main.end,
                     [](const Section& section) { return std::abs(section.half.y) > 1e-3; });
}

// The rows of the main path, with notes on what they lose.
std::vector<CenterlineRow> LevelRows(const Road& road, int line, std::vector<std::string>& notes) {
  EdgeRows edges = RowsOf(road, 0, line, false);
  NoteStraying(edges, "skew", notes);
  if (HasTiltedSection(road))
    notes.emplace_back("the format has no banking, so the road is level from wall to wall");
  return std::move(edges.rows);
}

struct BankedRows {
  std::vector<CenterlineRow> rows;
  std::vector<double> banking_rad;  // By row, or empty if the road has none.
};

BankedRows RowsWithBanking(const Road& road, int line, std::vector<std::string>& notes) {
  if (!HasTiltedSection(road)) return {LevelRows(road, line, notes)};
  EdgeRows edges = RowsOf(road, 0, line, true);
  std::vector<double> banking_rad;
  double most_rad = 0;
  for (size_t i = 0; i < edges.rows.size(); ++i) {
    banking_rad.push_back(BankingOfRow(edges.rows, i, road.paths()[0].path->closed));
    most_rad = std::max(most_rad, std::abs(banking_rad.back()));
  }
  constexpr double kSteepestRad = 1.55;
  if (most_rad > kSteepestRad) {
    notes.emplace_back("the road leans past the upright, which only edges-csv and json can hold");
    return {LevelRows(road, line, notes)};
  }
  NoteStraying(edges, "skew", notes);
  return {std::move(edges.rows), std::move(banking_rad)};
}

bool HasHeights(std::span<const CenterlineRow> rows) {
  return std::ranges::any_of(rows, [](const CenterlineRow& row) { return Tidy(row.point.y) != 0; });
}

std::string CenterlineText(std::span<const CenterlineRow> rows, const Frame& frame,
                           std::string_view axes, bool with_heights,
                           std::span<const double> banking_rad = {}) {
  std::string text =
      fmt::format(fmt::runtime(fmt::format("# {},w_tr_right_{{0}},w_tr_left_{{0}}", axes)),
                  frame.units_per_m == 1 ? "m" : "cm");
  text += banking_rad.empty() ? "\n" : ",banking_rad\n";
  for (size_t i = 0; i < rows.size(); ++i) {
    const CenterlineRow& row = rows[i];
    const Vec3 p = frame.FromWire(row.point);
    text += with_heights ? fmt::format("{},{},{}", Tidy(p.x), Tidy(p.y), Tidy(p.z))
                         : fmt::format("{},{}", Tidy(p.x), Tidy(GroundAxes(frame, p).second));
    text += fmt::format(",{},{}", Tidy(row.right_m * frame.units_per_m),
                        Tidy(row.left_m * frame.units_per_m));
    text += banking_rad.empty() ? "\n" : fmt::format(",{}\n", Tidy(banking_rad[i]));
  }
  return text;
}

// The road's yaw, pitch and roll at a row, as TU Munich has them: its rotation is
// Rz(theta) Ry(mu) Rx(phi), with x ahead, y to the left and z up. So mu is positive downhill.
struct SpineRow {
  CenterlineRow row;
  double distance_m = 0;
  Vec3 angles_rad;  // theta, mu and phi. Theta grows without wrapping round.
};

// A loop's last row repeats its first.
std::vector<SpineRow> SpineRows(const BankedRows& banked, bool closed, const Frame& frame) {
  std::vector<SpineRow> spine;
  for (size_t k = 0; k < banked.rows.size() + (closed ? 1 : 0); ++k) {
    const size_t i = k % banked.rows.size();
    const Vec3 look = InterfaceOfRow(banked.rows, i, closed).look();
    const auto [dx, dy] = GroundAxes(frame, frame.AxesFromWire(look));
    SpineRow row{.row = banked.rows[i],
                 .angles_rad = {std::atan2(dy, dx), -std::asin(std::clamp(look.y, -1.0, 1.0)),
                                banked.banking_rad.empty() ? 0 : banked.banking_rad[i]}};
    if (k > 0) {
      const SpineRow& before = spine.back();
      row.distance_m = before.distance_m + Distance(before.row.point, row.row.point);
      row.angles_rad.x =
          before.angles_rad.x +
          std::remainder(row.angles_rad.x - before.angles_rad.x, 2 * std::numbers::pi);
    }
    spine.push_back(row);
  }
  return spine;
}

// How the angles change with distance, over the steps on both sides of a row.
Vec3 SpineRates(std::span<const SpineRow> spine, size_t index, bool closed) {
  Vec3 turned_rad;
  double length_m = 0;
  const auto add_step_to = [&](size_t end) {
    turned_rad = turned_rad + spine[end].angles_rad - spine[end - 1].angles_rad;
    length_m += spine[end].distance_m - spine[end - 1].distance_m;
  };
  if (index > 0 || closed) add_step_to(index > 0 ? index : spine.size() - 1);
  if (index + 1 < spine.size() || closed) add_step_to(index + 1 < spine.size() ? index + 1 : 1);
  return length_m > 0 ? turned_rad / length_m : Vec3{};
}

// With no nodes, every line runs along the middle.
Track WithoutNodes(const Track& track) {
  Track bare = track;
  track.ForEachIn(track.paths().begin()->second, [&](const Link& link) {
    Interface iface = link.iface;
    iface.nodes.clear();
    bare.Replace(std::move(iface));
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
  const auto [rows, banking_rad] = RowsWithBanking(road, options.line, exported.notes);
  NoteUnlikelyClosing(rows, road.paths()[0].path->closed, exported.notes);
  const bool hilly = HasHeights(rows);
  const char* axes = hilly ? "x_{0},y_{0},z_{0}" : frame.z_is_up() ? "x_{0},y_{0}" : "x_{0},z_{0}";
  exported.bytes = CenterlineText(rows, frame, axes, hilly, banking_rad);
  return exported;
}

absl::StatusOr<ExportedTrack> WriteCenterline3dCsv(const Workspace& workspace,
                                                   const ExportOptions& options) {
  ASSIGN_OR_RETURN(Frame frame, FrameOf(workspace, options, kTableFrame));
  frame.units_per_m = 1;
  const Road road(InWorld(workspace.track));
  ExportedTrack exported{
      .bytes =
          "s_m,x_m,y_m,z_m,theta_rad,mu_rad,phi_rad,dtheta_radpm,dmu_radpm,dphi_radpm,"
          "w_tr_right_m,w_tr_left_m,omega_x_radpm,omega_y_radpm,omega_z_radpm\n"};
  NoteLosses(road, {}, exported.notes);
  const bool closed = road.paths()[0].path->closed;
  const BankedRows banked = RowsWithBanking(road, options.line, exported.notes);
  if (!closed) NoteUnlikelyClosing(banked.rows, closed, exported.notes);
  const std::vector<SpineRow> spine = SpineRows(banked, closed, frame);
  const double left_turn = TurnsLeftFromXToY(frame) ? 1 : -1;
  for (size_t i = 0; i < spine.size(); ++i) {
    const auto& [row, distance_m, angles_rad] = spine[i];
    const auto [theta, mu, phi] = angles_rad;
    const auto [dtheta, dmu, dphi] = SpineRates(spine, i, closed);
    const Vec3 p = frame.FromWire(row.point);
    const double yaw_rate = left_turn * dtheta;
    // The last three are the same rates about the road's own axes.
    for (const double value : {distance_m, p.x, p.y, p.z, theta, mu, phi, dtheta, dmu, dphi,
                               -row.right_m, row.left_m, dphi - std::sin(mu) * yaw_rate,
                               std::cos(phi) * dmu + std::cos(mu) * std::sin(phi) * yaw_rate,
                               std::cos(mu) * std::cos(phi) * yaw_rate - std::sin(phi) * dmu})
      exported.bytes += fmt::format("{},", Tidy(value));
    exported.bytes.back() = '\n';
  }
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
