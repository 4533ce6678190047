// A store that has no room left, on a real file system of a few megabytes.
#include <httplib.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "proto/codec/reasons.h"
#include "tests/e2e/support/operated.h"
#include "tests/support/database/postgres_server.h"
#include "tests/support/eventually.h"

namespace trackd {
namespace {

// A tmpfs in namespaces of its own, which go with this object.
class SmallDisk {
 public:
  // Root can make it `for_nobody`, as whom the tests' PostgreSQL runs.
  explicit SmallDisk(int megabytes, bool for_nobody = false) {
    std::filesystem::permissions(mount_point_.path(), std::filesystem::perms::all);
    Words command = {"/usr/bin/unshare",
                     "--user",
                     "--map-root-user",
                     "--mount",
                     "/bin/sh",
                     "-c",
                     fmt::format("mount -t tmpfs -o size={}m none {} && echo mounted >&2 && exec "
                                 "sleep 900",
                                 megabytes, inside())};
    if (for_nobody && geteuid() == 0) {
      command.insert(command.begin(), {"/usr/bin/setpriv", "--reuid=65534", "--regid=65534",
                                       "--clear-groups", "--pdeathsig=KILL"});
    }
    holder_ = std::make_unique<Process>(command, Words{"PATH=/usr/bin:/bin"});
    try {
      holder_->AwaitError("mounted");
    } catch (const std::runtime_error& error) {
      why_not_ = error.what();
    }
  }

  const std::string& why_not() const { return why_not_; }  // Empty if the system allows it.

  // Its path for a program that Enter() starts, and for any other.
  std::string inside() const { return mount_point_.path(); }
  std::string outside() const { return fmt::format("/proc/{}/root{}", holder_->pid(), inside()); }

  std::unique_ptr<Process> Enter(Words command) const {
    command[0] = std::filesystem::canonical("/proc/self/exe").parent_path() / "../bin" / command[0];
    command.insert(command.begin(), {"/usr/bin/nsenter", "--target", std::to_string(holder_->pid()),
                                     "--user", "--mount", "--preserve-credentials"});
    return std::make_unique<Process>(command);
  }

  // As another program would, to the last byte.
  void Fill() const {
    std::ofstream file(outside() + "/other", std::ios::app);
    while (file << std::string(4096, 'x') << std::flush) {
    }
  }

 private:
  ScratchFolder mount_point_;
  std::unique_ptr<Process> holder_;
  std::string why_not_;
};

class FullStore : public Operated {
 protected:
  void Attach(std::unique_ptr<Process> process) {
    trackd = std::move(process);
    const Json listening = Json::parse(trackd->AwaitError("\"listening\""));
    grpc = listening.at("grpc");
    http = listening.at("http");
    client = std::make_unique<Client>(ClientOptions{grpc});
  }

  // It kills the last one, if that is running.
  void ServeOn(const SmallDisk& disk) {
    trackd.reset();
    Attach(disk.Enter({"trackd", "--data", disk.inside() + "/data", "--listen", "127.0.0.1:0",
                       "--http", "127.0.0.1:0"}));
  }
  void ServeWith(const Words& flags) {
    Attach(Start("trackd --data @full --listen 127.0.0.1:0 --http 127.0.0.1:0", flags));
  }

  // Writes 50 KB over what the last such edit wrote, so that only the history grows.
  absl::Status Overwrite(const std::string& session) {
    std::string attributes;
    for (int key = 0; key < 50; ++key)
      attributes += fmt::format("attributes {{ key: '{}' value: '{:>1000}' }} ", key, ++edits);
    return Edit(fmt::format("session: '{}' edits {{ update_interface {{ interface {{ id: 1 }} "
                            "fields {{ {} }} }} }}",
                            session, attributes))
        .status();
  }

  void Create(const std::string& session, int overwrites) {
    Must(Call<v1::CreateSessionRequest>("session: '" + session + "'"));
    Must(Edit("session: '" + session + "' edits { create_interface { } }"));
    for (int i = 0; i < overwrites; ++i) Must(Overwrite(session));
  }

  void EditUntilFull(const std::string& session) {
    absl::Status status;
    for (int i = 0; i < 2000 && status.ok(); ++i) status = Overwrite(session);
    EXPECT_TRUE(FailsWith(status, reason::kStoreFull));
  }

  void ExpectReported(bool full) {
    // It exits with 0 either way, or a probe would take the server away from its operator.
    EXPECT_EQ(Ctl("health --server " + grpc).at("status"), full ? "store_full" : "serving");
    EXPECT_EQ(Start("trackctl health --writable --server " + grpc)->Wait(), full ? 1 : 0);
    const httplib::Result page = httplib::Client("http://" + http).Get("/metrics");
    ASSERT_TRUE(page);
    EXPECT_TRUE(Has(page->body, fmt::format("\ntrackd_store_full {:d}\n", full)));
  }

  // With sessions "s" and "spare", each of which fills the store in turn.
  void ExpectTrimAndDeleteMakeRoom() {
    Create("spare", 0);
    Create("s", 0);
    ExpectReported(false);
    EditUntilFull("s");
    ExpectReported(true);
    const std::string before = Export();
    Must(Call<v1::TrimHistoryRequest>());
    ExpectReported(false);
    EXPECT_TRUE(Export() == before);

    EditUntilFull("spare");
    ExpectReported(true);
    Must(Call<v1::DeleteSessionRequest>("session: 'spare'"));
    ExpectReported(false);
    for (int i = 0; i < 10; ++i) Must(Overwrite("s"));
  }

  std::unique_ptr<Process> trackd;
  std::string grpc;
  std::string http;
  int edits = 0;
};

TEST_F(FullStore, OnADiskThatItHasFilledTrimAndDeleteMakeRoomForEditsAndUploads) {
  const SmallDisk disk(16);
  if (!disk.why_not().empty()) GTEST_SKIP() << disk.why_not();
  ServeOn(disk);
  ExpectTrimAndDeleteMakeRoom();
  Must(Upload(*client, "s", std::string(8 << 20, 'u')));
}

TEST_F(FullStore, OnADiskThatAnotherProgramFillsTheyWorkAfterAnyRestart) {
  const SmallDisk disk(24);
  if (!disk.why_not().empty()) GTEST_SKIP() << disk.why_not();
  ServeOn(disk);
  for (const char* session : {"s", "first", "second"}) Create(session, 40);
  const std::string before = Export();

  disk.Fill();
  trackd->AwaitError("store_full");  // No edit has failed yet.
  ExpectReported(true);
  ServeOn(disk);
  disk.Fill();
  Must(Call<v1::DeleteSessionRequest>("session: 'first'"));
  ExpectReported(false);

  client.reset();  // Or the server would give its connection some seconds to close.
  trackd->Signal(SIGTERM);
  EXPECT_EQ(trackd->Wait(), 0);
  disk.Fill();
  ServeOn(disk);
  ExpectReported(true);
  EXPECT_TRUE(FailsWith(Overwrite("s"), reason::kStoreFull, "delete sessions"));
  Must(Call<v1::TrimHistoryRequest>());
  EXPECT_TRUE(Export() == before);

  disk.Fill();
  EditUntilFull("second");
  std::filesystem::remove(disk.outside() + "/other");
  EXPECT_TRUE(Eventually([&] { return Ctl("health --server " + grpc).at("status") == "serving"; }));
  ServeOn(disk);
  EXPECT_TRUE(Export() == before);
  Must(Overwrite("s"));
}

TEST_F(FullStore, ADeletionMakesRoomAtOnceEvenIfTheServerHasYetToNoticeTheFullDisk) {
  const SmallDisk disk(16);
  if (!disk.why_not().empty()) GTEST_SKIP() << disk.why_not();
  ServeOn(disk);
  Create("s", 0);
  Create("spare", 40);  // 4 MB, with the inverses.
  disk.Fill();
  Must(Call<v1::DeleteSessionRequest>("session: 'spare'"));
  Must(Upload(*client, "s", std::string(3 << 20, 'u')));
}

TEST_F(FullStore, ASessionWhoseSnapshotIsLargerThanTheReserveIsTrimmedAndLoadsWhole) {
  const SmallDisk disk(16);  // Its reserve is 2 MB.
  if (!disk.why_not().empty()) GTEST_SKIP() << disk.why_not();
  ServeOn(disk);
  Create("s", 0);
  std::string edit = "edits { create_interface { spacing_m: 1 fields { ";
  for (int key = 0; key < 100; ++key)
    edit += fmt::format("attributes {{ key: '{}' value: '{:>1000}' }} ", key, key);
  edit += "} } }";
  while (Edit(edit).ok()) {
  }
  disk.Fill();
  const std::string before = Export();
  Must(Call<v1::TrimHistoryRequest>());
  EXPECT_TRUE(Must(Call<v1::ListCommitsRequest>()).commits().empty());
  ServeOn(disk);
  EXPECT_TRUE(Export() == before);
  Must(Call<v1::DeleteSessionRequest>());
  Create("s", 10);
}

TEST_F(FullStore, OnTheDatabasesFullDiskTrimAndDeleteMakeRoom) {
  const SmallDisk disk(14, /*for_nobody=*/true);
  if (!disk.why_not().empty()) GTEST_SKIP() << disk.why_not();
  const PostgresServer database;
  database.Ask("CREATE TABLESPACE small LOCATION '" + disk.outside() + "'");
  database.Ask("ALTER DATABASE postgres SET default_tablespace = small");
  ServeWith({"--store", database.Url()});
  ExpectTrimAndDeleteMakeRoom();
}

TEST_F(FullStore, AtItsLimitInSqliteTrimAndDeleteMakeRoom) {
  ServeWith({"--max-store-mb", "4"});
  ExpectTrimAndDeleteMakeRoom();
}

TEST_F(FullStore, AtItsLimitInPostgresTrimAndDeleteMakeRoom) {
  const PostgresServer database;
  ServeWith({"--max-store-mb", "4", "--store", database.Url()});
  ExpectTrimAndDeleteMakeRoom();
}

}  // namespace
}  // namespace trackd
