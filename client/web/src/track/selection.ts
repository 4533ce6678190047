// A range of interfaces on one path. It is kept as ids, so that it survives others' edits.
import type { Layout, Place } from "./layout";
import type { Section } from "./section";

export interface Selection {
  readonly firstId: bigint;
  readonly lastId: bigint; // On a closed path it may come before the first.
  readonly currentId: bigint; // One of the two: the end that was chosen last.
}

export function only(id: bigint): Selection {
  return { firstId: id, lastId: id, currentId: id };
}

/** In driving order. If the ends no longer make a range, what is left of them. */
export function sectionsOf(layout: Layout, firstId: bigint, lastId: bigint): Section[] {
  const first = layout.find(firstId);
  const last = layout.find(lastId);
  if (!first || first.road !== last?.road) {
    const left = last ?? first;
    return left ? [left.section] : [];
  }
  const { sections, path } = first.road;
  if (first.index <= last.index) return sections.slice(first.index, last.index + 1);
  if (!path.closed) return sections.slice(last.index, first.index + 1);
  return [...sections.slice(first.index), ...sections.slice(0, last.index + 1)];
}

/**
 * From the end that is not current, to `to`. Round a loop it goes the way that changes the range's
 * size the least, so the shorter way at first.
 */
export function extended(layout: Layout, selection: Selection | undefined, to: Place): Selection {
  const currentId = to.section.id;
  if (!selection) return only(currentId);
  const { firstId, lastId } = selection;
  const anchor = layout.find(selection.currentId === firstId ? lastId : firstId);
  if (anchor?.road !== to.road) return only(currentId);
  let forwards = to.index >= anchor.index;
  if (to.road.path.closed) {
    const count = to.road.sections.length;
    const ahead = (to.index - anchor.index + count) % count;
    const steps = sectionsOf(layout, firstId, lastId).length - 1;
    const reach = selection.currentId === firstId ? -steps : steps;
    forwards = Math.abs(ahead - reach) <= Math.abs(ahead - count - reach);
  }
  return forwards
    ? { firstId: anchor.section.id, lastId: currentId, currentId }
    : { firstId: currentId, lastId: anchor.section.id, currentId };
}

/** The same interfaces after a change, which may have reversed their path. */
export function followed(selection: Selection, before: Layout, after: Layout): Selection {
  const { firstId, lastId } = selection;
  const [was, is] = [before.find(firstId), after.find(firstId)];
  if (!was || !is || firstId === lastId || is.road.sections.length < 3) return selection;
  const nextId = before.beside(was, 1)?.id;
  const reversed = nextId !== undefined && after.beside(is, -1)?.id === nextId;
  return reversed ? { ...selection, firstId: lastId, lastId: firstId } : selection;
}
