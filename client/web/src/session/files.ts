// Which of the files that someone gives is the one to import, and which go with it.

export interface GivenFile {
  readonly path: string; // Within what was dropped.
  readonly content: Blob;
}

export interface Bundle {
  readonly isMesh: boolean; // As its name suggests.
  readonly files: readonly [GivenFile, ...GivenFile[]]; // The others' paths are from the first's.
}

const MESH = /\.(obj|gltf|glb|fbx|dae|ply|stl|ac|acc)$/i;
const TRACK = /\.(json|csv|txt|tsv|xml|ai|tmx)$/i;
// Those that are read only beside another, where there is one.
const SECOND = /(^|\/)(graph\.xml|pit_lane\.ai)$/i;
const USUAL = /(^|\/)(quads\.xml|fast_lane\.ai)$/i;

function sideFilesOf(path: string): RegExp | undefined {
  if (/\.obj$/i.test(path)) return /\.mtl$/i;
  if (/\.(gltf|glb)$/i.test(path)) return /\.(bin|glbin|glbuf)$/i;
  if (/\.tmx$/i.test(path)) return /\.tsx$/i;
  if (/\.xml$/i.test(path)) return /(^|\/)graph\.xml$/i;
  return /\.ai$/i.test(path) ? /(^|\/)pit_lane\.ai$/i : undefined;
}

function relativeTo(main: string, path: string): string {
  const [from, to] = [main.split("/").slice(0, -1), path.split("/")];
  while (from.length > 0 && from[0] === to[0]) {
    from.shift();
    to.shift();
  }
  return [...from.map(() => ".."), ...to].join("/");
}

/** The files that could be meant, the likeliest first. The server tells a track by its content. */
export function candidatesOf(files: readonly GivenFile[]): GivenFile[] {
  const rank = ({ path }: GivenFile): number =>
    [
      USUAL.test(path),
      MESH.test(path),
      TRACK.test(path) && !SECOND.test(path),
      SECOND.test(path),
    ].indexOf(true);
  const known = files.filter((file) => rank(file) >= 0).sort((a, b) => rank(a) - rank(b));
  const firsts = known.filter(({ path }) => !SECOND.test(path));
  return [firsts, known].find((some) => some.length > 0) ?? [...files];
}

export function bundleOf(main: GivenFile, files: readonly GivenFile[]): Bundle {
  const named = ({ path, content }: GivenFile): GivenFile => ({
    path: relativeTo(main.path, path),
    content,
  });
  const side = files.filter((file) => file !== main && sideFilesOf(main.path)?.test(file.path));
  return { isMesh: MESH.test(main.path), files: [named(main), ...side.map(named)] };
}

export function sessionNameFor({ path }: GivenFile): string {
  const parts = path.split("/");
  const name = (USUAL.test(path) ? parts.at(-2) : undefined) ?? parts.at(-1) ?? "";
  const stem = name
    .replace(/\.[^.]*$/, "")
    .normalize("NFD")
    .replace(/\p{M}/gu, "");
  return (
    stem
      .replace(/[^\w.-]+/g, "-")
      .replace(/^[-.]+|-+$/g, "")
      .slice(0, 64) || "track"
  );
}

async function filesIn(entry: FileSystemEntry): Promise<GivenFile[]> {
  if (entry.isFile) {
    const content = await new Promise<File>((...ends) =>
      (entry as FileSystemFileEntry).file(...ends),
    );
    return [{ path: entry.fullPath.replace(/^\//, ""), content }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: GivenFile[] = [];
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (some.length === 0) return found;
    for (const inner of some) found.push(...(await filesIn(inner)));
  }
}

export function chosenFiles(list: FileList | null): GivenFile[] {
  return [...(list ?? [])].map((content) => ({ path: content.name, content }));
}

/** With all that is in any folders. Call it while the drop is being handled. */
export async function droppedFiles(data: DataTransfer): Promise<GivenFile[]> {
  const entries = [...data.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some(({ isDirectory }) => isDirectory)) return chosenFiles(data.files);
  return (await Promise.all(entries.map(filesIn))).flat();
}
