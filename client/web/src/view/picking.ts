// What is under the pointer.
import { Plane, type Ray, Vector3 } from "three";
import type { Editor } from "../session/editor";
import type { Layout } from "../track/layout";
import { type Section, UP } from "../track/section";

const PICK_PX = 10;
const FURTHEST_M = 1e6;

export function onLevel(ray: Ray, heightM: number): Vector3 | undefined {
  const point = ray.intersectPlane(new Plane(UP, -heightM), new Vector3());
  return point && point.length() < FURTHEST_M ? point : undefined;
}

/** On the cast layers that are shown, or else level with the current interface. */
export function groundAt(editor: Editor, ray: Ray): Vector3 | undefined {
  const layers = editor.settings.peek().castLayerMask & ~editor.hiddenLayerMask.peek();
  const level = editor.current.peek()?.section ?? editor.layout.peek().roads[0]?.sections.at(-1);
  return editor.ground.hit(ray, layers) ?? onLevel(ray, level?.position.y ?? 0);
}

/** The interface nearest to the ray, if that meets its road or passes within some pixels. */
export function sectionAt(
  layout: Layout,
  ray: Ray,
  metresPerPixel: (at: Vector3) => number,
): Section | undefined {
  let best: Section | undefined;
  let least = Infinity;
  const point = new Vector3();
  const meets = (a: Section, b: Section | undefined): boolean =>
    b !== undefined &&
    (ray.intersectTriangle(a.leftWall, a.rightWall, b.rightWall, false, point) ??
      ray.intersectTriangle(a.leftWall, b.rightWall, b.leftWall, false, point)) !== null;
  for (const road of layout.roads) {
    road.sections.forEach((section, index) => {
      const offM = Math.sqrt(ray.distanceSqToSegment(section.leftWall, section.rightWall));
      if (offM >= least || section.stored.hidden) return;
      const place = { road, index, section };
      const near =
        offM <= PICK_PX * metresPerPixel(section.position) ||
        meets(section, layout.beside(place, 1)) ||
        meets(section, layout.beside(place, -1));
      if (near) [best, least] = [section, offM];
    });
  }
  return best;
}
