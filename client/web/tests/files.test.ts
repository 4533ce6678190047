import { create } from "@bufbuild/protobuf";
import assert from "node:assert/strict";
import { test } from "node:test";
import { MeshObjectSchema } from "../src/gen/trackd/v1/mesh_service_pb";
import { bundleOf, candidatesOf, sessionNameFor } from "../src/session/files";
import { likeliestKind, soundsLikeRoad, surfacesOf } from "../src/session/surfaces";
import { must } from "./support/server";

function sent(...paths: string[]) {
  const given = paths.map((path) => ({ path, content: new Blob([]) }));
  const main = must(candidatesOf(given)[0]);
  return [sessionNameFor(main), ...bundleOf(main, given).files.map(({ path }) => path)];
}

test("the main file goes first, with its side files and no textures", () => {
  assert.deepEqual(sent("a.png", "Ring.mtl", "Ring.OBJ"), ["Ring", "Ring.OBJ", "Ring.mtl"]);
  assert.deepEqual(sent("t/bin/0.bin", "t/town.gltf", "t/notes.txt"), [
    "town",
    "town.gltf",
    "bin/0.bin",
  ]);
  assert.deepEqual(sent("city/graph.xml", "city/track.xml", "city/quads.xml"), [
    "city",
    "quads.xml",
    "graph.xml",
  ]);
  assert.deepEqual(sent("w/sets/r.tsx", "w/maps/m.tmx"), ["m", "m.tmx", "../sets/r.tsx"]);
  assert.deepEqual(sent("pit_lane.ai"), ["pit_lane", "pit_lane.ai"]);
  assert.deepEqual(sent("Nürburgring (GP).dat"), ["Nurburgring-GP", "Nürburgring (GP).dat"]);
  assert.deepEqual(sent("鈴鹿.csv"), ["track", "鈴鹿.csv"]);
});

test("surfaces are grouped by name, and the road among them is guessed", () => {
  const objects = (names: [node: string, material: string][]) =>
    names.map(([nodeName, materialName]) =>
      create(MeshObjectSchema, { nodeName, materialName, triangleCount: 2 }),
    );
  const numbered = objects([
    ["Road.001", "M.1"],
    ["Road.002", "M.1"],
    ["roadside", "M.2"],
  ]);
  assert.equal(likeliestKind(numbered), "nodeName");
  assert.deepEqual(surfacesOf(numbered, "nodeName"), [
    { glob: "Road.*", triangleCount: 4 },
    { glob: "roadside", triangleCount: 2 },
  ]);
  assert.equal(surfacesOf(numbered, "materialName").length, 2);
  assert.deepEqual(["Road.*", "roadside"].map(soundsLikeRoad), [true, false]);
  assert.equal(
    likeliestKind(
      objects([
        ["a", "Asphalt"],
        ["b", "Grass"],
      ]),
    ),
    "materialName",
  );
});
