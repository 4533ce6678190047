// Names in the view: other people, switches, stations and vehicles.
import { useComputed } from "@preact/signals";
import { MousePointer2, Pause, Split } from "lucide";
import type { VNode } from "preact";
import type { Vector3 } from "three";
import { isVehicle } from "../session/bodies";
import { throwSwitch, toggleHeld } from "../session/commands";
import type { Editor } from "../session/editor";
import { nameOf } from "../track/layout";
import { vectorOf } from "../track/section";
import { settingOf, switchName } from "../track/switches";
import type { Cameras } from "../view/cameras";
import { colourOf, css, vehicleColour } from "../view/palette";
import type { Viewport } from "../view/viewport";
import { Icon } from "./controls";

const MOST_OF_A_KIND = 40;

/** Those that are on the screen, with where. None if they would crowd it. */
function onScreen<T>(
  cameras: Cameras,
  all: readonly T[],
  pointOf: (one: T) => Vector3 | undefined,
): [T, string][] {
  const found: [T, string][] = [];
  for (const one of all) {
    const point = pointOf(one);
    const at = point && cameras.project(point);
    if (!at || at.x < 0 || at.y < 0 || at.x > cameras.size.x || at.y > cameras.size.y) continue;
    if (found.push([one, `${at.x}px ${at.y}px`]) > MOST_OF_A_KIND) return [];
  }
  return found;
}

export function Labels({ editor, viewport }: { editor: Editor; viewport: Viewport }): VNode {
  const cameras = viewport.watchCameras();
  const layout = editor.layout.value;
  const others = editor.live.value ? editor.others.value : [];
  const places = useComputed(() =>
    editor.layout.value.roads.flatMap(({ sections }) =>
      sections.filter(({ stored: { attributes } }) =>
        ["rail.station", "rail.spawn", "rail.sink"].some((key) => key in attributes),
      ),
    ),
  ).value;
  const vehicles = editor.bodies.all.value.filter(isVehicle);
  return (
    <div class="overlay">
      {onScreen(cameras, places, ({ position }) => position).map(
        ([
          {
            id,
            stored: { attributes },
          },
          translate,
        ]) => (
          <span key={id} class="tag place" style={{ translate }}>
            {attributes["rail.name"] ??
              ("rail.station" in attributes
                ? "Station"
                : "rail.spawn" in attributes
                  ? "Spawn"
                  : "Sink")}
          </span>
        ),
      )}
      {onScreen(cameras, editor.switches.value, ({ at }) => at.position).map(([one, translate]) => {
        const branch = settingOf(one);
        const setting = `${switchName(one)}: ${branch ? `to ${nameOf(layout, branch)}` : "straight on"}`;
        return (
          <button
            key={`${one.at.id} ${String(one.reversed)}`}
            type="button"
            tabIndex={-1}
            class={`tag switch ${branch ? "thrown" : ""}`}
            aria-label={setting}
            title={`${setting}. Click to throw it.`}
            style={{ translate }}
            onClick={() => throwSwitch(editor, one)}
          >
            <Icon of={Split} />
          </button>
        );
      })}
      {onScreen(cameras, vehicles, ({ body }) => body && viewport.bodies.positionOf(body.id)).map(
        ([one, translate]) => {
          const id = one.body?.id ?? 0n;
          return (
            <button
              key={`vehicle ${id}`}
              type="button"
              tabIndex={-1}
              class="tag vehicle"
              title={`Click to ${one.held ? "start" : "stop"} it`}
              style={{ translate, color: css(vehicleColour(id)) }}
              onPointerDown={(event) => {
                if (event.button === 0) toggleHeld(editor, one);
              }}
            >
              {one.held && <Icon of={Pause} />}
              {String(id)}
            </button>
          );
        },
      )}
      {onScreen(
        cameras,
        others,
        (one) => layout.find(one.currentInterfaceId)?.section.leftWall,
      ).map(([{ id, name, colour }, translate]) => (
        <span
          key={`selection ${name} ${id}`}
          class="tag selection"
          style={{ translate, background: css(colourOf(colour)) }}
        >
          {name}
        </span>
      ))}
      {onScreen(cameras, others, ({ cursor }) => cursor && vectorOf(cursor)).map(
        ([{ id, name, colour }, translate]) => (
          <span
            key={`cursor ${name} ${id}`}
            class="cursor"
            style={{ translate, color: css(colourOf(colour)) }}
          >
            <Icon of={MousePointer2} />
            {name}
          </span>
        ),
      )}
    </div>
  );
}
