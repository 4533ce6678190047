// The session's meshes in the browser: for drawing, and so that a drag can snap without a call.
import { effect, type ReadonlySignal, signal } from "@preact/signals";
import { Box3, BufferAttribute, BufferGeometry, DoubleSide, Ray, Vector3 } from "three";
import { MeshBVH } from "three-mesh-bvh";
import type { Api } from "../api/api";
import { patiently } from "../api/retry";
import type { GetTrianglesResponse } from "../gen/trackd/v1/mesh_service_pb";
import type { Mesh } from "../gen/trackd/v1/model_pb";
import { vectorOf } from "../track/section";
import { complain, counted, tell } from "./notices";

const MOST_TRIANGLES = 5_000_000;

/** Some triangles of one layer, measured from `origin`. */
export class MeshPart {
  readonly layer: number;
  readonly origin: Vector3;
  readonly geometry = new BufferGeometry();
  readonly triangleCount: number;
  private readonly box = new Box3();
  private tree: MeshBVH | undefined;

  constructor(part: GetTrianglesResponse) {
    this.layer = part.layer;
    this.origin = vectorOf(part.origin);
    this.triangleCount = part.corners.length / 3;
    const vertices = new BufferAttribute(new Float32Array(part.vertices), 3);
    this.geometry.setAttribute("position", vertices);
    this.geometry.setIndex(new BufferAttribute(new Uint32Array(part.corners), 1));
    this.box.setFromBufferAttribute(vertices);
  }

  hits(worldRay: Ray): Vector3[] {
    const ray = new Ray(worldRay.origin.clone().sub(this.origin), worldRay.direction);
    if (!ray.intersectsBox(this.box)) return [];
    this.tree ??= new MeshBVH(this.geometry, { indirect: true });
    return this.tree.raycast(ray, DoubleSide).map(({ point }) => point.add(this.origin));
  }
}

interface Load {
  readonly stop: AbortController;
  parts: MeshPart[];
  done: boolean;
}

function keyOf({ name, contentHash, layers }: Mesh): string {
  return JSON.stringify([name, contentHash, layers]);
}

export class Ground {
  readonly parts = signal<readonly MeshPart[]>([]);
  readonly loading = signal(false);
  private readonly loads = new Map<string, Load>();
  private queue = Promise.resolve(); // One at a time, as connections are few.

  constructor(
    private readonly api: Api,
    private readonly session: string,
  ) {}

  follow(meshes: ReadonlySignal<readonly Mesh[]>, closed: AbortSignal): void {
    const stop = effect(() => this.match(meshes.value));
    closed.addEventListener("abort", () => {
      stop();
      this.match([]);
    });
  }

  /** Of the points where `ray` meets the layers, the one nearest to `near`. */
  hit(ray: Ray, layerMask: number, near: Vector3 = ray.origin): Vector3 | undefined {
    let best: Vector3 | undefined;
    for (const part of this.parts.peek()) {
      if (((layerMask >>> part.layer) & 1) === 0) continue;
      for (const point of part.hits(ray))
        if (!best || point.distanceToSquared(near) < best.distanceToSquared(near)) best = point;
    }
    return best;
  }

  private match(meshes: readonly Mesh[]): void {
    const wanted = new Map(meshes.map((mesh) => [keyOf(mesh), mesh]));
    for (const [key, load] of this.loads) {
      if (wanted.has(key)) continue;
      load.stop.abort();
      this.loads.delete(key);
    }
    for (const [key, mesh] of wanted) {
      if (this.loads.has(key)) continue;
      const load: Load = { stop: new AbortController(), parts: [], done: false };
      this.loads.set(key, load);
      this.queue = this.queue.then(() => this.load(mesh, load));
    }
    this.publish();
  }

  private async load(mesh: Mesh, load: Load): Promise<void> {
    const { signal } = load.stop;
    try {
      await patiently(signal, () => this.fetch(mesh, load));
    } catch (error) {
      if (!signal.aborted) complain(`The mesh ${mesh.name} cannot be shown.`, error);
    }
    load.done = true;
    this.publish();
  }

  private async fetch(mesh: Mesh, load: Load): Promise<void> {
    load.parts = [];
    this.publish();
    const request = { session: this.session, mesh: mesh.name };
    for await (const part of this.api.meshes.getTriangles(request, { signal: load.stop.signal })) {
      if (this.parts.peek().reduce((sum, one) => sum + one.triangleCount, 0) >= MOST_TRIANGLES) {
        tell(`Only part of ${mesh.name} is shown.`, [
          `The view draws ${counted(MOST_TRIANGLES, "triangle")}. The server still snaps to all.`,
        ]);
        load.stop.abort();
        return;
      }
      load.parts.push(new MeshPart(part));
      this.publish();
    }
  }

  private publish(): void {
    const loads = [...this.loads.values()];
    this.parts.value = loads.flatMap(({ parts }) => parts);
    this.loading.value = loads.some(({ done }) => !done);
  }
}
