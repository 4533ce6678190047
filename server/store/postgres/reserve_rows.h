// A table that holds 4 MB of the database's disk. PostgreSQL reuses the place of deleted rows only
// after a VACUUM, which needs some room itself. Call these outside a transaction.
#pragma once

#include "server/store/sql.h"

namespace trackd {

// Fills the table, unless it is full.
absl::Status TakeReserve(Sql& db);

// Gives up the reserve, makes the place of deleted rows usable, and takes the reserve again.
absl::Status VacuumWithReserve(Sql& db);

}  // namespace trackd
