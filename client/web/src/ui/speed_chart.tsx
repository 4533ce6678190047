// Speed against distance, for the current path. Pointing at it marks the place in the view.
import { useComputed } from "@preact/signals";
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Vector3 } from "three";
import type { Lap } from "../gen/trackd/v1/track_service_pb";
import { choose, flyTo } from "../session/commands";
import type { Editor } from "../session/editor";
import { speedRangeOf } from "../session/laps";
import { lapTime, metres, roundStep, speed } from "../session/units";
import { nameOf } from "../track/layout";
import { SPEED_STOPS } from "../view/palette";
import { DriverChoice } from "./driver_choice";

const HEIGHT = 118;
const MARGIN = { left: 40, right: 14, top: 8, bottom: 20 };

interface Scale {
  readonly x: (distanceM: number) => number;
  readonly y: (speedMps: number) => number;
}

/** A column of pixels gets its slowest and its fastest sample, however many it has. */
function curveOf({ distanceM, speedMps }: Lap, { x, y }: Scale): string {
  const points: string[] = [];
  for (let from = 0, to = 0; from < distanceM.length; from = to) {
    const column = Math.round(x(distanceM[from] ?? 0));
    while (to < distanceM.length && Math.round(x(distanceM[to] ?? 0)) === column) to++;
    const some = speedMps.slice(from, Math.max(to, from + 1));
    const ends = [some.reduce((a, b) => Math.min(a, b)), some.reduce((a, b) => Math.max(a, b))];
    if ((some[0] ?? 0) > (some.at(-1) ?? 0)) ends.reverse();
    for (const one of new Set(ends))
      points.push(`${x(distanceM[from] ?? 0).toFixed(1)},${y(one).toFixed(1)}`);
    to = Math.max(to, from + 1);
  }
  return points.join(" ");
}

function ticks(most: number, count: number): number[] {
  const step = roundStep(most / count);
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, i) =>
    Number((i * step).toPrecision(6)),
  );
}

/** The selection, as one band or, across the start line, two. */
function SelectionBands({
  editor,
  lap,
  scale,
}: {
  editor: Editor;
  lap: Lap;
  scale: Scale;
}): VNode | null {
  const selected = editor.selected.value;
  const [from, to] = [selected[0], selected.at(-1)].map(
    (end) => end && lap.distanceM[lap.interfaceIds.indexOf(end.id)],
  );
  if (from === undefined || to === undefined) return null;
  const bands =
    from <= to
      ? [[from, to]]
      : [
          [0, to],
          [from, lap.distanceM.at(-1)],
        ];
  return (
    <g class="selected">
      {bands.map(([start = 0, end = 0], i) => (
        <rect
          key={i}
          x={scale.x(start)}
          width={Math.max(scale.x(end) - scale.x(start), 0.5)}
          y={MARGIN.top}
          height={scale.y(0) - MARGIN.top}
        />
      ))}
    </g>
  );
}

function Plot({ editor, lap, width }: { editor: Editor; lap: Lap; width: number }): VNode {
  const [pointed, setPointed] = useState<number>();
  const lines = editor.laps.lines.value;
  const [slowest, fastest] = useMemo(() => speedRangeOf(lines), [lines]);
  const [lengthM, topMps] = [Math.max(lap.distanceM.at(-1) ?? 0, 0.01), 1.08 * fastest];
  const scale: Scale = {
    x: (distanceM) => MARGIN.left + (distanceM / lengthM) * (width - MARGIN.left - MARGIN.right),
    y: (speedMps) => MARGIN.top + (1 - speedMps / topMps) * (HEIGHT - MARGIN.top - MARGIN.bottom),
  };
  const curve = useMemo(() => curveOf(lap, scale), [lap, width, topMps]);
  const sampleAt = ({ clientX, currentTarget }: MouseEvent): number => {
    const x = clientX - (currentTarget as Element).getBoundingClientRect().left;
    const found = lap.distanceM.findIndex((distanceM) => scale.x(distanceM) >= x);
    return found >= 0 ? found : lap.distanceM.length - 1;
  };
  const pointOf = (sample: number): Vector3 => new Vector3().fromArray(lap.points, 3 * sample);
  const point = (sample: number | undefined): void => {
    setPointed(sample);
    editor.chartPoint.value = sample === undefined ? undefined : pointOf(sample);
  };
  const sample = pointed ?? lap.interfaceIds.indexOf(editor.current.value?.section.id ?? 0n);
  const [atM, atMps] = [lap.distanceM[sample], lap.speedMps[sample]];
  return (
    <svg
      width={width}
      height={HEIGHT}
      role="img"
      aria-label="Speed against distance"
      onPointerMove={(event) => point(sampleAt(event))}
      onPointerLeave={() => point(undefined)}
      onClick={(event) => {
        choose(editor, lap.interfaceIds[sampleAt(event)] ?? 0n, event.shiftKey);
        if (!event.shiftKey) flyTo(editor, pointOf(sampleAt(event)));
      }}
    >
      <linearGradient
        id="speeds"
        gradientUnits="userSpaceOnUse"
        x1={0}
        x2={0}
        y1={scale.y(slowest)}
        y2={scale.y(fastest)}
      >
        {SPEED_STOPS.map((colour, i) => (
          <stop key={colour} offset={i / (SPEED_STOPS.length - 1)} stop-color={colour} />
        ))}
      </linearGradient>
      {ticks(topMps, 4).map((one) => (
        <g key={one}>
          <line x1={MARGIN.left} x2={width - MARGIN.right} y1={scale.y(one)} y2={scale.y(one)} />
          <text x={MARGIN.left - 6} y={scale.y(one) + 4} text-anchor="end">
            {one}
          </text>
        </g>
      ))}
      {ticks(lengthM, width / 110).map((one) => (
        <text
          key={one}
          x={scale.x(one)}
          y={HEIGHT - 5}
          text-anchor={scale.x(one) > width - 40 ? "end" : "middle"}
        >
          {metres(one)}
        </text>
      ))}
      <SelectionBands editor={editor} lap={lap} scale={scale} />
      <polyline points={curve} stroke="url(#speeds)" />
      {atM !== undefined && atMps !== undefined && (
        <g class="readout">
          <circle cx={scale.x(atM)} cy={scale.y(atMps)} r={4} />
          <text
            x={scale.x(atM) + (atM > lengthM / 2 ? -8 : 8)}
            y={atMps < topMps / 2 ? scale.y(topMps) + 12 : scale.y(0) - 6}
            text-anchor={atM > lengthM / 2 ? "end" : "start"}
          >
            {speed(atMps)} at {metres(atM)}
          </text>
        </g>
      )}
    </svg>
  );
}

export function SpeedChart({ editor }: { editor: Editor }): VNode {
  const area = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const sizes = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (area.current) sizes.observe(area.current);
    return () => sizes.disconnect();
  }, []);
  const { laps } = editor;
  const road = useComputed(() => editor.current.value?.road ?? editor.layout.value.roads[0]).value;
  const lap = laps.lines.value
    .find(({ line }) => line === laps.line.value)
    ?.laps.find(({ pathId }) => pathId === road?.path.id);
  const plotted = road && lap && lap.distanceM.length > 1;
  return (
    <section class="chart" aria-label="Speed">
      <header class="row">
        <h3>Speed, m/s</h3>
        {plotted && (
          <p>
            <small>
              {road.path.closed
                ? "Lap time"
                : `Time along ${nameOf(editor.layout.value, road)}`}{" "}
            </small>
            <output aria-label="Lap time" aria-live="off">
              {lapTime(lap.timeS ?? Infinity)}
            </output>
          </p>
        )}
        <span class="grow" />
        <DriverChoice editor={editor} />
      </header>
      <div ref={area} class="plot">
        {plotted && width > 100 ? (
          <Plot editor={editor} lap={lap} width={width} />
        ) : (
          <p class="hint">
            {laps.trouble.value ||
              "A path of two interfaces or more gets its speeds and its time here."}
          </p>
        )}
      </div>
    </section>
  );
}
