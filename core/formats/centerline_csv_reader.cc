#include "core/errors/errors.h"
#include "core/formats/centerline_csv.h"
#include "core/formats/centerline_rows.h"
#include "core/formats/number_table.h"
#include "core/geometry/checks.h"
#include "core/geometry/frame.h"
#include "core/text/text.h"

namespace trackd {
namespace {

// Which column holds what.
struct Columns {
  std::optional<size_t> x, y, z, right, left, width;
  size_t count = 0;  // How many cells a row may have.
};

absl::StatusOr<std::optional<Columns>> NamedColumns(const std::vector<std::string>& headings,
                                                    const Frame& frame) {
  Columns columns{.count = headings.size()};
  const std::map<std::string, std::optional<size_t>*> meanings = {
      {"x", &columns.x},         {"y", &columns.y},       {"z", &columns.z},
      {"right", &columns.right}, {"left", &columns.left}, {"width", &columns.width}};
  for (size_t i = 0; i < headings.size(); ++i) {
    const auto meaning = meanings.find(MeaningOfHeading(headings[i]));
    if (meaning == meanings.end()) continue;
    if (meaning->second->has_value()) {
      return Error(reason::kBadFile, "the header has two columns for {}; remove one",
                   meaning->first);
    }
    *meaning->second = i;
  }
  if (!columns.x || (!columns.y && !columns.z)) {
    if (!columns.right || !columns.left) return std::nullopt;
    return Error(reason::kBadFile,
                 "the header {} does not name the coordinates; call them x_m and y_m",
                 Quote(Join(headings, ",")));
  }
  if (headings[*columns.x].find("cm") != std::string::npos && frame.units_per_m == 1) {
    return Error(reason::kBadFile,
                 "the header {} is in centimetres, but frame {} is in metres; give the frame "
                 "unreal, or convert it",
                 Quote(Join(headings, ",")), frame.name);
  }
  if (columns.width || (columns.right && columns.left)) return columns;
  return Error(reason::kBadFile,
               "the header {} does not name the widths; a centre line needs "
               "w_tr_right_m and w_tr_left_m, or width_m",
               Quote(Join(headings, ",")));
}

absl::StatusOr<Columns> FindColumns(const NumberTable& table, const Frame& frame,
                                    std::vector<std::string>& notes) {
  for (const std::vector<std::string>& headings : table.headings()) {
    ASSIGN_OR_RETURN(const std::optional<Columns> named, NamedColumns(headings, frame));
    if (named) return *named;
  }
  const std::vector<size_t> c = table.FilledColumns();
  const size_t count = table.Columns(0);
  const auto assume = [&](const char* names, const Columns& columns) {
    notes.push_back(fmt::format("no header names the columns; they were read as {}", names));
    return columns;
  };
  if (c.size() == 3)
    return assume("x, y, width", {.x = c[0], .y = c[1], .width = c[2], .count = count});
  if (c.size() == 4) return assume("x, y, right, left", {c[0], c[1], {}, c[2], c[3], {}, count});
  if (c.size() == 5)
    return assume("x, y, z, right, left", {c[0], c[1], c[2], c[3], c[4], {}, count});
  return Error(reason::kBadFile,
               "line {}: it has {} columns and no header names them; a centre "
               "line has the columns x_m, y_m, w_tr_right_m, w_tr_left_m",
               table.LineNumber(0), c.size());
}

absl::StatusOr<CenterlineRow> ReadRow(const NumberTable& table, size_t row, const Columns& columns,
                                      const Frame& frame) {
  const auto number = [&](const std::optional<size_t>& column, std::string_view name) {
    return column ? table.Number(row, *column, name) : 0.0;
  };
  const auto bad_row = [&](const std::string& cause) {
    return Error(reason::kBadFile, "line {}: {}", table.LineNumber(row), cause);
  };
  if (table.Columns(row) > std::max(columns.count, table.Columns(0))) {
    return bad_row(fmt::format("it has {} columns, but the first row has {}", table.Columns(row),
                               table.Columns(0)));
  }
  ASSIGN_OR_RETURN(const double x, number(columns.x, "x"));
  ASSIGN_OR_RETURN(const double y, number(columns.y, "y"));
  ASSIGN_OR_RETURN(const double z, number(columns.z, "z"));
  // Two coordinates are the ground plane, whichever axis the frame has up.
  const double second = columns.y ? y : z;
  const Vec3 flat = frame.z_is_up() ? Vec3{x, second, 0} : Vec3{x, 0, second};
  CenterlineRow result{frame.ToWire(columns.y && columns.z ? Vec3{x, y, z} : flat)};
  if (columns.right && columns.left) {
    ASSIGN_OR_RETURN(result.right_m, number(columns.right, "the right width"));
    ASSIGN_OR_RETURN(result.left_m, number(columns.left, "the left width"));
  } else {
    ASSIGN_OR_RETURN(const double width, number(columns.width, "the width"));
    result.right_m = result.left_m = width / 2;
  }
  if (result.right_m < 0 || result.left_m < 0 || result.right_m + result.left_m == 0) {
    return bad_row(
        fmt::format("the widths are {} (right) and {} (left); neither may be negative, "
                    "and their sum must be positive",
                    result.right_m, result.left_m));
  }
  result.right_m /= frame.units_per_m;
  result.left_m /= frame.units_per_m;
  absl::Status status = CheckPoint("the point", result.point);
  status.Update(CheckPositive("the width", result.right_m + result.left_m));
  if (!status.ok()) return bad_row(MessageOf(status));
  return result;
}

bool DecideClosed(std::vector<CenterlineRow>& rows, std::optional<bool> told,
                  std::vector<std::string>& notes) {
  const double gap_m = Distance(rows.front().point, rows.back().point);
  const bool repeats = rows.size() > 3 && gap_m <= 0.01 * Distance(rows[0].point, rows[1].point);
  const bool closed = told.value_or(repeats || LooksClosed(rows));
  if (closed && repeats) {
    rows.pop_back();
    notes.emplace_back("the last row repeats the first; it was dropped, and the track is closed");
  } else if (!told) {
    notes.push_back(fmt::format("the track was taken to be {}: its ends are {:.2f} m apart",
                                closed ? "closed" : "open", gap_m));
  }
  return closed;
}

void NoteFolds(const Track& track, const NumberTable& table, std::vector<std::string>& notes) {
  std::vector<size_t> lines;
  size_t row = 0;
  track.ForEachIn(track.paths().begin()->second, [&](const Link& link) {
    const Interface& here = link.interface;
    if (const Interface* next = track.After(link)) {
      const auto folds = [&](double t) {
        return Dot(next->PointAt(t) - here.PointAt(t), next->position - here.position) < 0;
      };
      if (folds(0) || folds(1)) lines.push_back(table.LineNumber(row));
    }
    ++row;
  });
  if (lines.empty()) return;
  notes.push_back(
      fmt::format("warning: a wall folds back on itself in {} of the steps, first after "
                  "line {}",
                  lines.size(), lines[0]));
}

}  // namespace

absl::StatusOr<ImportedTrack> ReadCenterlineCsv(std::string_view text,
                                                const ImportOptions& options) {
  ImportedTrack imported{.format = kCenterlineCsvFormat};
  ASSIGN_OR_RETURN(const Frame frame, FindFrame(options.frame, "ros"));
  // One row more than the limit may be the repeated closing point.
  ASSIGN_OR_RETURN(const NumberTable table, NumberTable::Parse(text, options.max_interfaces + 1));
  ASSIGN_OR_RETURN(const Columns columns, FindColumns(table, frame, imported.notes));
  std::vector<CenterlineRow> rows(table.rows());
  for (size_t i = 0; i < rows.size(); ++i) {
    ASSIGN_OR_RETURN(rows[i], ReadRow(table, i, columns, frame));
  }
  const bool closed = DecideClosed(rows, options.closed, imported.notes);

  Track& track = imported.edit.track;
  const PathId path = track.NewPathId();
  track.PutPath({.id = path, .name = "main", .closed = closed});
  InterfaceId previous = kNoInterface;
  for (size_t i = 0; i < rows.size(); ++i) {
    Interface interface = InterfaceOfRow(rows, i, closed);
    interface.id = track.NewInterfaceId();
    const InterfaceId after = std::exchange(previous, interface.id);
    track.Insert(path, after, std::move(interface));
  }
  NoteFolds(track, table, imported.notes);
  return imported;
}

}  // namespace trackd
