// The selection's values, in folding panels that the session's gizmo mask can hide.
import { ChevronLeft, ChevronRight, Crosshair } from "lucide";
import type { VNode } from "preact";
import { Gizmo } from "../gen/trackd/v1/model_pb";
import { flyToSelection, step } from "../session/commands";
import type { Editor } from "../session/editor";
import { counted } from "../session/notices";
import { metres } from "../session/units";
import { lengthOf, nameOf } from "../track/layout";
import { Button } from "./controls";
import { CreationPanel } from "./creation_panel";
import { EditingPanel } from "./editing_panel";
import { InterfacePanel } from "./interface_panel";
import { NodesPanel } from "./nodes_panel";
import { PathPanel } from "./path_panel";

function Heading({ editor }: { editor: Editor }): VNode {
  const [layout, current, selected] = [
    editor.layout.value,
    editor.current.value,
    editor.selected.value,
  ];
  let title = "Nothing selected";
  let detail = layout.size > 0 ? "Click the road" : "There is no track yet";
  if (current) {
    const many = selected.length > 1;
    const stationM = lengthOf(current.road.sections.slice(0, current.index + 1));
    title = many ? counted(selected.length, "interface") : `Interface ${current.section.id}`;
    detail = `${nameOf(layout, current.road)} · ${many ? `${metres(lengthOf(selected))} long` : `at ${metres(stationM)}`}`;
  }
  return (
    <header class="row">
      <div class="grow" aria-live="polite">
        <h2>{title}</h2>
        <small>{detail}</small>
      </div>
      <Button
        label="Previous interface"
        keys="["
        icon={ChevronLeft}
        bare
        disabled={layout.size === 0}
        onClick={() => step(editor, -1)}
      />
      <Button
        label="Next interface"
        keys="]"
        icon={ChevronRight}
        bare
        disabled={layout.size === 0}
        onClick={() => step(editor, 1)}
      />
      <Button
        label="Fly to the selection"
        keys="F"
        icon={Crosshair}
        bare
        disabled={!current}
        onClick={() => flyToSelection(editor)}
      />
    </header>
  );
}

export function Inspector({ editor }: { editor: Editor }): VNode {
  const [current, canEdit] = [editor.current.value, editor.canEdit.value];
  // Keys keep what is being typed from passing to another interface.
  const id = current?.section.id;
  return (
    <aside class="inspector" aria-label="Inspector">
      <Heading editor={editor} />
      <div class="scroll">
        {current && editor.shows(Gizmo.INTERFACE) && (
          <InterfacePanel key={`interface ${String(id)}`} editor={editor} current={current} />
        )}
        {current && editor.shows(Gizmo.NODES) && (
          <NodesPanel key={`nodes ${String(id)}`} editor={editor} section={current.section} />
        )}
        {canEdit && editor.shows(Gizmo.CREATION) && (
          <CreationPanel key="creation" editor={editor} />
        )}
        {canEdit && editor.shows(Gizmo.EDITING) && <EditingPanel key="editing" editor={editor} />}
        {current && (
          <PathPanel key={`path ${current.road.path.id}`} editor={editor} road={current.road} />
        )}
      </div>
    </aside>
  );
}
