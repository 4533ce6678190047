// The progress line that trackctl shows during an upload or a long job.
#pragma once

#include <string>

#include "client/trackctl/command.h"

namespace trackd {

// Shows on standard error how long work is going. On a terminal, each step replaces the one before.
class StatusLine {
 public:
  explicit StatusLine(const Invocation& call) : quiet_(call.json) {}
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { Clear(); }

  void Show(const std::string& step);

  // Shows "STEP: 40%AFTER". A log gets a line for each quarter, and a terminal one for each
  // percent.
  void Show(const std::string& step, double done, const std::string& after = "");

  // Call this before printing anything else.
  void Clear();

 private:
  bool quiet_;  // But for a terminal.
  bool is_open_ = false;
  std::string step_;
  int shown_ = 0;
};

}  // namespace trackd
