// No call waits for ever on a frozen server, and none that is merely quiet is cut short.
#include <sys/wait.h>

#include <csignal>

#include "absl/time/clock.h"
#include "client/cpp/replica.h"
#include "client/cpp/retry.h"
#include "tests/e2e/support/command_line.h"
#include "tests/support/eventually.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

class Timeouts : public CommandLine {
 protected:
  static constexpr absl::Duration kShort = absl::Milliseconds(100);

  Timeouts() { Import(SquareTrack()); }

  void Freeze() {
    server->process().Signal(SIGSTOP);
    // Its threads can still answer after the signal is sent.
    waitpid(server->process().pid(), nullptr, WUNTRACED);
  }

  static testing::AssertionResult TimedOut(const absl::Status& status) {
    if (absl::IsDeadlineExceeded(status)) return Has(MessageOf(status), "has not answered in");
    return testing::AssertionFailure() << status;
  }
};

TEST_F(Timeouts, EachKindOfCallGivesUpOnAFrozenServer) {
  const Client hasty = client->WithTimeout(kShort);
  const auto batch = Make<v1::DriveRequest>("cars { positions: [0, 0, 0] }");
  v1::DriveResponse answers;
  const std::unique_ptr<DriveStream> open = client->WithTimeout(absl::Seconds(1)).OpenDrive();
  Must(open->Ask(batch, answers));
  Freeze();

  EXPECT_TRUE(TimedOut(hasty.Call(Make<v1::GetSpeedRequest>("")).status()));
  EXPECT_TRUE(TimedOut(FetchTrack(hasty, "s").status()));
  EXPECT_TRUE(TimedOut(hasty.Call(Make<v1::WatchRequest>(""), [](const auto&) {})));
  EXPECT_TRUE(TimedOut(hasty.OpenDrive()->Ask(batch, answers)));
  EXPECT_TRUE(TimedOut(open->Ask(batch, answers)));
  EXPECT_TRUE(TimedOut(CallPatiently(hasty, Make<v1::GetGridRequest>(""), kShort).status()));
  const absl::Status deletion = hasty.Call(Make<v1::DeleteSessionRequest>("")).status();
  EXPECT_TRUE(TimedOut(deletion));
  EXPECT_TRUE(MayHaveCommitted(deletion));
}

TEST_F(Timeouts, BothProgramsTakeAFlagOrAVariable) {
  Freeze();
  ExpectFailure("trackctl --timeout 0.1 speed s --at=0,0,0", "has not answered in 100ms");
  ExpectFailure("trackctl --timeout 0.1 undo s", "in 100ms; nothing was changed");
  ExpectFailure("trackbot --timeout 0.1 s", "has not answered in 100ms");
  Process by_variable({"trackctl", "show", "s"},
                      {"TRACKD_SERVER=" + server->grpc(), "TRACKD_TIMEOUT=0.2"});
  EXPECT_EQ(by_variable.Wait(), 1);
  EXPECT_TRUE(Has(by_variable.Errors(), "has not answered in 200ms"));
  for (const char* bad : {"-1", "nan", "soon"})
    ExpectFailure(fmt::format("trackctl --timeout={} show s", bad), "--timeout");

  server->process().Signal(SIGCONT);
  EXPECT_EQ(Ctl("--timeout 0 show s").at("revision"), 1);
}

TEST_F(Timeouts, AQuietWatchAndAPausedDriveStreamOutlastTheTimeout) {
  constexpr absl::Duration kTimeout = absl::Milliseconds(700);
  const Client hasty = client->WithTimeout(kTimeout);
  std::atomic<int> losses = 0;
  const Replica replica(hasty, "s", {.connection = [&](const absl::Status& status) {
                          losses += status.ok() ? 0 : 1;
                        }});
  const auto batch = Make<v1::DriveRequest>("cars { positions: [0, 0, 0] }");
  v1::DriveResponse answers;
  const std::unique_ptr<DriveStream> drive = hasty.OpenDrive();
  Must(drive->Ask(batch, answers));
  Must(replica.Await(1, absl::Minutes(1)));

  absl::SleepFor(1.5 * kTimeout);
  Must(Edit("edits { create_interface { } }"));
  Must(replica.Await(2, absl::Minutes(1)));
  EXPECT_EQ(losses, 0);
  Must(drive->Ask(batch, answers));
}

TEST_F(Timeouts, AReplicaKeepsTryingUntilTheServerThaws) {
  Freeze();
  const Client hasty = client->WithTimeout(absl::Milliseconds(300));
  const Replica replica(hasty, "s");
  EXPECT_TRUE(Has(MessageOf(replica.Await(1, absl::Milliseconds(500)).status()), "not reached"));
  server->process().Signal(SIGCONT);
  Must(replica.Await(1, absl::Minutes(1)));
}

}  // namespace
}  // namespace trackd
