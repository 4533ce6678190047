// The meshes by layer, or a grid where there are none.
import {
  BufferGeometry,
  DoubleSide,
  Group,
  LineBasicMaterial,
  LineSegments,
  Mesh,
  MeshBasicMaterial,
  MeshLambertMaterial,
  Vector3,
} from "three";
import type { Editor } from "../session/editor";
import type { MeshPart } from "../session/ground";
import type { Drawing } from "./drawing";
import { GRID, layerColour } from "./palette";

const GRID_REACH = 50; // In cells, each way.
const MOST_OUTLINED_TRIANGLES = 200_000;

/** Cell by cell, as some drivers drop a whole line that passes behind the camera. */
function gridLines(): BufferGeometry {
  const ends: Vector3[] = [];
  for (let a = -GRID_REACH; a <= GRID_REACH; a++) {
    for (let b = -GRID_REACH; b < GRID_REACH; b++) {
      ends.push(new Vector3(a, 0, b), new Vector3(a, 0, b + 1));
      ends.push(new Vector3(b, 0, a), new Vector3(b + 1, 0, a));
    }
  }
  return new BufferGeometry().setFromPoints(ends);
}

export function drawGround(editor: Editor): Drawing {
  const group = new Group();
  const faint = { transparent: true, depthWrite: false };
  const grid = new LineSegments(
    gridLines(),
    new LineBasicMaterial({ ...faint, color: GRID, opacity: 0.6 }),
  );
  const outline = new MeshBasicMaterial({ ...faint, wireframe: true, opacity: 0.1 });
  const materials = new Map<number, MeshLambertMaterial>();
  const drawn = new Map<MeshPart, Mesh>();

  const draw = (part: MeshPart): Mesh => {
    const material =
      materials.get(part.layer) ??
      new MeshLambertMaterial({
        color: layerColour(part.layer),
        flatShading: true,
        side: DoubleSide,
        // A named layer often lies flat on the rest.
        polygonOffset: part.layer === 0,
        polygonOffsetFactor: 1,
        polygonOffsetUnits: 2,
      });
    materials.set(part.layer, material);
    const mesh = new Mesh(part.geometry, material);
    mesh.position.copy(part.origin);
    mesh.add(new Mesh(part.geometry, outline));
    group.add(mesh);
    return mesh;
  };

  const update = (): void => {
    const parts = new Set(editor.ground.parts.value);
    for (const [part, mesh] of drawn) {
      if (parts.has(part)) continue;
      group.remove(mesh);
      part.geometry.dispose();
      drawn.delete(part);
    }
    const hidden = editor.hiddenLayerMask.value;
    for (const part of parts) {
      const mesh = drawn.get(part) ?? draw(part);
      drawn.set(part, mesh);
      mesh.visible = ((hidden >>> part.layer) & 1) === 0;
    }
    // Until there is a track, only the triangles' edges tell a road from the land around it.
    const triangles = [...parts].reduce((sum, part) => sum + part.triangleCount, 0);
    outline.visible = editor.layout.value.size === 0 && triangles <= MOST_OUTLINED_TRIANGLES;
    grid.visible = parts.size === 0;
  };

  return {
    objects: [group, grid],
    updates: [update],
    beforeFrame: ({ target, spanM }) => {
      const cellM = 10 ** Math.round(Math.log10(spanM / 12));
      grid.scale.setScalar(cellM);
      grid.position.copy(target).setY(0).divideScalar(cellM).round().multiplyScalar(cellM);
      return false;
    },
  };
}
