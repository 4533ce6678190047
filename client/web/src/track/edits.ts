// The edits that the editor's gestures stand for. Where an interface or a branch goes is the
// server's rule, so an edit that waits offline is placed in the track as it is when it arrives.
import type { MessageInitShape } from "@bufbuild/protobuf";
import type { Vector3 } from "three";
import type { RangeSchema, RefSchema } from "../gen/trackd/v1/bulk_edit_pb";
import type { EditSchema, GroundingSchema } from "../gen/trackd/v1/edit_pb";
import type { Layout, Place } from "./layout";
import { type Patch, type Section, wirePoint, wireTurn } from "./section";

export type Edit = MessageInitShape<typeof EditSchema>;
export type Grounding = MessageInitShape<typeof GroundingSchema>;
type Ref = MessageInitShape<typeof RefSchema>;
type Kind = NonNullable<Edit["kind"]>;
export type EditOf<Case extends Kind["case"]> = Extract<Kind, { case: Case }>["value"];

export function edit<Case extends NonNullable<Kind["case"]>>(
  name: Case,
  value: EditOf<Case>,
): Edit {
  return { kind: { case: name, value } } as Edit;
}

export function ref(id: bigint): Ref {
  return { kind: { case: "id", value: id } };
}

/** No sections mean the whole track. */
export function rangeOf(sections: readonly Section[]): MessageInitShape<typeof RangeSchema> {
  const [first, last] = [sections[0], sections.at(-1)];
  return first && last ? { first: ref(first.id), last: ref(last.id) } : {};
}

export function editFor(id: bigint, patch: Patch, snap: Grounding): Edit {
  if (patch.node) {
    const { line, t } = patch.node;
    return edit("updateNode", { interface: ref(id), line, fields: { t } });
  }
  const fields = {
    position: patch.position && wirePoint(patch.position),
    rotation: patch.rotation && wireTurn(patch.rotation),
    widthM: patch.widthM,
  };
  return edit("updateInterface", { interface: ref(id), fields, snap });
}

/**
 * An interface at `point`, on the current interface's path or else the main one. From the end of an
 * open path it carries that on. Otherwise the server finds the step that it belongs in.
 */
export function placement(
  layout: Layout,
  current: Place | undefined,
  point: Vector3,
  snap: Grounding,
): Edit {
  const road = current?.road ?? layout.roads[0];
  const fields = { position: wirePoint(point) };
  if (!road) return edit("createInterface", { fields, snap });
  const inserts = road.path.closed || (current && current.index < road.sections.length - 1);
  const place = { case: inserts ? "intoPath" : "atEndOfPath", value: ref(road.path.id) } as const;
  return edit("createInterface", { place, fields, snap });
}

/**
 * Three sections or more get a bypass that leaves at the first and rejoins at the last. Fewer get
 * the start of a branch from the last, to be laid further.
 */
export function branch(sections: readonly Section[], side: 1 | -1, snap: Grounding): Edit[] {
  const [first, last] = [sections[0], sections.at(-1)];
  if (!first || !last) return [];
  const fields =
    sections.length < 3
      ? { fromInterface: ref(last.id) }
      : { fromInterface: ref(first.id), rejoinInterface: ref(last.id) };
  return [edit("createBranch", { fields, left: side < 0, snap })];
}
