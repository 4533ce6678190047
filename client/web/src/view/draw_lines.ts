// The race lines, coloured by speed. The chosen one is the thickest.
import { Color, Vector3 } from "three";
import type { Editor } from "../session/editor";
import { type LineLaps, speedRangeOf } from "../session/laps";
import { type Add, Order, strokes } from "./batches";
import type { Drawing } from "./drawing";
import { speedColour } from "./palette";

export function drawLines(editor: Editor): Drawing {
  const chosen = strokes(Order.Lines, 3);
  const others = strokes(Order.Lines, 1.2);
  const [point, colour] = [new Vector3(), new Color()];

  const update = (): void => {
    const lines = editor.laps.lines.value;
    const [slowest, fastest] = speedRangeOf(lines);
    const addLines = (add: Add, some: readonly LineLaps[]): void => {
      for (const { points, speedMps } of some.flatMap(({ laps }) => laps)) {
        for (let end = 1; end < 2 * speedMps.length - 1; end++) {
          const share = ((speedMps[end >> 1] ?? 0) - slowest) / (fastest - slowest);
          add(point.fromArray(points, 3 * (end >> 1)), speedColour(share, colour));
        }
      }
    };
    const isChosen = ({ line }: LineLaps): boolean => line === editor.laps.line.value;
    chosen.fill((add) => addLines(add, lines.filter(isChosen)));
    others.fill((add) =>
      addLines(
        add,
        lines.filter((one) => !isChosen(one)),
      ),
    );
  };

  return { objects: [others.object, chosen.object], updates: [update] };
}
