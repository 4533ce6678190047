// What the editor costs on a long track, beside a short one.
import { test } from "node:test";
import { Rig, type Tab } from "./support/browser";
import { countDrawCalls, drawCallsOf } from "./support/draw_calls";
import { must } from "./support/server";

const ROUNDS = 20;

/** The page's own time in scripts for one step. Drawing is left out: it is the graphics card's. */
async function scriptMs(tab: Tab, step: (round: number) => Promise<unknown>) {
  const tools = await tab.page.context().newCDPSession(tab.page);
  await tools.send("Performance.enable", { timeDomain: "threadTicks" });
  const read = async () => {
    const { metrics } = await tools.send("Performance.getMetrics");
    return 1000 * must(metrics.find(({ name }) => name === "ScriptDuration")).value;
  };
  const before = await read();
  for (let round = 1; round <= ROUNDS; round++) {
    await step(round);
    await tab.drawn();
  }
  const spent = (await read()) - before;
  await tools.detach();
  return Number((spent / ROUNDS).toFixed(1));
}

test("the editor at scale", async (t) => {
  const rig = await Rig.start(t);
  const browser = await rig.browser("Ann");
  await countDrawCalls(browser);
  const rows: Record<number, object> = {};
  for (const count of [100, 10_000]) {
    const session = `ring-${count}`;
    await rig.server.importRing(session, count);
    const started = performance.now();
    const tab = await rig.tab(browser, session);
    await tab.page.getByLabel("Lap time").waitFor();
    const openMs = Math.round(performance.now() - started);
    await tab.goTo(1);
    const drawCalls = await drawCallsOf(tab);
    const selectMs = await scriptMs(tab, (round) =>
      tab.page.keyboard.press("[]".charAt(round % 2)),
    );
    const move = await tab.grab("Move");
    const dragMs = await scriptMs(tab, (round) => move(2 * round, 0, 1));
    await tab.page.mouse.up();
    await tab.saved();
    rows[count] = { drawCalls, openMs, selectMs, dragMs };
    await tab.page.close();
  }
  console.table(rows);
});
