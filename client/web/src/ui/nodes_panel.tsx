// The current interface's nodes. What is typed goes to that line's nodes in the whole selection.
import { Ellipsis, Pin, Plus, Trash2 } from "lucide";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Node } from "../gen/trackd/v1/model_pb";
import { addNode } from "../session/commands";
import type { Editor } from "../session/editor";
import { edit, type EditOf, rangeOf, ref } from "../track/edits";
import { MAX_NODES, type Section } from "../track/section";
import { Attributes } from "./attributes";
import { Button, Panel } from "./controls";
import { Check, NumberEntry } from "./fields";

function NodeRow({ editor, node }: { editor: Editor; node: Node }): VNode {
  const { line, t, maxSpeedMps, speedIsBaked, pinned, hidden, attributes } = node;
  const [open, setOpen] = useState(false);
  const selected = editor.selected.value;
  const write = (change: Pick<EditOf<"updateNodes">, "fields" | "mask">): void =>
    editor.edit([edit("updateNodes", { ...change, line, range: rangeOf(selected) })]);
  const varies = (field: "t" | "maxSpeedMps"): boolean =>
    selected.some(({ nodes }) =>
      nodes.some((one) => one.line === line && one[field] !== node[field]),
    );
  const remove = (): void =>
    editor.edit(
      selected
        .filter(({ nodes }) => nodes.some((one) => one.line === line))
        .map(({ id }) => edit("deleteNode", { interface: ref(id), line })),
    );
  return (
    <>
      <div class="node">
        <strong>{line}</strong>
        <NumberEntry
          label={`Node ${line} across`}
          value={t}
          various={varies("t")}
          onCommit={(value) => write({ fields: { t: value } })}
        />
        <NumberEntry
          label={`Node ${line} speed limit`}
          value={speedIsBaked ? undefined : maxSpeedMps}
          various={varies("maxSpeedMps")}
          placeholder={speedIsBaked ? `Baked: ${(maxSpeedMps ?? 0).toFixed(0)}` : "None"}
          onCommit={(value) => write({ fields: { maxSpeedMps: value } })}
          onClear={() => write({ mask: { paths: ["max_speed_mps"] } })}
        />
        <Button
          label={`Pin node ${line}`}
          hint="The optimiser leaves a pinned node where it is"
          icon={Pin}
          bare
          pressed={pinned}
          onClick={() => write({ fields: { pinned: !pinned } })}
        />
        <Button
          label={`More of node ${line}`}
          icon={Ellipsis}
          bare
          pressed={open}
          onClick={() => setOpen(!open)}
        />
        <Button label={`Delete node ${line}`} icon={Trash2} bare onClick={remove} />
      </div>
      {(open || hidden || Object.keys(attributes).length > 0) && (
        <div class="nested">
          <Check
            label={`Node ${line} is hidden`}
            checked={hidden}
            onChange={(on) => write({ fields: { hidden: on } })}
          />
          <Attributes of="a node" attributes={attributes} onChange={write} />
        </div>
      )}
    </>
  );
}

export function NodesPanel({ editor, section }: { editor: Editor; section: Section }): VNode {
  const { nodes } = section;
  return (
    <Panel title="Nodes" disabled={!editor.canEdit.value}>
      {nodes.length > 0 ? (
        <div class="node" aria-hidden="true">
          <small>Line</small>
          <small title="0 at the left wall, 1 at the right">Across</small>
          <small>Limit, m/s</small>
        </div>
      ) : (
        <p class="hint">Without nodes, every line goes through the middle.</p>
      )}
      {nodes.map((node) => (
        <NodeRow key={node.line} editor={editor} node={node} />
      ))}
      <div>
        <Button
          label="Add a node"
          keys="N"
          icon={Plus}
          kind="quiet"
          disabled={nodes.length >= MAX_NODES}
          onClick={() => addNode(editor)}
        />
      </div>
    </Panel>
  );
}
