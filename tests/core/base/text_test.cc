#include "core/base/text.h"

#include "tests/support/checks.h"

namespace trackd {
namespace {

TEST(Glob, CoversTheWholeNameInAnyCase) {
  EXPECT_TRUE(GlobMatches("TKMN*", "tkmn12_s"));
  EXPECT_TRUE(GlobMatches("*road*2?", "Main ROAD 1 2b"));
  EXPECT_TRUE(GlobMatches("a**", "a"));
  EXPECT_FALSE(GlobMatches("TKMN*", "__TKMN12"));
  EXPECT_FALSE(GlobMatches("road", "roads"));
  EXPECT_FALSE(GlobMatches("a?", "a"));
}

TEST(Text, ToUtf8KeepsGoodTextAndReadsTheRestAsLatin1) {
  EXPECT_EQ(ToUtf8("N\xC3\xBCrburg"), "N\xC3\xBCrburg");
  EXPECT_EQ(ToUtf8("N\xFCrburg"), "N\xC3\xBCrburg");
  EXPECT_EQ(ToUtf8("\xED\xA0\x80"), "\xC3\xAD\xC2\xA0\xC2\x80");  // A surrogate is not UTF-8.
  EXPECT_EQ(ToUtf8("a\xC3\xBC", 2), "a");
}

TEST(Text, DecodesUtf16AndEveryLineEnd) {
  EXPECT_EQ(DecodeTextFile(std::string("\xFF\xFEx\0\r\0\n\0\xFC\0", 10)), "x\n\xC3\xBC");
  EXPECT_EQ(DecodeTextFile(std::string("\xFE\xFF\0x\xD8\x3C\xDF\xC1", 8)), "x\xF0\x9F\x8F\x81");
  EXPECT_EQ(DecodeTextFile("\xEF\xBB\xBFx\ry\r\nz"), "x\ny\nz");
}

TEST(Text, DecodesUtf32AndLeavesUnmarkedBytesAlone) {
  EXPECT_EQ(DecodeTextFile(std::string("\xFF\xFE\0\0x\0\0\0\xFC\0\0\0", 12)), "x\xC3\xBC");
  EXPECT_EQ(DecodeTextFile(std::string("x\0y\0", 4)), std::string("x\0y\0", 4));
}

TEST(Text, DecodesUrisAndExtensions) {
  EXPECT_EQ(DecodeUri("my%20road%2Ebin%2"), "my road.bin%2");
  EXPECT_EQ(ExtensionOf("a.b/Track.GLB"), "glb");
  EXPECT_EQ(ExtensionOf("a.b/track"), "");
}

}  // namespace
}  // namespace trackd
