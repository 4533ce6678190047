// The current interface's handles. They are buttons over the view, so keys can reach them too.
import { type IconNode, Move, RotateCw } from "lucide";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Vector2, type Vector3 } from "three";
import { Gizmo } from "../gen/trackd/v1/model_pb";
import type { Editor } from "../session/editor";
import type { Section } from "../track/section";
import type { Cameras } from "../view/cameras";
import { anchorOf, Drag, type Grip } from "../view/drags";
import { colourOf, css } from "../view/palette";
import type { Viewport } from "../view/viewport";
import { Icon } from "./controls";
import { ARROWS } from "./shortcuts";

interface Handle {
  readonly label: string;
  readonly grip: Grip;
  readonly at: Vector2;
  readonly icon?: IconNode;
}

const LEAST_WIDTH_FOR_NODES_PX = 36;
const DRAG_SLACK_PX = 2;

/** Handles stand off from what they move, so that they never cover each other. */
function handlesOf(editor: Editor, cameras: Cameras, section: Section): Handle[] {
  const middle = cameras.project(section.position);
  if (!middle) return [];
  const perPixel = cameras.metresPerPixel(section.position);
  const towards = (axis: Vector3): Vector2 =>
    (
      cameras.project(section.position.clone().addScaledVector(axis, perPixel)) ?? middle.clone()
    ).sub(middle);
  const [look, right] = [towards(section.look).normalize(), towards(section.right)];
  const halfWidthPx = (right.length() * section.widthM) / 2 / perPixel;
  right.normalize();
  const off = (direction: Vector2, pixels: number): Vector2 =>
    middle.clone().addScaledVector(direction, pixels);

  const handles: Handle[] = [];
  const single = editor.selected.value.length === 1;
  if (editor.shows(Gizmo.EDITING)) {
    handles.push(
      { label: "Move", grip: { kind: "move" }, at: off(look, -30), icon: Move },
      { label: "Rotate", grip: { kind: "rotate" }, at: off(look, 46), icon: RotateCw },
    );
    for (const side of single ? ([-1, 1] as const) : []) {
      const grip = { kind: "wall", side } as const;
      const wall = halfWidthPx > 12 ? cameras.project(anchorOf(grip, section)) : undefined;
      const at = (wall ?? off(right, 12 * side)).addScaledVector(right, 16 * side);
      handles.push({ label: side > 0 ? "Right wall" : "Left wall", grip, at });
    }
  }
  if (single && editor.shows(Gizmo.NODES) && 2 * halfWidthPx >= LEAST_WIDTH_FOR_NODES_PX) {
    for (const { line, t, hidden } of section.nodes) {
      const grip = { kind: "node", line, t } as const;
      const at = cameras.project(anchorOf(grip, section));
      if (at && !hidden) handles.push({ label: `Node ${line}`, grip, at });
    }
  }
  return handles;
}

function HandleButton(props: {
  editor: Editor;
  cameras: Cameras;
  section: Section;
  handle: Handle;
}): VNode {
  const { editor, cameras, section, handle } = props;
  const { label, grip, at, icon } = handle;
  const held = useRef<{ drag: Drag; corner: Vector2; start?: Vector2 }>(undefined);
  const release = (how: "end" | "cancel"): void => {
    held.current?.drag[how]();
    held.current = undefined;
  };
  useEffect(() => () => release("end"), []);
  const pixelOf = (event: PointerEvent, corner: Vector2): Vector2 =>
    new Vector2(event.clientX, event.clientY).sub(corner);

  const onKeyDown = (event: KeyboardEvent): void => {
    const arrow = ARROWS[event.key];
    if (event.key === "Escape" && held.current) {
      release("cancel");
    } else if (arrow && !held.current) {
      // The view may not have drawn the last nudge yet.
      const now = editor.current.peek()?.section ?? section;
      const fresh = handlesOf(editor, cameras, now).find((one) => one.label === label) ?? handle;
      const drag = new Drag(editor, cameras, fresh.grip, now, fresh.at);
      drag.move(
        new Vector2(arrow[0], -arrow[1]).multiplyScalar(event.shiftKey ? 20 : 3).add(fresh.at),
        false,
      );
      drag.end();
    } else {
      return;
    }
    event.preventDefault();
  };
  return (
    <button
      type="button"
      class={`handle ${grip.kind}`}
      aria-label={`${label} handle`}
      title={label}
      style={{
        translate: `${at.x}px ${at.y}px`,
        background:
          grip.kind === "node" ? css(colourOf(editor.settings.value.nodeColour)) : undefined,
      }}
      onPointerDown={(event) => {
        const stage = event.currentTarget.parentElement?.getBoundingClientRect();
        if (event.button !== 0 || !stage) return;
        event.currentTarget.setPointerCapture(event.pointerId);
        event.currentTarget.focus();
        const corner = new Vector2(stage.left, stage.top);
        const start = pixelOf(event, corner);
        held.current = { drag: new Drag(editor, cameras, grip, section, start), corner, start };
      }}
      onPointerMove={(event) => {
        if (!held.current) return;
        const pixel = pixelOf(event, held.current.corner);
        if (held.current.start && pixel.distanceTo(held.current.start) < DRAG_SLACK_PX) return;
        held.current.start = undefined;
        held.current.drag.move(pixel, event.shiftKey);
      }}
      onPointerCancel={() => release("cancel")}
      onLostPointerCapture={() => release("end")}
      onKeyDown={onKeyDown}
    >
      {icon && <Icon of={icon} />}
      {grip.kind === "node" && grip.line}
    </button>
  );
}

export function Handles({
  editor,
  viewport,
}: {
  editor: Editor;
  viewport: Viewport;
}): VNode | null {
  const cameras = viewport.watchCameras();
  const section = editor.current.value?.section;
  if (!section || !editor.canEdit.value || editor.tool.value !== "select") return null;
  return (
    <div class="overlay">
      {handlesOf(editor, cameras, section).map((handle) => (
        <HandleButton
          key={handle.label}
          editor={editor}
          cameras={cameras}
          section={section}
          handle={handle}
        />
      ))}
    </div>
  );
}
