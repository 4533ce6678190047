// Sends one person's writes in order, each exactly once, however the connection behaves.
import { create, fromJson, type JsonValue, toJson } from "@bufbuild/protobuf";
import { signal } from "@preact/signals";
import { type Api, randomId } from "../api/api";
import { isPassing, needsToken } from "../api/errors";
import { backOffMs, pause } from "../api/retry";
import type { Commit } from "../gen/trackd/v1/change_pb";
import { type Edit, type EditResult, EditSchema } from "../gen/trackd/v1/edit_pb";
import type { Edit as EditInit } from "../track/edits";
import type { Patches } from "../track/section";

export type Action =
  | { readonly kind: "edit"; readonly edits: readonly JsonValue[] }
  | { readonly kind: "undo" | "redo" }
  | { readonly kind: "restore"; readonly revision: string; readonly checkpoint?: string };

export function editAction(edits: readonly EditInit[]): Action {
  return { kind: "edit", edits: edits.map((one) => toJson(EditSchema, create(EditSchema, one))) };
}

/** What the server said. A write whose answer was lost, but whose commit was seen, has less. */
export interface Receipt {
  readonly revision: bigint;
  readonly results?: readonly EditResult[];
  readonly summary?: string;
  readonly skippedCount?: number;
}

export interface Write {
  readonly action: Action;
  /** It replaces an unsent write of its gesture, so it must hold all that the gesture changes. */
  readonly gesture?: string;
  /** What to show until the watch has caught up with it. */
  readonly preview?: Patches;
  /** Works the action out afresh when its turn comes, and the watch has all that went before. */
  readonly revise?: () => Action;
  readonly onMade?: (receipt: Receipt) => void;
}

/** What is kept through a reload of the page. */
interface Kept extends Pick<Write, "gesture"> {
  action: Action;
  readonly author: string | undefined;
  readonly requestId: string;
  readonly epoch: string;
  firstTriedAtMs?: number;
}

interface Entry extends Omit<Write, "action">, Kept {
  seen?: Receipt; // Its commit has come through the watch.
  unobserved?: boolean; // The watch may have missed its commit.
}

export interface OutboxHost {
  readonly api: Pick<Api, "tracks" | "history">;
  readonly session: string;
  readonly storage: Pick<Storage, "getItem" | "setItem" | "removeItem">;
  readonly nowMs: () => number;
  readonly author: () => string | undefined; // Unknown until a token has been accepted.
  /** Resolves once the watch has caught up, or there is none any more. */
  readonly caughtUp: () => Promise<void>;
  readonly reached: (revision: bigint) => Promise<void>;
  readonly onMade: () => void;
  readonly onTrouble: (error: unknown) => void;
  readonly onRefused: (action: Action, error: unknown) => void;
}

// The server knows a request id for an hour.
const SAFE_RETRY_MS = 55 * 60_000;
// Others see a drag as it goes, but it need not fill the history at the pointer's rate.
const GESTURE_PACE_MS = 80;

/** Of all outboxes: one goes on sending after its session has been left. */
export const unsavedCount = signal(0);

const KEY_PREFIX = "trackd.outbox.";

export function sessionsWithWrites(storage: Storage): string[] {
  const keys = Object.keys(storage).filter((key) => key.startsWith(KEY_PREFIX));
  return keys.map((key) => key.slice(KEY_PREFIX.length));
}

function takesBack({ action }: Kept): boolean {
  return action.kind === "undo" || action.kind === "redo";
}

export class Outbox {
  readonly previews = signal<readonly Patches[]>([]);
  readonly waiting = signal(0);
  private queue: Entry[];
  private lastMadeRevision = 0n;
  private made: { readonly preview: Patches; readonly revision: bigint }[] = [];
  private watched = { epoch: "", revision: 0n };
  private sending: Promise<void> | undefined;
  private readonly key: string;

  constructor(private readonly host: OutboxHost) {
    this.key = KEY_PREFIX + host.session;
    const kept = JSON.parse(host.storage.getItem(this.key) ?? "[]") as Kept[];
    this.queue = kept.map((one) => ({ ...one, unobserved: true }));
    this.publish();
    this.start();
  }

  add(write: Write): void {
    const last = this.queue.at(-1);
    if (write.gesture && last?.gesture === write.gesture && last.firstTriedAtMs === undefined)
      this.queue.pop();
    const { epoch } = this.watched;
    this.queue.push({ ...write, requestId: randomId(), epoch, author: this.host.author() });
    this.publish();
    this.start();
  }

  /** Whether some write has yet to come through the watch. */
  get isAhead(): boolean {
    return this.queue.length > 0 || this.lastMadeRevision > this.watched.revision;
  }

  /** Resolves once all that has been added is made or refused. */
  async drained(): Promise<void> {
    await this.sending;
  }

  /** Takes each revision of the watch. Without a commit, some may have been missed. */
  observe(epoch: string, revision: bigint, commit: Commit | undefined): void {
    if (epoch !== this.watched.epoch) [this.made, this.lastMadeRevision] = [[], 0n];
    this.watched = { epoch, revision };
    const [head] = this.queue;
    if (head && commit?.requestId === head.requestId)
      head.seen = { revision, summary: commit.summary };
    if (head?.firstTriedAtMs !== undefined && !commit) head.unobserved = true;
    this.showPreviews();
  }

  private start(): void {
    if (this.queue.length > 0) this.sending ??= this.sendAll();
  }

  private async sendAll(): Promise<void> {
    while (this.queue.length > 0) {
      await this.host.caughtUp();
      const [entry] = this.queue;
      if (!entry) break;
      if (entry.revise) {
        await this.host.reached(this.lastMadeRevision);
        entry.action = entry.revise();
      }
      let receipt: Receipt | undefined;
      try {
        receipt = await this.deliver(entry);
        if (entry.epoch === this.watched.epoch) this.lastMadeRevision = receipt.revision;
        if (entry.preview) this.made.push({ preview: entry.preview, revision: receipt.revision });
      } catch (error) {
        this.host.onRefused(entry.action, error);
        if (!takesBack(entry)) this.dropUndoing();
      }
      this.queue.shift();
      this.publish();
      if (receipt) {
        this.host.onMade();
        entry.onMade?.(receipt);
      }
      if (entry.gesture) await pause(GESTURE_PACE_MS);
    }
    this.sending = undefined;
  }

  /** What waits to undo a change that was refused would take back an earlier one in its place. */
  private dropUndoing(): void {
    const first = this.queue.find(takesBack);
    if (first) this.host.onRefused(first.action, new Error("A change before it was refused"));
    this.queue = this.queue.filter((entry) => !takesBack(entry));
  }

  private async deliver(entry: Entry): Promise<Receipt> {
    const firstTriedAtMs = (entry.firstTriedAtMs ??= this.host.nowMs());
    this.keep();
    for (let failures = 0; ; failures++) {
      // One that is known to be made is still asked about, as only the answer has its results.
      const late = this.host.nowMs() - firstTriedAtMs > SAFE_RETRY_MS;
      if (entry.seen && late) return entry.seen;
      if (entry.unobserved && late)
        throw new Error("The connection was lost for too long to tell if it was made. See History");
      // The server knows a retry by its author too.
      if ((this.host.author() ?? entry.author) !== entry.author)
        throw new Error(`It was waiting under another name, ${entry.author}. See History`);
      try {
        return await this.call(entry);
      } catch (error) {
        if (entry.seen && (failures > 0 || !isPassing(error))) return entry.seen;
        if (!isPassing(error) && !needsToken(error)) throw error;
        this.host.onTrouble(error);
      }
      await pause(backOffMs(failures));
      await this.host.caughtUp();
    }
  }

  private call({ action, requestId, gesture, epoch }: Entry): Promise<Receipt> {
    const { api, session } = this.host;
    const request = { session, write: { requestId, gesture, expectedEpoch: epoch } };
    switch (action.kind) {
      case "edit": {
        const edits: Edit[] = action.edits.map((one) => fromJson(EditSchema, one));
        return api.tracks.editTrack({ ...request, edits });
      }
      case "undo":
        return api.history.undo(request);
      case "redo":
        return api.history.redo(request);
      case "restore": {
        const kind = action.checkpoint
          ? ({ case: "checkpoint", value: action.checkpoint } as const)
          : ({ case: "revision", value: BigInt(action.revision) } as const);
        return api.history.restore({ ...request, to: { kind } });
      }
    }
  }

  private publish(): void {
    unsavedCount.value = unsavedCount.peek() + this.queue.length - this.waiting.peek();
    this.waiting.value = this.queue.length;
    this.showPreviews();
    this.keep();
  }

  private showPreviews(): void {
    this.made = this.made.filter(({ revision }) => revision > this.watched.revision);
    const unseen = [...this.made, ...this.queue.filter(({ seen }) => !seen)];
    const previews = unseen.flatMap(({ preview }) => (preview ? [preview] : []));
    if (previews.length > 0 || this.previews.peek().length > 0) this.previews.value = previews;
  }

  private keep(): void {
    const kept = this.queue.map((entry): Kept => {
      const { action, gesture, author, requestId, epoch, firstTriedAtMs } = entry;
      return { action, gesture, author, requestId, epoch, firstTriedAtMs };
    });
    this.host.storage.removeItem(this.key);
    try {
      if (kept.length > 0) this.host.storage.setItem(this.key, JSON.stringify(kept));
    } catch {
      // The storage is full. The writes still go out, and leaving the page still warns of them.
    }
  }
}
