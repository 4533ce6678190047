// Live cars, trains and obstacles, with their ghosts. They glide from one poll to the next.
import {
  BoxGeometry,
  type BufferGeometry,
  type Color,
  InstancedMesh,
  MathUtils,
  Matrix4,
  MeshLambertMaterial,
  type Quaternion,
  type Ray,
  SphereGeometry,
  Vector3,
} from "three";
import type { Collider } from "../gen/trackd/v1/body_pb";
import { isVehicle, type LiveBody } from "../session/bodies";
import type { Editor } from "../session/editor";
import { quaternionOf, vectorOf } from "../track/section";
import { addLine, dots, Order, strokes } from "./batches";
import type { Cameras } from "./cameras";
import type { Drawing } from "./drawing";
import { OBSTACLE, vehicleColour } from "./palette";

const MOST_SOLIDS = 16_384;
const LONGEST_GLIDE_MS = 400;
const PICK_PX = 8;

interface Placement {
  readonly position: Vector3;
  readonly rotation: Quaternion;
}

/** One collider, in world space. */
interface Solid {
  readonly owner: LiveBody;
  readonly colour: Color;
  readonly round: boolean;
  readonly size: Vector3;
  readonly from: Placement;
  readonly to: Placement;
  readonly now: Placement;
}

function solidOf(owner: LiveBody, { shape, pose }: Collider, before: Solid | undefined): Solid {
  const turn = quaternionOf(owner.body?.pose?.rotation);
  const position = vectorOf(pose?.position)
    .applyQuaternion(turn)
    .add(vectorOf(owner.body?.pose?.position));
  const to = { position, rotation: turn.multiply(quaternionOf(pose?.rotation)) };
  const from = before?.now ?? to;
  return {
    owner,
    colour: isVehicle(owner) ? vehicleColour(owner.body?.id ?? 0n) : OBSTACLE,
    round: shape.case === "sphereRadiusM",
    size:
      shape.case === "sphereRadiusM"
        ? new Vector3().setScalar(2 * shape.value)
        : vectorOf(shape.value),
    from,
    to,
    now: { position: from.position.clone(), rotation: from.rotation.clone() },
  };
}

function instancesOf(geometry: BufferGeometry): InstancedMesh {
  // Being transparent puts it after the lines, which are drawn over all that comes before them.
  const mesh = new InstancedMesh(
    geometry,
    new MeshLambertMaterial({ transparent: true }),
    MOST_SOLIDS,
  );
  mesh.setColorAt(0, OBSTACLE);
  return Object.assign(mesh, { renderOrder: Order.Bodies, frustumCulled: false, visible: false });
}

export class BodyDrawing implements Drawing {
  private readonly boxes = instancesOf(new BoxGeometry());
  private readonly spheres = instancesOf(new SphereGeometry(0.5, 12, 8));
  private readonly ghosts = strokes(Order.Ghosts, 6);
  private readonly specks = dots(Order.Marks, 11); // For what is too far off to see.
  readonly objects = [this.boxes, this.spheres, this.ghosts.object, this.specks.object];
  readonly updates = [(): void => this.take(this.editor.bodies.all.value)];
  private solids = new Map<bigint, Solid[]>();
  private polledAtMs = 0;
  private glideMs = 0;

  constructor(private readonly editor: Editor) {
    this.ghosts.object.material.opacity = 0.4;
  }

  /** Where a body is drawn now. */
  positionOf(id: bigint): Vector3 | undefined {
    return this.solids.get(id)?.[0]?.now.position;
  }

  vehicleAt(ray: Ray, cameras: Cameras): LiveBody | undefined {
    let best: { owner: LiveBody; share: number } | undefined;
    for (const { owner, now, size } of [...this.solids.values()].flat()) {
      const reachM = Math.max(size.length() / 2, PICK_PX * cameras.metresPerPixel(now.position));
      const share = ray.distanceToPoint(now.position) / reachM;
      if (isVehicle(owner) && share < (best?.share ?? 1)) best = { owner, share };
    }
    return best?.owner;
  }

  beforeFrame(cameras: Cameras, nowMs: number): boolean {
    const share = MathUtils.clamp((nowMs - this.polledAtMs) / this.glideMs, 0, 1);
    const solids = [...this.solids.values()].flat();
    for (const { from, to, now } of solids) {
      now.position.lerpVectors(from.position, to.position, share);
      now.rotation.slerpQuaternions(from.rotation, to.rotation, share);
    }
    this.place(
      this.boxes,
      solids.filter(({ round }) => !round),
    );
    this.place(
      this.spheres,
      solids.filter(({ round }) => round),
    );
    this.specks.fill((add) => {
      for (const { now, size, colour } of solids)
        if (size.length() < 12 * cameras.metresPerPixel(now.position)) add(now.position, colour);
    });
    return share < 1 && solids.some(({ from, to }) => !from.position.equals(to.position));
  }

  private take(bodies: readonly LiveBody[]): void {
    const nowMs = performance.now();
    this.glideMs = MathUtils.clamp(nowMs - this.polledAtMs, 1, LONGEST_GLIDE_MS);
    this.polledAtMs = nowMs;
    this.solids = new Map(
      bodies.map((owner) => {
        const { id = 0n, colliders = [] } = owner.body ?? {};
        const before = this.solids.get(id);
        // As a train's cars go into a sink, those that are left change places in the list.
        const same = before?.length === colliders.length ? before : undefined;
        return [id, colliders.map((collider, i) => solidOf(owner, collider, same?.[i]))];
      }),
    );
    this.ghosts.fill((add) => {
      for (const { body, ghost } of bodies) {
        const colour = vehicleColour(body?.id ?? 0n);
        for (let i = 1; i < ghost.length; i++)
          addLine(add, vectorOf(ghost[i - 1]), vectorOf(ghost[i]), colour);
      }
    });
  }

  private place(mesh: InstancedMesh, solids: readonly Solid[]): void {
    mesh.count = Math.min(solids.length, MOST_SOLIDS);
    mesh.visible = solids.length > 0;
    if (!solids[0]) return;
    mesh.position.copy(solids[0].now.position);
    const [matrix, offset] = [new Matrix4(), new Vector3()];
    solids.slice(0, mesh.count).forEach(({ now, size, colour }, i) => {
      mesh.setMatrixAt(
        i,
        matrix.compose(offset.subVectors(now.position, mesh.position), now.rotation, size),
      );
      mesh.setColorAt(i, colour);
    });
    for (const attribute of [mesh.instanceMatrix, mesh.instanceColor]) {
      if (!attribute) continue;
      attribute.addUpdateRange(0, mesh.count * attribute.itemSize);
      attribute.needsUpdate = true;
    }
  }
}
