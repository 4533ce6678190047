import { useSignal } from "@preact/signals";
import type { VNode } from "preact";
import { OptimizeLineRequest_Objective as Objective } from "../gen/trackd/v1/plan_service_pb";
import type { Editor } from "../session/editor";
import { counted } from "../session/notices";
import { optimise } from "../session/planning";
import { rangeOf } from "../track/edits";
import { Dialog } from "./controls";
import { DriverChoice } from "./driver_choice";
import { Check, Choice, NumberField } from "./fields";

const OBJECTIVES = [
  [Objective.TIME, "The least lap time"],
  [Objective.CURVATURE, "The least curvature"],
  [Objective.LENGTH, "The shortest line"],
] as const;

export function OptimiseDialog({ editor }: { editor: Editor }): VNode {
  const objective = useSignal(Objective.TIME);
  const marginM = useSignal<number | undefined>(undefined);
  const overtaking = useSignal(false);
  const inRange = useSignal(false);
  const selected = editor.selected.value;
  const start = (): void =>
    void optimise(editor, {
      objective: objective.value,
      marginM: marginM.value,
      overtaking: overtaking.value,
      range: inRange.value ? rangeOf(selected) : undefined,
    });
  return (
    <Dialog title="Optimise the race line" action="Optimise" onAction={start}>
      <DriverChoice editor={editor} />
      <Choice
        label="Aim for"
        value={objective.value}
        options={OBJECTIVES}
        onChange={(one) => (objective.value = one)}
      />
      <NumberField
        label="Wall margin"
        unit="m"
        placeholder="Half the vehicle's width"
        value={marginM.value}
        onCommit={(value) => (marginM.value = value)}
        onClear={() => (marginM.value = undefined)}
      />
      <Check
        label="Also write overtaking lines, as the next two"
        checked={overtaking.value}
        onChange={(on) => (overtaking.value = on)}
      />
      {selected.length > 1 && (
        <Check
          label={`Only the ${counted(selected.length, "selected interface")}`}
          checked={inRange.value}
          onChange={(on) => (inRange.value = on)}
        />
      )}
      <p class="hint">Pinned nodes stay where they are.</p>
    </Dialog>
  );
}
