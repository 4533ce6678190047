// The current interface's values. Width, radius, hiding and attributes go to the whole selection.
import type { VNode } from "preact";
import { Euler, MathUtils, Quaternion } from "three";
import { reshape } from "../session/commands";
import type { Editor } from "../session/editor";
import { edit, editFor, type EditOf, rangeOf } from "../track/edits";
import type { Place } from "../track/layout";
import type { Patch } from "../track/section";
import { Attributes } from "./attributes";
import { Panel } from "./controls";
import { Check, NumberEntry, NumberField } from "./fields";

const ANGLES = [
  ["y", "Heading"],
  ["x", "Pitch"],
  ["z", "Bank"],
] as const;

export function InterfacePanel({ editor, current }: { editor: Editor; current: Place }): VNode {
  const { id, position, rotation, widthM, stored } = current.section;
  const selected = editor.selected.value;
  const euler = new Euler().setFromQuaternion(rotation, "YXZ");
  const writeAll = (
    change: Omit<EditOf<"updateInterfaces">, "range" | "$typeName">,
    patch?: Patch,
  ): void =>
    editor.edit([edit("updateInterfaces", { ...change, range: rangeOf(selected) })], {
      preview: patch && new Map(selected.map((one) => [one.id, patch])),
    });
  // A height or an angle that is typed is meant as it stands.
  const writeUnsnapped = (patch: Patch): void =>
    editor.edit([editFor(id, patch, { skip: true })], { preview: new Map([[id, patch]]) });
  const turn = (axis: "x" | "y" | "z", degrees: number): void => {
    const turned = Object.assign(euler.clone(), { [axis]: MathUtils.degToRad(degrees) });
    writeUnsnapped({ rotation: new Quaternion().setFromEuler(turned) });
  };
  const move = (axis: "x" | "y" | "z", value: number): void => {
    const patch = { position: Object.assign(position.clone(), { [axis]: value }) };
    if (axis === "y") writeUnsnapped(patch);
    else reshape(editor, id, patch);
  };
  return (
    <Panel title="Interface" disabled={!editor.canEdit.value}>
      {selected.length === 1 && (
        <div class="triple">
          {(["x", "y", "z"] as const).map((axis) => (
            <label key={axis}>
              <small>{axis.toUpperCase()}, m</small>
              <NumberEntry
                label={axis.toUpperCase()}
                value={position[axis]}
                onCommit={(value) => move(axis, value)}
              />
            </label>
          ))}
          {ANGLES.map(([axis, label]) => (
            <label key={label}>
              <small>{label}, °</small>
              <NumberEntry
                label={label}
                value={Math.round(100 * MathUtils.radToDeg(euler[axis])) / 100}
                onCommit={(degrees) => turn(axis, degrees)}
              />
            </label>
          ))}
        </div>
      )}
      <NumberField
        label="Width"
        unit="m"
        value={widthM}
        various={selected.some((one) => one.widthM !== widthM)}
        onCommit={(value) =>
          writeAll({ fields: { widthM: value } }, value > 0 ? { widthM: value } : undefined)
        }
      />
      <NumberField
        label="Radius"
        unit="m"
        placeholder={
          selected.length > 1 ? "Auto" : `Auto: ${editor.layout.value.radiusM(current).toFixed(1)}`
        }
        value={stored.radiusM}
        various={selected.some((one) => one.stored.radiusM !== stored.radiusM)}
        onCommit={(radiusM) => writeAll({ fields: { radiusM } })}
        onClear={() => writeAll({ mask: { paths: ["radius_m"] } })}
      />
      <Check
        label="Hidden"
        hint="For drawing only. Step to it to show it again"
        checked={stored.hidden}
        onChange={(hidden) => writeAll({ fields: { hidden } })}
      />
      <Attributes of="an" attributes={stored.attributes} onChange={writeAll} />
    </Panel>
  );
}
