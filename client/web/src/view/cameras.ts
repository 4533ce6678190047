// The orbit and top cameras. three.js is right-handed, so the world is drawn with Z mirrored; all
// that this takes and gives is in the wire's frame.
import { signal } from "@preact/signals";
import {
  type Box3,
  MathUtils,
  MOUSE,
  OrthographicCamera,
  PerspectiveCamera,
  type Ray,
  Raycaster,
  Spherical,
  TOUCH,
  Vector2,
  Vector3,
} from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

export type CameraMode = "orbit" | "top";

export const MIRROR: Readonly<Vector3> = new Vector3(1, 1, -1);

const FIELD_OF_VIEW_DEG = 40;
const HEIGHT_PER_DISTANCE = 2 * Math.tan(MathUtils.degToRad(FIELD_OF_VIEW_DEG / 2));
const TOP_HEIGHT_M = 20_000;
const LOWEST_VIEW_RAD = 1.52;
const FLIGHT_MS = 350;

/** What a camera looks at, and how much of the world there fits its height. */
interface Framing {
  readonly target: Vector3;
  readonly spanM: number;
}

export class Cameras {
  readonly mode = signal<CameraMode>("orbit");
  readonly size = new Vector2(1, 1); // In CSS pixels.
  private readonly perspective = new PerspectiveCamera(FIELD_OF_VIEW_DEG);
  private readonly top = new OrthographicCamera(-1, 1, 0.5, -0.5, 0, 2 * TOP_HEIGHT_M);
  private readonly controls: OrbitControls;
  private readonly angles = new Spherical(1, 0.8, 0); // The orbit camera's, kept while it is off.
  private flight: { from: Framing; to: Framing; startMs: number } | undefined;

  constructor(
    canvas: HTMLElement,
    private readonly onChange: () => void,
  ) {
    this.controls = Object.assign(new OrbitControls(this.perspective, canvas), {
      zoomToCursor: true,
      zoomSpeed: 2,
      screenSpacePanning: false,
      minDistance: 0.3,
      maxDistance: 3e6,
      minZoom: 5e-7,
      maxZoom: 5,
    });
    this.controls.addEventListener("change", onChange);
    this.controls.addEventListener("start", () => (this.flight = undefined));
    this.show("orbit", { target: new Vector3(), spanM: 150 });
  }

  get camera(): PerspectiveCamera | OrthographicCamera {
    return this.mode.peek() === "top" ? this.top : this.perspective;
  }

  get target(): Vector3 {
    return this.controls.target.clone().multiply(MIRROR);
  }

  get spanM(): number {
    if (this.mode.peek() === "top") return 1 / this.top.zoom;
    return this.perspective.position.distanceTo(this.controls.target) * HEIGHT_PER_DISTANCE;
  }

  dispose(): void {
    this.controls.dispose();
  }

  setMode(mode: CameraMode): void {
    this.show(mode, this.settle());
  }

  resize(width: number, height: number): void {
    this.size.set(Math.max(width, 1), Math.max(height, 1));
    const aspect = this.size.x / this.size.y;
    this.perspective.aspect = aspect;
    Object.assign(this.top, { left: -aspect / 2, right: aspect / 2 });
    this.onChange();
  }

  /** By shares of the view's height. */
  pan(right: number, forward: number): void {
    const { target, spanM } = this.settle();
    const theta = this.mode.peek() === "top" ? 0 : this.angles.theta;
    const step = new Vector3(right, 0, forward).applyAxisAngle(new Vector3(0, 1, 0), -theta);
    this.show(this.mode.peek(), { target: target.addScaledVector(step, spanM), spanM });
  }

  orbit(roundRad: number, downRad: number): void {
    const framing = this.settle();
    this.angles.theta += roundRad;
    this.angles.phi = MathUtils.clamp(this.angles.phi + downRad, 0.01, LOWEST_VIEW_RAD);
    this.show("orbit", framing);
  }

  zoom(factor: number): void {
    const { target, spanM } = this.settle();
    this.show(this.mode.peek(), { target, spanM: spanM / factor });
  }

  flyTo(box: Box3, atOnce: boolean): void {
    const from = this.settle();
    const to = { target: box.getCenter(new Vector3()), spanM: this.spanFor(box) };
    if (atOnce || matchMedia("(prefers-reduced-motion)").matches) this.show(this.mode.peek(), to);
    else this.flight = { from, to, startMs: performance.now() };
    this.onChange();
  }

  /** Readies the camera for a frame. */
  advance(nowMs: number): void {
    if (this.flight) {
      const { from, to, startMs } = this.flight;
      const share = MathUtils.smoothstep(nowMs, startMs, startMs + FLIGHT_MS);
      const spanM = from.spanM * (to.spanM / from.spanM) ** share;
      this.show(this.mode.peek(), { target: from.target.clone().lerp(to.target, share), spanM });
      if (share === 1) this.flight = undefined;
    }
    this.perspective.near = this.spanM / 100;
    this.perspective.far = Math.max(this.spanM * 200, 5000);
    this.camera.updateProjectionMatrix();
    this.camera.updateMatrixWorld();
  }

  /** In pixels from the top left corner. Nothing if it is behind the camera. */
  project(point: Vector3): Vector2 | undefined {
    const seen = point.clone().multiply(MIRROR).applyMatrix4(this.camera.matrixWorldInverse);
    if (seen.z >= 0) return undefined;
    seen.applyMatrix4(this.camera.projectionMatrix);
    return new Vector2((seen.x + 1) / 2, (1 - seen.y) / 2).multiply(this.size);
  }

  rayAt(pixel: Vector2): Ray {
    const caster = new Raycaster();
    const { x, y } = pixel.clone().divide(this.size);
    caster.setFromCamera(new Vector2(2 * x - 1, 1 - 2 * y), this.camera);
    caster.ray.origin.multiply(MIRROR);
    caster.ray.direction.multiply(MIRROR);
    return caster.ray;
  }

  metresPerPixel(at: Vector3): number {
    if (this.mode.peek() === "top") return this.spanM / this.size.y;
    const { x, y, z } = this.perspective.position;
    return (Math.hypot(x - at.x, y - at.y, z + at.z) * HEIGHT_PER_DISTANCE) / this.size.y;
  }

  /** Ends any flight, and takes over from where the pointer has left the camera. */
  private settle(): Framing {
    this.flight = undefined;
    if (this.mode.peek() === "orbit")
      this.angles.setFromVector3(this.perspective.position.clone().sub(this.controls.target));
    return { target: this.target, spanM: this.spanM };
  }

  private spanFor({ min, max }: Box3): number {
    const MARGIN = 1.15;
    const half = max
      .clone()
      .sub(min)
      .multiplyScalar(MARGIN / 2);
    const aspect = this.size.x / this.size.y;
    const toCamera = this.camera.quaternion.clone().invert();
    let spanM = 1;
    for (let corner = 0; corner < 8; corner++) {
      const sign = (bit: number): number => (corner & bit ? 1 : -1);
      const at = new Vector3(sign(1), sign(2), sign(4)).multiply(half).applyQuaternion(toCamera);
      const nearer = this.mode.peek() === "top" ? 0 : at.z * HEIGHT_PER_DISTANCE;
      spanM = Math.max(spanM, 2 * Math.max(Math.abs(at.x) / aspect, Math.abs(at.y)) + nearer);
    }
    return spanM;
  }

  private show(mode: CameraMode, { target, spanM }: Framing): void {
    this.mode.value = mode;
    const { controls, camera, angles } = this;
    const top = mode === "top";
    const offset = top
      ? new Spherical(TOP_HEIGHT_M, 1e-6, 0)
      : new Spherical(spanM / HEIGHT_PER_DISTANCE, angles.phi, angles.theta);
    if (top) camera.zoom = 1 / spanM;
    controls.object = camera;
    controls.target.copy(target).multiply(MIRROR);
    camera.position.setFromSpherical(offset).add(controls.target);
    controls.enableRotate = !top;
    controls.maxPolarAngle = top ? 0 : LOWEST_VIEW_RAD;
    controls.maxAzimuthAngle = top ? 0 : Infinity;
    controls.minAzimuthAngle = top ? 0 : -Infinity;
    controls.mouseButtons = {
      LEFT: top ? MOUSE.PAN : MOUSE.ROTATE,
      MIDDLE: MOUSE.PAN,
      RIGHT: MOUSE.PAN,
    };
    controls.touches = { ONE: top ? TOUCH.PAN : TOUCH.ROTATE, TWO: TOUCH.DOLLY_PAN };
    controls.update();
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld();
    this.onChange();
  }
}
