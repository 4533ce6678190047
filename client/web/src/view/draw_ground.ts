// The meshes by layer, or a grid where there are none.
import { DoubleSide, GridHelper, Group, Mesh, MeshLambertMaterial } from "three";
import type { Editor } from "../session/editor";
import type { MeshPart } from "../session/ground";
import type { Drawing } from "./drawing";
import { GRID, layerColour } from "./palette";

const GRID_CELLS = 200;

export function drawGround(editor: Editor): Drawing {
  const group = new Group();
  const grid = new GridHelper(GRID_CELLS, GRID_CELLS, GRID, GRID);
  Object.assign(grid.material, { transparent: true, opacity: 0.6, depthWrite: false });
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
