// The session's paths, meshes, layers and shared settings.
import { Eye, EyeOff, Layers, Trash2 } from "lucide";
import type { VNode } from "preact";
import { Color, SRGBColorSpace } from "three";
import { Gizmo } from "../gen/trackd/v1/model_pb";
import { flyToSelection, selectPath } from "../session/commands";
import type { Editor } from "../session/editor";
import { counted } from "../session/notices";
import { metres } from "../session/units";
import { edit, type EditOf, ref } from "../track/edits";
import { lengthOf, nameOf, type Road } from "../track/layout";
import { colourOf, css, layerColour } from "../view/palette";
import { Button, Panel, Swatch } from "./controls";
import { Check } from "./fields";
import { showDialog } from "./navigation";
import { LayerDialog } from "./surface_list";

const MOST_PATHS = 200;

const GIZMOS = [
  [Gizmo.INTERFACE, "Interface", "Axes and radius"],
  [Gizmo.NODES, "Nodes", "Nodes and their handles"],
  [Gizmo.CREATION, "Creation", "Where the next interface goes"],
  [Gizmo.EDITING, "Editing", "Handles"],
] as const;

function change(editor: Editor, settings: EditOf<"updateSettings">): void {
  editor.edit([edit("updateSettings", settings)]);
}

function setBit(
  editor: Editor,
  mask: "castLayerMask" | "gizmoMask",
  bit: number,
  on: boolean,
): void {
  editor.editInTurn(() => {
    const others = editor.settings.peek()[mask] & ~bit;
    return [edit("updateSettings", { [mask]: (on ? others | bit : others) >>> 0 })];
  });
}

function Paths({ editor }: { editor: Editor }): VNode {
  const layout = editor.layout.value;
  const go = ({ sections }: Road): void => {
    editor.select(sections[0]?.id);
    if (sections.length > 0) selectPath(editor);
    flyToSelection(editor);
  };
  return (
    <Panel title="Paths">
      {layout.roads.length === 0 && <p class="hint">None yet.</p>}
      {layout.roads.slice(0, MOST_PATHS).map((road, i) => {
        const { path, sections } = road;
        const lengthM = lengthOf(path.closed ? layout.course(road) : sections);
        return (
          <div key={path.id} class="row">
            <button
              type="button"
              class="item"
              aria-current={editor.current.value?.road.path.id === path.id}
              onClick={() => go(road)}
            >
              <span>{nameOf(layout, road)}</span>
              <small>
                {counted(sections.length, "interface")} · {metres(lengthM)}
                {path.closed && " · loop"}
              </small>
            </button>
            {i > 0 && editor.canEdit.value && (
              <Button
                label={`Delete ${nameOf(layout, road)}`}
                icon={Trash2}
                bare
                onClick={() => editor.edit([edit("deletePath", { path: ref(path.id) })])}
              />
            )}
          </div>
        );
      })}
      {layout.roads.length > MOST_PATHS && (
        <p class="hint">And {layout.roads.length - MOST_PATHS} more.</p>
      )}
    </Panel>
  );
}

function Meshes({ editor }: { editor: Editor }): VNode {
  const [meshes, canEdit] = [editor.meshes.value, editor.canEdit.value];
  const { layerNames, castLayerMask } = editor.settings.value;
  const hidden = editor.hiddenLayerMask;
  const layerRow = (name: string, layer: number): VNode => {
    const bit = 1 << layer;
    const isHidden = (hidden.value & bit) !== 0;
    return (
      <div key={name} class="row" role="group" aria-label={`Layer ${name}`}>
        <Swatch colour={layerColour(layer)} />
        <span class="grow">{name}</span>
        <Check
          label="Snap"
          hint="Interfaces snap to this layer"
          checked={(castLayerMask & bit) !== 0}
          disabled={!canEdit}
          onChange={(on) => setBit(editor, "castLayerMask", bit, on)}
        />
        <Button
          label={`${isHidden ? "Show" : "Hide"} ${name}`}
          icon={isHidden ? EyeOff : Eye}
          bare
          onClick={() => (hidden.value ^= bit)}
        />
      </div>
    );
  };
  return (
    <Panel title="Meshes and layers">
      {meshes.length === 0 && (
        <p class="hint">
          None yet.{canEdit && " Drop a model on the page to snap to it and trace it."}
        </p>
      )}
      {meshes.map((mesh) => (
        <div key={mesh.name} class="row">
          <div class="item">
            <span title={mesh.name}>{mesh.name}</span>
            <small>{counted(mesh.triangleCount, "triangle")}</small>
          </div>
          {canEdit && (
            <>
              <Button
                label={`Layers of ${mesh.name}`}
                icon={Layers}
                bare
                onClick={() => showDialog(<LayerDialog editor={editor} mesh={mesh} />)}
              />
              <Button
                label={`Delete ${mesh.name}`}
                icon={Trash2}
                bare
                onClick={() => editor.edit([edit("deleteMesh", { name: mesh.name })])}
              />
            </>
          )}
        </div>
      ))}
      {meshes.length > 0 && layerNames.map((name, layer) => name !== "" && layerRow(name, layer))}
    </Panel>
  );
}

function Display({ editor }: { editor: Editor }): VNode {
  const settings = editor.settings.value;
  const colourField = (label: string, field: "wallColour" | "nodeColour"): VNode => (
    <label class="check">
      <input
        type="color"
        value={css(colourOf(settings[field]))}
        onChange={({ currentTarget }) => {
          const { r, g, b } = new Color(currentTarget.value).getRGB(
            { r: 0, g: 0, b: 0 },
            SRGBColorSpace,
          );
          change(editor, { [field]: { r, g, b, a: settings[field]?.a ?? 1 } });
        }}
      />
      <span>{label}</span>
    </label>
  );
  return (
    <Panel title="Display, for everyone" disabled={!editor.canEdit.value}>
      <div class="pair">
        {colourField("Wall colour", "wallColour")}
        {colourField("Node colour", "nodeColour")}
      </div>
      <small>Gizmos and their panels</small>
      <div class="pair">
        {GIZMOS.map(([gizmo, label, hint]) => (
          <Check
            key={gizmo}
            label={label}
            hint={hint}
            checked={editor.shows(gizmo)}
            onChange={(on) => setBit(editor, "gizmoMask", gizmo, on)}
          />
        ))}
      </div>
    </Panel>
  );
}

export function SceneTab({ editor }: { editor: Editor }): VNode {
  return (
    <>
      <Paths editor={editor} />
      <Meshes editor={editor} />
      <Display editor={editor} />
    </>
  );
}
