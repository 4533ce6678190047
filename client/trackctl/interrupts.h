// Ctrl-C and SIGTERM in a command that changes something. Dying at once would leave the user to
// guess whether the change was made, so the program stays until it can say.
#pragma once

#include <string>

namespace trackd {

class Canceller;

// Call it before any thread is started. Until HoldInterrupts(), an interrupt says that nothing was
// changed, and ends the program.
void CatchInterrupts();

// From now on, the first interrupt only cancels InterruptCanceller(). Another, a second or more
// later, prints `last_words` and ends the program.
void HoldInterrupts(std::string last_words);

Canceller& InterruptCanceller();

// Ends the program by the signal that was held, if any, so that a calling script stops too.
void DieIfInterrupted();

}  // namespace trackd
