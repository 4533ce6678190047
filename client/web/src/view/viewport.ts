// The 3D view. It draws a frame only when something has changed.
import { effect, signal, untracked } from "@preact/signals";
import { DirectionalLight, Group, HemisphereLight, Scene, WebGLRenderer } from "three";
import type { Editor } from "../session/editor";
import { Cameras, MIRROR } from "./cameras";
import { BodyDrawing } from "./draw_bodies";
import { drawGround } from "./draw_ground";
import { drawLines } from "./draw_lines";
import { drawMarks } from "./draw_marks";
import { drawTrack } from "./draw_track";
import type { Drawing } from "./drawing";
import { BACKGROUND } from "./palette";

export class Viewport {
  readonly cameras: Cameras;
  readonly bodies: BodyDrawing;
  private readonly frames = signal(0);
  private readonly renderer: WebGLRenderer;
  private readonly scene = new Scene();
  private readonly drawings: Drawing[];
  private readonly cleanUps: (() => void)[] = [];
  private readonly stale = new Set<() => void>();
  private request: number | undefined;

  /** Throws if the browser has no WebGL. */
  constructor(
    private readonly canvas: HTMLCanvasElement,
    editor: Editor,
  ) {
    this.renderer = new WebGLRenderer({ canvas, antialias: true });
    this.cameras = new Cameras(canvas, () => this.invalidate());
    this.bodies = new BodyDrawing(editor);
    this.drawings = [
      drawGround(editor),
      drawTrack(editor),
      drawLines(editor),
      drawMarks(editor),
      this.bodies,
    ];

    const world = new Group().add(...this.drawings.flatMap(({ objects }) => objects));
    world.scale.copy(MIRROR);
    const sun = new DirectionalLight(0xffffff, 1.9);
    sun.position.set(-0.6, 1, 0.4);
    this.scene.add(world, sun, new HemisphereLight(0xffffff, 0x303030, 1.5));
    this.renderer.setClearColor(BACKGROUND);

    this.resize();
    const sizes = new ResizeObserver(() => this.resize());
    sizes.observe(canvas);
    canvas.addEventListener("webglcontextrestored", () => this.invalidate());
    for (const update of this.drawings.flatMap(({ updates }) => updates)) this.follow(update);
    let first = true;
    const stopFlying = effect(() => {
      const box = editor.destination.value;
      if (!box) return;
      untracked(() => this.cameras.flyTo(box, first));
      first = false;
    });
    this.cleanUps.push(() => sizes.disconnect(), stopFlying);
  }

  /** The cameras, for a component that must follow every frame. */
  watchCameras(): Cameras {
    this.frames.valueOf();
    return this.cameras;
  }

  dispose(): void {
    for (const cleanUp of this.cleanUps) cleanUp();
    if (this.request !== undefined) cancelAnimationFrame(this.request);
    this.cameras.dispose();
    this.renderer.dispose();
    this.renderer.forceContextLoss(); // Frees all its buffers at once.
  }

  /** Runs `update` at most once a frame, however often what it reads changes. */
  private follow(update: () => void): void {
    let stop: (() => void) | undefined;
    const run = (): void => {
      stop?.();
      let fresh = true;
      stop = effect(() => {
        if (fresh) update();
        else this.stale.add(run);
        fresh = false;
        this.invalidate();
      });
    };
    run();
    this.cleanUps.push(() => stop?.());
  }

  private resize(): void {
    const { clientWidth, clientHeight } = this.canvas;
    this.renderer.setDrawingBufferSize(clientWidth, clientHeight, Math.min(devicePixelRatio, 2));
    this.cameras.resize(clientWidth, clientHeight);
    this.draw(); // Resizing has blanked it.
  }

  private invalidate(): void {
    this.request ??= requestAnimationFrame(() => {
      for (const run of this.stale) run();
      this.stale.clear();
      this.request = undefined;
      this.draw();
    });
  }

  private draw(): void {
    const nowMs = performance.now();
    this.cameras.advance(nowMs);
    for (const drawing of this.drawings)
      if (drawing.beforeFrame?.(this.cameras, nowMs)) this.invalidate();
    this.renderer.render(this.scene, this.cameras.camera);
    this.frames.value = this.frames.peek() + 1;
  }
}
