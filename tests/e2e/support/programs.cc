#include "tests/e2e/support/programs.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <stdexcept>
#include <thread>
#include <utility>

namespace trackd {
namespace {

std::vector<char*> Pointers(Words& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Words ServerCommand(const std::string& program, const std::string& data, const Words& flags) {
  Words command = {program, "--data", data};
  for (const char* port : {"--listen", "--http"}) {
    if (std::count(flags.begin(), flags.end(), port) == 0)
      command.insert(command.end(), {port, "127.0.0.1:0"});
  }
  command.insert(command.end(), flags.begin(), flags.end());
  return command;
}

std::string Field(const std::string& line, const std::string& key) {
  const size_t start = line.find('"' + key + "\":\"") + key.size() + 4;
  return line.substr(start, line.find('"', start) - start);
}

}  // namespace

Process::Process(const Words& command, const Words& environment) {
  // Tests and benchmarks are in a folder beside the programs'.
  const std::string program =
      std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "bin" / command[0];
  Words argument_words = command;
  Words environment_words = environment;
  const std::vector<char*> arguments = Pointers(argument_words);
  const std::vector<char*> variables = Pointers(environment_words);
  const std::string out = folder_.Put("out", "");
  const std::string err = folder_.Put("err", "");
  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot fork");
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(open(out.c_str(), O_WRONLY), STDOUT_FILENO);
  dup2(open(err.c_str(), O_WRONLY), STDERR_FILENO);
  execve(program.c_str(), arguments.data(), variables.data());
  _exit(127);
}

Process::~Process() {
  if (pid_ == 0) return;
  Signal(SIGKILL);
  Wait();
}

void Process::Signal(int signal) const {
  if (pid_ != 0) kill(pid_, signal);
}

double Process::StatusBytes(std::string_view key) const {
  const std::string status = ReadFile("/proc/" + std::to_string(pid_) + "/status");
  return 1024 * std::stod(status.substr(status.find(key) + key.size()));
}

double Process::ProcessorSeconds() const {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(pid_, &clock) != 0 || clock_gettime(clock, &used) != 0)
    throw std::runtime_error("the process has no clock");
  return static_cast<double>(used.tv_sec) + 1e-9 * static_cast<double>(used.tv_nsec);
}

int Process::Wait() {
  int status = 0;
  if (pid_ == 0 || waitpid(std::exchange(pid_, 0), &status, 0) < 0) return -1;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string Process::AwaitError(std::string_view words) {
  while (true) {
    const std::string text = Errors();
    const size_t at = text.find(words);
    if (const size_t end = text.find('\n', at); end != std::string::npos) {
      const size_t start = text.rfind('\n', at) + 1;
      return text.substr(start, end - start);
    }
    if (waitpid(pid_, nullptr, WNOHANG) != 0) {
      pid_ = 0;
      throw std::runtime_error("it ended, saying: " + Errors());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

ServerProcess::ServerProcess(const std::string& data, const Words& flags, const Words& environment,
                             const std::string& program)
    : process_(ServerCommand(program, data, flags), environment) {
  const std::string line = process_.AwaitError("\"listening\"");
  grpc_ = Field(line, "grpc");
  http_ = Field(line, "http");
}

}  // namespace trackd
