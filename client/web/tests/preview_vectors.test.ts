// The rules of core that the page repeats, so that it can draw a change before the server has it.
// tests/core/track/preview_vectors_test.cc holds core to the same cases, and explains them.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { fromJson, type JsonValue } from "@bufbuild/protobuf";
import { Vector3 } from "three";
import { PoseSchema } from "../src/gen/trackd/v1/geometry_pb";
import { PathSchema } from "../src/gen/trackd/v1/model_pb";
import { Layout } from "../src/track/layout";
import { sectionOf } from "../src/track/section";
import { sectionsOf } from "../src/track/selection";
import { nextSetting, settingOf, switchesOf } from "../src/track/switches";
import { assertNear, must } from "./support/server";

interface Case {
  name: string;
  track: { pose?: JsonValue; paths: JsonValue[] };
  interfaces: { id: number; before: number; after: number; radius_m: number }[];
  walls: { id: number; left: number[]; right: number[] }[];
  ranges: number[][];
  switches: { at: number; reversed: boolean; set_to: number; next: number }[];
}

function layoutOf({ pose, paths }: Case["track"]): Layout {
  const trackPose = pose ? fromJson(PoseSchema, pose) : undefined;
  return new Layout(
    paths.map((json) => {
      const path = fromJson(PathSchema, json);
      return { path, sections: path.interfaces.map((one) => sectionOf(one, trackPose)) };
    }),
  );
}

const idOf = (one: { id: bigint } | undefined): number => Number(one?.id ?? 0);

const file = new URL("../../../tests/core/track/preview_vectors.json", import.meta.url);
for (const expected of JSON.parse(readFileSync(file, "utf8")) as Case[]) {
  test(expected.name, () => {
    const layout = layoutOf(expected.track);
    for (const { id, before, after, radius_m } of expected.interfaces) {
      const place = must(layout.find(BigInt(id)));
      assert.equal(idOf(layout.beside(place, -1)), before);
      assert.equal(idOf(layout.beside(place, 1)), after);
      assertNear(layout.radiusM(place), radius_m, 1e-9);
    }
    for (const { id, left, right } of expected.walls) {
      const { leftWall, rightWall } = must(layout.find(BigInt(id))).section;
      assertNear(leftWall.distanceTo(new Vector3().fromArray(left)), 0, 1e-9);
      assertNear(rightWall.distanceTo(new Vector3().fromArray(right)), 0, 1e-9);
    }
    for (const ids of expected.ranges) {
      const range = sectionsOf(layout, BigInt(must(ids[0])), BigInt(must(ids.at(-1))));
      assert.deepEqual(range.map(idOf), ids);
    }
    const switches = switchesOf(layout).map((one) => {
      const next = must(nextSetting(one));
      const [setTo, nextId] = [idOf(settingOf(one)?.path), next.set ? idOf(next.path) : 0];
      return { at: idOf(one.at), reversed: one.reversed, set_to: setTo, next: nextId };
    });
    assert.deepEqual(switches, expected.switches);
  });
}
