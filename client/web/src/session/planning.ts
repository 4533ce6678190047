// Tracing, optimising and validating.
import type { MessageInitShape } from "@bufbuild/protobuf";
import { randomId } from "../api/api";
import { sentence } from "../api/errors";
import {
  type JobProgress,
  JobProgress_Stage as Stage,
  type OptimizeLineRequestSchema,
  OptimizeLineResponseSchema,
  TraceRoadResponseSchema,
} from "../gen/trackd/v1/plan_service_pb";
import type { ValidateTrackResponse } from "../gen/trackd/v1/track_service_pb";
import type { Edit } from "../track/edits";
import { vectorOf } from "../track/section";
import { flyToAll } from "./commands";
import type { Editor } from "./editor";
import { type Job, lastOf, runJob } from "./jobs";
import { counted, tell } from "./notices";
import { lapTime, metres } from "./units";

export type OptimiseOptions = Pick<
  MessageInitShape<typeof OptimizeLineRequestSchema>,
  "marginM" | "objective" | "range" | "overtaking"
>;

function showProgress(job: Job, { progress }: { progress?: JobProgress }): void {
  if (progress?.stage === Stage.WAITING) job.show("Waiting its turn");
  else if (progress?.stage === Stage.WORKING) job.show("Working", progress.done);
  else job.show("Saving", 1);
}

/** A job is retried, but never on a session that has taken this one's place. */
function writeIn(editor: Editor): { requestId: string; expectedEpoch: string } {
  return { requestId: randomId(), expectedEpoch: editor.watcher.workspace.peek().epoch };
}

/** A job reads what the server has, so this person's edits go first. */
function afterEdits<T>(editor: Editor, title: string, work: (job: Job) => Promise<T>) {
  return runJob(title, async (job) => {
    await editor.outbox.drained();
    return work(job);
  });
}

/** `preparation` puts the road on the layers, if it is not there yet. */
export async function trace(
  editor: Editor,
  layers: string[],
  spacingM: number | undefined,
  preparation: readonly Edit[],
): Promise<void> {
  editor.edit(preparation);
  const request = { session: editor.session, layers, spacingM, write: writeIn(editor) };
  const traced = await afterEdits(editor, "Tracing", (job) =>
    job.commit(editor.api, request, TraceRoadResponseSchema, (how) =>
      lastOf(editor.api.plans.traceRoad(request, how), (one) => showProgress(job, one)),
    ),
  );
  if (!traced) return;
  const shape = `${traced.closed ? "a circuit" : "an open road"} of ${metres(traced.lengthM)}`;
  const summary = `Traced ${shape}, with ${counted(traced.interfaceCount, "interface")}.`;
  const findings = traced.remarks.map(({ message, position, interfaceId }) => ({
    warning: true,
    message: sentence(message),
    position: vectorOf(position),
    interfaceId,
  }));
  tell(summary);
  editor.report.value = { title: "Trace", summary, notes: traced.notes.map(sentence), findings };
  await editor.reached(traced.revision);
  flyToAll(editor);
}

export async function optimise(editor: Editor, options: OptimiseOptions): Promise<void> {
  const request = {
    ...options,
    session: editor.session,
    vehicle: editor.laps.vehicle.peek(),
    line: editor.laps.line.peek(),
    write: writeIn(editor),
  };
  const made = await afterEdits(editor, "Optimising", (job) =>
    job.commit(editor.api, request, OptimizeLineResponseSchema, (how) =>
      lastOf(editor.api.plans.optimizeLine(request, how), (one) => showProgress(job, one)),
    ),
  );
  if (!made) return;
  const times = `${lapTime(made.lapTimeBeforeS)} to ${lapTime(made.lapTimeS)}`;
  const summary = made.results.every(({ kept }) => kept)
    ? `No better line was found than the one of ${lapTime(made.lapTimeS)}.`
    : `Optimised line ${request.line}, from ${times}.`;
  tell(summary);
  editor.report.value = {
    title: "Optimise",
    summary,
    notes: made.notes.map(sentence),
    findings: [],
  };
  editor.watcher.hurry();
}

export async function validate(editor: Editor): Promise<void> {
  const request = { session: editor.session, vehicle: editor.laps.vehicle.peek() };
  const parts = await afterEdits(editor, "Validating", (job) =>
    job.persist(async (how) => {
      job.show("Checking");
      const all: ValidateTrackResponse[] = [];
      for await (const part of editor.api.tracks.validateTrack(request, how)) all.push(part);
      return all;
    }),
  );
  if (!parts) return;
  const findings = parts
    .flatMap((part) => part.findings)
    .map((one) => ({ ...one, message: sentence(one.message), position: vectorOf(one.position) }));
  const warnings = findings.filter(({ warning }) => warning).length;
  const summary =
    findings.length === 0
      ? "Nothing is wrong with the track."
      : `Found ${counted(findings.length - warnings, "error")} and ${counted(warnings, "warning")}.`;
  tell(summary);
  const notes = parts.flatMap((part) => part.notes).map(sentence);
  editor.report.value = { title: "Validate", summary, notes, findings };
}
