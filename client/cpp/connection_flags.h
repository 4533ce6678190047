// The flags by which trackctl and trackbot reach a server.
#pragma once

#include <CLI/CLI.hpp>

#include <cstdlib>

#include "client/cpp/client.h"

namespace trackd {

inline void AddConnectionFlags(CLI::App& app, ClientOptions& options) {
  if (const char* user = std::getenv("USER")) options.author = user;
  app.add_option("--server", options.address, "The server")
      ->type_name("HOST:PORT")
      ->envname("TRACKD_SERVER")
      ->capture_default_str();
  app.add_option("--token", options.token,
                 "The bearer token. Others can read a flag, so prefer the variable")
      ->envname("TRACKD_TOKEN");
  app.add_option("--author", options.author,
                 "Your name on a server without tokens; $USER by default")
      ->envname("TRACKD_AUTHOR");
  app.add_flag("--tls", options.tls, "Use TLS, and trust the system's authorities")
      ->envname("TRACKD_TLS");
  app.add_option_function<std::string>(
         "--ca-file",
         [&options](const std::string& path) {
           std::ifstream file(path);
           if (!std::getline(file, options.trusted_certificates, '\0'))
             throw CLI::ValidationError("--ca-file", "cannot read " + path);
           options.tls = true;
         },
         "Use TLS, and trust the certificates in this PEM file")
      ->type_name("FILE")
      ->envname("TRACKD_CA_FILE");
  app.add_option_function<double>(
         "--timeout",
         [&options](double seconds) {
           if (!(seconds >= 0))
             throw CLI::ValidationError("--timeout", "it must be a number of seconds, or 0");
           options.timeout = seconds > 0 ? absl::Seconds(seconds) : absl::InfiniteDuration();
         },
         "The longest that each call may take, or 0 for no limit. By default 30, but imports, "
         "jobs and transfers go on unless the server is silent for 10 minutes")
      ->type_name("SECONDS")
      ->envname("TRACKD_TIMEOUT");
}

}  // namespace trackd
