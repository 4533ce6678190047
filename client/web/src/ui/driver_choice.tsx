import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Editor } from "../session/editor";
import { Choice, LINES } from "./fields";

/** The vehicle and the line that are charted, optimised and exported. */
export function DriverChoice({ editor }: { editor: Editor }): VNode {
  const { laps, api, session } = editor;
  const [names, setNames] = useState<string[]>([]);
  const [live, edition] = [editor.live.value, editor.vehiclesRevision.value];
  useEffect(() => {
    api.drive.listVehicles({ session }).then(
      ({ vehicles }) => setNames(vehicles.map(({ name }) => name)),
      () => undefined, // It asks again once the connection is back.
    );
  }, [api, session, live, edition]);
  const vehicles = [...new Set([...names, laps.vehicle.value])].map(
    (name) => [name, name] as const,
  );
  return (
    <>
      <Choice
        label="Vehicle"
        value={laps.vehicle.value}
        options={vehicles}
        onChange={(name) => (laps.vehicle.value = name)}
      />
      <Choice
        label="Line"
        value={laps.line.value}
        options={LINES}
        onChange={(line) => (laps.line.value = line)}
      />
    </>
  );
}
