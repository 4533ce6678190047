// Choosing which of a mesh's surfaces are on a layer.
import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { inWords } from "../api/errors";
import type { MeshObject } from "../gen/trackd/v1/mesh_service_pb";
import type { Mesh } from "../gen/trackd/v1/model_pb";
import type { Editor } from "../session/editor";
import { counted } from "../session/notices";
import {
  likeliestKind,
  listObjects,
  NAME_KINDS,
  type NameKind,
  soundsLikeRoad,
  surfacesOf,
} from "../session/surfaces";
import { edit } from "../track/edits";
import { Dialog, Trouble } from "./controls";
import { Check, Choice, DraftField } from "./fields";

const MOST_ROWS = 200;

export function toggled(all: readonly string[], one: string): string[] {
  return all.includes(one) ? all.filter((other) => other !== one) : [...all, one];
}

function globsOf(mesh: Mesh, layer: string): string[] {
  return mesh.layers.filter((rule) => rule.layer === layer).map(({ glob }) => glob);
}

interface ListProps {
  editor: Editor;
  mesh: Mesh;
  layer: string;
  globs: readonly string[];
  onChange: (globs: string[]) => void;
}

/** It starts from the layer's rules. A road without any starts from a guess. */
export function SurfaceList({ editor, mesh, layer, globs, onChange }: ListProps): VNode {
  const [objects, setObjects] = useState<MeshObject[]>();
  const [kind, setKind] = useState<NameKind>("nodeName");
  const [filter, setFilter] = useState("");
  const [trouble, setTrouble] = useState("");
  useEffect(() => {
    listObjects(editor.api, editor.session, mesh.name).then(
      (all) => {
        setObjects(all);
        setKind(likeliestKind(all));
      },
      (error: unknown) => setTrouble(inWords(error)),
    );
  }, [editor, mesh.name]);
  useEffect(() => {
    if (!objects) return;
    const all = surfacesOf(objects, likeliestKind(objects)).map(({ glob }) => glob);
    const guess = all.length > 1 ? all.filter(soundsLikeRoad) : ["*"];
    const ruled = globsOf(mesh, layer);
    onChange(ruled.length === 0 && soundsLikeRoad(layer) ? guess : ruled);
  }, [objects, layer]);
  const surfaces = useMemo(() => surfacesOf(objects ?? [], kind), [objects, kind]);

  if (!objects)
    return trouble ? <Trouble text={trouble} /> : <p class="hint">Reading its names…</p>;
  const unlisted = globs.filter((glob) => !surfaces.some((one) => one.glob === glob));
  const rows = [
    ...unlisted.map((glob) => ({ glob, size: "" })),
    ...surfaces.map(({ glob, triangleCount }) => ({
      glob,
      size: counted(triangleCount, "triangle"),
    })),
  ].filter(({ glob }) => glob.toLowerCase().includes(filter.toLowerCase()));
  const kinds = Object.entries(NAME_KINDS) as [NameKind, string][];
  return (
    <>
      <Choice label="Listed by" value={kind} options={kinds} onChange={setKind} />
      {surfaces.length > 12 && <DraftField label="Find" value={filter} onInput={setFilter} />}
      <div class="choices">
        {rows.slice(0, MOST_ROWS).map(({ glob, size }) => (
          <div key={glob} class="row">
            <Check
              label={glob === "*" ? "Everything" : glob}
              checked={globs.includes(glob)}
              onChange={() => onChange(toggled(globs, glob))}
            />
            <small>{size}</small>
          </div>
        ))}
        {rows.length === 0 && <p class="hint">It has no such names.</p>}
      </div>
    </>
  );
}

export function LayerDialog({ editor, mesh }: { editor: Editor; mesh: Mesh }): VNode {
  const [name, setName] = useState(mesh.layers[0]?.layer ?? "road");
  const [globs, setGlobs] = useState<string[]>([]);
  const layer = name.trim();
  const save = (): void => {
    const others = mesh.layers.filter((rule) => rule.layer !== layer);
    const layers = [...globs.map((glob) => ({ layer, glob })), ...others];
    editor.edit([edit("updateMesh", { name: mesh.name, layers })]);
  };
  return (
    <Dialog title={`Layers of ${mesh.name}`} action="Save" disabled={layer === ""} onAction={save}>
      <DraftField label="Layer" value={name} onInput={setName} />
      <SurfaceList editor={editor} mesh={mesh} layer={layer} globs={globs} onChange={setGlobs} />
      <p class="hint">Type a layer's name, old or new, and tick what is on it.</p>
    </Dialog>
  );
}
