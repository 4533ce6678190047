import type { Object3D } from "three";
import type { Cameras } from "./cameras";

/** One kind of thing in the view. */
export interface Drawing {
  readonly objects: readonly Object3D[];
  /** Each brings some objects up to date, and runs again once a signal that it read has changed. */
  readonly updates: readonly (() => void)[];
  /** Runs before every frame. Returns whether it is moving, and so needs another. */
  beforeFrame?(cameras: Cameras, nowMs: number): boolean;
}
