// The race lines and their speeds, as the server computes them for the latest revision.
import { effect, type ReadonlySignal, signal } from "@preact/signals";
import type { Api } from "../api/api";
import { inWords, isPassing } from "../api/errors";
import { pause } from "../api/retry";
import type { Lap } from "../gen/trackd/v1/track_service_pb";
import type { Workspace } from "../track/replica";

export interface LineLaps {
  readonly line: number;
  readonly laps: readonly Lap[]; // The main path's first.
}

function linesInUse({ layout }: Workspace): number[] {
  const lines = new Set<number>();
  for (const { sections } of layout.roads)
    for (const { nodes } of sections) for (const { line } of nodes) lines.add(line);
  return [...lines];
}

function joinParts(laps: Lap[], part: Lap): void {
  const last = laps.at(-1);
  if (last?.pathId !== part.pathId) {
    laps.push(part);
    return;
  }
  last.points = last.points.concat(part.points);
  last.distanceM = last.distanceM.concat(part.distanceM);
  last.speedMps = last.speedMps.concat(part.speedMps);
  last.interfaceIds = last.interfaceIds.concat(part.interfaceIds);
}

export class Laps {
  readonly vehicle = signal("gt");
  readonly line = signal(0); // The one that is charted and optimised.
  readonly lines = signal<readonly LineLaps[]>([]);
  readonly trouble = signal("");

  constructor(
    private readonly api: Api,
    private readonly session: string,
    private readonly workspace: ReadonlySignal<Workspace>,
  ) {}

  /** Commits that come while it fetches are answered together, by one more fetch. */
  async run(closed: AbortSignal): Promise<void> {
    let stale = new AbortController();
    const wanted = () => [this.workspace.value, this.vehicle.value, this.line.value] as const;
    const stop = effect(() => {
      wanted();
      stale.abort();
    });
    closed.addEventListener("abort", () => stale.abort());
    while (!closed.aborted) {
      stale = new AbortController();
      const started = performance.now();
      let restMs = 2 ** 30;
      try {
        this.lines.value = await this.fetch(...wanted(), closed);
        this.trouble.value = "";
      } catch (error) {
        if (isPassing(error)) {
          restMs = 1000;
        } else {
          this.lines.value = [];
          this.trouble.value = inWords(error);
        }
      }
      // However long the track, most of the time is left for editing.
      await pause(Math.min(2000, 2 * (performance.now() - started)), closed);
      await pause(restMs, stale.signal);
    }
    stop();
  }

  private async fetch(
    workspace: Workspace,
    vehicle: string,
    chosen: number,
    signal: AbortSignal,
  ): Promise<LineLaps[]> {
    if (workspace.layout.size < 2) return [];
    const lines: LineLaps[] = [];
    for (const line of new Set([...linesInUse(workspace), chosen])) {
      const laps: Lap[] = [];
      const request = { session: this.session, minRevision: workspace.revision, vehicle, line };
      for await (const part of this.api.tracks.getLaps(request, { signal, timeoutMs: 60_000 }))
        for (const lap of part.laps) joinParts(laps, lap);
      lines.push({ line, laps });
    }
    return lines;
  }
}

/** The ends of the colour scale. They are never equal. */
export function speedRangeOf(lines: readonly LineLaps[]): [slowest: number, fastest: number] {
  let [slowest, fastest] = [Infinity, 0];
  for (const { speedMps } of lines.flatMap(({ laps }) => laps)) {
    for (const one of speedMps) {
      slowest = Math.min(slowest, one);
      fastest = Math.max(fastest, one);
    }
  }
  return fastest - slowest > 0.01 ? [slowest, fastest] : [0, fastest || 1];
}
