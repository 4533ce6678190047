// A copy of a session, kept up by the changes of a watch.
import { create } from "@bufbuild/protobuf";
import type { Change, Change_Link } from "../gen/trackd/v1/change_pb";
import type { Pose } from "../gen/trackd/v1/geometry_pb";
import { type Mesh, type Path, type Settings, SettingsSchema } from "../gen/trackd/v1/model_pb";
import { Layout } from "./layout";
import { type Section, sectionOf } from "./section";

/** One revision. What a change leaves alone keeps its identity. */
export interface Workspace {
  readonly epoch: string; // Empty before the first snapshot.
  readonly revision: bigint;
  readonly layout: Layout;
  readonly settings: Settings;
  readonly meshes: readonly Mesh[];
  readonly vehiclesRevision: bigint; // No vehicle has changed since.
}

interface Link {
  readonly previousId: bigint;
  readonly section: Section;
}

export class Replica {
  current: Workspace = {
    epoch: "",
    revision: 0n,
    layout: new Layout(),
    settings: create(SettingsSchema),
    meshes: [],
    vehiclesRevision: 0n,
  };
  private pose: Pose | undefined;
  private readonly paths = new Map<bigint, Path>();
  private readonly links = new Map<bigint, Link>();

  /** Applies all the parts of one change, or of a snapshot. */
  apply(parts: readonly Change[], snapshot: boolean, epoch: string, revision: bigint): void {
    let { layout, settings, meshes, vehiclesRevision } = this.current;
    if (snapshot) {
      this.pose = undefined;
      this.paths.clear();
      this.links.clear();
      meshes = [];
    }
    let reordered = snapshot;
    const changed = new Map<bigint, Section>();
    for (const part of parts) {
      if (part.pose) this.move(part.pose);
      settings = part.settings ?? settings;
      for (const id of part.deletedPathIds) this.paths.delete(id);
      for (const path of part.paths) this.paths.set(path.id, path);
      for (const id of part.deletedInterfaceIds) this.links.delete(id);
      for (const link of part.links) reordered = this.put(link, changed) || reordered;
      reordered ||=
        part.pose !== undefined ||
        part.paths.length + part.deletedPathIds.length + part.deletedInterfaceIds.length > 0;
      if (part.vehicles.length + part.deletedVehicleNames.length > 0) vehiclesRevision = revision;
      const gone = new Set([...part.deletedMeshNames, ...part.meshes.map((mesh) => mesh.name)]);
      if (gone.size > 0) meshes = [...meshes.filter(({ name }) => !gone.has(name)), ...part.meshes];
    }
    layout = reordered ? this.layOut() : layout.replacing(changed, (_, section) => section);
    this.current = { epoch, revision, layout, settings, meshes, vehiclesRevision };
  }

  private move(pose: Pose): void {
    this.pose = pose;
    for (const [id, { previousId, section }] of this.links)
      this.links.set(id, { previousId, section: sectionOf(section.stored, pose) });
  }

  /** Returns whether it changes the order. */
  private put(
    { interface: stored, previousId }: Change_Link,
    changed: Map<bigint, Section>,
  ): boolean {
    if (!stored) return false;
    const old = this.links.get(stored.id);
    const section = sectionOf(stored, this.pose);
    this.links.set(stored.id, { previousId, section });
    changed.set(stored.id, section);
    return old?.previousId !== previousId || old.section.stored.pathId !== stored.pathId;
  }

  private layOut(): Layout {
    const firsts = new Map<bigint, Section>();
    const followers = new Map<bigint, Section>();
    for (const { previousId, section } of this.links.values()) {
      if (previousId === 0n) firsts.set(section.stored.pathId, section);
      else followers.set(previousId, section);
    }
    const paths = [...this.paths.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
    return new Layout(
      paths.map((path) => {
        const sections: Section[] = [];
        for (let at = firsts.get(path.id); at; at = followers.get(at.id)) sections.push(at);
        return { path, sections };
      }),
    );
  }
}
