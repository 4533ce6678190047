// A write that is cancelled or times out is reported as what the server really did with it.
#include <csignal>
#include <future>

#include "absl/time/clock.h"
#include "client/cpp/retry.h"
#include "core/formats/samples/sample_circuit.h"
#include "proto/codec/reasons.h"
#include "proto/codec/refusal.h"
#include "server/store/sqlite.h"
#include "tests/e2e/support/command_line.h"
#include "tests/e2e/support/flaky_proxy.h"
#include "tests/support/database/postgres_server.h"
#include "tests/support/eventually.h"
#include "tests/support/ribbons.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

class CancelledWrites : public CommandLine {
 protected:
  static std::string WithId(const std::string& id) { return "write { request_id: '" + id + "' }"; }

  static v1::EditTrackRequest Edit(const std::string& id) {
    return Make<v1::EditTrackRequest>("edits { create_interface { } } " + WithId(id));
  }

  static v1::ImportTrackRequest NewTrack(const std::string& session, const std::string& id) {
    auto request = Make<v1::ImportTrackRequest>("create_session: true " + WithId(id));
    request.set_session(session);
    request.add_files()->set_content("0,0,5,5\n50,0,5,5\n50,50,5,5\n0,50,5,5\n");
    return request;
  }

  static v1::CancelWriteResponse Cancel(const Client& at, const std::string& session,
                                        const std::string& id) {
    v1::CancelWriteRequest request;
    request.set_session(session);
    request.set_request_id(id);
    return Must(at.Call(request));
  }

  // 0 for a session that does not exist.
  std::uint64_t Revision(const std::string& session = "s") const {
    const auto listed = Call<v1::ListCommitsRequest>("session: '" + session + "'");
    return absl::IsNotFound(listed.status()) ? 0 : Must(listed).revision();
  }

  // Optimising it takes far longer than cancelling that.
  void ImportLongTrack() const {
    Random random(1);
    Import(ClosedTrack(WindingLoop(random, 20'000, 100'000)));
  }

  // Starts trackctl on a write whose answer stays on its way.
  std::unique_ptr<Process> StartHeld(const std::string& command) {
    link = std::make_unique<FlakyProxy>(server->grpc(), 0, 1);
    return Start("trackctl --server " + link->address() + " " + command,
                 {"--request-id", FlakyProxy::kHoldAnswers + std::to_string(++held_count)});
  }

  std::unique_ptr<FlakyProxy> link;
  int held_count = 0;
};

TEST_F(CancelledWrites, ACommitIsFoundInTheHistoryOnceItsResponseHasExpired) {
  Must(client->Call(NewTrack("s", "old")));
  Must(client->Call(Edit("later")));
  server.reset();
  Must(Must(Sqlite::Open(folder / "data/trackd.db"))->Script("DELETE FROM receipts"));
  Restart();
  const v1::CancelWriteResponse found = Cancel(*client, "s", "old");
  EXPECT_TRUE(found.committed());
  EXPECT_EQ(found.revision(), 1U);
  EXPECT_FALSE(Cancel(*client, "s", "other").committed());
  EXPECT_TRUE(Has(Run("trackctl cancel mistyped old"), "there is no session mistyped"));
}

TEST_F(CancelledWrites, ACancelledIdNeverCommitsEvenAfterARestartAndCreatesNoSession) {
  EXPECT_FALSE(Cancel(*client, "s", "a").committed());
  Restart();
  EXPECT_TRUE(FailsWith(client->Call(NewTrack("s", "a")), reason::kWriteCancelled));
  EXPECT_TRUE(FailsWith(Call<v1::GetSessionRequest>(), reason::kUnknownSession));

  const v1::ImportTrackResponse made = Must(client->Call(NewTrack("s", "b")));
  EXPECT_TRUE(FailsWith(client->Call(Edit("a")), reason::kWriteCancelled));
  const v1::CancelWriteResponse late = Cancel(*client, "s", "b");
  EXPECT_TRUE(late.committed());
  EXPECT_EQ(late.revision(), 1U);
  EXPECT_EQ(late.epoch(), made.epoch());
  EXPECT_EQ(late.response(), made.SerializeAsString());
  EXPECT_EQ(Must(client->Call(NewTrack("s", "b"))).revision(), 1U);
}

TEST_F(CancelledWrites, BindsNoOtherAuthorOrSessionAndChecksItsInput) {
  Cancel(*client, "s", "a");
  Must(client->Call(NewTrack("other", "a")));
  Must(Client({.address = server->grpc(), .author = "ann"}).Call(NewTrack("s", "a")));
  EXPECT_TRUE(FailsWith(Call<v1::CancelWriteRequest>(), reason::kInvalidValue, "request_id"));
  EXPECT_TRUE(FailsWith(Call<v1::CancelWriteRequest>("session: 'a b' request_id: 'a'"),
                        reason::kInvalidValue, "session"));
}

TEST_F(CancelledWrites, TheAnswerIsFinalWhenAnotherReplicaRacesToCommit) {
  const PostgresServer database;
  Restart({"--store", database.Url()});
  const ServerProcess second(folder / "second", {"--store", database.Url()});
  const Client other({second.grpc()});
  Must(client->Call(NewTrack("s", "first")));
  // The delay follows the moment of the commit, so that most rounds are close.
  std::array<absl::Duration, 2> delays = {};
  std::array<int, 2> outcomes = {};
  for (int round = 0; round < 80; ++round) {
    const bool creates = round % 2 == 0;
    const std::string id = std::to_string(round);
    const std::string session = creates ? "new" + id : "s";
    const std::uint64_t before = Revision(session);
    auto write = std::async(std::launch::async, [&] {
      absl::SleepFor(-delays[round % 2]);
      return creates ? client->Call(NewTrack(session, id)).status()
                     : client->Call(Edit(id)).status();
    });
    absl::SleepFor(delays[round % 2]);
    const bool committed = Cancel(other, session, id).committed();
    const absl::Status written = write.get();
    ASSERT_TRUE(committed ? written.ok() : FailsWith(written, reason::kWriteCancelled)) << written;
    ASSERT_EQ(Revision(session), before + (committed ? 1 : 0));
    delays[round % 2] += absl::Microseconds(committed ? -500 : 500);
    ++outcomes[committed ? 1 : 0];
  }
  EXPECT_GT(std::min(outcomes[0], outcomes[1]), 0);
}

TEST_F(CancelledWrites, AJobThatIsCancelledInTimeSaysSoAndStaysCancelled) {
  ImportLongTrack();
  const auto request = Make<v1::OptimizeLineRequest>(WithId("job"));
  Canceller canceller;
  const absl::Status status = client->Call(
      request, [&](const v1::OptimizeLineResponse&) { canceller.Cancel(); }, &canceller);
  EXPECT_TRUE(absl::IsCancelled(status));
  EXPECT_TRUE(FailsWith(status, {status.code(), "WRITE_CANCELLED"}, "nothing was changed"));
  EXPECT_TRUE(IsRefusal(status));
  EXPECT_FALSE(MayHaveCommitted(status));
  EXPECT_TRUE(FailsWith(client->Call(request, [](const v1::OptimizeLineResponse&) { FAIL(); }),
                        reason::kWriteCancelled));

  // One with no id of its own.
  const absl::Status late = client->WithTimeout(absl::Milliseconds(50))
                                .Call(Make<v1::OptimizeLineRequest>(""), [](const auto&) {});
  EXPECT_TRUE(FailsWith(late, {absl::StatusCode::kDeadlineExceeded, "WRITE_CANCELLED"}));
  EXPECT_EQ(Revision(), 1U);
}

TEST_F(CancelledWrites, ACallThatIsCancelledTooLateSucceedsWithItsResult) {
  Import(SquareTrack());
  const FlakyProxy slow(server->grpc(), 0, 1);
  const Client far({slow.address()});
  const auto cancel_at = [&](std::uint64_t revision, Canceller& canceller) {
    return std::jthread([&, revision] {
      EXPECT_TRUE(Eventually([&] { return Revision() == revision; }));
      canceller.Cancel();
    });
  };
  Canceller of_job;
  v1::OptimizeLineResponse last;
  const std::jthread first = cancel_at(2, of_job);
  Must(far.Call(
      Make<v1::OptimizeLineRequest>(WithId(FlakyProxy::kHoldAnswers)),
      [&](const v1::OptimizeLineResponse& message) { last = message; }, &of_job));
  EXPECT_EQ(last.progress().stage(), v1::JobProgress::STAGE_DONE);
  EXPECT_EQ(last.revision(), 2U);
  EXPECT_GT(last.lap_time_s(), 0);

  Canceller of_edit;
  const std::jthread second = cancel_at(3, of_edit);
  const auto edited = far.Call(Edit(FlakyProxy::kHoldAnswers + std::string("2")), &of_edit);
  EXPECT_EQ(Must(edited).results_size(), 1);
}

TEST_F(CancelledWrites, AServerThatIsNotThereLeavesNoDoubt) {
  const Client nobody({server->grpc()});
  server->process().Signal(SIGKILL);
  server->process().Wait();
  for (const absl::Status& status :
       {nobody.Call(Edit("")).status(), nobody.Call(Make<v1::DeleteSessionRequest>("")).status(),
        CallPatiently(nobody, Edit("a"), absl::Milliseconds(50)).status()}) {
    EXPECT_TRUE(absl::IsUnavailable(status)) << status;
    EXPECT_FALSE(MayHaveCommitted(status)) << status;
  }
}

TEST_F(CancelledWrites, CtrlCThatComesTooLateGivesEachCommandsResult) {
  folder.Put("road.obj", MakeSampleCircuit().obj);
  folder.Put("square.csv", NewTrack("", "").files(0).content());
  std::uint64_t revision = 0;
  for (const char* command :
       {"mesh add s @road.obj --layer road=road_*", "trace s --layers road", "import s @square.csv",
        "optimize s", "session set s --spacing 9", "undo s"}) {
    SCOPED_TRACE(command);
    const std::unique_ptr<Process> process = StartHeld(command);
    ++revision;
    ASSERT_TRUE(Eventually([&] { return Revision() == revision; })) << process->Errors();
    process->Signal(SIGINT);
    EXPECT_EQ(process->Wait(), 0);
    EXPECT_TRUE(Has(process->Errors(), "too late to cancel"));
    EXPECT_TRUE(Has(process->Output(), fmt::format("revision {}: ", revision)));
  }
}

TEST_F(CancelledWrites, CtrlCOrATimeoutThatComesInTimeSaysThatNothingChanged) {
  ImportLongTrack();
  for (const int signal : {SIGINT, SIGTERM}) {
    const std::unique_ptr<Process> process = StartHeld("optimize s");
    ASSERT_TRUE(Eventually([&] { return link->holds_answers(); }));
    process->Signal(signal);
    EXPECT_EQ(process->Wait(), 128 + signal);
    EXPECT_TRUE(Has(process->Errors(), "cancelled; nothing was changed"));
  }
  ExpectFailure("trackctl --timeout 0.1 optimize s", "in 100ms; nothing was changed");
  EXPECT_EQ(Revision(), 1U);
}

TEST_F(CancelledWrites, ATimeoutThatComesTooLateGivesTheResult) {
  Import(SquareTrack());
  const std::unique_ptr<Process> process = StartHeld("--timeout 1 interface set s 1 --width 9");
  EXPECT_EQ(process->Wait(), 0) << process->Errors();
  EXPECT_TRUE(Has(process->Output(), "revision 2: "));
}

TEST_F(CancelledWrites, WhenTheServerCannotBeAskedTrackctlSaysHowToFindOutLater) {
  Import(SquareTrack());
  const std::unique_ptr<Process> process = StartHeld("interface set s 1 --width 9");
  ASSERT_TRUE(Eventually([&] { return Revision() == 2; }));
  Restart();
  EXPECT_EQ(process->Wait(), 4);
  EXPECT_TRUE(Has(process->Errors(), "may have been committed"));
  EXPECT_TRUE(Has(process->Errors(), "`trackctl cancel s hold-the-answers1`"));
  EXPECT_EQ(Run("trackctl cancel s hold-the-answers1"), "it was committed, as revision 2\n");
  EXPECT_EQ(Ctl("cancel s another").at("committed"), false);
}

}  // namespace
}  // namespace trackd
