#pragma once

#include "server/session/sessions.h"
#include "tests/server/store/backing.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/shapes.h"

namespace trackd {

// A real store whose commits can be failed or held up, and whose loads are counted.
class WatchedStore final : public Store {
 public:
  using Head = const SessionHead&;
  using Text = const std::string&;

  explicit WatchedStore(std::unique_ptr<Store> real) : real_(std::move(real)) {}

  absl::Status Append(Head head, const NewCommit& commit) override {
    RETURN_IF_ERROR(before_append());
    return real_->Append(head, commit);
  }
  absl::StatusOr<SessionHead> Load(Text name,
                                   absl::FunctionRef<absl::Status(const Parts&)> replay) override {
    return real_->Load(name, [&](const Parts& parts) {
      ++records_loaded;
      return replay(parts);
    });
  }

  absl::Status Create(Head head, const Snapshot& snapshot) override {
    return real_->Create(head, snapshot);
  }
  absl::Status Compact(Head head, const Snapshot& snapshot, const Retention& keep,
                       std::optional<absl::Time> since) override {
    return real_->Compact(head, snapshot, keep, since);
  }
  absl::Status Delete(Text name) override { return real_->Delete(name); }
  absl::StatusOr<std::vector<SessionHead>> List(Text after, size_t limit) override {
    return real_->List(after, limit);
  }
  absl::StatusOr<std::uint64_t> CountSessions() override { return real_->CountSessions(); }
  absl::StatusOr<std::string> GetMesh(Text hash) override { return real_->GetMesh(hash); }
  absl::StatusOr<std::optional<Receipt>> FindReceipt(Head head, Text author, Text id) override {
    return real_->FindReceipt(head, author, id);
  }
  absl::StatusOr<LoggedCommit> ReadCommit(Head head, std::uint64_t revision) override {
    return real_->ReadCommit(head, revision);
  }
  absl::Status ScanCommits(Head head, Text author,
                           absl::FunctionRef<bool(std::string_view)> visit) override {
    return real_->ScanCommits(head, author, visit);
  }
  absl::Status PutCheckpoint(Head head, const Checkpoint& checkpoint,
                             const Snapshot& snapshot) override {
    return real_->PutCheckpoint(head, checkpoint, snapshot);
  }
  absl::StatusOr<std::vector<Checkpoint>> ListCheckpoints(Head head) override {
    return real_->ListCheckpoints(head);
  }
  absl::StatusOr<Parts> ReadCheckpoint(Head head, std::uint64_t revision) override {
    return real_->ReadCheckpoint(head, revision);
  }
  absl::Status DeleteCheckpoint(Head head, Text name) override {
    return real_->DeleteCheckpoint(head, name);
  }
  absl::Status PutToken(const StoredToken& token) override { return real_->PutToken(token); }
  absl::StatusOr<std::vector<StoredToken>> ListTokens() override { return real_->ListTokens(); }
  absl::Status DeleteToken(Text id) override { return real_->DeleteToken(id); }
  absl::Status ConfirmToken(Text id) override { return real_->ConfirmToken(id); }
  absl::StatusOr<bool> WasRestored() override { return real_->WasRestored(); }
  absl::Status AllowNoTokens() override { return real_->AllowNoTokens(); }
  absl::StatusOr<std::optional<std::string>> Cancel(const RequestKey& request,
                                                    absl::Time now) override {
    return real_->Cancel(request, now);
  }
  absl::Status CheckNotCancelled(const RequestKey& request) override {
    return real_->CheckNotCancelled(request);
  }
  bool Full() const override { return real_->Full(); }
  void Maintain() override { real_->Maintain(); }
  absl::Status Backup(absl::FunctionRef<absl::Status(std::string_view)> sink) override {
    return real_->Backup(sink);
  }
  Sharing* sharing() override { return real_->sharing(); }

  std::function<absl::Status()> before_append = absl::OkStatus;
  std::atomic<int> records_loaded = 0;

 private:
  std::unique_ptr<Store> real_;
};

// Session "a" holds the square track, at revision 0.
class SessionsTest : public testing::TestWithParam<Engine> {
 protected:
  SessionsTest() { Must(sessions.Create("a", {SquareTrack()})); }

  // The response is the revision, as text.
  absl::StatusOr<std::string> Commit(Write write) {
    write.respond = [](const Outcome& outcome) {
      return std::to_string(outcome.view.head.revision);
    };
    return sessions.Commit("a", false, write);
  }

  absl::StatusOr<std::string> SetWidth(double width_m, const std::string& author = "ann",
                                       const std::string& gesture = "") {
    return Commit({.batch = {UpdateInterface{InterfaceId{1}, {.width_m = width_m}}},
                   .author = author,
                   .gesture = gesture});
  }
  double Width() { return Must(sessions.Read("a"))->layout().sections()[0].iface->width_m; }

  void LeaveIdle() {
    now += absl::Minutes(11);
    sessions.UnloadIdle(absl::Minutes(10));
    store.records_loaded = 0;
  }

  Backing backing{GetParam()};
  WatchedStore store{Must(backing.Open())};
  Metrics metrics;
  absl::Time now = absl::UnixEpoch();
  Sessions sessions{{store, metrics, [this] { return now; }}};
};

}  // namespace trackd
