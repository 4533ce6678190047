// The track at one moment, in driving order and world space. Immutable.
import { Box3 } from "three";
import type { Path } from "../gen/trackd/v1/model_pb";
import { patched, type Patches, type Section } from "./section";

export interface Road {
  readonly path: Path;
  readonly sections: readonly Section[];
}

/** Where an interface is in the track. */
export interface Place {
  readonly road: Road;
  readonly index: number;
  readonly section: Section;
}

type Index = ReadonlyMap<bigint, readonly [road: number, index: number]>;

function indexOf(roads: readonly Road[]): Index {
  const places = new Map<bigint, [number, number]>();
  roads.forEach(({ sections }, road) => {
    sections.forEach(({ id }, index) => places.set(id, [road, index]));
  });
  return places;
}

export class Layout {
  /** `roads` has the main path first. */
  constructor(
    readonly roads: readonly Road[] = [],
    private readonly index: Index = indexOf(roads),
  ) {}

  get size(): number {
    return this.index.size;
  }

  find(id: bigint | undefined): Place | undefined {
    const at = id === undefined ? undefined : this.index.get(id);
    if (!at) return undefined;
    const road = this.roads[at[0]];
    const section = road?.sections[at[1]];
    return road && section && { road, index: at[1], section };
  }

  /** The next interface, or with -1 the one before: round a loop, and through a junction. */
  beside({ road, index }: Place, step: 1 | -1): Section | undefined {
    const { path, sections } = road;
    if (path.closed && sections.length > 1) return sections.at((index + step) % sections.length);
    const junction = step > 0 ? path.rejoinInterfaceId : path.fromInterfaceId;
    return sections[index + step] ?? this.find(junction)?.section;
  }

  /** What a road's walls run through: its own sections, with its junctions or its closing step. */
  course({ path, sections }: Road): Section[] {
    const [first] = sections;
    if (first === undefined) return [];
    if (path.closed) return [...sections, first];
    const ends = [this.find(path.fromInterfaceId), this.find(path.rejoinInterfaceId)];
    return [ends[0]?.section, ...sections, ends[1]?.section].filter((one) => one !== undefined);
  }

  radiusM(place: Place): number {
    const { stored, position } = place.section;
    const stepM = (step: 1 | -1): number =>
      this.beside(place, step)?.position.distanceTo(position) ?? 0;
    return stored.radiusM ?? Math.max(stepM(1), stepM(-1)) / 2;
  }

  bounds(): Box3 {
    return boundsOf(this.roads.flatMap((road) => road.sections));
  }

  /** With other values for some interfaces, in the same order. Unknown ones are passed over. */
  replacing<T>(values: Iterable<[bigint, T]>, make: (old: Section, value: T) => Section): Layout {
    const copies = new Map<number, Section[]>();
    for (const [id, value] of values) {
      const at = this.index.get(id);
      if (!at) continue;
      const sections = copies.get(at[0]) ?? [...(this.roads[at[0]]?.sections ?? [])];
      copies.set(at[0], sections);
      const old = sections[at[1]];
      if (old) sections[at[1]] = make(old, value);
    }
    if (copies.size === 0) return this;
    const roads = this.roads.map(({ path, sections }, i) => ({
      path,
      sections: copies.get(i) ?? sections,
    }));
    return new Layout(roads, this.index);
  }

  patched(all: readonly Patches[]): Layout {
    const each = all.flatMap((patches) => [...patches]);
    const layout = this.replacing(each, patched);
    const gone = new Set(each.filter(([, { deleted }]) => deleted).map(([id]) => id));
    if (gone.size === 0) return layout;
    return new Layout(
      layout.roads.map(({ path, sections }) => ({
        path,
        sections: sections.filter(({ id }) => !gone.has(id)),
      })),
    );
  }
}

export function boundsOf(sections: readonly Section[]): Box3 {
  const box = new Box3();
  for (const { leftWall, rightWall } of sections)
    box.expandByPoint(leftWall).expandByPoint(rightWall);
  return box;
}

/** Along the middles, from the first of `sections` to the last. */
export function lengthOf(sections: readonly Section[]): number {
  let lengthM = 0;
  sections.forEach((section, i) => {
    lengthM += sections[i - 1]?.position.distanceTo(section.position) ?? 0;
  });
  return lengthM;
}

export function nameOf(layout: Layout, { path }: Road): string {
  if (path.name !== "") return path.name;
  return layout.roads[0]?.path.id === path.id ? "Main path" : `Branch ${path.id}`;
}
