import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, readFileSync, statSync } from "node:fs";
import { build } from "esbuild";

const compiler = spawnSync("tsc", { stdio: "inherit", shell: true });
cpSync("src", "dist", {
  recursive: true,
  filter: (path) => path.endsWith(".lua") || statSync(path).isDirectory(),
});
chmodSync("dist/cli/main.js", 0o755);
await build({
  entryPoints: ["main.tsx", "styles.css", "index.html", "icon.svg"].map((name) => `src/console/${name}`),
  outdir: "dist/console",
  loader: { ".html": "copy", ".svg": "copy" },
  banner: { js: `${notice("preact")}\n${notice("diff")}` },
  bundle: true,
  minify: true,
  format: "esm",
});
// The hook starts once for every tool call, and one file loads much faster than its many modules.
await build({
  entryPoints: ["src/cli/hook-program.ts"],
  outdir: "dist/cli",
  banner: {
    js: `${notice("commander")}\n${notice("undici")}\nconst require = process.getBuiltinModule("module").createRequire(import.meta.url);`,
  },
  bundle: true,
  minify: true,
  platform: "node",
  format: "esm",
});
process.exitCode = compiler.status ?? 1;

function notice(name) {
  return `/*! Includes ${name}.\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}*/`;
}
