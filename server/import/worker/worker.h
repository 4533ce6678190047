// The child process that converts one uploaded model into triangles. It runs with limited memory
// and cannot open files, so a bad model cannot harm the server.
#pragma once

#include <cstdint>

namespace trackd {

// Gives up all memory beyond `memory_bytes` and the right to open files, reads a WorkerRequest
// from standard input, writes a WorkerReply to standard output, and exits.
[[noreturn]] void RunImportWorker(std::uint64_t memory_bytes);

}  // namespace trackd
