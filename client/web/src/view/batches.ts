// Any number of lines, dots or triangles in one draw call. They are drawn over the meshes, so that
// no hill or bridge hides what is being edited.
import {
  BufferAttribute,
  BufferGeometry,
  type Color,
  DoubleSide,
  InterleavedBufferAttribute,
  LineBasicMaterial,
  LineSegments,
  Mesh,
  MeshBasicMaterial,
  Points,
  PointsMaterial,
  type Vector3,
} from "three";
import { LineMaterial } from "three/addons/lines/LineMaterial.js";
import { LineSegments2 } from "three/addons/lines/LineSegments2.js";
import { LineSegmentsGeometry } from "three/addons/lines/LineSegmentsGeometry.js";

/** Later ones cover earlier ones. */
export enum Order {
  Road = 1,
  Selected,
  Details,
  Walls,
  Lines,
  Nodes,
  Gizmos,
  Ghosts,
  Bodies,
  Marks,
}

export type Add = (point: Vector3, colour: Color) => void;

const OVERLAY = { vertexColors: true, transparent: true, depthTest: false, depthWrite: false };

export class Batch<Drawn extends Mesh | LineSegments | Points = Mesh | LineSegments | Points> {
  private positions = new Float32Array(0);
  private colours = new Float32Array(0);

  constructor(
    readonly object: Drawn,
    order: Order,
  ) {
    object.renderOrder = order;
    object.frustumCulled = false;
    object.visible = false;
  }

  /** Replaces its vertices: two for a line, one for a dot and three for a triangle. */
  fill(draw: (add: Add) => void): void {
    const before = this.positions;
    // Measuring from the first point keeps single precision fine far from the world's origin.
    const origin = this.object.position;
    let size = 0;
    draw((point, colour) => {
      if (size === 0) origin.copy(point);
      if (size === this.positions.length) this.grow();
      const { positions, colours } = this;
      positions[size] = point.x - origin.x;
      colours[size++] = colour.r;
      positions[size] = point.y - origin.y;
      colours[size++] = colour.g;
      positions[size] = point.z - origin.z;
      colours[size++] = colour.b;
    });
    this.object.visible = size > 0;
    if (size === 0) return;
    if (this.positions !== before) this.bind();
    const { geometry } = this.object;
    if (geometry instanceof LineSegmentsGeometry) geometry.instanceCount = size / 6;
    else geometry.setDrawRange(0, size / 3);
    const names =
      geometry instanceof LineSegmentsGeometry
        ? ["instanceStart", "instanceColorStart"]
        : ["position", "color"];
    for (const name of names) {
      const attribute = geometry.getAttribute(name) as BufferAttribute | InterleavedBufferAttribute;
      const buffer = attribute instanceof InterleavedBufferAttribute ? attribute.data : attribute;
      buffer.clearUpdateRanges();
      buffer.addUpdateRange(0, size);
      buffer.needsUpdate = true;
    }
  }

  private grow(): void {
    const [positions, colours] = [this.positions, this.colours];
    this.positions = new Float32Array(Math.max(2 * positions.length, 18 * 16));
    this.colours = new Float32Array(this.positions.length);
    this.positions.set(positions);
    this.colours.set(colours);
  }

  private bind(): void {
    this.object.geometry.dispose();
    this.object.geometry =
      this.object instanceof LineSegments2
        ? new LineSegmentsGeometry().setPositions(this.positions).setColors(this.colours)
        : new BufferGeometry()
            .setAttribute("position", new BufferAttribute(this.positions, 3))
            .setAttribute("color", new BufferAttribute(this.colours, 3));
  }
}

export function strokes(order: Order, widthPx: number): Batch<LineSegments2> {
  const material = new LineMaterial({ ...OVERLAY, linewidth: widthPx, side: DoubleSide });
  material.forceSinglePass = true;
  return new Batch(new LineSegments2(undefined, material), order);
}

export function hairlines(order: Order, opacity: number): Batch {
  return new Batch(
    new LineSegments(undefined, new LineBasicMaterial({ ...OVERLAY, opacity })),
    order,
  );
}

export function faces(
  order: Order,
  opacity: number,
): Batch<Mesh<BufferGeometry, MeshBasicMaterial>> {
  const material = new MeshBasicMaterial({
    ...OVERLAY,
    opacity,
    side: DoubleSide,
    forceSinglePass: true,
  });
  return new Batch(new Mesh(new BufferGeometry(), material), order);
}

export function dots(order: Order, sizePx: number): Batch<Points<BufferGeometry, PointsMaterial>> {
  const material = new PointsMaterial({ ...OVERLAY, size: sizePx, sizeAttenuation: false });
  // Round, with a dark rim.
  material.onBeforeCompile = (shader) => {
    shader.fragmentShader = shader.fragmentShader.replace(
      "#include <color_fragment>",
      `#include <color_fragment>
      float reach = 2.0 * length(gl_PointCoord - 0.5);
      diffuseColor.rgb *= 1.0 - smoothstep(0.6, 0.8, reach);
      diffuseColor.a *= 1.0 - smoothstep(0.85, 1.0, reach);`,
    );
  };
  return new Batch(new Points(new BufferGeometry(), material), order);
}

export function addLine(add: Add, from: Vector3, to: Vector3, colour: Color): void {
  add(from, colour);
  add(to, colour);
}
