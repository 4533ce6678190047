// The forks of a track, by the same rules as the server's core/track/model/switches.cc.
import type { Path } from "../gen/trackd/v1/model_pb";
import type { Layout, Road } from "./layout";
import type { Section } from "./section";

export interface Switch {
  readonly at: Section;
  readonly reversed: boolean; // It faces those who drive against the order of the interfaces.
  readonly branches: Road[];
}

function isLineEnd({ stored: { attributes } }: Section): boolean {
  return "rail.spawn" in attributes || attributes["rail.sink"] === "true";
}

export function switchesOf(layout: Layout): Switch[] {
  const found = new Map<string, Switch>();
  const add = (road: Road, atId: bigint, end: Section | undefined, reversed: boolean): void => {
    const fork = layout.find(atId);
    if (!fork || !end) return;
    const straight = layout.beside(fork, reversed ? -1 : 1);
    if (straight ? straight.id === end.id : isLineEnd(end)) return;
    const key = `${atId} ${String(reversed)}`;
    const one = found.get(key) ?? { at: fork.section, reversed, branches: [] };
    found.set(key, one);
    one.branches.push(road);
  };
  for (const road of layout.roads) {
    const { path, sections } = road;
    add(road, path.fromInterfaceId, sections[0], false);
    if (path.twoWay || path.rejoinSwitched)
      add(road, path.rejoinInterfaceId, sections.at(-1), true);
  }
  return [...found.values()];
}

/** The branch that it is set to. None means straight on. */
export function settingOf({ branches, reversed }: Switch): Road | undefined {
  return branches.find(({ path }) => (reversed ? path.rejoinSwitched : path.fromSwitched));
}

/** The path and flag to write for the next setting: each branch in turn, and then straight on. */
export function nextSetting(which: Switch): { path: Path; set: boolean } | undefined {
  const now = settingOf(which);
  const next = which.branches[now ? which.branches.indexOf(now) + 1 : 0];
  const road = next ?? now;
  return road && { path: road.path, set: next !== undefined };
}

export function switchName({ at }: Switch): string {
  return at.stored.attributes["rail.name"] ?? `Switch at ${at.id}`;
}
