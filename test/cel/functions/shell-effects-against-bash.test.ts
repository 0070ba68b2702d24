import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import picomatch from "picomatch";
import { expect, test } from "vitest";
import { hasProgram } from "../../support/programs.js";
import { scratchFolder, writeFiles } from "../../support/scratch.js";
import { helper } from "./cases.js";

// These lines are run, so they must stay in the scratch folder whatever fails. No `cd` ends higher than it began or
// than `work`, no path climbs more than one level, and no variable that may be empty comes before a slash.
const FILES = ["work/a.txt", "work/b.log", "work/sub/a.txt", "work/sub/c.txt", "side/a.txt", "home/h.txt"];

/** Fills each gap in a template from its arbitrary. */
const line = (texts: TemplateStringsArray, ...gaps: fc.Arbitrary<string>[]) =>
  fc.tuple(...gaps).map((values) => String.raw({ raw: texts }, ...values));

const folder = fc.constantFrom("sub", "sub", "missing", "../side", "../work", "~", '"$d"', "s*b");
const file = fc.constantFrom(
  "a.txt",
  "b.log",
  "new",
  "sub",
  "sub/",
  "sub/c.txt",
  "../up.txt",
  "~/h.txt",
  "'x y'",
  "x\\ z",
  "*.txt",

  "{a,n}.txt",
  "$f",
  '"$f"',
  '"${f%.txt}.md"',
  '"$d"/a.txt',
  '"$(pwd)/p"',
  "$(echo e1 e2)",
  "n$((1 + 1))",
);

const simple = fc.oneof(
  line`${fc.constantFrom("touch", "rm -f", "rm -r", "mkdir -p", "rmdir", "truncate -s 1", "gzip", "echo t | tee")} ${file}`,
  line`echo t ${fc.constantFrom(">", ">>", "2>", "&>", ">|", ">&")} ${file}`,
  line`${fc.constantFrom("cp", "cp -r", "mv", "mv -t", "sort -o", "uniq", "tar cf")} ${file} ${file}`,
  line`sed ${fc.constantFrom("-i s/t/u/", "-i.bak 1d", "--in-pl -e 1d", "-n 'w copy'", "'s/t/u/w copy'")} ${file}`,
  line`${fc.constantFrom("env A=1", "timeout 5", "command", "nice -n 1", "eval")} touch ${file}`,
  line`find . ${fc.constantFrom("-name '*.txt'", "-type f ! -name 'a*'", "\\( -name b.log -o -name c.txt \\)")} ${fc.constantFrom(
    "-delete",
    "-exec cp {} {}.2 ';'",
    "-print0 | xargs -0 rm -f",
    '| while read -r g; do rm -f "$g"; done',
  )}`,
  line`{ cat > ${file} <<${fc.constantFrom("E", "'E'")}\n$(touch here)\nE\n}`,
  line`cd ${folder}`,
  line`${fc.constantFrom("cd", "pushd")} ${folder}`,
  fc.constantFrom(
    "cd -",
    "popd",
    "false",
    "exit",
    "break",
    "f=a.txt",
    "f='b.log new'",
    "export d=sub",
    "d=../side",
  ),
);

const { script } = fc.letrec<{ script: string }>((tie) => ({
  script: fc.oneof(
    { maxDepth: 3, depthSize: "max" },
    simple,
    {
      weight: 4,
      arbitrary: line`${tie("script")}${fc.constantFrom("; ", "\n", " && ", " || ")}${tie("script")}`,
    },
    line`( ${tie("script")} )`,
    line`: "$( ${tie("script")} )"`,
    line`if ${tie("script")}; then ${tie("script")}; else ${simple}; fi`,
    line`for f in ${fc.constantFrom("a.txt new", "*.txt")}; do ${tie("script")}; done`,
    tie("script").map((inner) => `bash -c '${inner.replaceAll("'", String.raw`'\''`)}'`),
  ),
}));

function contentsOf(box: string) {
  const entries = readdirSync(box, { recursive: true, withFileTypes: true });
  const paths = entries.map((entry) => [join(entry.parentPath, entry.name), entry.isFile()] as const);
  return new Map(paths.map(([path, isFile]) => [path, isFile ? readFileSync(path, "latin1") : "folder"]));
}

const RUNS = Number(process.env.RUNS ?? 200);

test.runIf(hasProgram("bash"))(
  "Bash changes no file that shellEffects did not name",
  { timeout: RUNS * 500 },
  () => {
    const scratch = realpathSync(scratchFolder());
    const box = join(scratch, "1/2");
    const [cwd, HOME] = [join(box, "work"), join(box, "home")];
    let changing = 0;
    fc.assert(
      fc.property(line`f=new; d=sub; ${script}`, (text) => {
        const effects = helper("shellEffects").call(text, cwd, HOME) as { kind: string; path: string }[];
        fc.pre(effects.every(({ kind, path }) => path !== "" || kind === "plain"));
        const named = effects
          .filter(({ kind }) => kind === "write" || kind === "remove")
          .map(({ path }) => path);

        rmSync(join(scratch, "1"), { recursive: true, force: true });
        writeFiles(box, Object.fromEntries(FILES.map((name) => [name, "t\nt\n"])));
        const before = contentsOf(scratch);
        const env = { PATH: process.env.PATH, HOME, d: "sub", f: "new" };
        spawnSync("bash", ["--norc", "-c", text], { cwd, env, stdio: "ignore", timeout: 10_000 });
        const after = contentsOf(scratch);

        const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
          (path) => before.get(path) !== after.get(path),
        );
        const isNamed = (path: string) =>
          named.some(
            (glob) =>
              picomatch.isMatch(path, [glob, `${glob}/**`], { dot: true }) ||
              // `mkdir -p` makes the folders above.
              (after.get(path) === "folder" && glob.startsWith(`${path}/`)),
          );
        if (changed.length > 0) changing++;
        expect(changed.filter((path) => !isNamed(path))).toEqual([]);
      }),
      { numRuns: RUNS },
    );
    expect(changing).toBeGreaterThan(RUNS / 2);
  },
);
