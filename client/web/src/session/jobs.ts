// Long work with progress and a way to cancel. A page runs one at a time.
import { type DescMessage, fromBinary, type MessageShape } from "@bufbuild/protobuf";
import { signal } from "@preact/signals";
import type { Vector3 } from "three";
import type { Api } from "../api/api";
import { reasonOf } from "../api/errors";
import { patiently } from "../api/retry";
import type { Persist } from "../api/uploads";
import { complain, tell } from "./notices";

export interface Progress {
  readonly title: string;
  readonly stage: string;
  readonly share?: number; // 0 to 1, if it is known.
  readonly cancel?: () => void; // Absent once it has been used.
}

/** A request that makes a commit, by what the server knows it by. */
export interface Committing {
  readonly session: string;
  readonly write: { readonly requestId: string };
}

export interface Job {
  readonly signal: AbortSignal;
  readonly persist: Persist;
  /** As `persist`, for the call that sends `request`. If it is cancelled too late, it succeeds. */
  commit<Schema extends DescMessage>(
    api: Api,
    request: Committing,
    response: Schema,
    call: (options: { signal: AbortSignal }) => Promise<MessageShape<Schema>>,
  ): Promise<MessageShape<Schema>>;
  show(stage: string, share?: number): void;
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

const SETTLE_PATIENCE_MS = 30_000;

class OutcomeUnknown extends Error {}

/** Cancels a write for good, or gives its response if the commit came first. */
async function settle(api: Api, { session, write }: Committing): Promise<Uint8Array | undefined> {
  const signal = AbortSignal.timeout(SETTLE_PATIENCE_MS);
  const request = { session, requestId: write.requestId };
  try {
    const answer = await patiently(signal, () => api.sessions.cancelWrite(request, { signal }));
    return answer.committed ? answer.response : undefined;
  } catch {
    throw new OutcomeUnknown("The server could not be asked. See History");
  }
}

class RunningJob implements Job {
  private readonly stop = new AbortController();
  readonly signal = this.stop.signal;
  /** While it is set, only the server can say whether cancelling has worked. */
  mayHaveCommitted = false;
  private retries = 0;

  constructor(private readonly title: string) {}

  readonly persist: Persist = (call) =>
    patiently(
      this.signal,
      () => call({ signal: this.signal }),
      () => {
        this.retries++;
        this.show("Waiting for the server");
      },
    );

  async commit<Schema extends DescMessage>(
    api: Api,
    request: Committing,
    response: Schema,
    call: (options: { signal: AbortSignal }) => Promise<MessageShape<Schema>>,
  ): Promise<MessageShape<Schema>> {
    this.signal.throwIfAborted();
    this.mayHaveCommitted = true;
    const retriesBefore = this.retries;
    try {
      return await this.persist(call);
    } catch (error) {
      // A try whose answer was lost may have worked, whatever a later one was told. But uploads
      // that are gone are sent again under the same id, which must stay usable.
      const lost = this.retries > retriesBefore && reasonOf(error) !== "UNKNOWN_UPLOAD";
      const made = this.signal.aborted || lost ? await settle(api, request) : undefined;
      if (made) return fromBinary(response, made);
      this.mayHaveCommitted = false;
      throw error;
    }
  }

  show(stage: string, share?: number): void {
    if (this.signal.aborted) return;
    const { title } = this;
    const cancel = (): void => {
      progress.value = { title, stage: "Cancelling" };
      this.stop.abort();
    };
    progress.value = { title, stage, share, cancel };
  }
}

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
  const job = new RunningJob(title);
  job.show("Starting");
  const cancelled = new Promise<never>((_, reject) => {
    job.signal.addEventListener("abort", () => {
      if (!job.mayHaveCommitted) reject(new Error("cancelled"));
    });
  });
  try {
    const result = await Promise.race([work(job), cancelled]);
    if (job.signal.aborted)
      tell(`${title} had already been saved.`, ["It was too late to cancel. Undo takes it back."]);
    return result;
  } catch (error) {
    if (error instanceof OutcomeUnknown) complain(`${title} may have been saved.`, error);
    else if (job.signal.aborted) tell(`${title} was cancelled.`);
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
