// A real PostgreSQL for one test.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "tests/support/files.h"

namespace trackd {

// It listens on a free loopback port, and goes with this object or the thread that started it.
// Under root it runs as nobody. Errors are thrown.
class PostgresServer {
 public:
  static constexpr const char* kPassword = "hunter2-secret";

  PostgresServer();
  ~PostgresServer() { Crash(); }

  // Returns once it takes connections.
  void Start();
  // As `pg_ctl stop -m immediate`: it recovers from its log at the next start.
  void Crash();

  std::string address() const { return "127.0.0.1:" + port_; }
  // `via` is the address of a proxy.
  std::string Url(const std::string& database = "postgres", const std::string& via = "") const;

  // Runs statements in the store's schema with psql, and returns their rows, one to a line.
  std::string Ask(const std::string& sql) const;

  // Runs one of PostgreSQL's programs in folder(), which has the database's files in "data" and the
  // program's output in "out". False if it fails.
  bool Run(const std::vector<std::string>& command) const;
  const ScratchFolder& folder() const { return folder_; }

 private:
  pid_t Spawn(std::vector<std::string> command, const std::string& output) const;

  ScratchFolder folder_;
  std::string port_;
  pid_t pid_ = 0;
};

}  // namespace trackd
