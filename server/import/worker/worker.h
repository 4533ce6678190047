// The child process that converts one model.
#pragma once

#include <cstdint>

namespace trackd {

// Gives up all memory beyond `memory_bytes` and the right to open files, reads a WorkerRequest
// from standard input, writes a WorkerReply to standard output, and exits.
[[noreturn]] void RunImportWorker(std::uint64_t memory_bytes);

}  // namespace trackd
