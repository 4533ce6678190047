// Long work with progress and a way to cancel. A page runs one at a time.
import { signal } from "@preact/signals";
import type { Vector3 } from "three";
import { patiently } from "../api/retry";
import type { Persist } from "../api/uploads";
import { complain, tell } from "./notices";

export interface Progress {
  readonly title: string;
  readonly stage: string;
  readonly share?: number; // 0 to 1, if it is known.
  readonly cancel?: () => void; // Absent once it is too late.
}

export interface Job {
  readonly signal: AbortSignal;
  readonly persist: Persist;
  show(stage: string, share?: number): void;
  showStoring(): void;
}

/** What a job found, for people to go through. */
export interface Report {
  readonly title: string;
  readonly summary: string;
  readonly notes: readonly string[];
  readonly findings: readonly Finding[];
}

export interface Finding {
  readonly warning: boolean;
  readonly message: string;
  readonly position: Vector3;
  readonly interfaceId: bigint;
}

export const progress = signal<Progress | undefined>(undefined);

/** Gives nothing if the work fails or is cancelled, which it says. */
export async function runJob<T>(
  title: string,
  work: (job: Job) => Promise<T>,
): Promise<T | undefined> {
  const running = progress.peek();
  if (running) {
    tell(`${running.title} is still under way.`);
    return undefined;
  }
  const stop = new AbortController();
  let cancel: Progress["cancel"] = () => stop.abort();
  const job: Job = {
    signal: stop.signal,
    persist: (call) =>
      patiently(
        stop.signal,
        () => call({ signal: stop.signal }),
        () => job.show("Waiting for the server"),
      ),
    show: (stage, share) => (progress.value = { title, stage, share, cancel }),
    showStoring: () => {
      cancel = undefined;
      job.show("Saving", 1);
    },
  };
  job.show("Starting");
  const cancelled = new Promise<never>((_, reject) => {
    stop.signal.addEventListener("abort", () => reject(new Error("cancelled")));
  });
  try {
    return await Promise.race([work(job), cancelled]);
  } catch (error) {
    if (stop.signal.aborted) tell(`${title} was cancelled.`);
    else complain(`${title} failed.`, error);
    return undefined;
  } finally {
    progress.value = undefined;
  }
}

/** Reads a job's stream to its end, and gives its last message, which has the result. */
export async function lastOf<T>(
  stream: AsyncIterable<T>,
  onEach: (message: T) => void,
): Promise<T> {
  let last: T | undefined;
  for await (const message of stream) onEach((last = message));
  if (last === undefined) throw new Error("The server sent no result");
  return last;
}
