// Builds the files that the server embeds. With --check, fails if those that are there differ.

import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const ASSETS = "../crates/web/assets";

function notices() {
  const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  const each = Object.entries(dependencies).map(([name, version]) => {
    const licence = readFileSync(join("node_modules", name, "LICENSE"), "utf8");
    return `== ${name} ${version} ==\n\n${licence.replaceAll("\r", "").trim()}\n`;
  });
  return ["The console includes these libraries.\n", ...each].join("\n");
}

const { outputFiles } = await build({
  entryPoints: [
    { in: "src/main.tsx", out: "console" },
    { in: "src/styles/index.css", out: "console" },
  ],
  banner: { js: "/* The licences of the libraries in this file are in licences.txt. */" },
  bundle: true,
  format: "esm",
  legalComments: "none",
  minify: true,
  outdir: ASSETS,
  target: ["chrome123", "firefox120", "safari17.5"],
  write: false,
});
const files = new Map(outputFiles.map((file) => [basename(file.path), file.text]));
for (const name of ["index.html", "icon.svg"]) {
  files.set(name, readFileSync(join("src", name), "utf8"));
}
files.set("licences.txt", notices());

mkdirSync(ASSETS, { recursive: true });
const present = new Map(
  readdirSync(ASSETS).map((name) => [name, readFileSync(join(ASSETS, name), "utf8")]),
);
const names = new Set([...files.keys(), ...present.keys()]);
const stale = [...names].filter((name) => files.get(name) !== present.get(name));
if (!process.argv.includes("--check")) {
  for (const name of stale) {
    if (files.has(name)) writeFileSync(join(ASSETS, name), files.get(name));
    else rmSync(join(ASSETS, name));
  }
} else if (stale.length > 0) {
  console.error(`Out of date in crates/web/assets: ${stale.join(", ")}.`);
  console.error("Run `npm run build` in console/, and commit the result.");
  process.exitCode = 1;
}
