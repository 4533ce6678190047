// The race of one session: the cars of all its streams that ask for OUTPUT_RACE, in order.
#pragma once

namespace trackd {

// Thread-safe.
class RaceControl {};

}  // namespace trackd
