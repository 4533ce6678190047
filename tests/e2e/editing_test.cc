#include "proto/codec/reasons.h"
#include "tests/e2e/support/served.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

using Editing = Served;

TEST_F(Editing, ATrackIsBuiltInOneBatchAndQueriesSeeItAtOnce) {
  Must(AddMesh({{"ground.obj", PlaneObj(2)}}));
  const auto made = Must(Edit(R"(
    edits { create_interface { temp_id: "a" fields { position { y: 30 } width_m: 8 } } }
    edits { add_node { interface { temp_id: "a" } fields { t: 0.25 } } }
    edits { create_interface { temp_id: "c" spacing_m: 90 } }
    edits { create_interface { temp_id: "b" before_interface { temp_id: "c" } } }
    edits { update_node { interface { temp_id: "c" } fields { max_speed_mps: 5 } } }
    edits { create_interface { spacing_m: 60 } })"));
  EXPECT_EQ(made.revision(), 2U);
  EXPECT_EQ(made.results(5).missed_interface_ids(0), 4U);

  const auto b = Must(Call<v1::GetInterfaceRequest>("interface_id: 3 min_revision: 2"));
  EXPECT_EQ(b.previous_id(), 1U);
  EXPECT_EQ(b.next_id(), 2U);
  EXPECT_NEAR(b.interface().station_m(), 45, 1e-6);
  EXPECT_TRUE(Near(Decode(b.interface().right_wall()), {4, 2, 45}, 1e-5));
  const auto node = Must(Call<v1::GetNodeRequest>("interface_id: 3 line: 4 matching: true"));
  EXPECT_TRUE(Near(Decode(node.node().position()), {-2, 2, 45}, 1e-5));
  EXPECT_TRUE(FailsWith(Call<v1::GetNodeRequest>("interface_id: 3 line: 4"), reason::kUnknownNode));

  const auto speed = Must(Call<v1::GetSpeedRequest>("position { y: 2 z: 80 } look_ahead_m: 5"));
  EXPECT_EQ(speed.revision(), 2U);
  EXPECT_EQ(speed.epoch(), made.epoch());
  EXPECT_EQ(speed.nearest_interface_id(), 2U);
  EXPECT_EQ(speed.node_max_speed_mps(), 5);
  EXPECT_EQ(speed.target_speed_mps(), 5);
  EXPECT_TRUE(Near(Decode(speed.aim_point()), {-2, 2, 85}, 1e-5));

  Must(Edit(R"(edits { update_node { interface { id: 2 } mask { paths: "max_speed_mps" } } }
               edits { delete_node { interface { id: 3 } } } edits { set_track_pose { pose { position { x: 500 } } } })"));
  EXPECT_GT(Must(Call<v1::GetSpeedRequest>("position { x: 500 y: 2 z: 120 }")).target_speed_mps(),
            50);
  const auto bare = Must(Call<v1::GetNodeRequest>("interface_id: 3 matching: true"));
  EXPECT_FALSE(bare.has_node());
  EXPECT_TRUE(Near(Decode(bare.position()), {500, 2, 45}, 1e-5));
}

TEST_F(Editing, BadInputGetsAClearErrorAndTheSessionIsUnchanged) {
  Restart({"--max-batch", "6"});
  Import(SquareTrack());
  Must(AddMesh({{"ground.obj", PlaneObj(0)}}));
  const std::string before = Export();
  const std::string good = "edits { delete_interface { interface { id: 4 } } } ";
  const auto bad_fields = [&](const std::string& fields, std::string_view words) {
    EXPECT_TRUE(FailsWith(
        Edit(good + "edits { update_interface { interface { id: 1 } fields { " + fields + " } } }"),
        reason::kInvalidValue, words));
  };
  bad_fields("position { x: nan }", "edits[1]: interface 1: position is (nan, 0, 0)");
  bad_fields("position { y: -inf }", "position");
  bad_fields("position { z: 1e19 }", "within 1000000 m");
  bad_fields("rotation { }", "non-zero quaternion");
  bad_fields("width_m: -2", "width_m is -2");
  const std::string add_node = "edits { add_node { interface { id: 1 } } } ";
  EXPECT_TRUE(FailsWith(Edit(add_node + add_node + add_node + add_node + add_node),
                        reason::kNodesFull, "edits[4]"));
  EXPECT_TRUE(FailsWith(Edit("edits { add_node { interface { id: 1 } fields { t: -0.1 } } }"),
                        reason::kInvalidValue, "t is -0.1"));
  EXPECT_TRUE(FailsWith(Edit("edits { delete_node { interface { id: 1 } line: 4294967295 } }"),
                        reason::kInvalidValue, "line"));
  EXPECT_TRUE(FailsWith(Edit("edits { delete_interface { interface { id: 99 } } }"),
                        reason::kUnknownInterface, "99"));
  EXPECT_TRUE(
      FailsWith(Edit("edits { delete_path { } }"), reason::kInvalidValue, "path is missing"));
  EXPECT_TRUE(
      FailsWith(Edit(good + "edits { }"), reason::kInvalidValue, "edits[1]: the edit is empty"));
  EXPECT_TRUE(FailsWith(Edit(good + good + good + good + good + good + good),
                        reason::kLimitExceeded, "--max-batch is 6"));
  EXPECT_TRUE(FailsWith(Edit("session: 'other' " + good), reason::kUnknownSession, "other"));
  EXPECT_TRUE(FailsWith(Call<v1::SnapRequest>("points { } points { y: nan }"),
                        reason::kInvalidValue, "points[1]"));
  EXPECT_TRUE(FailsWith(Call<v1::SnapRequest>("points { } options { max_distance_m: nan }"),
                        reason::kInvalidValue, "max_distance_m"));
  EXPECT_TRUE(FailsWith(Call<v1::SnapRequest>("points { } options { layers: 'kerb' }"),
                        reason::kUnknownLayer, "kerb"));
  EXPECT_TRUE(FailsWith(Call<v1::GetSpeedRequest>(), reason::kInvalidValue, "position is missing"));
  EXPECT_TRUE(FailsWith(Call<v1::GetSpeedRequest>("position { x: inf }"), reason::kInvalidValue,
                        "position"));
  EXPECT_TRUE(FailsWith(Call<v1::GetSpeedRequest>("position { } vehicle: 'bus'"),
                        reason::kUnknownVehicle, "bus"));
  EXPECT_TRUE(FailsWith(Call<v1::GetSpeedRequest>("position { } hint_station { station_m: nan }"),
                        reason::kInvalidValue, "station_m"));
  EXPECT_TRUE(FailsWith(Call<v1::GetSpeedRequest>("position { } look_ahead_m: -1"),
                        reason::kInvalidValue, "look_ahead_m"));
  EXPECT_TRUE(FailsWith(
      Call<v1::ImportTrackRequest>("files { name: 'a.csv' content: '0,0,1,1\\n1,x,1,1' }"),
      reason::kBadFile, "file \"a.csv\": line 2"));
  EXPECT_EQ(Export(), before);
}

TEST_F(Editing, AFailedImportCreatesNoSession) {
  Restart({"--max-interfaces", "2"});
  EXPECT_TRUE(FailsWith(Call<v1::ImportTrackRequest>(
                            "create_session: true files { content: '0,0,1\\n0,1,1\\n0,2,1' }"),
                        reason::kLimitExceeded));
  EXPECT_TRUE(FailsWith(AddMesh({{"a.obj", "nothing\n"}}), reason::kBadFile));
  EXPECT_TRUE(Must(client->Call(v1::ListSessionsRequest())).sessions().empty());
}

TEST_F(Editing, SessionsAreIndependentAndACopyOutlivesItsSource) {
  Import(SquareTrack());
  Must(AddMesh({{"ground.obj", PlaneObj(3)}}));
  const std::string original = Export();
  const auto source = Must(Call<v1::GetSessionRequest>());
  EXPECT_EQ(source.length_m(), 400);
  EXPECT_NE(Must(Call<v1::CopySessionRequest>("new_session: 'copy'")).session().epoch(),
            source.session().epoch());
  Must(
      Edit("edits { delete_interface { interface { id: 1 } } } edits { delete_mesh { name: "
           "'ground.obj' } }"));
  EXPECT_FALSE(Snap({}).hit());
  Must(Call<v1::DeleteSessionRequest>());
  EXPECT_TRUE(FailsWith(Call<v1::GetSessionRequest>(), reason::kUnknownSession));
  EXPECT_EQ(Export("copy"), original);
  EXPECT_NEAR(Snap({}, "session: 'copy'").position().y(), 3, 1e-5);

  Must(Call<v1::CreateSessionRequest>());
  EXPECT_TRUE(FailsWith(Call<v1::GetSpeedRequest>("position { }"), reason::kEmptyTrack));
  EXPECT_TRUE(FailsWith(Call<v1::CreateSessionRequest>(), reason::kSessionExists));
  EXPECT_TRUE(FailsWith(Call<v1::CreateSessionRequest>("session: '../x'"), reason::kInvalidValue,
                        "letters, digits"));
  const auto first = Must(client->Call(Parse<v1::ListSessionsRequest>("page_size: 1")));
  const auto second = Must(client->Call(Parse<v1::ListSessionsRequest>(
      "page_size: 1 page_token: '" + first.next_page_token() + "'")));
  EXPECT_EQ(first.sessions(0).name() + "," + second.sessions(0).name(), "copy,s");
  EXPECT_EQ(second.next_page_token(), "");
}

TEST_F(Editing, ALargeTrackPassesThroughAClientWithTheStockMessageLimit) {
  Random random(1);
  Track track = ClosedTrack(WindingLoop(random, 30'000, 60'000));
  AddPath(track, {.name = "second"}, {{0, 0, 0}, {0, 0, 7}});
  Import(track);
  const v1::GetTrackResponse whole = Must(FetchTrack(*client, "s"));
  EXPECT_GT(whole.ByteSizeLong(), 4U << 20);
  ASSERT_EQ(whole.paths_size(), 2);
  ASSERT_EQ(whole.paths(0).interfaces_size(), 30'000);
  EXPECT_TRUE(Near(Decode(whole.paths(0).interfaces(29'999).position()),
                   Must(track.GetLink(InterfaceId{30'000}))->iface.position));
  EXPECT_EQ(whole.paths(1).length_m(), 7);
  const std::string exported = Export();
  EXPECT_GT(exported.size(), 4U << 20);
  Restart();
  EXPECT_TRUE(Export() == exported);
}

}  // namespace
}  // namespace trackd
