import type { VNode } from "preact";
import { selectPath } from "../session/commands";
import type { Editor } from "../session/editor";
import { complain } from "../session/notices";
import { edit, type EditOf, ref } from "../track/edits";
import { nameOf, type Road } from "../track/layout";
import { Button, Panel } from "./controls";
import { Check, NumberField, TextField } from "./fields";

const JUNCTIONS = [
  ["Leaves from", "fromInterface", "from_interface"],
  ["Rejoins at", "rejoinInterface", "rejoin_interface"],
] as const;

export function PathPanel({ editor, road }: { editor: Editor; road: Road }): VNode {
  const { path } = road;
  const layout = editor.layout.value;
  const isBranch = layout.roads[0]?.path.id !== path.id;
  const write = (fields: EditOf<"updatePath">["fields"], ...cleared: string[]): void =>
    editor.edit([edit("updatePath", { path: ref(path.id), fields, mask: { paths: cleared } })]);
  return (
    <Panel title="Path" disabled={!editor.canEdit.value}>
      <TextField
        label="Name"
        value={path.name}
        placeholder={nameOf(layout, road)}
        onCommit={(name) => write({ name })}
      />
      <NumberField
        label="Speed limit"
        unit="m/s"
        placeholder="None"
        value={path.speedLimitMps}
        onCommit={(speedLimitMps) => write({ speedLimitMps })}
        onClear={() => write({}, "speed_limit_mps")}
      />
      {isBranch &&
        JUNCTIONS.map(([label, field, maskPath]) => (
          <NumberField
            key={field}
            label={label}
            placeholder="Interface id"
            value={Number(path[`${field}Id`]) || undefined}
            onCommit={(id) => {
              if (Number.isSafeInteger(id) && id > 0) write({ [field]: ref(BigInt(id)) });
              else complain(`${label} was not changed.`, `${id} is no interface's id`);
            }}
            onClear={() => write({}, maskPath)}
          />
        ))}
      <Check label="Closed loop" checked={path.closed} onChange={(closed) => write({ closed })} />
      <Check label="Two-way" checked={path.twoWay} onChange={(twoWay) => write({ twoWay })} />
      {isBranch && (
        <Check
          label="AI keeps off it"
          checked={path.aiAvoid}
          onChange={(aiAvoid) => write({ aiAvoid })}
        />
      )}
      <div class="buttons">
        {isBranch && (
          <Button
            label="Rejoin"
            hint="Join its end to the nearest interface ahead"
            onClick={() => editor.edit([edit("rejoinPath", { path: ref(path.id) })])}
          />
        )}
        <Button label="Select all" keys="Ctrl+A" onClick={() => selectPath(editor)} />
        <Button
          label="Reverse"
          hint={isBranch ? "Turn this branch round" : "Turn the whole track round"}
          onClick={() =>
            editor.edit([edit("reversePaths", isBranch ? { path: ref(path.id) } : {})])
          }
        />
      </div>
    </Panel>
  );
}
