// One open session: what the server says, what this person has changed, and what they have chosen.
import { computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import type { Box3, Vector3 } from "three";
import type { Account } from "../api/account";
import type { Api } from "../api/api";
import { inWords, reasonOf } from "../api/errors";
import { Role } from "../gen/trackd/v1/admin_service_pb";
import type { Gizmo } from "../gen/trackd/v1/model_pb";
import type { Edit, Grounding } from "../track/edits";
import type { Patches } from "../track/section";
import { followed, only, sectionsOf, type Selection } from "../track/selection";
import { switchesOf } from "../track/switches";
import { Bodies } from "./bodies";
import { Ground } from "./ground";
import type { Report } from "./jobs";
import { Laps } from "./laps";
import { complain, tell } from "./notices";
import { type Action, editAction, Outbox, sessionsWithWrites, type Write } from "./outbox";
import { stayPresent, windowId } from "./presence";
import { Watcher } from "./watcher";

export type Tool = "select" | "place";

const NOT_DONE: Record<Action["kind"], string> = {
  edit: "That edit was not made.",
  undo: "Nothing was undone.",
  redo: "Nothing was redone.",
  restore: "Nothing was restored.",
};

// What a session that was left still has to send. Opening it again waits for that.
const leftOutboxes = new Map<string, Promise<void>>();

export async function openEditor(account: Account, session: string): Promise<Editor> {
  await leftOutboxes.get(session);
  return new Editor(account, session);
}

/** Sends what was waiting for other sessions than `shown` when the page was reloaded. */
export function resumeLeftSessions(account: Account, shown: string): void {
  for (const session of sessionsWithWrites(sessionStorage))
    if (session !== shown && !leftOutboxes.has(session)) new Editor(account, session).close();
}

export class Editor {
  readonly api: Api;
  readonly watcher: Watcher;
  readonly outbox: Outbox;
  readonly ground: Ground;
  readonly laps: Laps;
  readonly bodies: Bodies;
  private readonly closing = new AbortController();
  readonly closed = this.closing.signal;

  readonly tool = signal<Tool>("select");
  readonly selection = signal<Selection | undefined>(undefined);
  readonly cursor = signal<Vector3 | undefined>(undefined);
  readonly snapsToGround = signal(true);
  readonly banksToGround = signal(false);
  readonly hiddenLayerMask = signal(0);
  readonly dragPreview = signal<Patches | undefined>(undefined); // Of a drag that sends at its end.
  readonly chartPoint = signal<Vector3 | undefined>(undefined);
  readonly report = signal<Report | undefined>(undefined);
  readonly destination = signal<Box3 | undefined>(undefined); // The view flies to each new one.

  readonly live = computed(() => this.watcher.link.value.state === "live");
  readonly loaded = computed(() => this.watcher.workspace.value.epoch !== "");
  readonly settings = computed(() => this.watcher.workspace.value.settings);
  readonly meshes = computed(() => this.watcher.workspace.value.meshes);
  readonly vehiclesRevision = computed(() => this.watcher.workspace.value.vehiclesRevision);
  readonly canEdit = computed(() => this.account.has(Role.EDITOR) && this.loaded.value);
  readonly confirmed = computed(() => this.watcher.workspace.value.layout);
  /** The track as this person has it: with what the server has yet to confirm. */
  readonly layout = computed(() => {
    const drag = this.dragPreview.value;
    return this.confirmed.value.patched([...this.outbox.previews.value, ...(drag ? [drag] : [])]);
  });
  readonly switches = computed(() => switchesOf(this.layout.value));
  readonly selected = computed(() => {
    const range = this.selection.value;
    return range ? sectionsOf(this.layout.value, range.firstId, range.lastId) : [];
  });
  readonly current = computed(() => {
    const layout = this.layout.value;
    return layout.find(this.selection.value?.currentId) ?? layout.find(this.selected.value[0]?.id);
  });
  readonly others = computed(() => this.watcher.present.value.filter(({ id }) => id !== windowId));

  constructor(
    readonly account: Account,
    readonly session: string,
  ) {
    const api = (this.api = account.api);
    this.watcher = new Watcher(api, session, {
      onRevision: ({ epoch, revision }, commit) => this.outbox.observe(epoch, revision, commit),
      onError: (error) => account.heed(error),
    });
    this.outbox = new Outbox({
      api,
      session,
      storage: sessionStorage,
      nowMs: Date.now,
      author: () => account.caller.peek()?.name,
      reached: (revision) => this.reached(revision),
      caughtUp: () =>
        this.until(computed(() => !/connecting|offline/.test(this.watcher.link.value.state))),
      onMade: () => this.watcher.hurry(),
      onTrouble: (error) => {
        account.heed(error);
        if (reasonOf(error) === "") this.watcher.suspect();
        else if (reasonOf(error).startsWith("STORE_")) complain("Your changes are waiting.", error);
      },
      onRefused: ({ kind }, error) => {
        if (reasonOf(error).startsWith("NOTHING_TO_")) tell(inWords(error));
        else complain(NOT_DONE[kind], error);
      },
    });
    this.ground = new Ground(api, session);
    this.laps = new Laps(api, session, this.watcher.workspace);
    this.bodies = new Bodies(api, session);

    void this.watcher.run(this.closed);
    void this.laps.run(this.closed);
    void this.bodies.run(() => this.live.peek(), this.closed);
    void stayPresent(this, this.closed);
    this.ground.follow(this.meshes, this.closed);

    let before = this.confirmed.peek();
    const stop = this.confirmed.subscribe((after) => {
      const selection = this.selection.peek();
      if (selection) this.selection.value = followed(selection, before, after);
      before = after;
    });
    this.closed.addEventListener("abort", stop);
  }

  close(): void {
    this.closing.abort();
    const { epoch, revision } = this.watcher.workspace.peek();
    this.outbox.observe(epoch, revision, undefined);
    leftOutboxes.set(this.session, this.outbox.drained());
  }

  shows(gizmo: Gizmo): boolean {
    return (this.settings.value.gizmoMask & gizmo) !== 0;
  }

  get grounding(): Grounding {
    const snaps = this.snapsToGround.value;
    return { skip: !snaps, walls: snaps && this.banksToGround.value };
  }

  select(id: bigint | undefined): void {
    this.selection.value = id === undefined ? undefined : only(id);
  }

  write(write: Write): void {
    if (this.canEdit.peek()) this.outbox.add(write);
    else if (this.loaded.peek()) tell("Your token lets you look, but not edit.");
  }

  edit(edits: readonly Edit[], options: Omit<Write, "action"> = {}): void {
    if (edits.length > 0) this.write({ ...options, action: editAction(edits) });
  }

  /** For edits that build on what earlier ones do. `make` is called again when their turn comes. */
  editInTurn(make: () => readonly Edit[], onMade?: Write["onMade"]): void {
    this.edit(make(), { revise: () => editAction(make()), onMade });
  }

  /** Resolves once the watch has this revision, or the session has been left or replaced. */
  reached(revision: bigint): Promise<void> {
    const { workspace } = this.watcher;
    const { epoch } = workspace.peek();
    if (workspace.peek().revision < revision) this.watcher.hurry();
    return this.until(
      computed(() => workspace.value.revision >= revision || workspace.value.epoch !== epoch),
    );
  }

  private async until(holds: ReadonlySignal<boolean>): Promise<void> {
    if (holds.peek() || this.closed.aborted) return;
    const waiting = new AbortController();
    await new Promise<unknown>((resolve) => {
      this.closed.addEventListener("abort", resolve, { signal: waiting.signal });
      const stop = effect(() => {
        if (holds.value) resolve(undefined);
      });
      waiting.signal.addEventListener("abort", stop);
    });
    waiting.abort();
  }
}
