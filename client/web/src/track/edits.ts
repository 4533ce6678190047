// The edits that the editor's gestures stand for.
import type { MessageInitShape } from "@bufbuild/protobuf";
import type { Vector3 } from "three";
import type { RangeSchema, RefSchema } from "../gen/trackd/v1/bulk_edit_pb";
import type { EditSchema, GroundingSchema } from "../gen/trackd/v1/edit_pb";
import type { Layout, Place, Road } from "./layout";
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
 * open path it carries that on. Otherwise it goes where it makes the smallest detour.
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
  const { path, sections } = road;
  let place: EditOf<"createInterface">["place"] = { case: "atEndOfPath", value: ref(path.id) };
  if (path.closed || (current && current.index < sections.length - 1)) {
    const from = (section: Section | undefined): number => section?.position.distanceTo(point) ?? 0;
    let least = Infinity;
    for (let gap = 0; gap <= sections.length; gap++) {
      const [before, after] = [sections[gap - 1], sections[gap]];
      const a = before ?? (after && layout.beside({ road, index: gap, section: after }, -1));
      const b = after ?? (before && layout.beside({ road, index: gap - 1, section: before }, 1));
      const detour = from(a) + from(b) - (a && b ? a.position.distanceTo(b.position) : 0);
      // A loop's closing step is taken at its end, which leaves the start line where it is.
      if (detour >= least || (gap === 0 && path.closed)) continue;
      least = detour;
      if (before) place = { case: "afterInterface", value: ref(before.id) };
      else if (after) place = { case: "beforeInterface", value: ref(after.id) };
    }
  }
  return edit("createInterface", { place, fields, snap });
}

/**
 * Three sections or more get a bypass that leaves at the first and rejoins at the last. Fewer get a
 * spur from the last, to be laid further.
 */
export function branch(
  sections: readonly Section[],
  side: 1 | -1,
  spacingM: number,
  snap: Grounding,
): Edit[] {
  const [first, last] = [sections[0], sections.at(-1)];
  if (!first || !last) return [];
  const place = {
    case: "atEndOfPath",
    value: { kind: { case: "tempId", value: "branch" } },
  } as const;
  const at = (point: Vector3): Edit =>
    edit("createInterface", { place, fields: { position: wirePoint(point) }, snap });
  if (sections.length < 3) {
    const point = last.position
      .clone()
      .addScaledVector(last.look, Math.max(spacingM, last.widthM))
      .addScaledVector(last.right, (side * last.widthM) / 2);
    return [
      edit("createPath", { tempId: "branch", fields: { fromInterface: ref(last.id) } }),
      at(point),
    ];
  }
  const fields = { fromInterface: ref(first.id), rejoinInterface: ref(last.id) };
  const inner = sections.slice(1, -1).map(({ position, right, widthM }, i) => {
    const out = Math.sin((Math.PI * (i + 1)) / (sections.length - 1));
    return at(position.clone().addScaledVector(right, side * 1.5 * widthM * out ** 2));
  });
  const range = { path: place.value };
  return [
    edit("createPath", { tempId: "branch", fields }),
    ...inner,
    edit("alignInterfaces", { range }),
  ];
}

/** The nearest interface of another path that is ahead of a branch's end, and faces its way. */
export function rejoinFor(layout: Layout, road: Road): Section | undefined {
  const end = road.sections.at(-1);
  if (!end) return undefined;
  let best: Section | undefined;
  let least = Infinity;
  for (const section of layout.roads.flatMap((other) => (other === road ? [] : other.sections))) {
    const step = section.position.clone().sub(end.position);
    const lengthM = step.length();
    // Within 45 degrees of the road that it joins, or the junction would be a corner.
    const fits = step.dot(end.look) > 0 && step.dot(section.look) > Math.SQRT1_2 * lengthM;
    if (fits && lengthM < least) [best, least] = [section, lengthM];
  }
  return best;
}
