// What buttons and keys do to the selection and the track.
import { Box3, Vector3 } from "three";
import { branch, type Edit, edit, editFor, placement, ref } from "../track/edits";
import { boundsOf, type Place } from "../track/layout";
import type { Patch } from "../track/section";
import { extended, type Selection } from "../track/selection";
import { nextSetting, type Switch } from "../track/switches";
import { Role } from "../gen/trackd/v1/admin_service_pb";
import type { LiveBody } from "./bodies";
import type { Editor } from "./editor";
import { complainOfCall, counted, tell } from "./notices";
import type { Receipt } from "./outbox";

export function choose(editor: Editor, id: bigint, extend: boolean): void {
  const layout = editor.layout.peek();
  const place = layout.find(id);
  if (extend && place) editor.selection.value = extended(layout, editor.selection.peek(), place);
  else editor.select(id);
}

export function step(editor: Editor, direction: 1 | -1, extend = false): void {
  const [layout, current] = [editor.layout.peek(), editor.current.peek()];
  const next = current
    ? layout.beside(current, direction)
    : layout.roads[0]?.sections.at(direction > 0 ? 0 : -1);
  if (next) choose(editor, next.id, extend);
}

export function selectPath(editor: Editor): void {
  const sections = (editor.current.peek()?.road ?? editor.layout.peek().roads[0])?.sections;
  const [first, last] = [sections?.[0], sections?.at(-1)];
  if (first && last)
    editor.selection.value = { firstId: first.id, lastId: last.id, currentId: last.id };
}

/** Flies to a point, near enough to see the road there. */
export function flyTo(editor: Editor, point: Vector3): void {
  const { layout, current } = editor;
  const widthM = (current.peek()?.section ?? layout.peek().roads[0]?.sections[0])?.widthM ?? 10;
  editor.destination.value = new Box3(point.clone(), point.clone()).expandByScalar(2 * widthM);
}

export function flyToSelection(editor: Editor): void {
  const [first, ...others] = editor.selected.peek();
  if (!first) flyToAll(editor);
  else if (others.length === 0) flyTo(editor, first.position);
  else editor.destination.value = boundsOf([first, ...others]).expandByScalar(first.widthM);
}

/** The track, or the meshes while there is hardly any. */
export function flyToAll(editor: Editor): void {
  const layout = editor.layout.peek();
  const box = layout.bounds();
  if (layout.size < 3) {
    for (const { bounds } of editor.meshes.peek())
      for (const corner of [bounds?.min, bounds?.max])
        if (corner) box.expandByPoint(new Vector3(corner.x, corner.y, corner.z));
    if (editor.meshes.peek().length === 0) {
      if (box.isEmpty()) box.expandByPoint(new Vector3());
      box.expandByVector(new Vector3(60, 0, 60));
    }
  }
  editor.destination.value = box;
}

/** Creations that follow one another, with no other choice of interface in between. */
interface Trail {
  selection: Selection | undefined;
  headId: bigint | undefined; // What the next one goes on from.
}

const trails = new WeakMap<Editor, Trail>();

/** Makes the edits, and selects the last interface that they create unless another was chosen. */
function create(editor: Editor, make: (from: Place | undefined) => readonly Edit[]): void {
  const [selection, current] = [editor.selection.peek(), editor.current.peek()];
  const last = trails.get(editor);
  const goesOn = last && last.selection === selection && editor.outbox.isAhead;
  const trail = goesOn ? last : { selection, headId: current?.section.id };
  trails.set(editor, trail);
  editor.editInTurn(
    () => make(editor.confirmed.peek().find(trail.headId) ?? current),
    ({ revision, results = [] }) => {
      const made = results.filter(({ interfaceId }) => interfaceId !== 0n).at(-1);
      if (!made) return;
      trail.headId = made.interfaceId;
      void editor.reached(revision).then(() => {
        if (editor.selection.peek() !== trail.selection) return;
        editor.select(made.interfaceId);
        trail.selection = editor.selection.peek();
      });
    },
  );
}

export function placeAt(editor: Editor, point: Vector3): void {
  const snap = editor.grounding;
  create(editor, (from) => [placement(editor.confirmed.peek(), from, point, snap)]);
}

export function append(editor: Editor): void {
  const snap = editor.grounding;
  create(editor, (from) => {
    const place = from && ({ case: "atEndOfPath", value: ref(from.road.path.id) } as const);
    return [edit("createInterface", { place, snap })];
  });
}

export function insert(editor: Editor, where: "afterInterface" | "beforeInterface"): void {
  const snap = editor.grounding;
  create(editor, (from) =>
    from
      ? [edit("createInterface", { place: { case: where, value: ref(from.section.id) }, snap })]
      : [],
  );
}

export function makeBranch(editor: Editor, side: 1 | -1): void {
  const sections = editor.selected.peek();
  if (sections.length === 0) tell("Select where the branch leaves, or a range for it to bypass.");
  const edits = branch(sections, side, editor.grounding);
  create(editor, () => edits);
  if (editor.canEdit.peek() && [1, 2].includes(sections.length)) editor.tool.value = "place";
}

export function deleteSelected(editor: Editor): void {
  const [layout, sections] = [editor.layout.peek(), editor.selected.peek()];
  const [first, last] = [layout.find(sections[0]?.id), layout.find(sections.at(-1)?.id)];
  if (!first || !last) return;
  const whole = sections.length === first.road.sections.length;
  const isBranch = first.road !== layout.roads[0];
  editor.edit(
    whole && (isBranch || layout.roads.length === 1)
      ? [edit("deletePath", { path: ref(first.road.path.id) })]
      : sections.map(({ id }) => edit("deleteInterface", { interface: ref(id) })),
    { preview: new Map(sections.map(({ id }) => [id, { deleted: true }])) },
  );
  if (editor.canEdit.peek())
    editor.select(whole ? undefined : (layout.beside(first, -1) ?? layout.beside(last, 1))?.id);
}

export function reshape(editor: Editor, id: bigint, patch: Patch, gesture?: string): void {
  editor.edit([editFor(id, patch, editor.grounding)], { gesture, preview: new Map([[id, patch]]) });
}

export function addNode(editor: Editor): void {
  const current = editor.current.peek();
  if (current) editor.edit([edit("addNode", { interface: ref(current.section.id) })]);
}

export function throwSwitch(editor: Editor, which: Switch): void {
  const next = nextSetting(which);
  if (!next) return;
  const fields = which.reversed ? { rejoinSwitched: next.set } : { fromSwitched: next.set };
  editor.edit([edit("updatePath", { path: ref(next.path.id), fields })]);
}

export function toggleHeld(editor: Editor, { body, held }: LiveBody): void {
  if (!body) return;
  if (!editor.account.has(Role.BOT)) {
    tell("Your token does not let you stop or start vehicles.");
    return;
  }
  editor.api.traffic.holdVehicles({ session: editor.session, ids: [body.id], held: !held }).then(
    () => tell(`Vehicle ${body.id} ${held ? "starts again" : "stops"}.`),
    (error: unknown) => complainOfCall(`Vehicle ${body.id}`, held ? "started" : "stopped", error),
  );
}

export function takeBack(editor: Editor, kind: "undo" | "redo"): void {
  const onMade = ({ summary = "", skippedCount = 0 }: Receipt): void => {
    const spared = `Left alone, as others have changed them since: ${counted(skippedCount, "value")}.`;
    tell(`${kind === "undo" ? "Undone" : "Redone"}: ${summary}`, skippedCount > 0 ? [spared] : []);
  };
  editor.write({ action: { kind }, onMade });
}
