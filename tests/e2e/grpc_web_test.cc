// The API over gRPC-Web, which must be the gRPC port's in all but its framing.
#include "proto/codec/reasons.h"
#include "tests/e2e/support/any_rpc.h"
#include "tests/e2e/support/web_served.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

constexpr Reason kUnimplemented{absl::StatusCode::kUnimplemented, "UNIMPLEMENTED"};
constexpr Reason kDeadlineExceeded{absl::StatusCode::kDeadlineExceeded, "DEADLINE_EXCEEDED"};
constexpr const char* kEditTrack = "/trackd.v1.TrackService/EditTrack";

class GrpcWeb : public WebServed {
 protected:
  GrpcWeb() { Import(SquareTrack()); }

  static std::string EditBody() {
    return Frame(Make<v1::EditTrackRequest>("edits { create_interface { } }").SerializeAsString());
  }

  void ExpectAHangUpToFreeTheStream() {
    {
      const RawConnection watch = Watch();
      EXPECT_TRUE(MetricsShow("trackd_streams 1"));
    }
    EXPECT_TRUE(MetricsShow("trackd_streams 0"));
    EXPECT_TRUE(MetricsShow(R"(trackd_rpc_errors_total{code="CANCELLED",method="Watch"} 1)"));
  }
};

TEST_F(GrpcWeb, AUnaryCallHasTheGrpcPortsAnswerInEveryContentType) {
  const std::string expected = Must(Call<v1::GetSessionRequest>()).SerializeAsString();
  for (const char* type :
       {"application/grpc-web", kBinary, kText, "application/grpc-web-text+proto"}) {
    const WebReply reply = Post(kGetSession, PlainBody(), {}, type);
    Must(reply.status);
    EXPECT_EQ(reply.messages, std::vector{expected}) << type;
  }
  EXPECT_TRUE(MetricsShow(R"(trackd_rpc_requests_total{method="GetSession"} 5)"));
}

TEST_F(GrpcWeb, AStreamOfSeveralLargePartsArrivesWhole) {
  Import(BankedCircle(20'000, 20'000, 0));
  std::vector<std::string> expected;
  Must(client->Call(Make<v1::ExportTrackRequest>(""), [&](const v1::ExportTrackResponse& part) {
    expected.push_back(part.SerializeAsString());
  }));
  ASSERT_GT(expected.size(), 1U);
  const auto expect_whole = [&](const char* type) {
    const WebReply reply = Post("/trackd.v1.TrackService/ExportTrack", PlainBody(), {}, type);
    Must(reply.status);
    EXPECT_TRUE(reply.messages == expected) << type;
  };
  expect_whole(kBinary);
  expect_whole(kText);
  RestartWithTls();
  expect_whole(kBinary);
}

TEST_F(GrpcWeb, AWatchGetsEachCommitAtOnceWithItsAuthor) {
  RawConnection watch = Watch();
  Must(Post(kEditTrack, EditBody(), {{"Trackd-Author", "Zo%C3%AB"}}).status);
  EXPECT_TRUE(watch.ReadThrough("Zoë").ends_with("Zoë"));
  EXPECT_EQ(Must(Call<v1::ListCommitsRequest>()).commits(0).author(), "Zoë");
}

TEST_F(GrpcWeb, AnErrorHasTheGrpcPortsCodeMessageAndReason) {
  const auto request = Make<v1::GetSessionRequest>("session: '100%41 é'");
  const absl::Status expected = client->Call(request).status();
  ASSERT_TRUE(Has(MessageOf(expected), "100%41 é"));
  for (const char* type : {kBinary, kText}) {
    const WebReply reply = Post(kGetSession, Frame(request.SerializeAsString()), {}, type);
    EXPECT_EQ(reply.status, expected);
    EXPECT_TRUE(reply.messages.empty());
  }
}

TEST_F(GrpcWeb, EveryRpcRefusesWhomTheGrpcPortRefuses) {
  Mint("name: 'root' role: ROLE_ADMIN");
  Words tokens = {"", "forged", Mint("name: 'n' role: ROLE_ADMIN sessions: 'other'").secret()};
  for (int role = v1::ROLE_VIEWER; role <= v1::ROLE_ADMIN; ++role)
    tokens.push_back(Mint(fmt::format("name: 'n' role: {}", role)).secret());
  // With the session gone, a call that is let in changes little and ends at once.
  Must(Call<v1::DeleteSessionRequest>());
  const auto refusal = [](const absl::Status& status) {
    return absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status) ? status
                                                                               : absl::OkStatus();
  };
  std::set<std::string> reasons;
  for (const google::protobuf::MethodDescriptor* method : EveryRpc()) {
    SCOPED_TRACE(PathOf(*method));
    for (const std::string& token : tokens) {
      const absl::Status web = Post(PathOf(*method), Frame(RequestFor(*method)), As(token)).status;
      if (method->client_streaming()) {
        EXPECT_TRUE(FailsWith(web, kUnimplemented, "gRPC port"));
        continue;
      }
      EXPECT_FALSE(absl::IsUnimplemented(web)) << web;
      EXPECT_EQ(refusal(web), refusal(CallAny(server->grpc(), token, *method)));
      reasons.insert(ReasonOf(refusal(web)));
    }
    if (method->name() == "CreateSession") Must(Call<v1::DeleteSessionRequest>());
  }
  EXPECT_EQ(reasons, (std::set<std::string>{"", "BAD_TOKEN", "OUT_OF_SCOPE", "ROLE_TOO_LOW"}));
}

TEST_F(GrpcWeb, AStrangerIsRefusedBeforeTheBodyIsRead) {
  Mint("name: 'root' role: ROLE_ADMIN");
  RawConnection stranger = Connect();
  stranger.Send(RawHead(kEditTrack, 4'000'000));
  EXPECT_TRUE(Has(stranger.ReadToEnd(), "grpc-status:16\r\n"));
}

TEST_F(GrpcWeb, ARevokedTokenEndsItsWatch) {
  Mint("name: 'root' role: ROLE_ADMIN");
  const v1::CreateTokenResponse ann = Mint("name: 'ann' role: ROLE_VIEWER");
  RawConnection watch = Watch("Authorization: Bearer " + ann.secret() + "\r\n");
  Must(client->Call(Parse<v1::RevokeTokenRequest>("id: '" + ann.token().id() + "'")));
  EXPECT_TRUE(Has(watch.ReadThrough("revoked"), "grpc-status:16\r\n"));
}

TEST_F(GrpcWeb, AnAddressHasOneAllowanceOfStreamsForBothPorts) {
  for (const char* flag : {"--max-client-streams", "--max-streams"}) {
    Restart({flag, "1"});
    const RawConnection watch = Watch();
    EXPECT_TRUE(FailsWith(Post(kWatch).status, reason::kRateLimited, flag));
    EXPECT_TRUE(
        FailsWith(client->Call(Make<v1::WatchRequest>(""), [](const v1::WatchResponse& /*any*/) {}),
                  reason::kRateLimited, flag));
  }
}

TEST_F(GrpcWeb, AnIpv6AddressIsOneClientOnBothPortsToo) {
  try {
    Restart({"--listen", "[::1]:0", "--http", "[::1]:0", "--max-client-streams", "1"});
  } catch (const std::runtime_error& error) {
    if (!Has(error.what(), "cannot listen")) throw;
    GTEST_SKIP() << "this system has no IPv6 loopback";
  }
  const RawConnection watch = Watch();
  EXPECT_TRUE(
      FailsWith(client->Call(Make<v1::WatchRequest>(""), [](const v1::WatchResponse& /*any*/) {}),
                reason::kRateLimited, "--max-client-streams"));
}

TEST_F(GrpcWeb, TheRequestRateIsLimited) {
  Restart({"--max-request-rate", "5"});
  absl::Status status;
  for (int i = 0; i < 1000 && status.ok(); ++i) status = Post(kGetSession).status;
  EXPECT_TRUE(FailsWith(status, reason::kRateLimited, "--max-request-rate"));
}

TEST_F(GrpcWeb, AHangUpFreesTheStream) { ExpectAHangUpToFreeTheStream(); }

TEST_F(GrpcWeb, AHangUpFreesTheStreamUnderTls) {
  RestartWithTls();
  ExpectAHangUpToFreeTheStream();
}

TEST_F(GrpcWeb, ATimeoutEndsAWatchAndALateEditIsNotMade) {
  const WebReply watched = Post(kWatch, PlainBody(), {{"grpc-timeout", "1S"}});
  EXPECT_FALSE(watched.messages.empty());
  EXPECT_TRUE(FailsWith(watched.status, kDeadlineExceeded));
  const std::string before = Export();
  EXPECT_TRUE(
      FailsWith(Post(kEditTrack, EditBody(), {{"grpc-timeout", "0n"}}).status, kDeadlineExceeded));
  EXPECT_EQ(Export(), before);
}

TEST_F(GrpcWeb, TheLargestMessageIsTheGrpcPorts) {
  constexpr size_t kMost = 4 << 20;
  for (const size_t size : {kMost, kMost + 1, 3 * kMost}) {
    SCOPED_TRACE(size);
    v1::WriteUploadRequest request = Make<v1::WriteUploadRequest>("");
    request.mutable_data()->resize(size);
    request.mutable_data()->resize(2 * size - request.ByteSizeLong());
    ASSERT_EQ(request.ByteSizeLong(), size);
    const absl::StatusCode expected = client->Call(request).status().code();
    EXPECT_EQ(expected == absl::StatusCode::kResourceExhausted, size > kMost);
    for (const char* type : {kBinary, kText}) {
      const WebReply reply = Post("/trackd.v1.UploadService/WriteUpload",
                                  Frame(request.SerializeAsString()), {}, type);
      EXPECT_EQ(reply.status.code(), expected) << reply.status;
    }
  }
}

TEST_F(GrpcWeb, ABadCallIsToldWhatIsWrong) {
  EXPECT_TRUE(FailsWith(Post("/trackd.v1.TrackService/GetSession").status, kUnimplemented,
                        "no RPC \"/trackd.v1.TrackService/GetSession\""));
  EXPECT_TRUE(FailsWith(Post(kGetSession, "\1" + PlainBody().substr(1)).status, kUnimplemented,
                        "compressed"));
  EXPECT_TRUE(FailsWith(Post(kGetSession, "").status, reason::kInvalidValue, "frame"));
  EXPECT_TRUE(FailsWith(Post(kGetSession, Frame("\xFF")).status, reason::kInvalidValue,
                        "trackd.v1.GetSessionRequest"));
  EXPECT_TRUE(FailsWith(Post(kGetSession, PlainBody(), {{"grpc-timeout", "soon"}}).status,
                        reason::kInvalidValue, "grpc-timeout"));
  EXPECT_FALSE(Has(server->process().Errors(), R"("level":"error")"));
}

TEST_F(GrpcWeb, WhatProtobufSaysOfABadStringIsLoggedAsJson) {
  EXPECT_FALSE(Post(kGetSession, Frame("\x0A\x01\xFF")).status.ok());
  EXPECT_TRUE(Has(server->process().AwaitError("UTF-8"), R"("event":"grpc")"));
}

}  // namespace
}  // namespace trackd
