#include "server/http/protocol/web_frames.h"

#include "tests/support/checks.h"

namespace trackd {
namespace {

using std::string_literals::operator""s;

constexpr WebEncoding kBinary = WebEncoding::kBinary;
constexpr WebEncoding kText = WebEncoding::kText;

TEST(WebFrames, TheContentTypeGivesTheEncoding) {
  EXPECT_EQ(EncodingOf("application/grpc-web"), kBinary);
  EXPECT_EQ(EncodingOf("Application/gRPC-Web+proto ; charset=utf-8"), kBinary);
  EXPECT_EQ(EncodingOf("application/grpc-web-text+proto"), kText);
  for (const char* type :
       {"", "application/grpc", "application/grpc-web+json", "text/plain; application/grpc-web"})
    EXPECT_FALSE(EncodingOf(type)) << type;
}

TEST(WebFrames, HaveFlagsAndALengthWithItsHighestByteFirst) {
  EXPECT_EQ(FrameMessage("", kBinary), "\0\0\0\0\0"s);
  EXPECT_EQ(FrameMessage(std::string(0x0182F3, 'a'), kBinary).substr(0, 6),
            "\0\0\x01\x82\xF3"s + "a");
  EXPECT_EQ(FrameMessage("hi", kText), "AAAAAAJoaQ==");
  EXPECT_EQ(FrameTrailers(absl::OkStatus(), kBinary), "\x80\0\0\0\x0Fgrpc-status:0\r\n"s);
}

TEST(WebFrames, AMessageCannotForgeATrailer) {
  EXPECT_TRUE(Has(FrameTrailers(Invalid("5% é\r\ngrpc-status:0"), kBinary),
                  "grpc-status:3\r\ngrpc-message:5%25 %C3%A9%0D%0Agrpc-status:0\r\n"));
}

TEST(WebFrames, ARequestOfAnyLengthUpToTheLimitIsRead) {
  for (const WebEncoding encoding : {kBinary, kText}) {
    for (const size_t size : {0, 1, 2, 3, 200, 70'000}) {
      const std::string message(size, '\xFE');
      const std::string body = FrameMessage(message, encoding);
      EXPECT_LE(body.size(), MaxBodyBytes(size, encoding));
      EXPECT_EQ(Must(UnframeRequest(body, encoding, size)), message);
    }
    EXPECT_TRUE(FailsWith(UnframeRequest(FrameMessage("hi", encoding), encoding, 1),
                          reason::kLimitExceeded));
  }
}

TEST(WebFrames, TextMayBePaddedInPiecesOrNotAtAll) {
  EXPECT_EQ(Must(UnframeRequest("AAAAAAI=aA==aQ==", kText, 9)), "hi");
  EXPECT_EQ(Must(UnframeRequest("AAAAAAJoaQ", kText, 9)), "hi");
  for (const char* text : {"AAAA*AJoaQ==", "====", "A"})
    EXPECT_TRUE(FailsWith(UnframeRequest(text, kText, 9), reason::kInvalidValue, "base64")) << text;
}

TEST(WebFrames, ARequestIsExactlyOnePlainMessage) {
  for (const std::string& body :
       {""s, "\0\0\0\0"s, "\0\0\0\0\2h"s, "\0\0\0\0\0\0\0\0\0\0"s, "\x80\0\0\0\0"s})
    EXPECT_TRUE(FailsWith(UnframeRequest(body, kBinary, 9), reason::kInvalidValue, "frame"));
  EXPECT_TRUE(FailsWith(UnframeRequest("\1\0\0\0\0"s, kBinary, 9), reason::kUnimplemented));
  EXPECT_TRUE(FailsWith(UnframeRequest("\0\xFF\xFF\xFF\xFF"s, kBinary, 9), reason::kLimitExceeded));
}

TEST(WebFrames, ATimeoutIsDigitsAndAUnit) {
  EXPECT_EQ(Must(ParseTimeout("2H")), std::chrono::hours(2));
  EXPECT_EQ(Must(ParseTimeout("3M")), std::chrono::minutes(3));
  EXPECT_EQ(Must(ParseTimeout("4S")), std::chrono::seconds(4));
  EXPECT_EQ(Must(ParseTimeout("250m")), std::chrono::milliseconds(250));
  EXPECT_EQ(Must(ParseTimeout("6u")), std::chrono::microseconds(6));
  EXPECT_EQ(Must(ParseTimeout("7n")), std::chrono::nanoseconds(7));
  EXPECT_EQ(Must(ParseTimeout("99999999H")), std::chrono::years(1));
  for (const char* header : {"", "S", "5", "5s", "-5S", "1.5S", "99999999999999999999n"})
    EXPECT_TRUE(FailsWith(ParseTimeout(header), reason::kInvalidValue)) << header;
}

}  // namespace
}  // namespace trackd
