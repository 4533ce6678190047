import type { VNode } from "preact";
import { deleteSelected } from "../session/commands";
import type { Editor } from "../session/editor";
import { counted, tell } from "../session/notices";
import { edit, rangeOf, ref } from "../track/edits";
import { Button, Panel } from "./controls";
import { Check } from "./fields";

export function EditingPanel({ editor }: { editor: Editor }): VNode {
  const { snapsToGround, banksToGround } = editor;
  const [selected, current] = [editor.selected.value, editor.current.value];
  const [range, { spacingM }] = [rangeOf(selected), editor.settings.value];
  const noMesh = editor.meshes.value.length === 0;
  const [none, few] = [selected.length === 0, selected.length < 3];
  const toleranceM = (current?.section.widthM ?? 10) / 100;
  const snap = (): void =>
    editor.edit([edit("snapInterfaces", { range, snap: { walls: banksToGround.value } })], {
      onMade: ({ results }) => {
        const missed = results?.[0]?.missedCount ?? 0;
        if (missed > 0) tell(`There is no ground under ${counted(missed, "interface")}.`);
      },
    });
  return (
    <Panel title="Editing">
      <Check
        label="Snap to the ground"
        hint="When placing and moving"
        checked={snapsToGround.value}
        disabled={noMesh}
        onChange={(on) => (snapsToGround.value = on)}
      />
      <Check
        label="Bank to the ground"
        hint="Snap both walls too"
        checked={banksToGround.value}
        disabled={noMesh || !snapsToGround.value}
        onChange={(on) => (banksToGround.value = on)}
      />
      <div class="buttons">
        <Button
          label="Snap"
          hint="Put the selection on the ground"
          disabled={none || noMesh}
          onClick={snap}
        />
        <Button
          label="Align"
          hint="Face the selection along the road"
          disabled={none}
          onClick={() => editor.edit([edit("alignInterfaces", { range })])}
        />
        <Button
          label="Smooth"
          hint="Take out wiggles of up to four spacings"
          disabled={few}
          onClick={() => editor.edit([edit("smoothInterfaces", { range, lengthM: 4 * spacingM })])}
        />
        <Button
          label="Resample"
          hint="Space the selection evenly, by the spacing"
          disabled={selected.length < 2}
          onClick={() => editor.edit([edit("resampleInterfaces", { range, spacingM })])}
        />
        <Button
          label="Simplify"
          hint="Thin it out, moving no wall by over 1% of the width"
          disabled={few}
          onClick={() => editor.edit([edit("simplifyInterfaces", { range, toleranceM })])}
        />
        <Button
          label="Start here"
          hint="Move a closed path's start line here"
          disabled={!current?.road.path.closed || current.index === 0}
          onClick={() =>
            current &&
            editor.edit([
              edit("moveStartLine", {
                place: { case: "interface", value: ref(current.section.id) },
              }),
            ])
          }
        />
        <Button
          label="Delete"
          keys="Delete"
          kind="danger"
          disabled={none}
          onClick={() => deleteSelected(editor)}
        />
      </div>
    </Panel>
  );
}
