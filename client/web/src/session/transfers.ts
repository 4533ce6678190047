// Importing files and exporting them.
import { type Api, randomId } from "../api/api";
import { reasonOf, sentence } from "../api/errors";
import { discardUpload, upload } from "../api/uploads";
import {
  AddMeshResponse_Stage as Stage,
  AddMeshResponseSchema,
} from "../gen/trackd/v1/mesh_service_pb";
import type { LayerRule } from "../gen/trackd/v1/model_pb";
import { ImportTrackResponseSchema } from "../gen/trackd/v1/track_service_pb";
import type { Editor } from "./editor";
import type { Bundle } from "./files";
import { type Job, lastOf, runJob } from "./jobs";
import { counted, tell } from "./notices";
import { metres } from "./units";

export interface Import {
  readonly session: string; // It is created if it is new.
  readonly expectedEpoch?: string; // If it is open.
  readonly files: Bundle["files"];
  readonly format: string; // "mesh", a track's, or empty to tell a track's from its content.
  readonly frame: string;
  readonly line: number; // For a race line.
  readonly layers: LayerRule[]; // For a mesh.
}

const MOST_NOTES = 5;

function brief(notes: readonly string[]): string[] {
  const more = notes.length > MOST_NOTES ? [`And ${notes.length - MOST_NOTES} more.`] : [];
  return [...notes.slice(0, MOST_NOTES).map(sentence), ...more];
}

async function uploadAndImport(
  api: Api,
  what: Import,
  requestId: string,
  job: Job,
): Promise<bigint> {
  const { session, expectedEpoch, frame, format, line, layers } = what;
  const total = what.files.reduce((sum, { content }) => sum + content.size, 0);
  let sent = 0;
  const files: { name: string; source: { case: "uploadId"; value: string } }[] = [];
  try {
    for (const { path, content } of what.files) {
      const value = await upload(api, session, content, job.persist, (bytes) =>
        job.show("Uploading", (sent += bytes) / total),
      );
      files.push({ name: path, source: { case: "uploadId", value } });
    }
    const request = {
      session,
      createSession: true,
      files,
      frame,
      write: { requestId, expectedEpoch },
    };
    if (format !== "mesh") {
      job.show("Saving", 1);
      const made = await job.commit(api, request, ImportTrackResponseSchema, (how) =>
        api.tracks.importTrack({ ...request, format, line }, how),
      );
      const size = `${counted(made.interfaceCount, "interface")}, ${metres(made.lengthM)}`;
      tell(`Imported ${what.files[0].path}: ${size}.`, brief(made.notes));
      return made.revision;
    }
    const made = await job.commit(api, request, AddMeshResponseSchema, (how) =>
      lastOf(api.meshes.addMesh({ ...request, layers }, how), ({ stage }) => {
        if (stage >= Stage.STORING) job.show("Saving", 1);
        else job.show(stage === Stage.READING ? "Reading the model" : "Indexing");
      }),
    );
    const size = counted(made.mesh?.triangleCount ?? 0, "triangle");
    tell(`Imported ${what.files[0].path}: ${size}.`, brief(made.notes));
    return made.revision;
  } catch (error) {
    for (const { source } of files) discardUpload(api, session, source.value);
    throw error;
  }
}

/** Gives the revision that it made, if it worked. */
export function importFiles(
  api: Api,
  what: Import,
  first?: Promise<void>,
): Promise<bigint | undefined> {
  const requestId = randomId();
  return runJob("Importing", async (job) => {
    await first;
    // Uploads do not outlast the server, so a restart means sending them again.
    for (let restarts = 0; ; restarts++) {
      try {
        return await uploadAndImport(api, what, requestId, job);
      } catch (error) {
        if (reasonOf(error) !== "UNKNOWN_UPLOAD" || restarts === 3) throw error;
      }
    }
  });
}

function save(name: string, parts: BlobPart[]): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export async function exportTrack(
  editor: Editor,
  format: string,
  frame: string,
  fileName: string,
): Promise<void> {
  const { session, laps } = editor;
  const request = { session, format, frame, line: laps.line.peek(), vehicle: laps.vehicle.peek() };
  await runJob("Exporting", async (job) => {
    await editor.outbox.drained();
    await job.persist(async (how) => {
      const files = new Map<string, BlobPart[]>();
      const notes: string[] = [];
      for await (const part of editor.api.tracks.exportTrack(request, how)) {
        const name = part.sideFile || fileName;
        files.set(name, [...(files.get(name) ?? []), new Uint8Array(part.data)]);
        notes.push(...part.notes);
      }
      for (const [name, parts] of files) save(name, parts);
      tell(`Exported ${[...files.keys()].join(" and ")}.`, brief(notes));
    });
  });
}
