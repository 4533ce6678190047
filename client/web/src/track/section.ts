// An interface in world space. All geometry outside view/ is in the wire's left-handed frame.
import { Quaternion, Vector3 } from "three";
import type { Pose, Quat, Vec3 } from "../gen/trackd/v1/geometry_pb";
import type { Interface, Node } from "../gen/trackd/v1/model_pb";

export const MAX_NODES = 5;
export const UP: Readonly<Vector3> = new Vector3(0, 1, 0);

export interface Section {
  readonly id: bigint;
  readonly stored: Interface; // For its radius, attributes and the like.
  readonly position: Vector3;
  readonly rotation: Quaternion;
  readonly widthM: number;
  readonly nodes: readonly Node[];
  readonly right: Vector3;
  readonly up: Vector3;
  readonly look: Vector3;
  readonly leftWall: Vector3;
  readonly rightWall: Vector3;
}

/** Values that are shown before the server has them. Applying one twice changes nothing. */
export interface Patch {
  readonly position?: Vector3;
  readonly rotation?: Quaternion;
  readonly widthM?: number;
  readonly node?: { readonly line: number; readonly t: number };
  readonly deleted?: true;
}

export type Patches = ReadonlyMap<bigint, Patch>;

export function vectorOf(point: Pick<Vec3, "x" | "y" | "z"> | undefined): Vector3 {
  return new Vector3(point?.x, point?.y, point?.z);
}

export function quaternionOf(turn: Quat | undefined): Quaternion {
  return new Quaternion(turn?.x, turn?.y, turn?.z, turn?.w);
}

export function wirePoint({ x, y, z }: Vector3): Record<"x" | "y" | "z", number> {
  return { x, y, z };
}

export function wireTurn({ x, y, z, w }: Quaternion): Record<"x" | "y" | "z" | "w", number> {
  return { x, y, z, w };
}

/** Clockwise from +Z, as seen from above. */
export function headingOf(direction: Vector3): number {
  return Math.atan2(direction.x, direction.z);
}

export function yawBy(angleRad: number): Quaternion {
  return new Quaternion().setFromAxisAngle(UP, angleRad);
}

function derive(
  stored: Interface,
  position: Vector3,
  rotation: Quaternion,
  widthM: number,
  nodes: readonly Node[],
): Section {
  const right = new Vector3(1, 0, 0).applyQuaternion(rotation);
  return {
    id: stored.id,
    stored,
    position,
    rotation,
    widthM,
    nodes,
    right,
    up: new Vector3(0, 1, 0).applyQuaternion(rotation),
    look: new Vector3(0, 0, 1).applyQuaternion(rotation),
    leftWall: position.clone().addScaledVector(right, -widthM / 2),
    rightWall: position.clone().addScaledVector(right, widthM / 2),
  };
}

export function sectionOf(stored: Interface, trackPose: Pose | undefined): Section {
  const turn = quaternionOf(trackPose?.rotation);
  const position = vectorOf(stored.position)
    .applyQuaternion(turn)
    .add(vectorOf(trackPose?.position));
  const rotation = turn.multiply(quaternionOf(stored.rotation));
  return derive(stored, position, rotation, stored.widthM, stored.nodes);
}

export function patched(section: Section, patch: Patch): Section {
  return derive(
    section.stored,
    patch.position ?? section.position,
    patch.rotation ?? section.rotation,
    patch.widthM ?? section.widthM,
    section.nodes.map((node) =>
      node.line === patch.node?.line ? { ...node, t: patch.node.t } : node,
    ),
  );
}

export function pointAt(section: Section, t: number, into = new Vector3()): Vector3 {
  return into.lerpVectors(section.leftWall, section.rightWall, t);
}
