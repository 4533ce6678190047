// Selections, the current interface's gizmos, switches' settings, findings and the chart's place.
import type { Color } from "three";
import { Gizmo } from "../gen/trackd/v1/model_pb";
import type { Editor } from "../session/editor";
import type { Section } from "../track/section";
import { sectionsOf } from "../track/selection";
import { settingOf } from "../track/switches";
import { type Add, addLine, dots, faces, Order, strokes } from "./batches";
import { addAxes, addRadius, addSurface } from "./draw_track";
import type { Drawing } from "./drawing";
import { colourOf, ERROR, GHOST, GO, SELECTED, WHITE } from "./palette";

function addGizmos(add: Add, editor: Editor): void {
  const [layout, current] = [editor.layout.value, editor.current.value];
  if (!current) return;
  const { section, road } = current;
  if (editor.shows(Gizmo.INTERFACE)) {
    addRadius(add, section, layout.radiusM(current), GHOST);
    addAxes(add, section, section.widthM / 3);
  }
  // Where the next appended interface will be.
  const isEnd = section === road.sections.at(-1) && !layout.beside(current, 1);
  if (isEnd && editor.shows(Gizmo.CREATION) && editor.canEdit.value) {
    const ahead = section.look.clone().multiplyScalar(editor.settings.value.spacingM);
    const [left, right] = [
      section.leftWall.clone().add(ahead),
      section.rightWall.clone().add(ahead),
    ];
    const DASHES = 9;
    for (let end = 0; end <= DASHES; end++) add(left.clone().lerp(right, end / DASHES), GHOST);
  }
}

function addSwitches(add: Add, editor: Editor): void {
  const layout = editor.layout.value;
  for (const one of editor.switches.value) {
    const [branch, fork] = [settingOf(one), layout.find(one.at.id)];
    const next = branch
      ? branch.sections.at(one.reversed ? -1 : 0)
      : fork && layout.beside(fork, one.reversed ? -1 : 1);
    if (next) addLine(add, one.at.position, next.position, GO);
  }
}

export function drawMarks(editor: Editor): Drawing {
  const ranges = faces(Order.Selected, 0.25);
  const ends = strokes(Order.Gizmos, 3.5);
  const gizmos = strokes(Order.Gizmos, 1.5);
  const switches = strokes(Order.Gizmos, 5);
  const points = dots(Order.Marks, 16);

  const updateSelections = (): void => {
    const layout = editor.layout.value;
    const all = editor.others.value.map((other): [readonly Section[], Color] => [
      sectionsOf(
        layout,
        other.selectionFirstId || other.currentInterfaceId,
        other.selectionLastId || other.currentInterfaceId,
      ),
      colourOf(other.colour),
    ]);
    all.push([editor.selected.value, SELECTED]);
    ranges.fill((add) => {
      for (const [sections, colour] of all) addSurface(add, sections, colour);
    });
    ends.fill((add) => {
      for (const [sections, colour] of all)
        for (const end of [sections[0], sections.at(-1)])
          if (end) addLine(add, end.leftWall, end.rightWall, colour);
    });
  };

  const addPoints = (add: Add): void => {
    for (const { position, warning } of editor.report.value?.findings ?? [])
      add(position, warning ? SELECTED : ERROR);
    if (editor.chartPoint.value) add(editor.chartPoint.value, WHITE);
  };

  return {
    objects: [ranges, ends, gizmos, switches, points].map(({ object }) => object),
    updates: [
      updateSelections,
      () => gizmos.fill((add) => addGizmos(add, editor)),
      () => switches.fill((add) => addSwitches(add, editor)),
      () => points.fill(addPoints),
    ],
  };
}
