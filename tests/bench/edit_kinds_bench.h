// What an insertion, a deletion and a switch cost beside a move, and what skills add to an edit.
#pragma once

#include "client/cpp/client.h"
#include "tests/bench/bench.h"

namespace trackd {

void CompareKindsOfEdit(Report& report, const Client& client);

}  // namespace trackd
