// The 3D view, with its tools and what it says when there is nothing to see.
import {
  Box,
  MapPin,
  Maximize,
  MousePointer2,
  Map as MapIcon,
  Route,
  Upload,
  WifiOff,
} from "lucide";
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Vector2 } from "three";
import { choose, flyToAll, flyToSelection, placeAt, toggleHeld } from "../session/commands";
import type { Editor } from "../session/editor";
import { progress } from "../session/jobs";
import { groundAt, sectionAt } from "../view/picking";
import { Viewport } from "../view/viewport";
import { Button, Icon } from "./controls";
import { Handles } from "./handles";
import { chooseFiles } from "./import";
import { Labels } from "./labels";
import { showDialog } from "./navigation";
import { handleKey } from "./shortcuts";
import { TraceDialog } from "./trace_dialog";

const CLICK_SLACK_PX = 4;

function click(
  editor: Editor,
  { cameras, bodies }: Viewport,
  pixel: Vector2,
  shift: boolean,
): void {
  const ray = cameras.rayAt(pixel);
  if (editor.tool.peek() === "place") {
    const point = groundAt(editor, ray);
    if (point) placeAt(editor, point);
    return;
  }
  const vehicle = shift ? undefined : bodies.vehicleAt(ray, cameras);
  const section = sectionAt(editor.layout.peek(), ray, (at) => cameras.metresPerPixel(at));
  if (vehicle) toggleHeld(editor, vehicle);
  else if (section) choose(editor, section.id, shift);
  else if (!shift) editor.select(undefined);
}

function Tools({ editor, viewport }: { editor: Editor; viewport: Viewport }): VNode {
  const { cameras } = viewport;
  const [tool, mode] = [editor.tool.value, cameras.mode.value];
  return (
    <div class="tools">
      {editor.canEdit.value && (
        <div role="group" aria-label="Tool">
          <Button
            label="Select"
            keys="V"
            icon={MousePointer2}
            kind="quiet"
            pressed={tool === "select"}
            onClick={() => (editor.tool.value = "select")}
          />
          <Button
            label="Place"
            hint="Click the ground to place interfaces"
            keys="P"
            icon={MapPin}
            kind="quiet"
            pressed={tool === "place"}
            onClick={() => (editor.tool.value = "place")}
          />
        </div>
      )}
      <div role="group" aria-label="Camera">
        <Button
          label="Orbit"
          keys="T"
          icon={Box}
          kind="quiet"
          pressed={mode === "orbit"}
          onClick={() => cameras.setMode("orbit")}
        />
        <Button
          label="Top"
          keys="T"
          icon={MapIcon}
          kind="quiet"
          pressed={mode === "top"}
          onClick={() => cameras.setMode("top")}
        />
        <Button
          label="Show everything"
          keys="Home"
          icon={Maximize}
          bare
          onClick={() => flyToAll(editor)}
        />
      </div>
    </div>
  );
}

function Guidance({ editor }: { editor: Editor }): VNode | null {
  if (editor.watcher.link.value.state === "offline") {
    return (
      <p class="banner warning" role="alert">
        <Icon of={WifiOff} />
        The connection is lost.{" "}
        {editor.canEdit.value
          ? "Carry on: your changes are sent when it is back, and new interfaces show then."
          : "Trying again…"}
      </p>
    );
  }
  if (!editor.loaded.value) return <p class="banner">Loading {editor.session}…</p>;
  if (editor.tool.value === "place")
    return <p class="banner">Click the ground to place interfaces. Escape ends that.</p>;
  if (editor.ground.loading.value) return <p class="banner">Loading the mesh…</p>;
  if (editor.layout.value.size > 0 || progress.value) return null;
  if (!editor.canEdit.value)
    return <p class="banner">There is no track here yet. It will appear as it is laid.</p>;
  const hasMesh = editor.meshes.value.length > 0;
  return (
    <div class={`card guidance ${hasMesh ? "low" : ""}`}>
      <h2>{hasMesh ? "The mesh has no track yet" : "This session is empty"}</h2>
      <p>
        {hasMesh
          ? "Trace its road, or lay the track yourself."
          : "Drop a mesh or a track file here, or lay a track on the grid."}
      </p>
      <div class="row">
        {hasMesh ? (
          <Button
            label="Trace the road"
            icon={Route}
            kind="primary"
            onClick={() => showDialog(<TraceDialog editor={editor} />)}
          />
        ) : (
          <Button
            label="Import a file"
            icon={Upload}
            kind="primary"
            onClick={() => chooseFiles({ account: editor.account, editor })}
          />
        )}
        <Button
          label="Place interfaces"
          icon={MapPin}
          onClick={() => (editor.tool.value = "place")}
        />
      </div>
    </div>
  );
}

export function Stage({ editor }: { editor: Editor }): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const pressed = useRef<Vector2>(undefined);
  const [viewport, setViewport] = useState<Viewport | "unavailable">();
  const view = viewport instanceof Viewport ? viewport : undefined;
  useLayoutEffect(() => {
    let made: Viewport | undefined;
    try {
      if (canvas.current) made = new Viewport(canvas.current, editor);
    } catch (error) {
      console.error(error);
    }
    setViewport(made ?? "unavailable");
    return () => made?.dispose();
  }, [editor]);
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => handleKey(event, editor, view?.cameras);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, [editor, view]);

  const pixelOf = (event: MouseEvent): Vector2 => new Vector2(event.offsetX, event.offsetY);
  return (
    <main class={`stage ${editor.tool.value}`}>
      <canvas
        ref={canvas}
        tabIndex={0}
        aria-label="Track view"
        onPointerDown={(event) =>
          (pressed.current = event.button === 0 ? pixelOf(event) : undefined)
        }
        onPointerMove={(event) => {
          if (pressed.current && pixelOf(event).distanceTo(pressed.current) > CLICK_SLACK_PX)
            pressed.current = undefined;
          if (view && event.buttons === 0)
            editor.cursor.value = groundAt(editor, view.cameras.rayAt(pixelOf(event)));
        }}
        onPointerUp={(event) => {
          if (view && pressed.current) click(editor, view, pressed.current, event.shiftKey);
          pressed.current = undefined;
        }}
        onPointerLeave={() => (editor.cursor.value = undefined)}
        onDblClick={() => {
          if (editor.tool.peek() === "select" && editor.current.peek()) flyToSelection(editor);
        }}
      />
      {view && (
        <>
          <Handles editor={editor} viewport={view} />
          <Labels editor={editor} viewport={view} />
          <Tools editor={editor} viewport={view} />
        </>
      )}
      {viewport === "unavailable" ? (
        <div class="card guidance">
          <h2>This browser gives no WebGL</h2>
          <p>
            The view needs it: turn on graphics acceleration in the browser's settings. The panels
            and keys work without it.
          </p>
        </div>
      ) : (
        <Guidance editor={editor} />
      )}
    </main>
  );
}
