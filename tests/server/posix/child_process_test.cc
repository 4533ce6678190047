#include "server/posix/child_process.h"

#include <csignal>

#include "tests/support/checks.h"

namespace trackd {
namespace {

using End = ChildOutcome::End;

ChildOutcome Shell(const std::string& script, std::string_view input = "",
                   absl::Duration time = absl::Minutes(5), bool cancel = false) {
  return Must(RunChild({"/bin/sh", "-c", script}, input, {time, 8 << 20}, [&] { return cancel; }));
}

TEST(ChildProcess, PassesMoreThanAPipeHoldsBothWaysAtOnce) {
  const std::string input(5 << 20, 'x');
  const ChildOutcome outcome = Shell("cat; exit 3", input);
  EXPECT_EQ(outcome.end, End::kExited);
  EXPECT_EQ(outcome.code, 3);
  EXPECT_TRUE(outcome.output == input);
}

TEST(ChildProcess, ACrashAHangAFloodAndACancelEachEndIt) {
  const ChildOutcome crashed = Shell("kill -USR1 $$", std::string(5 << 20, 'x'));
  EXPECT_EQ(crashed.end, End::kSignalled);
  EXPECT_EQ(crashed.code, SIGUSR1);
  EXPECT_EQ(Shell("exec /bin/sleep 500", "", absl::Milliseconds(20)).end, End::kTimedOut);
  EXPECT_EQ(Shell("exec /bin/cat /dev/zero").end, End::kTooMuchOutput);
  EXPECT_EQ(Shell("exec /bin/sleep 500", "", absl::Minutes(5), true).end, End::kCancelled);
}

TEST(ChildProcess, DoesNotSeeTheServersEnvironment) {
  setenv("TRACKD_TEST_SECRET", "secret", 1);
  EXPECT_EQ(Shell("echo \"[$TRACKD_TEST_SECRET]\"").output, "[]\n");
}

}  // namespace
}  // namespace trackd
