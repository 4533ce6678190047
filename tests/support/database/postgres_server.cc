#include "tests/support/database/postgres_server.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <stdexcept>
#include <thread>

#include "absl/strings/ascii.h"
#include "server/posix/descriptor.h"

namespace trackd {
namespace {

namespace fs = std::filesystem;

constexpr uid_t kNobody = 65534;

// Debian keeps each version's programs off the PATH.
fs::path ProgramFolder() {
  if (const char* named = std::getenv("TRACKD_POSTGRES_BIN")) return named;
  fs::path newest;
  std::error_code ignored;
  for (const fs::directory_entry& version :
       fs::directory_iterator("/usr/lib/postgresql", ignored)) {
    if (fs::exists(version.path() / "bin/initdb")) newest = std::max(newest, version.path());
  }
  if (newest.empty()) throw std::runtime_error("install postgresql, or set TRACKD_POSTGRES_BIN");
  return newest / "bin";
}

// Below the ports that the kernel hands out, so that none takes it while the server is down.
std::string FreePort() {
  static int made = 0;
  for (int tries = 0; tries < 1000; ++tries) {
    const int port = 12'000 + (getpid() * 7 + made++) % 20'000;
    const Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    if (bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0)
      return std::to_string(port);
  }
  throw std::runtime_error("no port is free");
}

}  // namespace

PostgresServer::PostgresServer() : port_(FreePort()) {
  const std::string password = folder_.Put("password", kPassword);
  for (const std::string& path : {folder_.path().string(), password}) {
    if (geteuid() == 0 && chown(path.c_str(), kNobody, kNobody) != 0)
      throw std::runtime_error("cannot give away " + path + ": " + LastError());
  }
  if (!Run({"initdb", "-D", "data", "-U", "trackd", "--pwfile=password", "--auth=scram-sha-256",
            "--no-sync", "--no-locale", "-E", "UTF8"})) {
    throw std::runtime_error("initdb failed: " + ReadFile(folder_ / "out"));
  }
  Start();
}

void PostgresServer::Start() {
  pid_ = Spawn({"postgres", "-D", "data", "-h", "127.0.0.1", "-p", port_, "-k", "", "-c",
                "shared_buffers=32MB"},
               "log");
  while (!Run({"pg_isready", "-d", Url()})) {
    if (waitpid(pid_, nullptr, WNOHANG) != 0) {
      pid_ = 0;
      throw std::runtime_error("postgres ended, saying: " + ReadFile(folder_ / "log"));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

void PostgresServer::Crash() {
  if (pid_ == 0) return;
  kill(pid_, SIGQUIT);
  waitpid(std::exchange(pid_, 0), nullptr, 0);
}

std::string PostgresServer::Url(const std::string& database, const std::string& via) const {
  return fmt::format("postgresql://trackd:{}@{}/{}", kPassword, via.empty() ? address() : via,
                     database);
}

std::string PostgresServer::Ask(const std::string& sql) const {
  const bool ok = Run({"psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-d", Url(), "-c",
                       "SET search_path = trackd", "-c", sql});
  const std::string output = ReadFile(folder_ / "out");
  if (!ok) throw std::runtime_error(sql + ": " + output);
  return std::string(absl::StripAsciiWhitespace(output));
}

pid_t PostgresServer::Spawn(std::vector<std::string> command, const std::string& output) const {
  command[0] = ProgramFolder() / command[0];
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const std::array<char*, 1> environment = {nullptr};
  const Descriptor in(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const Descriptor out(open(folder_.Put(output, "").c_str(), O_WRONLY | O_CLOEXEC));
  const pid_t pid = fork();
  if (pid < 0) throw std::runtime_error("cannot fork");
  if (pid > 0) return pid;
  dup2(in.get(), STDIN_FILENO);
  dup2(out.get(), STDOUT_FILENO);
  dup2(out.get(), STDERR_FILENO);
  if (geteuid() == 0 &&
      (setgroups(0, nullptr) != 0 || setgid(kNobody) != 0 || setuid(kNobody) != 0))
    _exit(126);
  prctl(PR_SET_PDEATHSIG, SIGQUIT);  // A change of user would clear it.
  if (chdir(folder_.path().c_str()) == 0)
    execve(arguments[0], arguments.data(), environment.data());
  _exit(127);
}

bool PostgresServer::Run(const std::vector<std::string>& command) const {
  int status = -1;
  waitpid(Spawn(command, "out"), &status, 0);
  return status == 0;
}

}  // namespace trackd
