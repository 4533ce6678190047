// The live vehicles and the switches, for those who would rather not chase them in the view.
import { Pause, Play, Split } from "lucide";
import type { VNode } from "preact";
import { Role } from "../gen/trackd/v1/admin_service_pb";
import { Hindrance } from "../gen/trackd/v1/body_pb";
import { isVehicle, type LiveBody } from "../session/bodies";
import { flyTo, throwSwitch, toggleHeld } from "../session/commands";
import type { Editor } from "../session/editor";
import { nameOf } from "../track/layout";
import { vectorOf } from "../track/section";
import { settingOf, switchName } from "../track/switches";
import { css, vehicleColour } from "../view/palette";
import { Button, Panel, Swatch } from "./controls";

const MOST_ROWS = 100;

function stateOf({ body, hindrance, yieldsToId, held }: LiveBody): string {
  const states: Partial<Record<Hindrance, string>> = {
    [Hindrance.YIELDING]: `yields to ${yieldsToId}`,
    [Hindrance.STANDSTILL]: "in a standstill",
    [Hindrance.NO_ROOM]: "waits for room",
    [Hindrance.STATION]: "at a station",
    [Hindrance.DEAD_END]: "at a dead end",
  };
  const state = held ? "held" : states[hindrance];
  return `${vectorOf(body?.velocityMps).length().toFixed(0)} m/s${state ? ` · ${state}` : ""}`;
}

function More({ count }: { count: number }): VNode | null {
  return count > MOST_ROWS ? <p class="hint">And {count - MOST_ROWS} more.</p> : null;
}

function Vehicles({ editor }: { editor: Editor }): VNode {
  const vehicles = editor.bodies.all.value.filter(isVehicle);
  return (
    <Panel title="Cars and trains">
      {vehicles.length === 0 && (
        <p class="hint">
          Nothing is driving here. To race some bots:{" "}
          <code>trackbot {editor.session} --cars 6 --laps 0</code>
        </p>
      )}
      {vehicles.slice(0, MOST_ROWS).map((one) => {
        const id = one.body?.id ?? 0n;
        return (
          <div key={id} class="row">
            <Swatch colour={css(vehicleColour(id))} />
            <button
              type="button"
              class="item"
              onClick={() => flyTo(editor, vectorOf(one.body?.pose?.position))}
            >
              <span>Vehicle {String(id)}</span>
              <small>{stateOf(one)}</small>
            </button>
            <Button
              label={`${one.held ? "Start" : "Stop"} ${id}`}
              icon={one.held ? Play : Pause}
              bare
              disabled={!editor.account.has(Role.BOT)}
              onClick={() => toggleHeld(editor, one)}
            />
          </div>
        );
      })}
      <More count={vehicles.length} />
    </Panel>
  );
}

function Switches({ editor }: { editor: Editor }): VNode {
  const switches = editor.switches.value;
  return (
    <Panel title="Switches">
      {switches.length === 0 && <p class="hint">None. Each branch that you make gets one.</p>}
      {switches.slice(0, MOST_ROWS).map((one) => {
        const branch = settingOf(one);
        return (
          <div key={`${one.at.id} ${String(one.reversed)}`} class="row">
            <button type="button" class="item" onClick={() => flyTo(editor, one.at.position)}>
              <span>{switchName(one)}</span>
              <small>{branch ? `To ${nameOf(editor.layout.value, branch)}` : "Straight on"}</small>
            </button>
            <Button
              label={`Throw ${switchName(one)}`}
              icon={Split}
              bare
              pressed={branch !== undefined}
              disabled={!editor.canEdit.value}
              onClick={() => throwSwitch(editor, one)}
            />
          </div>
        );
      })}
      <More count={switches.length} />
    </Panel>
  );
}

export function TrafficTab({ editor }: { editor: Editor }): VNode {
  return (
    <>
      <Switches editor={editor} />
      <Vehicles editor={editor} />
    </>
  );
}
