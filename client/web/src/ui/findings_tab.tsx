// What the last trace, optimisation or validation found.
import { CircleAlert, TriangleAlert, X } from "lucide";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { flyTo } from "../session/commands";
import type { Editor } from "../session/editor";
import type { Finding } from "../session/jobs";
import { validate } from "../session/planning";
import { Button, Icon } from "./controls";

const PAGE = 100;

export function FindingsTab({ editor }: { editor: Editor }): VNode {
  const report = editor.report.value;
  const [count, setCount] = useState(PAGE);
  if (!report) {
    return (
      <div class="padded">
        <p class="hint">
          Validate the track to find folded walls, narrow places, dead ends and interfaces that are
          off the mesh.
        </p>
        <Button
          label="Validate now"
          disabled={editor.layout.value.size === 0}
          onClick={() => void validate(editor)}
        />
      </div>
    );
  }
  const go = ({ interfaceId, position }: Finding): void => {
    editor.select(interfaceId);
    flyTo(editor, position);
  };
  return (
    <div class="padded">
      <div class="row">
        <h3 class="grow">{report.title}</h3>
        <Button
          label="Clear the findings"
          icon={X}
          bare
          onClick={() => (editor.report.value = undefined)}
        />
      </div>
      <p>{report.summary}</p>
      {report.notes.map((note) => (
        <p key={note} class="hint">
          {note}
        </p>
      ))}
      {report.findings.slice(0, count).map((finding, i) => (
        <button
          key={i}
          type="button"
          class={`finding ${finding.warning ? "warning" : "error"}`}
          onClick={() => go(finding)}
        >
          <Icon of={finding.warning ? TriangleAlert : CircleAlert} />
          <span>{finding.message}</span>
        </button>
      ))}
      {report.findings.length > count && (
        <Button label="Show more" onClick={() => setCount(count + PAGE)} />
      )}
    </div>
  );
}
