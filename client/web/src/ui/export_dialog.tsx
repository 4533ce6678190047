import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Editor } from "../session/editor";
import { exportTrack } from "../session/transfers";
import { Dialog } from "./controls";
import { Choice, FRAMES } from "./fields";

// In a file's name, * stands for the session's.
const FORMATS = [
  ["json", "Track JSON: everything but meshes", "*.json"],
  ["centerline-csv", "Centre-line CSV", "*.csv"],
  ["raceline-csv", "Race-line CSV, with speeds", "*_raceline.csv"],
  ["f1tenth-centerline", "F1TENTH gym: centre line", "*_centerline.csv"],
  ["f1tenth-raceline", "F1TENTH gym: race line", "*_raceline.csv"],
  ["tum-centerline", "TU Munich optimiser: centre line", "*.csv"],
  ["tum-raceline", "TU Munich optimiser: race line", "*_raceline.csv"],
  ["tum-laptime", "TU Munich lap-time simulation", "*.csv"],
  ["stk", "SuperTuxKart", "quads.xml"],
  ["assetto-corsa", "Assetto Corsa", "fast_lane.ai"],
  ["glb", "Model: binary glTF", "*.glb"],
  ["gltf", "Model: glTF", "*.gltf"],
  ["obj", "Model: OBJ", "*.obj"],
  ["svg", "Map: SVG", "*.svg"],
] as const;

export function ExportDialog({ editor }: { editor: Editor }): VNode {
  const [format, setFormat] = useState("json");
  const [frame, setFrame] = useState("");
  const name = (FORMATS.find(([one]) => one === format)?.[2] ?? "*").replace("*", editor.session);
  return (
    <Dialog
      title="Export"
      action="Download"
      onAction={() => void exportTrack(editor, format, frame, name)}
    >
      <Choice label="Format" value={format} options={FORMATS} onChange={setFormat} />
      <Choice label="Axes" value={frame} options={FRAMES} onChange={setFrame} />
      <p class="hint">
        Saves {name}. A format that holds one line gets line {editor.laps.line.value}, and any
        speeds are those of {editor.laps.vehicle.value}.
      </p>
    </Dialog>
  );
}
