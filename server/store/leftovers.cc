#include "server/store/leftovers.h"

#include <limits>
#include <variant>

#include "core/base/errors.h"
#include "server/store/session_rows.h"

namespace trackd {
namespace {

// Some of one session's rows in a table. In the expressions, ?1 is the session.
struct RowSet {
  const char* table;
  const char* key;             // The primary key's columns after `session`.
  std::string_view key_types;  // A letter for each: integer or text.
  const char* bytes;           // A row's size.
  const char* condition;       // Whether a row is in the set.
};

constexpr RowSet kAllCheckpoints = {"checkpoints", "name", "t", "0", "1 = 1"};
constexpr RowSet kTrimmedCommits = {"commits", "revision", "i", "length(info)", "revision <= ?2"};
constexpr RowSet kOldReceipts = {"receipts", "author, request_id", "tt", "length(response)",
                                 "time_us < ?2"};

// ?2, ?3 and ?4 are the session's revision, snapshot and trimmed. A trimmed change stays until a
// snapshot has passed it, as loading needs it.
constexpr const char* kUnreachable =
    "CASE kind WHEN 0 THEN revision > ?2 OR (revision <= ?3 AND revision <= ?4) "
    "WHEN 1 THEN revision <> ?3 WHEN 2 THEN revision > ?2 OR revision <= ?4 "
    "ELSE revision NOT IN (SELECT revision FROM checkpoints WHERE session = ?1) END";
constexpr RowSet kUnreachableRecords = {"records", "revision, kind, part", "iii", "length(data)",
                                        kUnreachable};
constexpr RowSet kUnreachableRefs = {"mesh_refs", "kind, revision, hash", "iit", "0", kUnreachable};

using Key = std::vector<std::variant<std::int64_t, std::string>>;

void AppendKey(const Key& key, std::vector<Sql::Value>& values) {
  for (const auto& column : key) {
    if (const auto* text = std::get_if<std::string>(&column)) {
      values.emplace_back(std::string_view(*text));
    } else {
      values.emplace_back(std::get<std::int64_t>(column));
    }
  }
}

// As in "(?2, ?3)", for `count` parameters that follow the first `before`.
std::string ParameterList(size_t before, size_t count) {
  std::string list;
  for (size_t i = 1; i <= count; ++i) list += fmt::format("{}?{}", i > 1 ? ", " : "(", before + i);
  return list + ")";
}

// The rows that one step has passed over.
struct Step {
  Key last;  // Empty if they were the session's last.
  std::int64_t cost = 0;
  std::int64_t kept_bytes = 0;
  bool any_in_set = false;
};

// `select` gives each row's size, whether it is in the set, and its key.
absl::StatusOr<Step> ReadStep(Sql& db, const std::string& select, Sql::Values values,
                              std::string_view key_types) {
  constexpr std::int64_t kStepCost = 256 << 10;
  constexpr std::int64_t kRowCost = 512;
  Step step;
  absl::Status status = db.Query(select.c_str(), values, [&](const Sql::Row& row) {
    const bool in_set = row.Integer(1) != 0;
    step.any_in_set |= in_set;
    step.cost += kRowCost + (in_set ? row.Integer(0) : 0);
    step.kept_bytes += in_set ? 0 : row.Integer(0);
    if (step.cost < kStepCost) return absl::OkStatus();
    for (const char type : key_types) {
      const int column = 2 + static_cast<int>(step.last.size());
      if (type == 'i') step.last.emplace_back(row.Integer(column));
      if (type == 't') step.last.emplace_back(std::string(row.Bytes(column)));
    }
    return absl::CancelledError();
  });
  if (!status.ok() && !absl::IsCancelled(status)) return status;
  return step;
}

// Goes through the session's rows in order of key, so that no step is long. Returns the size of
// those that stay.
absl::StatusOr<std::int64_t> DeleteInSteps(Sql& db, const RowSet& set, Sql::Values given) {
  const size_t columns = set.key_types.size();
  std::int64_t kept_bytes = 0;
  Key after;
  do {
    std::vector<Sql::Value> values(given.begin(), given.end());
    std::string rows = fmt::format("FROM {} WHERE session = ?1", set.table);
    if (!after.empty())
      rows += fmt::format(" AND ({}) > {}", set.key, ParameterList(values.size(), columns));
    AppendKey(after, values);
    const std::string select = fmt::format("SELECT {0}, {1}, {2} {3} ORDER BY {2}", set.bytes,
                                           set.condition, set.key, rows);
    ASSIGN_OR_RETURN(Step step, ReadStep(db, select, values, set.key_types));
    if (!step.last.empty())
      rows += fmt::format(" AND ({}) <= {}", set.key, ParameterList(values.size(), columns));
    AppendKey(step.last, values);
    if (step.any_in_set)
      RETURN_IF_ERROR(db.Run(fmt::format("DELETE {} AND {}", rows, set.condition).c_str(), values));
    RETURN_IF_ERROR(db.CallPace(step.cost));
    kept_bytes += step.kept_bytes;
    after = std::move(step.last);
  } while (!after.empty());
  return kept_bytes;
}

absl::Status DeleteRows(Sql& db, const RowSet& set, Sql::Values values) {
  if (db.WritesInSlices()) return DeleteInSteps(db, set, values).status();
  return db.Run(
      fmt::format("DELETE FROM {} WHERE session = ?1 AND {}", set.table, set.condition).c_str(),
      values);
}

// Returns the size of those that stay.
absl::StatusOr<std::int64_t> DeleteUnreachableRecords(Sql& db, Sql::Values values) {
  if (db.WritesInSlices()) return DeleteInSteps(db, kUnreachableRecords, values);
  RETURN_IF_ERROR(DeleteRows(db, kUnreachableRecords, values));
  return db.Integer("SELECT CAST(sum(length(data)) AS bigint) FROM records WHERE session = ?",
                    {values[0]});
}

// The first part goes first, as it is what says that a mesh is whole.
absl::Status DeleteMeshIfUnused(Sql& db, const std::string& hash) {
  while (true) {
    // Another writer may be about to refer to it, or may just have done so.
    ASSIGN_OR_RETURN(const bool alone, db.TryLock(hash));
    if (!alone) return absl::OkStatus();
    ASSIGN_OR_RETURN(
        const std::int64_t deleted,
        db.Integer("DELETE FROM mesh_parts WHERE hash = ?1 AND part = (SELECT min(part) FROM "
                   "mesh_parts WHERE hash = ?1) AND NOT EXISTS (SELECT 1 FROM mesh_refs WHERE hash "
                   "= ?1) RETURNING 1",
                   {hash}));
    if (deleted == 0) return absl::OkStatus();
    RETURN_IF_ERROR(db.CallPace(kMeshPartBytes));
  }
}

std::int64_t FirstInteger(const Sql::Row& row) { return row.Integer(0); }

}  // namespace

absl::Status DeleteLeftovers(Sql& db, std::int64_t session) {
  constexpr std::int64_t kAll = std::numeric_limits<std::int64_t>::max();
  // With these, no row of a session that does not exist is reachable.
  std::int64_t revision = -1;
  std::int64_t snapshot = -1;
  std::int64_t trimmed = kAll;
  RETURN_IF_ERROR(db.Query("SELECT revision, snapshot, trimmed FROM sessions WHERE id = ?",
                           {session}, [&](const Sql::Row& row) {
                             revision = row.Integer(0);
                             snapshot = row.Integer(1);
                             trimmed = row.Integer(2);
                             return absl::OkStatus();
                           }));
  if (revision < 0) {
    RETURN_IF_ERROR(DeleteRows(db, kAllCheckpoints, {session}));
    RETURN_IF_ERROR(DeleteRows(db, kOldReceipts, {session, kAll}));
  }
  if (trimmed > 0) RETURN_IF_ERROR(DeleteRows(db, kTrimmedCommits, {session, trimmed}));
  RETURN_IF_ERROR(DeleteRows(db, kUnreachableRefs, {session, revision, snapshot, trimmed}));
  ASSIGN_OR_RETURN(const std::int64_t bytes,
                   DeleteUnreachableRecords(db, {session, revision, snapshot, trimmed}));
  return SessionRows(db, session).SetSize(bytes);
}

absl::Status DeleteUnusedMeshes(Sql& db) {
  ASSIGN_OR_RETURN(const std::vector<std::string> unused,
                   db.Texts("SELECT DISTINCT hash FROM mesh_parts WHERE NOT EXISTS (SELECT 1 FROM "
                            "mesh_refs WHERE mesh_refs.hash = mesh_parts.hash)"));
  for (const std::string& hash : unused) RETURN_IF_ERROR(DeleteMeshIfUnused(db, hash));
  return absl::OkStatus();
}

absl::Status DeleteReceiptsBefore(Sql& db, std::int64_t session, absl::Time time) {
  return DeleteRows(db, kOldReceipts, {session, absl::ToUnixMicros(time)});
}

absl::StatusOr<std::vector<std::int64_t>> FindSessionsGone(Sql& db) {
  // Records are deleted last, and references to meshes can be written before any.
  return db.Rows(
      "SELECT session FROM records UNION SELECT session FROM mesh_refs EXCEPT SELECT id FROM "
      "sessions",
      {}, FirstInteger);
}

absl::Status DeleteAllLeftovers(Sql& db) {
  ASSIGN_OR_RETURN(std::vector<std::int64_t> ids, FindSessionsGone(db));
  ASSIGN_OR_RETURN(const auto existing, db.Rows("SELECT id FROM sessions", {}, FirstInteger));
  ids.insert(ids.end(), existing.begin(), existing.end());
  for (const std::int64_t id : ids) RETURN_IF_ERROR(DeleteLeftovers(db, id));
  return DeleteUnusedMeshes(db);
}

}  // namespace trackd
