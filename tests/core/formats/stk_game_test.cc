// SuperTuxKart's files, judged by the rules with which the game loads them.
#include <pugixml.hpp>

#include "absl/strings/str_join.h"
#include "core/formats/samples/sample_circuit.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

using Successors = std::vector<std::vector<unsigned>>;

// Each node's successors as the game has them, with every edge turned round for a race in reverse.
Successors LoadAsGame(const ExportedTrack& exported, bool reverse) {
  pugi::xml_document quads;
  pugi::xml_document graph;
  quads.load_string(exported.bytes.c_str());
  graph.load_string(exported.side_files.at(0).bytes.c_str());
  Successors next(quads.select_nodes("/quads/quad").size());
  const auto add = [&](unsigned from, unsigned to) {
    next.at(reverse ? to : from).push_back(reverse ? from : to);
  };
  for (const pugi::xml_node& element : graph.child("graph")) {
    const std::string kind = element.name();
    const unsigned from = element.attribute("from").as_uint();
    const unsigned to = element.attribute("to").as_uint();
    if (kind == "node-list") {
      EXPECT_EQ(element.attribute("to-quad").as_uint() + 1, next.size());
    }
    if (kind == "edge") add(from, to);
    if (kind != "edge-line" && kind != "edge-loop") continue;
    for (unsigned node = from; node < to; ++node) add(node, node + 1);
    if (kind == "edge-loop") add(to, from);
  }
  return next;
}

// The game aborts on a cycle that misses its start node, invents a way out of a node that has none,
// and gives no distance to a node that it cannot reach.
testing::AssertionResult GameLoads(const ExportedTrack& exported, bool reverse = false) {
  const Successors next = LoadAsGame(exported, reverse);
  std::vector<int> ways_in(next.size());
  for (size_t node = 0; node < next.size(); ++node) {
    if (next[node].empty()) return testing::AssertionFailure() << node << " leads nowhere";
    for (const unsigned to : next[node]) ++ways_in.at(to);
  }
  const unsigned start = reverse ? next[0][0] : 0;
  std::vector<unsigned> ordered = {start};
  for (size_t i = 0; i < ordered.size(); ++i) {
    for (const unsigned to : next[ordered[i]]) {
      if (to != start && --ways_in[to] == 0) ordered.push_back(to);
    }
  }
  if (ordered.size() == next.size()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "a node is in a cycle, or cannot be reached:\n"
                                     << exported.side_files[0].bytes;
}

ExportedTrack AsStk(const Track& track) { return Must(ExportTrack({track}, {"stk"})); }

Track LoopOf40() { return BankedCircle(40, 100, 0); }

void AddBranch(Track& track, std::uint64_t from, std::uint64_t rejoin) {
  AddPath(track, {.from = InterfaceId{from}, .rejoin = InterfaceId{rejoin}},
          {{0, 0, 0}, {0, 0, 10}, {0, 0, 20}});
}

TEST(StkGame, TheSampleCircuitLoadsBothWaysAndComesBackWithItsOwnStartLine) {
  const Track track = MakeSampleCircuit().track;
  const ExportedTrack exported = AsStk(track);
  EXPECT_TRUE(GameLoads(exported));
  EXPECT_TRUE(GameLoads(exported, true));
  // The pit lane rejoins at interface 13.
  EXPECT_TRUE(Has(absl::StrJoin(exported.notes, ""), "its lap starts at interface 14"));
  const Track back = Read(exported);
  EXPECT_TRUE(Near(At(back, 1).position, At(track, 1).position, 1e-4));
  EXPECT_EQ(PathAt(back, 2).from, PathAt(track, 2).from);
  EXPECT_EQ(PathAt(back, 2).rejoin, PathAt(track, 2).rejoin);
}

TEST(StkGame, AnOpenPathIsALoopInTheGameAndComesBackOpen) {
  Track track = OpenTrack({{0, 0, 0}, {0, 0, 50}, {0, 0, 100}, {0, 0, 150}, {0, 0, 200}});
  AddBranch(track, 2, 4);
  const ExportedTrack exported = AsStk(track);
  EXPECT_TRUE(GameLoads(exported));
  EXPECT_EQ(LoadAsGame(exported, false).at(3), std::vector{0U});
  EXPECT_TRUE(Has(absl::StrJoin(exported.notes, ""), "only loops"));
  EXPECT_FALSE(IsClosed(Read(exported)));
  EXPECT_EQ(Read(exported).interfaces().size(), 8U);
}

TEST(StkGame, OnlyWhatTheGameCannotHaveIsLeftOutAndItIsNamed) {
  Track track = LoopOf40();
  AddBranch(track, 5, 12);   // Path 2, with interfaces 41 to 43.
  AddBranch(track, 42, 15);  // A branch of that branch.
  AddBranch(track, 22, 19);  // Backwards.
  AddBranch(track, 30, 0);   // A dead end, with interfaces 50 to 52.
  AddBranch(track, 51, 35);
  const ExportedTrack exported = AsStk(track);
  EXPECT_TRUE(GameLoads(exported));
  EXPECT_EQ(Read(exported).paths().size(), 3U);
  const std::string notes = absl::StrJoin(exported.notes, "\n");
  EXPECT_TRUE(Has(notes, "left out path 4, as the game cannot load a way round"));
  EXPECT_TRUE(Has(notes, "left out paths 5, 6, as the game needs both ends"));
  EXPECT_EQ(notes.find("its lap starts"), std::string::npos);
}

TEST(StkGame, AnyNetworkOfBranchesLoads) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    Track track = LoopOf40();
    track.PutPath({.id = PathId{1}, .closed = random.Chance(0.8)});
    const size_t branches = 1 + random.Below(6);
    for (size_t i = 0; i < branches; ++i) AddBranch(track, 0, 0);
    for (size_t i = 0; i < branches; ++i) {
      const auto end = [&] {
        const InterfaceId id{random.Below(41 + 3 * branches)};
        return id != kNoInterface && Must(track.GetLink(id))->path == PathId{i + 2} ? kNoInterface
                                                                                    : id;
      };
      track.PutPath({.id = PathId{i + 2}, .from = end(), .rejoin = end()});
    }
    const ExportedTrack exported = AsStk(track);
    ASSERT_TRUE(GameLoads(exported)) << seed;
    if (absl::StrJoin(exported.notes, "").find("in reverse") == std::string::npos) {
      ASSERT_TRUE(GameLoads(exported, true)) << seed;
    }
  }
}

// Eight quads in a row. The last two have these attributes.
ExportedTrack EightQuads(const std::string& edges, const std::string& attributes = "") {
  ExportedTrack files{.bytes = "<quads>",
                      .side_files = {{"graph.xml", "<graph>" + edges + "</graph>"}}};
  for (int i = 0; i < 8; ++i) {
    files.bytes += fmt::format("<quad {0} p0='-4 0 {1}' p1='4 0 {1}' p2='4 0 {2}' p3='-4 0 {2}'/>",
                               i < 6 ? "" : attributes, 10 * i, 10 * i + 10);
  }
  files.bytes += "</quads>";
  return files;
}

TEST(StkGame, ANodeWithNoSuccessorLeadsToTheNextAndTheLastToTheFirst) {
  for (const char* edges :
       {"<edge-line from='0' to='7'/>", "<node-list from-quad='0' to-quad='7'/>",
        "<edge-line from='0' to='3'/><edge-line from='4' to='7'/>"}) {
    const Track track = Read(EightQuads(edges));
    EXPECT_TRUE(IsClosed(track)) << edges;
    EXPECT_EQ(std::pair(track.paths().size(), track.interfaces().size()),
              std::pair(size_t{1}, size_t{8}))
        << edges;
  }
  EXPECT_FALSE(IsClosed(Read(EightQuads("<edge-line from='0' to='7'/>"), {.closed = false})));
  const Track forked = Read(EightQuads(
      "<edge-loop from='0' to='5'/><edge from='2' to='6'/><edge-line from='6' to='7'/>"));
  EXPECT_EQ(PathAt(forked, 2).rejoin, InterfaceId{1});
}

TEST(StkGame, BotsKeepOffABranchThatIsForRacesInReverse) {
  const std::string edges =
      "<edge-loop from='0' to='5'/><edge from='1' to='6'/><edge-line from='6' to='7'/>"
      "<edge from='7' to='4'/>";
  EXPECT_FALSE(PathAt(Read(EightQuads(edges, "direction='forward'")), 2).ai_avoid);
  const Track track = Read(EightQuads(edges, "direction='reverse'"));
  EXPECT_TRUE(PathAt(track, 2).ai_avoid);
  // The game's own drivers must still take it in those races.
  const std::string quads = AsStk(track).bytes;
  EXPECT_TRUE(Has(quads, "direction=\"reverse\""));
  EXPECT_EQ(quads.find("ai-ignore"), std::string::npos);
}

}  // namespace
}  // namespace trackd
