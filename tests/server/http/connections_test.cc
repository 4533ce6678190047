#include "server/http/protocol/connections.h"

#include <gtest/gtest.h>
#include <sys/socket.h>

#include <array>

namespace trackd {
namespace {

using Phase = Connections::Phase;

// Enters each phase that the client sends, and sends it back.
void Obey(Connections::Connection& connection) {
  Phase phase{};
  while (recv(connection.fd(), &phase, 1, 0) == 1 && connection.Enter(phase))
    send(connection.fd(), &phase, 1, MSG_NOSIGNAL);
}

// False if the connection has been closed.
bool MoveTo(const Descriptor& client, Phase phase) {
  return send(client.get(), &phase, 1, MSG_NOSIGNAL) == 1 && recv(client.get(), &phase, 1, 0) == 1;
}

// The client's end, or none if it was refused.
Descriptor Open(Connections& connections, Phase phase) {
  std::array<int, 2> ends{};
  EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  Descriptor client(ends[0]);
  Descriptor server(ends[1]);
  const bool added = connections.Add(server);
  EXPECT_NE(server.valid(), added);
  if (!added) return Descriptor();
  EXPECT_TRUE(MoveTo(client, phase));
  return client;
}

TEST(Connections, ANewcomerDisplacesTheLongestWaiterButNeverACall) {
  Connections connections(3, Obey);
  const Descriptor call = Open(connections, Phase::kCalling);
  const Descriptor used_again = Open(connections, Phase::kIdle);
  const Descriptor slow = Open(connections, Phase::kTransferring);
  ASSERT_TRUE(MoveTo(used_again, Phase::kIdle));
  const Descriptor newcomer = Open(connections, Phase::kCalling);
  EXPECT_FALSE(MoveTo(slow, Phase::kCalling));
  EXPECT_TRUE(MoveTo(used_again, Phase::kCalling));

  EXPECT_FALSE(Open(connections, Phase::kIdle).valid());
  EXPECT_TRUE(MoveTo(call, Phase::kIdle));
  EXPECT_TRUE(Open(connections, Phase::kIdle).valid());
}

TEST(Connections, AStopClosesEachOnceItIsIdle) {
  Connections connections(3, Obey);
  const Descriptor idle = Open(connections, Phase::kIdle);
  const Descriptor call = Open(connections, Phase::kCalling);
  connections.Stop(absl::Hours(1));
  EXPECT_FALSE(Open(connections, Phase::kIdle).valid());
  EXPECT_FALSE(MoveTo(idle, Phase::kTransferring));
  EXPECT_TRUE(MoveTo(call, Phase::kTransferring));
  EXPECT_FALSE(MoveTo(call, Phase::kIdle));
}

}  // namespace
}  // namespace trackd
