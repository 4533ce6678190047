#include "client/trackctl/status_line.h"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

namespace trackd {

void StatusLine::Show(const std::string& step) {
  if (isatty(STDERR_FILENO) != 0) {
    fmt::print(stderr, "\r\x1b[K{}", step);
    is_open_ = true;
  } else if (!quiet_) {
    fmt::print(stderr, "{}\n", step);
  }
}

void StatusLine::Show(const std::string& step, double done, const std::string& after) {
  if (std::exchange(step_, step) != step) shown_ = 0;
  const int stride = isatty(STDERR_FILENO) != 0 ? 1 : 25;
  const int percent = static_cast<int>(done * 100);
  if (percent / stride == shown_ / stride) return;
  shown_ = percent;
  Show(fmt::format("{}: {}%{}", step, percent, after));
}

void StatusLine::Clear() {
  if (std::exchange(is_open_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace trackd
