#include "proto/codec/change_codec.h"
#include "proto/codec/checksum.h"
#include "proto/codec/edit_codec.h"
#include "proto/codec/status_codec.h"
#include "tests/support/checks.h"
#include "tests/support/messages.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

TEST(ChangeCodec, ALargeChangeComesInPartsThatAStockClientTakes) {
  Random random(1);
  Workspace before{ClosedTrack(WindingLoop(random, 30'000, 60'000))};
  before.meshes["old"] = {.name = "old"};
  Workspace after{before.track, {.spacing_m = 3, .layer_names = {"default", "", "road"}}};
  after.meshes["new"] = {"new", "abc", {{"road", "r*"}}, "ros", 2, 3, {{1, 2, 3}, {4, 5, 6}}};
  after.track.SetPose({{1, 2, 3}, LookAlong(kRight)});
  after.track.Erase(InterfaceId{30'000});
  AddPath(after.track, {{}, "pit", false, 20, true, true, InterfaceId{1}, InterfaceId{2}},
          {{0, 0, 0}});
  for (int id = 1; id < 30'000; ++id) {
    Alter(after.track, id, [](Interface& iface) {
      iface.radius_m = 0;
      iface.hidden = true;
      iface.nodes.push_back({3, 0, 0, true, true, true, Attributes(Attributes::Map{{"k", "v"}})});
      iface.attributes = iface.nodes[1].attributes;
    });
  }
  for (const Change& change : {after.ChangeFrom(before), before.ChangeFrom(after)}) {
    Change decoded;
    int parts = 0;
    EncodeInParts(change, [&](const v1::Change& part) {
      EXPECT_LT(part.ByteSizeLong(), 2U << 20);
      DecodePart(part, decoded);
      ++parts;
    });
    EXPECT_GT(parts, 1);
    EXPECT_TRUE(decoded == change);
  }
}

absl::StatusOr<InterfacePatch> PatchOf(const std::string& text) {
  google::protobuf::RepeatedPtrField<v1::Edit> edits;
  *edits.Add() = Parse<v1::Edit>("update_interface {" + text + "}");
  ASSIGN_OR_RETURN(const EditBatch batch, Decode(edits));
  return std::get<UpdateInterface>(batch[0]).fields;
}

TEST(EditCodec, AMaskChoosesFieldsAndMaskedButAbsentClears) {
  const std::string fields =
      "fields { width_m: 4 hidden: true attributes { key: 'a' value: '1' } attributes { key: 'b.c' "
      "value: '2' } }";
  const InterfacePatch unmasked = Must(PatchOf(fields));
  EXPECT_EQ(unmasked.width_m, 4);
  EXPECT_FALSE(unmasked.radius_m.has_value());
  EXPECT_EQ(unmasked.attributes.size(), 2U);

  const InterfacePatch masked =
      Must(PatchOf(fields + "mask { paths: ['radius_m', 'attributes.b.c', 'attributes.gone'] }"));
  EXPECT_FALSE(masked.width_m.has_value());
  EXPECT_FALSE(masked.hidden.has_value());
  EXPECT_FALSE(masked.radius_m.value().has_value());
  EXPECT_EQ(masked.attributes, (AttributePatch{{"b.c", "2"}, {"gone", std::nullopt}}));

  EXPECT_TRUE(FailsWith(PatchOf("mask { paths: 'width' }"), reason::kInvalidValue,
                        "\"width\", which is no field"));
  EXPECT_TRUE(
      FailsWith(PatchOf("mask { paths: 'position' }"), reason::kInvalidValue, "cannot be cleared"));
}

TEST(StatusCodec, KeepsCodeAndReasonAndMakesTheMessageSafeToSend) {
  const WireStatus wire = Encode(Error(reason::kNodesFull, "\xFF{}", std::string(100'000, 'x')));
  EXPECT_LT(wire.message.size() + wire.details.size(), 4000U);
  EXPECT_TRUE(Has(wire.details, "type.googleapis.com/google.rpc.ErrorInfo"));
  EXPECT_TRUE(FailsWith(Decode(wire), reason::kNodesFull, "\xC3\xBFxxx"));
}

TEST(Checksum, IsSha256InHex) {
  EXPECT_EQ(Sha256::Of("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

}  // namespace
}  // namespace trackd
