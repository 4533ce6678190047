#include "server/http/protocol/connections.h"

#include <gtest/gtest.h>

namespace trackd {
namespace {

using Phase = Connections::Phase;

struct OpenConnection {
  bool valid() const { return place != nullptr; }

  std::shared_ptr<bool> closed = std::make_shared<bool>(false);
  std::unique_ptr<Connections::Place> place;
};

// False if the connection has been closed.
bool MoveTo(const OpenConnection& connection, Phase phase) {
  const bool open = connection.place->Enter(phase);
  EXPECT_NE(open, *connection.closed);
  return open;
}

// It is not valid if it was refused.
OpenConnection Open(Connections& connections, Phase phase) {
  OpenConnection connection;
  connection.place = connections.Add([closed = connection.closed] { *closed = true; });
  if (!connection.valid()) return connection;
  EXPECT_TRUE(MoveTo(connection, phase));
  return connection;
}

TEST(Connections, ANewcomerDisplacesTheLongestWaiterButNeverACall) {
  Connections connections(3);
  const OpenConnection call = Open(connections, Phase::kCalling);
  const OpenConnection used_again = Open(connections, Phase::kIdle);
  const OpenConnection slow = Open(connections, Phase::kTransferring);
  ASSERT_TRUE(MoveTo(used_again, Phase::kIdle));
  const OpenConnection newcomer = Open(connections, Phase::kCalling);
  EXPECT_FALSE(MoveTo(slow, Phase::kCalling));
  EXPECT_TRUE(MoveTo(used_again, Phase::kCalling));

  EXPECT_FALSE(Open(connections, Phase::kIdle).valid());
  EXPECT_TRUE(MoveTo(call, Phase::kIdle));
  EXPECT_TRUE(Open(connections, Phase::kIdle).valid());
}

TEST(Connections, AStopClosesEachOnceItIsIdle) {
  Connections connections(3);
  const OpenConnection idle = Open(connections, Phase::kIdle);
  const OpenConnection call = Open(connections, Phase::kCalling);
  connections.Stop(absl::Hours(1));
  EXPECT_FALSE(Open(connections, Phase::kIdle).valid());
  EXPECT_FALSE(MoveTo(idle, Phase::kTransferring));
  EXPECT_TRUE(MoveTo(call, Phase::kTransferring));
  EXPECT_FALSE(MoveTo(call, Phase::kIdle));
}

}  // namespace
}  // namespace trackd
