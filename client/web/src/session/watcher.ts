// Follows a session through lost connections and restarts.
import { batch, signal } from "@preact/signals";
import type { Api } from "../api/api";
import { inWords, isPassing, needsToken, reasonOf } from "../api/errors";
import { backOffMs, pause } from "../api/retry";
import { mayStream, takeStreamSlot } from "../api/stream_slots";
import type { Change, Commit } from "../gen/trackd/v1/change_pb";
import type { Presence } from "../gen/trackd/v1/watch_service_pb";
import { Replica, type Workspace } from "../track/replica";

export type Link =
  | { readonly state: "connecting" | "live" | "offline" }
  | { readonly state: "missing" | "refused"; readonly why: string };

export interface WatchEvents {
  /** Called with each new revision. Without a commit it is a snapshot, and some may be missed. */
  onRevision(workspace: Workspace, commit: Commit | undefined): void;
  onError(error: unknown): void;
}

const POLL_MS = 150;
const HIDDEN_POLL_MS = 1000;
const REFUSED_POLL_MS = 3000;

export class Watcher {
  private readonly replica = new Replica();
  readonly workspace = signal(this.replica.current);
  readonly present = signal<readonly Presence[]>([]);
  readonly link = signal<Link>({ state: "connecting" });
  private call = new AbortController();
  private rest = new AbortController();

  constructor(
    private readonly api: Api,
    private readonly session: string,
    private readonly events: WatchEvents,
  ) {}

  /** Ends the wait before the next poll or try. */
  hurry(): void {
    this.rest.abort();
  }

  /** A stream says nothing when the network goes silent, so other calls report that here. */
  suspect(): void {
    if (this.link.peek().state !== "live") return;
    this.link.value = { state: "offline" };
    this.call.abort();
  }

  async run(closed: AbortSignal): Promise<void> {
    const reconsider = (): void => {
      if (!mayStream()) this.call.abort();
      this.hurry();
    };
    for (const event of ["visibilitychange", "blur", "focus", "online"])
      addEventListener(event, reconsider, { signal: closed });
    addEventListener("offline", () => this.suspect(), { signal: closed });
    closed.addEventListener("abort", () => {
      this.call.abort();
      this.hurry();
    });

    for (let failures = 0; !closed.aborted;) {
      const { signal } = (this.call = new AbortController());
      this.rest = new AbortController();
      const release = await takeStreamSlot();
      let restMs = document.hidden ? HIDDEN_POLL_MS : POLL_MS;
      try {
        await this.follow(release === undefined, signal, () => (failures = 0));
      } catch (error) {
        if (!signal.aborted) restMs = this.fail(error) ?? backOffMs(failures++);
      }
      release?.();
      await pause(restMs, this.rest.signal);
    }
  }

  private async follow(once: boolean, signal: AbortSignal, onCaughtUp: () => void): Promise<void> {
    const { epoch, revision: afterRevision } = this.replica.current;
    const request = { session: this.session, epoch, afterRevision, once };
    let parts: Change[] = [];
    for await (const message of this.api.watches.watch(request, { signal })) {
      const { event } = message;
      if (event.case === "presences") {
        const { present } = event.value;
        if (present.length > 0 || this.present.peek().length > 0) this.present.value = present;
        if (this.link.peek().state !== "live") this.link.value = { state: "live" };
        onCaughtUp();
      } else if (event.case !== undefined) {
        parts.push(event.value);
        if (message.more) continue;
        this.replica.apply(parts, event.case === "snapshot", message.epoch, message.revision);
        parts = [];
        batch(() => {
          this.workspace.value = this.replica.current;
          this.events.onRevision(this.replica.current, message.commit);
        });
      }
    }
  }

  /** Returns how long to wait, if that is not the usual back-off. */
  private fail(error: unknown): number | undefined {
    this.events.onError(error);
    const reason = reasonOf(error);
    if (isPassing(error) || needsToken(error) || reason === "SESSION_MOVED") {
      this.link.value = { state: "offline" };
      return undefined;
    }
    const state = reason === "UNKNOWN_SESSION" ? "missing" : "refused";
    this.link.value = { state, why: inWords(error) };
    return REFUSED_POLL_MS;
  }
}
