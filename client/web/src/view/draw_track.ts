// The road, its walls, its interfaces and their nodes.
import { type Color, Group, Vector3 } from "three";
import { Gizmo } from "../gen/trackd/v1/model_pb";
import type { Editor } from "../session/editor";
import { lengthOf } from "../track/layout";
import { pointAt, type Section } from "../track/section";
import { type Add, addLine, dots, faces, hairlines, Order, strokes } from "./batches";
import type { Drawing } from "./drawing";
import { AXES, BRANCH, colourOf, ROAD, SELECTED, WHITE } from "./palette";

// Closer than these on the screen, they would only blur the road.
const LEAST_SECTION_GAP_PX = 5;
const LEAST_NODE_GAP_PX = 12;
const LEAST_AXES_GAP_PX = 26;

export function eachStep(
  sections: readonly Section[],
  visit: (a: Section, b: Section) => void,
): void {
  sections.forEach((b, i) => {
    const a = sections[i - 1];
    if (a) visit(a, b);
  });
}

export function addSurface(add: Add, sections: readonly Section[], colour: Color): void {
  eachStep(sections, (a, b) => {
    addLine(add, a.leftWall, a.rightWall, colour);
    addLine(add, b.rightWall, a.leftWall, colour);
    addLine(add, b.rightWall, b.leftWall, colour);
  });
}

const tip = new Vector3();

export function addAxes(add: Add, section: Section, lengthM: number): void {
  for (const axis of ["right", "up", "look"] as const) {
    tip.copy(section.position).addScaledVector(section[axis], lengthM);
    addLine(add, section.position, tip, AXES[axis]);
  }
}

export function addRadius(add: Add, section: Section, radiusM: number, colour: Color): void {
  const SIDES = 40;
  for (let end = 1; end <= 2 * SIDES; end++) {
    const angle = (2 * Math.PI * (end >> 1)) / SIDES;
    tip.copy(section.position).addScaledVector(section.right, radiusM * Math.cos(angle));
    add(tip.addScaledVector(section.look, radiusM * Math.sin(angle)), colour);
  }
}

export function drawTrack(editor: Editor): Drawing {
  const road = faces(Order.Road, 1);
  const walls = strokes(Order.Walls, 1.8);
  const sections = hairlines(Order.Details, 0.28);
  const axes = hairlines(Order.Details, 0.8);
  const nodes = dots(Order.Nodes, 9);
  const details = [
    { group: new Group().add(sections.object), leastPx: LEAST_SECTION_GAP_PX },
    { group: new Group().add(nodes.object), leastPx: LEAST_NODE_GAP_PX },
    { group: new Group().add(axes.object), leastPx: LEAST_AXES_GAP_PX },
  ];
  let meanStepM = Infinity;

  const update = (): void => {
    const [layout, settings] = [editor.layout.value, editor.settings.value];
    const courses = layout.roads.map((one) => layout.course(one));
    const shown = layout.roads.flatMap((one) =>
      one.sections.filter(({ stored }) => !stored.hidden),
    );
    const lengthM = courses.reduce((sum, course) => sum + lengthOf(course), 0);
    meanStepM = layout.size > 20 ? lengthM / layout.size : Infinity;

    road.object.material.opacity = editor.meshes.value.length > 0 ? 0.45 : 0.9;
    road.fill((add) => {
      // The main path is drawn last, over its junctions.
      for (let i = courses.length - 1; i >= 0; i--)
        addSurface(add, courses[i] ?? [], i > 0 ? BRANCH : ROAD);
    });
    const wallColour = colourOf(settings.wallColour);
    walls.object.material.opacity = settings.wallColour?.a ?? 1;
    walls.fill((add) => {
      for (const course of courses) {
        eachStep(course, (a, b) => {
          addLine(add, a.leftWall, b.leftWall, wallColour);
          addLine(add, a.rightWall, b.rightWall, wallColour);
        });
      }
      const start = courses[0]?.[0];
      if (start) addLine(add, start.leftWall, start.rightWall, WHITE);
    });
    sections.fill((add) => {
      for (const { leftWall, rightWall } of shown) addLine(add, leftWall, rightWall, WHITE);
    });
    axes.fill((add) => {
      if (!editor.shows(Gizmo.INTERFACE)) return;
      for (const section of shown) {
        addAxes(add, section, Math.min(section.widthM / 7, meanStepM / 3));
        if (section.stored.radiusM) addRadius(add, section, section.stored.radiusM, WHITE);
      }
    });
    const nodeColour = colourOf(settings.nodeColour);
    nodes.object.material.opacity = settings.nodeColour?.a ?? 1;
    nodes.fill((add) => {
      if (!editor.shows(Gizmo.NODES)) return;
      for (const section of shown) {
        for (const { t, hidden, maxSpeedMps, speedIsBaked } of section.nodes) {
          const limits = maxSpeedMps !== undefined && !speedIsBaked;
          if (!hidden) add(pointAt(section, t, tip), limits ? SELECTED : nodeColour);
        }
      }
    });
  };

  return {
    objects: [road.object, walls.object, ...details.map(({ group }) => group)],
    updates: [update],
    beforeFrame: (cameras) => {
      const gapPx = meanStepM / cameras.metresPerPixel(cameras.target);
      for (const { group, leastPx } of details) group.visible = gapPx >= leastPx;
      return false;
    },
  };
}
