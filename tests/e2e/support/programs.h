// The real programs, run as processes.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "tests/support/files.h"

namespace trackd {

using Words = std::vector<std::string>;

// One of build/bin's programs, or any by its absolute path. It is killed when this object goes, or
// the test process ends.
class Process {
 public:
  // `environment` is all that it gets, as NAME=VALUE.
  explicit Process(const Words& command, const Words& environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void Signal(int signal) const;
  double ResidentBytes() const { return StatusBytes("VmRSS:"); }
  double PeakResidentBytes() const { return StatusBytes("VmHWM:"); }
  double ProcessorSeconds() const;

  // The exit status, or 128 plus the signal that ended it.
  int Wait();

  // Waits until its standard error has `words`, and returns that line. Throws if it ends first.
  std::string AwaitError(std::string_view words);

  std::string Output() const { return ReadFile(folder_ / "out"); }
  std::string Errors() const { return ReadFile(folder_ / "err"); }

 private:
  double StatusBytes(std::string_view key) const;

  ScratchFolder folder_;
  pid_t pid_;
};

// A trackd on free loopback ports.
class ServerProcess {
 public:
  explicit ServerProcess(const std::string& data, const Words& flags = {},
                         const Words& environment = {}, const std::string& program = "trackd");

  Process& process() { return process_; }
  const std::string& grpc() const { return grpc_; }
  const std::string& http() const { return http_; }

 private:
  Process process_;
  std::string grpc_;
  std::string http_;
};

}  // namespace trackd
