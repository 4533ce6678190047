import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "./support/browser";
import { countDrawCalls, drawCallsOf } from "./support/draw_calls";
import { assertAbove } from "./support/server";

test("10,000 interfaces take the draw calls of 100, and can be edited", async (t) => {
  const rig = await Rig.start(t);
  const { server } = rig;
  const browser = await rig.browser("Ann");
  await countDrawCalls(browser);
  const calls: number[] = [];
  for (const count of [100, 10_000]) {
    const session = `ring-${count}`;
    await server.importRing(session, count);
    const ann = await rig.tab(browser, session);
    await ann.page.getByLabel("Lap time").waitFor();
    await ann.goTo(1); // Near enough for every kind of detail to be drawn.
    calls.push(await drawCallsOf(ann));

    const before = await server.interface(session, 1);
    await ann.drag("Move", 40, 0);
    assertAbove((await server.interface(session, 1)).position.x, before.position.x + 1);
    await ann.press("i");
    await ann.titled(`Interface ${count + 1}`);
    await ann.press("Control+a");
    await ann.type("Width", 8);
    await ann.saved();
    const widths = (await server.interfaces(session)).map(({ widthM }) => widthM);
    assert.deepEqual(widths, Array<number>(count + 1).fill(8));
    await ann.page.close();
  }
  assert.ok(
    calls.every((count) => count > 5 && count === calls[0]),
    `draw calls: ${calls.join(", ")}`,
  );
});
