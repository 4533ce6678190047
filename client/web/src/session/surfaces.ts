// A mesh's objects, grouped by name so that a person can say which are the road.
import { allPages, type Api } from "../api/api";
import type { MeshObject } from "../gen/trackd/v1/mesh_service_pb";

export const NAME_KINDS = { materialName: "Material", nodeName: "Object", meshName: "Geometry" };
export type NameKind = keyof typeof NAME_KINDS;

export interface Surface {
  readonly glob: string;
  readonly triangleCount: number;
}

const MOST_OBJECTS = 50_000;

export function listObjects(api: Api, session: string, mesh: string): Promise<MeshObject[]> {
  return allPages(
    (pageToken) => api.meshes.listMeshObjects({ session, mesh, pageSize: 1000, pageToken }),
    (page) => page.objects,
    MOST_OBJECTS,
  );
}

/** The largest first. Objects whose names differ only in a number at the end are one surface. */
export function surfacesOf(objects: readonly MeshObject[], kind: NameKind): Surface[] {
  const counts = new Map<string, number>();
  for (const { [kind]: name, triangleCount } of objects)
    if (name !== "") counts.set(name, (counts.get(name) ?? 0) + triangleCount);
  const groups = new Map<string, Surface[]>();
  for (const [glob, triangleCount] of counts) {
    // Material.001 and Material.002 have nothing in common.
    const stem = kind === "materialName" ? glob : glob.replace(/(?<=\D)\d[\d._-]*$/, "");
    const group = groups.get(stem) ?? [];
    groups.set(stem, group);
    group.push({ glob, triangleCount });
  }
  return [...groups]
    .flatMap(([stem, group]) => {
      if (group.length === 1 || groups.size === 1) return group;
      const triangleCount = group.reduce((sum, one) => sum + one.triangleCount, 0);
      return [{ glob: `${stem}*`, triangleCount }];
    })
    .sort((a, b) => b.triangleCount - a.triangleCount);
}

/** A first guess, which the person sees and can change. TKMN is what TORCS calls its road. */
export function soundsLikeRoad(name: string): boolean {
  return (
    /road|asphalt|tarmac|track|street|^tkmn/i.test(name) &&
    !/side|wall|sign|barrier|fence|rail|light|off/i.test(name)
  );
}

/** The kind of name that tells the road from the rest, or else the one that tells most apart. */
export function likeliestKind(objects: readonly MeshObject[]): NameKind {
  const score = (kind: NameKind): number => {
    const surfaces = surfacesOf(objects, kind);
    const roads = surfaces.filter(({ glob }) => soundsLikeRoad(glob)).length;
    return (roads > 0 && roads < surfaces.length ? 1000 : 0) + Math.min(surfaces.length, 2);
  };
  const kinds: NameKind[] = ["nodeName", "materialName", "meshName"];
  return kinds.reduce((best, kind) => (score(kind) > score(best) ? kind : best));
}
