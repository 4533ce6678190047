#include "server/store/postgres/reserve_rows.h"

#include "core/base/errors.h"

namespace trackd {

absl::Status TakeReserve(Sql& db) {
  // 512 pages of 8 KB, each of which takes 22 rows at the table's fill factor.
  return db.Run(
      "INSERT INTO reserve SELECT generate_series(1, (512 - pg_relation_size('reserve') / 8192) * "
      "22)");
}

absl::Status VacuumWithReserve(Sql& db) {
  RETURN_IF_ERROR(db.Script("TRUNCATE reserve"));
  const absl::Status vacuumed = db.Script(
      "VACUUM (SKIP_LOCKED) records, mesh_parts, commits, receipts, mesh_refs, checkpoints, "
      "sessions");
  const absl::Status taken = TakeReserve(db);
  return vacuumed.ok() ? taken : vacuumed;
}

}  // namespace trackd
