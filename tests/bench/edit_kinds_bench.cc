#include "tests/bench/edit_kinds_bench.h"

#include "client/cpp/messages.h"
#include "client/cpp/transfers.h"
#include "core/formats/track_file.h"
#include "proto/codec/model_codec.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"
#include "trackd/v1/session_service.pb.h"

namespace trackd {
namespace {

constexpr size_t kEditsOfKind = 20;  // In a round.

// Edits a loop with sidings, on which some drivers are in use. Each round returns how many of its
// edits the query that came next saw.
class SidingsEditor {
 public:
  SidingsEditor(const Client& client, std::string session, size_t count, size_t sidings,
                std::vector<v1::Driver> drivers)
      : client_(client),
        session_(std::move(session)),
        points_(WindingLoop(random_, count, 5.0 * static_cast<double>(count))),
        switched_(sidings),
        drivers_(std::move(drivers)) {
    Track track = ClosedTrack(points_);
    for (size_t siding = 0; siding < sidings; ++siding) {
      const size_t at = siding * (count / sidings);
      const Vec3 aside = track.interfaces().Find(InterfaceId{at + 2})->iface.right();
      AddPath(track, {.from = InterfaceId{at + 1}, .rejoin = InterfaceId{(at + 3) % count + 1}},
              {points_[at + 1] + aside, points_[at + 2] + aside});
    }
    v1::ImportTrackRequest request;
    request.set_session(session_);
    request.set_create_session(true);
    request.add_files()->set_upload_id(
        Must(Upload(client, session_, Must(ExportTrack({track}, {})).bytes)));
    Must(client.Call(request));
    for (const v1::Driver& driver : drivers_) Ask(driver);
  }

  double Move() {
    return Round([&](v1::Edit& edit) {
      const size_t index = random_.Below(points_.size());
      v1::UpdateInterface* update = edit.mutable_update_interface();
      update->mutable_interface()->set_id(index + 1);
      Encode(points_[index] + Horizontal(random_.Within(0.2)),
             update->mutable_fields()->mutable_position());
    });
  }

  double Insert() {
    return Round([&](v1::Edit& edit) {
      edit.mutable_create_interface()->mutable_after_interface()->set_id(
          1 + random_.Below(points_.size()));
    });
  }

  // Takes out what Insert() has put in.
  double Delete() {
    return Round([&](v1::Edit& edit) {
      edit.mutable_delete_interface()->mutable_interface()->set_id(inserted_.at(deleted_++));
    });
  }

  double Throw() {
    return Round([&](v1::Edit& edit) {
      const size_t siding = random_.Below(switched_.size());
      switched_[siding].flip();
      edit.mutable_update_path()->mutable_path()->set_id(siding + 2);
      edit.mutable_update_path()->mutable_fields()->set_from_switched(switched_[siding]);
    });
  }

 private:
  // Returns the revision that answered.
  std::uint64_t Ask(const v1::Driver& driver) {
    v1::QueryCarsRequest query;
    query.set_session(session_);
    *query.mutable_cars()->add_drivers() = driver;
    for (const double value : {points_[0].x, points_[0].y, points_[0].z})
      query.mutable_cars()->add_positions(value);
    const v1::QueryCarsResponse response = Must(client_.Call(query));
    return response.cars().errors().empty() ? response.revision() : 0;
  }

  // The drivers take turns to ask, which is often enough for all to stay in use.
  double Round(const std::function<void(v1::Edit&)>& fill) {
    double seen = 0;
    for (size_t i = 0; i < kEditsOfKind; ++i) {
      v1::EditTrackRequest request;
      request.set_session(session_);
      request.mutable_write()->set_request_id(fmt::format("{:032x}", random_.Below(~size_t{0})));
      fill(*request.add_edits());
      const v1::EditTrackResponse response = Must(client_.Call(request));
      if (request.edits(0).has_create_interface())
        inserted_.push_back(response.results(0).interface_id());
      seen += Ask(drivers_[asked_++ % drivers_.size()]) == response.revision() ? 1 : 0;
    }
    return seen;
  }

  const Client& client_;
  Random random_{1};
  std::string session_;
  std::vector<Vec3> points_;
  std::vector<bool> switched_;
  std::vector<v1::Driver> drivers_;
  std::vector<std::uint64_t> inserted_;
  size_t deleted_ = 0;
  size_t asked_ = 0;
};

// With skills spread evenly from `least` to 1, on one race line after another.
std::vector<v1::Driver> DriversOfSkills(int count, double least, int lines) {
  std::vector<v1::Driver> drivers(count);
  for (int i = 0; i < count; ++i) {
    drivers[i].set_skill(std::lerp(least, 1.0, static_cast<double>(i) / count));
    drivers[i].set_line(i % lines);
  }
  return drivers;
}

void CompareWithMoves(Report& report, const Client& client, size_t count, size_t sidings,
                      int drivers) {
  const std::string session = fmt::format("kinds-{}-{}-{}", count, sidings, drivers);
  SidingsEditor editor(client, session, count, sidings, DriversOfSkills(drivers, 0.8, 3));
  for (const auto& [name, round] :
       {std::pair("Insert", &SidingsEditor::Insert), std::pair("Delete", &SidingsEditor::Delete),
        std::pair("Switch", &SidingsEditor::Throw)}) {
    report.Compare(fmt::format("{}: {} interfaces, {} branches, {} drivers", name,
                               count + 2 * sidings, sidings, drivers),
                   kEditsOfKind, 1.0 / 3, std::bind_front(round, &editor),
                   [&] { return editor.Move(); });
  }
  v1::DeleteSessionRequest request;
  request.set_session(session);
  Must(client.Call(request));
}

}  // namespace

void CompareKindsOfEdit(Report& report, const Client& client) {
  Report::Heading("Other edits, until a query sees them", "a move");
  CompareWithMoves(report, client, 2000, 10, 1);
  CompareWithMoves(report, client, 2000, 10, 64);
  CompareWithMoves(report, client, 100'000, 10, 1);
  CompareWithMoves(report, client, 100'000, 10, 64);
  CompareWithMoves(report, client, 60'000, 19'000, 1);

  Report::Heading("A move with 256 skills from 0.7 to 1 in use", "one skill");
  for (const size_t count : {2000, 100'000}) {
    SidingsEditor many(client, fmt::format("many-{}", count), count, 1,
                       DriversOfSkills(256, 0.7, 1));
    SidingsEditor one(client, fmt::format("one-{}", count), count, 1, DriversOfSkills(1, 1, 1));
    report.Compare(
        fmt::format("{} interfaces", count), kEditsOfKind, 1 / 1.5, [&] { return many.Move(); },
        [&] { return one.Move(); });
  }
}

}  // namespace trackd
