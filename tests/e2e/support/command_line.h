// The fixture of tests that run trackctl and trackbot.
#pragma once

#include <nlohmann/json.hpp>

#include "absl/strings/str_split.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "tests/e2e/support/served.h"

namespace trackd {

using Json = nlohmann::json;

class CommandLine : public Served {
 protected:
  // `line` is split at spaces, and @ stands for the scratch folder.
  std::unique_ptr<Process> Start(const std::string& line, const Words& more = {}) {
    Words words;
    for (const absl::string_view part : absl::StrSplit(line, ' ')) {
      const std::string_view word = ToStd(part);
      words.emplace_back(word.starts_with('@') ? folder / word.substr(1) : word);
    }
    words.insert(words.end(), more.begin(), more.end());
    return std::make_unique<Process>(words, Words{"TRACKD_SERVER=" + server->grpc()});
  }

  std::string Run(const std::string& line, const Words& more = {}) {
    const std::unique_ptr<Process> process = Start(line, more);
    if (process->Wait() != 0) throw std::runtime_error(line + ": " + process->Errors());
    return process->Output();
  }

  Json Ctl(const std::string& line, const Words& more = {}) {
    return Json::parse(Run("trackctl --json " + line, more));
  }

  void ExpectFailure(const std::string& line, std::string_view words) {
    const std::unique_ptr<Process> process = Start(line);
    const int status = process->Wait();
    EXPECT_TRUE(status > 0 && status < 128) << line << " gave " << status;
    EXPECT_TRUE(Has(process->Errors(), words)) << line;
    EXPECT_EQ(process->Output(), "") << line;
  }
};

}  // namespace trackd
