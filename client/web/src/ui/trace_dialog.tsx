// Asks which layers, or which of a mesh's surfaces, are the road.
import { useSignal } from "@preact/signals";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Editor } from "../session/editor";
import { trace } from "../session/planning";
import { soundsLikeRoad } from "../session/surfaces";
import { edit } from "../track/edits";
import { Dialog } from "./controls";
import { Check, Choice, NumberField } from "./fields";
import { SurfaceList, toggled } from "./surface_list";

const ROAD_LAYER = "road";

export function TraceDialog({ editor }: { editor: Editor }): VNode {
  const meshes = editor.meshes.value;
  const named = [...new Set(meshes.flatMap((mesh) => mesh.layers.map(({ layer }) => layer)))];
  // A mesh's name, or empty to choose among the layers.
  const [source, setSource] = useState(named.length > 0 ? "" : (meshes[0]?.name ?? ""));
  const [layers, setLayers] = useState(named.length === 1 ? named : named.filter(soundsLikeRoad));
  const [globs, setGlobs] = useState<string[]>([]);
  const spacingM = useSignal<number | undefined>(undefined);
  const mesh = meshes.find(({ name }) => name === source);

  const start = (): void => {
    const others = mesh?.layers.filter(({ layer }) => layer !== ROAD_LAYER) ?? [];
    const rules = [...globs.map((glob) => ({ layer: ROAD_LAYER, glob })), ...others];
    const preparation = mesh ? [edit("updateMesh", { name: mesh.name, layers: rules })] : [];
    void trace(editor, mesh ? [ROAD_LAYER] : layers, spacingM.value, preparation);
  };
  const sources = meshes.map(({ name }) => [name, `Surfaces of ${name}`] as const);
  return (
    <Dialog
      title="Trace the road"
      action="Trace"
      disabled={(mesh ? globs : layers).length === 0}
      onAction={start}
    >
      <Choice
        label="The road is"
        value={source}
        options={[["", "Layers"], ...sources]}
        onChange={setSource}
      />
      {mesh ? (
        <SurfaceList
          key={mesh.name}
          editor={editor}
          mesh={mesh}
          layer={ROAD_LAYER}
          globs={globs}
          onChange={setGlobs}
        />
      ) : (
        <div class="choices">
          {[...new Set([...named, "default"])].map((layer) => (
            <Check
              key={layer}
              label={layer}
              checked={layers.includes(layer)}
              onChange={() => setLayers(toggled(layers, layer))}
            />
          ))}
        </div>
      )}
      <NumberField
        label="Longest step"
        unit="m"
        placeholder="The road's width"
        value={spacingM.value}
        onCommit={(value) => (spacingM.value = value)}
        onClear={() => (spacingM.value = undefined)}
      />
      <p class="hint">
        {mesh && `The surfaces that you tick go on the layer ${ROAD_LAYER}. `}
        {editor.layout.value.size > 0 && "The result replaces the track; undo takes it back."}
      </p>
    </Dialog>
  );
}
