// What dragging a handle does. It shows at once, and all of one drag is one step to undo.
import { MathUtils, Ray, type Vector2, Vector3 } from "three";
import { randomId } from "../api/api";
import { reshape } from "../session/commands";
import type { Editor } from "../session/editor";
import { edit, editFor, rangeOf } from "../track/edits";
import {
  headingOf,
  type Patch,
  pointAt,
  type Section,
  UP,
  wirePoint,
  wireTurn,
  yawBy,
} from "../track/section";
import type { Cameras } from "./cameras";
import { onLevel } from "./picking";

export type Grip =
  | { readonly kind: "move" | "rotate" }
  | { readonly kind: "wall"; readonly side: 1 | -1 }
  | { readonly kind: "node"; readonly line: number; readonly t: number };

/** The selection turns about the current interface, which then goes to `to`. */
interface Motion {
  readonly to: Vector3;
  readonly yawRad: number;
}

const LEAST_WIDTH_M = 0.05;
const COARSE_TURN_RAD = Math.PI / 12;
const MOST_SNAPPED_IN_PREVIEW = 300;

/** The point of the track that a grip stands for. */
export function anchorOf(grip: Grip, section: Section): Vector3 {
  if (grip.kind === "wall") return grip.side > 0 ? section.rightWall : section.leftWall;
  return grip.kind === "node" ? pointAt(section, grip.t) : section.position;
}

export class Drag {
  private readonly gesture = randomId();
  private readonly sections: readonly Section[];
  private readonly offset: Vector2; // From the pointer to the anchor.
  private reached: Vector3;
  private motion: Motion | undefined; // Of a range, which is sent only at the end.
  private sent: Patch | undefined;

  constructor(
    private readonly editor: Editor,
    private readonly cameras: Cameras,
    private readonly grip: Grip,
    private readonly section: Section,
    private readonly start: Vector2,
  ) {
    this.sections = editor.selected.peek();
    this.reached = section.position;
    this.offset = (cameras.project(anchorOf(grip, section)) ?? start.clone()).sub(start);
  }

  /** With `shift`, a wall takes the other with it, and turns go in steps. */
  move(pointer: Vector2, shift: boolean): void {
    const { grip, section } = this;
    const ray = this.cameras.rayAt(pointer.clone().add(this.offset));
    if (grip.kind === "wall") {
      this.widen(grip.side, this.acrossM(ray), shift);
    } else if (grip.kind === "node") {
      const t = MathUtils.clamp(0.5 + this.acrossM(ray) / section.widthM, 0, 1);
      this.send({ node: { line: grip.line, t } });
    } else {
      const motion = grip.kind === "move" ? this.moveTo(ray) : this.turnTo(pointer, shift);
      if (!motion) return;
      if (this.sections.length > 1) this.preview(motion);
      else if (grip.kind === "move") this.send({ position: motion.to });
      else this.send({ rotation: yawBy(motion.yawRad).multiply(section.rotation) });
    }
  }

  end(): void {
    const { editor, motion, sections } = this;
    const preview = editor.dragPreview.peek();
    if (motion) {
      const [range, pivot] = [rangeOf(sections), this.section.position];
      const transform = edit("transformInterfaces", {
        range,
        pivot: wirePoint(pivot),
        translation: wirePoint(motion.to.clone().sub(pivot)),
        rotation: wireTurn(yawBy(motion.yawRad)),
      });
      const snap = this.snaps ? [edit("snapInterfaces", { range, snap: editor.grounding })] : [];
      editor.edit([transform, ...snap], { preview });
    }
    editor.dragPreview.value = undefined;
  }

  cancel(): void {
    const { editor, section, grip, sent, gesture } = this;
    editor.dragPreview.value = undefined;
    if (!sent) return;
    const back: Patch =
      grip.kind === "node"
        ? { node: grip }
        : {
            position: (sent.position ?? editor.grounding.walls) ? section.position : undefined,
            rotation: (sent.rotation ?? editor.grounding.walls) ? section.rotation : undefined,
            widthM: sent.widthM && section.widthM,
          };
    editor.edit([editFor(section.id, back, { skip: true })], {
      gesture,
      preview: new Map([[section.id, back]]),
    });
  }

  private get snaps(): boolean {
    return this.editor.snapsToGround.peek() && this.editor.meshes.peek().length > 0;
  }

  private send(patch: Patch): void {
    this.sent = patch;
    reshape(this.editor, this.section.id, patch, this.gesture);
  }

  /** Of several surfaces under the pointer it keeps to the one that it is on, as under a bridge. */
  private moveTo(ray: Ray): Motion {
    const { ground, settings } = this.editor;
    const hit = this.snaps
      ? ground.hit(ray, settings.peek().castLayerMask, this.reached)
      : undefined;
    this.reached = hit ?? onLevel(ray, this.reached.y) ?? this.reached;
    return { to: this.reached, yawRad: 0 };
  }

  private turnTo(pointer: Vector2, coarse: boolean): Motion | undefined {
    const { position } = this.section;
    const [from, to] = [this.start, pointer].map((at) =>
      onLevel(this.cameras.rayAt(at), position.y),
    );
    if (!from || !to) return undefined;
    const yawRad = headingOf(to.sub(position)) - headingOf(from.sub(position));
    return {
      to: position,
      yawRad: coarse ? Math.round(yawRad / COARSE_TURN_RAD) * COARSE_TURN_RAD : yawRad,
    };
  }

  /** How far right of the middle the ray passes the interface's line. */
  private acrossM(ray: Ray): number {
    const { position, right, widthM } = this.section;
    const end = (side: number): Vector3 =>
      position.clone().addScaledVector(right, side * 100 * widthM);
    const nearest = new Vector3();
    ray.distanceSqToSegment(end(-1), end(1), undefined, nearest);
    return nearest.sub(position).dot(right);
  }

  private widen(side: 1 | -1, acrossM: number, both: boolean): void {
    const { position, right, widthM: before } = this.section;
    const widthM = Math.max(both ? 2 * side * acrossM : side * acrossM + before / 2, LEAST_WIDTH_M);
    const shiftM = both ? 0 : (side * (widthM - before)) / 2;
    this.send({ widthM, position: this.grounded(position.clone().addScaledVector(right, shiftM)) });
  }

  private grounded(point: Vector3): Vector3 {
    if (!this.snaps) return point;
    const down = new Ray(point.clone().addScaledVector(UP, 1000), UP.clone().negate());
    return this.editor.ground.hit(down, this.editor.settings.peek().castLayerMask, point) ?? point;
  }

  private preview(motion: Motion): void {
    this.motion = motion;
    const turn = yawBy(motion.yawRad);
    const few = this.sections.length <= MOST_SNAPPED_IN_PREVIEW;
    this.editor.dragPreview.value = new Map(
      this.sections.map(({ id, position, rotation }) => {
        const moved = position
          .clone()
          .sub(this.section.position)
          .applyQuaternion(turn)
          .add(motion.to);
        return [
          id,
          {
            position: few ? this.grounded(moved) : moved,
            rotation: turn.clone().multiply(rotation),
          },
        ];
      }),
    );
  }
}
