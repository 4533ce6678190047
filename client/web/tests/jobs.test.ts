import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { lapTime } from "../src/session/units";
import { Rig } from "./support/browser";
import { assertAbove, assertNear, eventually, must } from "./support/server";

test("a dropped mesh is traced and optimised, and the chart follows", async (t) => {
  const rig = await Rig.start(t);
  const { server } = rig;
  await server.ctl("sample .");
  const ann = await rig.tab(await rig.browser("Ann"));
  await ann.titled("No sessions yet");
  await ann.drop(server.path("sample.obj"));
  await ann.confirm("Import");
  await ann.button("Trace the road").click();
  await ann.confirm("Trace");
  await ann.sees(/^Traced a circuit/);
  const [traced] = await server.paths("sample");
  assert.ok(traced?.closed, "it is no circuit");
  assertAbove(traced.interfaces.length, 50);

  const shown = ann.page.getByLabel("Lap time");
  const before = await shown.innerText();
  await ann.button("Optimise").click();
  await ann.confirm("Optimise");
  await ann.sees(/^Optimised line 0/);
  let timeS = 0;
  for await (const { laps } of server.api.tracks.getLaps({ session: "sample" }))
    timeS = must(laps[0]?.timeS);
  assertAbove(parseFloat(before), timeS + 1);
  await shown.getByText(lapTime(timeS)).waitFor();

  // Halfway along the chart is halfway round the lap.
  await ann.page.getByRole("img", { name: "Speed against distance" }).click();
  const title = await ann.page.getByRole("heading", { name: /^Interface \d+$/ }).innerText();
  const { stationM } = await server.interface("sample", Number(title.split(" ")[1]));
  assertNear(stationM / traced.lengthM, 0.48, 0.04);
});

test("a track file is imported, checked and exported, and a bad one is explained", async (t) => {
  const rig = await Rig.start(t);
  const { server } = rig;
  await server.importRing("ring");
  await server.api.sessions.createSession({ session: "new" });
  const ann = await rig.open("Ann", "new");
  await ann.drop(
    server.put("bad.csv", "x_m,y_m,w_tr_right_m,w_tr_left_m\n0,0,5,5\n10,oops,5,5\n20,0,5,5\n"),
  );
  await ann.confirm("Import");
  await ann.page
    .getByRole("alert")
    .getByText(/line 3/i)
    .waitFor();

  const chooser = ann.page.waitForEvent("filechooser");
  await ann.button("Import a file").click();
  await (await chooser).setFiles(server.path("ring.csv"));
  await ann.confirm("Import");
  await ann.sees("Imported ring.csv: 24 interfaces");

  await server.ctl("interface set new 9 --width 1");
  await ann.button("Validate").click();
  await ann.page.locator(".finding.error").first().click();
  await ann.titled("Interface 9");
  const [view, handle] = [
    await ann.middleOf(ann.view),
    await ann.middleOf(ann.button("Move handle")),
  ];
  assertNear(Math.hypot(view.x - handle.x, view.y - handle.y), 30, 2);

  const download = ann.page.waitForEvent("download");
  await ann.button("Export").click();
  await ann.confirm("Download");
  await server.ctl("export new expected.json");
  assert.equal((await download).suggestedFilename(), "new.json");
  assert.equal(
    readFileSync(await (await download).path(), "utf8"),
    readFileSync(server.path("expected.json"), "utf8"),
  );
});

test("a job shows its progress, and cancelling it changes nothing", async (t) => {
  const rig = await Rig.start(t);
  const { server } = rig;
  await server.importRing("long", 30_000);
  const ann = await rig.open("Ann", "long");
  await ann.button("Optimise").click();
  await ann.dialog.getByLabel("overtaking").check();
  await ann.confirm("Optimise");
  const job = ann.page.getByRole("region", { name: "Optimising" });
  await job.getByText("Working").waitFor();
  await ann.button("Cancel", job).click();
  await ann.sees("Optimising was cancelled.");
  await eventually(async () => {
    const metrics = await (await fetch(`${server.url}metrics`)).text();
    assert.match(metrics, /trackd_rpc_errors_total\{code="CANCELLED",method="OptimizeLine"\} 1/);
  });
  assert.equal(await server.revision("long"), 1);
});
