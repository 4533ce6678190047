import type { VNode } from "preact";
import { append, insert, makeBranch } from "../session/commands";
import type { Editor } from "../session/editor";
import { edit } from "../track/edits";
import { Button, Panel } from "./controls";
import { NumberField } from "./fields";

export function CreationPanel({ editor }: { editor: Editor }): VNode {
  const count = editor.selected.value.length;
  const hint = count < 3 ? "Start a branch here" : "Make a branch that bypasses the selection";
  return (
    <Panel title="Creation">
      <NumberField
        label="Spacing"
        unit="m"
        value={editor.settings.value.spacingM}
        onCommit={(spacingM) => editor.edit([edit("updateSettings", { spacingM })])}
      />
      <div class="buttons">
        <Button
          label="Append"
          hint="Add an interface at the path's end, by the spacing"
          keys="A"
          onClick={() => append(editor)}
        />
      </div>
      <div class="buttons even">
        <Button
          label="Insert before"
          disabled={count === 0}
          onClick={() => insert(editor, "beforeInterface")}
        />
        <Button
          label="Insert after"
          keys="I"
          disabled={count === 0}
          onClick={() => insert(editor, "afterInterface")}
        />
        <Button
          label="Branch left"
          hint={hint}
          keys="Shift+B"
          disabled={count === 0}
          onClick={() => makeBranch(editor, -1)}
        />
        <Button
          label="Branch right"
          hint={hint}
          keys="B"
          disabled={count === 0}
          onClick={() => makeBranch(editor, 1)}
        />
      </div>
    </Panel>
  );
}
