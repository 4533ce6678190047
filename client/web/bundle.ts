// Writes the files that trackd serves into the folder that the first argument names.
import { build } from "esbuild";
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

// Some packages ship no licence file, and only name theirs.
function licenceOf(folder: string): string {
  const about = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as Record<
    "name" | "version" | "license",
    string
  >;
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  const text = file === undefined ? "" : readFileSync(join(folder, file), "utf8");
  return `${about.name} ${about.version} (${about.license})\n\n${text}`;
}

const outdir = process.argv[2];
if (outdir === undefined) throw new Error("usage: bundle.ts FOLDER");

const { metafile } = await build({
  entryPoints: [
    { in: "src/main.tsx", out: "editor" },
    { in: "src/styles/editor.css", out: "editor" },
  ],
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  metafile: true,
  logLevel: "warning",
});
for (const name of readdirSync("static")) copyFileSync(join("static", name), join(outdir, name));

const packages = Object.keys(metafile.inputs).flatMap(
  (path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
);
const licences = [...new Set(packages)].sort().map(licenceOf);
writeFileSync(join(outdir, "licenses.txt"), licences.join(`\n${"-".repeat(80)}\n`));
