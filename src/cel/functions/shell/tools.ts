// The tools that build, test and run a project. What they do is up to its code, so only their words are judged.
import { posix } from "node:path";
import { Call, type Conduct, type Program, type Programs, withOptions } from "./call.js";
import { isKnown, namesRemote } from "./text.js";

const TAKES_PATTERN = /^(?:-k|-run|--(?:grep|testNamePattern|test-name-pattern|tests|base))$/;
const TAKES_COMMAND = /^(?:--?(?:exec|toolexec|eval)(?:=|$)|\/dev\/stdin$|SHELL=|-wrapper$)/;
/** A route of a web service, which only looks like a path. */
const ROUTE = /^\/(?:api|v\d+)(?:\/[\w:{}-]*)*(?:[ ?]|$)/;

/** Notes each word that may be a path, also after `=` or `@`, or in the same word as its option. */
export function handOver(call: Call, words: readonly string[], access: "use" | "read" = "use"): void {
  for (const [at, word] of words.entries()) {
    if (TAKES_PATTERN.test(words[at - 1] ?? "") && isKnown(word)) continue;
    const value = word.replace(/^(?:-?-?[\w.-]{1,64}=|-[a-zA-Z](?=[/~.]))?@?(?:file:\/\/)?/, "");
    const isText = isKnown(value) && /^-|[\n\\|^$]|:\/\/|\s$|^.{300}/s.test(value);
    if (isText || (isKnown(value) && ROUTE.test(value))) continue;
    // A compiler only reads its folders of headers and libraries.
    const how = /^-[IL]\//.test(word) ? "read" : access;
    call.touches(how, [value.replace(/^~(?=\/|$)/, () => call.line.home)]);
  }
}

/** The project's code or one of its tools, run on these words. */
export function runTool(call: Call, words = call.args): void {
  call.is("project");
  if (/^(?:--version|-[vV]|-?version|--help)$/.test(call.args.join(" "))) return;
  if (words.some((word) => TAKES_COMMAND.test(word)) || call.command.startsWith("cmake -E"))
    call.is("unclear");
  if (words.some(namesRemote)) call.is("network");
  handOver(call, [".", ...words]);
}

const REACHES_OUT =
  /(?:^|[:._-])(?:deploy|publish|release|upload|push|ship|prod|production|destroy|drop|nuke|wipe|purge|reset|flush|downgrade|truncate|rollback|migrate:(?:re)?fresh|schema:load|flyway:?[cC]lean|delete[_-]all)(?![a-z])/;
const INSTALLS = /^(?:(?:un)?install|autoupdate|deps\.(?:get|update))(?![a-zA-Z])/;
const STAYS_IN = /^(?:build|test|lint|check|compile|bench)/;
/** What a build may be called, and a script that only looks into something. */
const BUILD_KIND = /(?:^|[:._-])(?:prod(?:uction)?|release)(?![a-z])/g;
const INQUIRY = /^(?:test|check|debug|repro|verify)(?!.*[:_-]and[:_-])/;

/** A script or a task, whose name is all that tells what it does. */
export function runScript(call: Call, words: readonly string[]): void {
  const [script = ""] = words;
  if (/(?:^|\/)failshut\/dist\//.test(script)) return void call.runs(["failshut", ...words.slice(1)]);
  if (/^(?:-|\/dev\/.*)$/.test(script)) call.is("unclear");
  runTool(call, words);
  const names = words
    .filter((word, at) => !word.startsWith("-") && !TAKES_PATTERN.test(words[at - 1] ?? ""))
    .map((word, at) => (at === 0 ? posix.basename(word) : word));
  const telling = names.filter((name, at) => !name.includes("/") && (at === 0 || !/[. ]/.test(name)));
  const isBuild = STAYS_IN.test(telling[0] ?? "");
  const deeds = telling.filter((name) => !INQUIRY.test(name));
  if (deeds.some((name) => REACHES_OUT.test(isBuild ? name.replace(BUILD_KIND, "") : name)))
    call.is("publish");
  if (/^(?:npm|jsr):/.test(names[0] ?? "")) call.is("install");
  if (/(?:^| )-f -(?: |$)/.test(words.join(" "))) call.is("unclear");
  if (telling.some((name) => INSTALLS.test(name)) && !/mvnw?$/.test(call.name)) call.is("install");
}

/** A command in the project's environment, such as `uv run` starts. It may be one of the project's own. */
function runWithin(call: Call, argv: readonly string[], otherwise: Conduct): void {
  const [name = "", ...args] = argv;
  // Yarn and Bundler give such a word to the shell.
  if (name.includes(" ")) return call.line.script(call, argv.join(" "));
  const program = name.replace(/(?<=.)@[^/]*$/, "");
  // A version is fetched if the project has another.
  if (program !== name) call.is("install");
  call.touches("use", ["."]);
  call.is("project");
  if (call.line.knows(program)) return void call.runs([program, ...args]);
  call.is(otherwise);
  runScript(call, argv);
}

type Verb = Conduct | "script" | "within" | "fetched";

/**
 * A tool that is told apart by its first operands. `script` runs the project's script of the name that follows,
 * `within` runs a command, and `fetched` one that is downloaded if it is missing.
 */
function verbs(options: string, table: Partial<Record<Verb, string>>, otherwise: Verb = "unlisted"): Program {
  const phrases = new Map(
    Object.entries(table).flatMap(([verb, list]) =>
      list.split(/,\s*/).map((phrase) => [phrase, verb as Verb] as const),
    ),
  );
  return withOptions(`${options} ...`, (call, { operands }) => {
    const words = operands.filter((word, at) => at > 0 || !word.startsWith("+"));
    const length = [3, 2, 1, 0].find(
      (count) =>
        count <= words.length &&
        phrases.has(words.slice(0, count).join(" ")) &&
        (count > 0 || words.length === 0),
    );
    const verb =
      phrases.get(words.slice(0, length ?? Infinity).join(" ")) ??
      (words.length === 0 ? "project" : otherwise);
    const rest = words.slice(length ?? 0);
    if (/^(?:--version|-[vV]|--help)$/.test(call.args.join(" "))) call.is("project");
    else if (verb === "script") runScript(call, rest);
    else if (verb === "within" || verb === "fetched")
      RUNNERS[verb](new Call(call.line, call.argv, call.folder, call.input, rest));
    else if (verb === "project") runTool(call, rest);
    else {
      call.is(verb);
      handOver(call, rest);
      if (verb === "install" && rest.some((word) => /^failshut(?:@|$)/.test(word))) call.is("failshut");
    }
  });
}

const RUNNING =
  "c|call=unclear p|package|with|from|with-requirements|with-editable= python= project|directory=folder env-file=use extra= group= w|workspace= n|name= m|module no no-install ...";

function runner(otherwise: Conduct): Program {
  return withOptions(RUNNING, (call, options) => {
    if (options.has("p")) call.is("install");
    const argv = options.has("m") ? ["python", "-m", ...options.operands] : options.operands;
    runWithin(call, argv, options.has("no", "no-install") ? "project" : otherwise);
  });
}

const RUNNERS = { within: runner("project"), fetched: runner("install") };

const NODE_OPTIONS = "C|prefix|cwd|dir=folder F|filter= loglevel= registry= userconfig=unclear";
const NODE_VERBS = {
  project: `ls, list, ll, why, explain, pack, root, prefix, bin, help, pkg, version, config get, config list, pm ls, init -y,
    workspaces list`,
  install: `install, i, ci, add, a, remove, rm, uninstall, un, update, up, upgrade, link, unlink, dedupe, prune, rebuild,
    init, create, global, dlx, audit fix, import, patch, self-update, set, env, plugin, approve-builds`,
  network: "view, info, show, search, outdated, audit, ping, whoami, fetch",
  publish:
    "publish, unpublish, deprecate, dist-tag, owner, access, login, logout, adduser, token, npm, deploy",
  system: "config, cache, store, setup, pm",
  script: "run, run-script",
};

const yarn = verbs(
  NODE_OPTIONS,
  { ...NODE_VERBS, install: `${NODE_VERBS.install}, `, within: "exec" },
  "within",
);

const PYTHON_PROJECT = {
  within: "run",
  install: "add, remove, install, uninstall, sync, update, upgrade, lock, pip, tool, python, self, create",
  publish: "publish, upload",
  project: `build, check, show, tree, list, graph, version, venv, init, export, info, activate, deactivate, env info, env list, test, fmt,
    pip list, pip show, pip freeze, pip check, pip tree, python list, python find, lock --check`,
};

const script: Program = (call) => runScript(call, call.args);

export const TOOLS: Programs = {
  // JavaScript
  npm: verbs(`${NODE_OPTIONS} w|workspace=`, {
    ...NODE_VERBS,
    project: `${NODE_VERBS.project}, test, t, start, stop, restart`,
    fetched: "exec, x",
  }),
  pnpm: verbs(NODE_OPTIONS, { ...NODE_VERBS, within: "exec" }, "within"),
  yarn: (call) => {
    const args = call.args[0] === "workspace" ? call.args.slice(2) : call.args;
    yarn(new Call(call.line, call.argv, call.folder, call.input, args));
  },
  bun: verbs(
    `${NODE_OPTIONS} e|eval|p|print=unclear`,
    { ...NODE_VERBS, fetched: "x", within: "exec" },
    "script",
  ),
  deno: verbs("", {
    project: "test, check, lint, fmt, bench, doc, info, compile",
    script: "run, task",
    install: "install, add, remove",
    publish: "publish",
  }),
  "npx bunx": RUNNERS.fetched,
  // These never take the project's own copy.
  "pnpx uvx": (call) => {
    call.is("install");
    RUNNERS.fetched(call);
  },
  [`tsc tsgo vue-tsc svelte-check eslint prettier biome oxlint oxfmt stylelint markdownlint markdownlint-cli2 jest vitest
    mocha ava tap karma jasmine vite webpack rollup esbuild parcel swc babel tsup tailwindcss postcss sass knip madge
    depcheck typedoc lint-staged http-server serve tsd tsdown tsc-alias rspack rsbuild rolldown dprint xo standard
    jscodeshift size-limit publint attw cspell commitlint ts-prune ast-grep`]: runTool,
  "next nuxt nuxi astro remix svelte-kit react-scripts ng nest expo turbo nx lerna gulp grunt storybook playwright cypress vue-cli-service":
    script,
  "prisma drizzle-kit": verbs("", { project: "generate, format, validate, check, migrate status" }),

  // Python
  pip: verbs("", {
    project: "list, show, freeze, check, inspect, debug, help",
    install: "install, uninstall, download, wheel",
  }),
  "uv poetry pipenv pdm hatch rye pixi conda mamba": verbs("C|directory|project=folder", PYTHON_PROJECT),
  coverage: (call) => {
    const at = call.args.indexOf("-m");
    const runsModule = call.args[0] === "run" && at > 0;
    runTool(call, runsModule ? call.args.slice(0, at) : call.args);
    if (runsModule) call.runs(["python", ...call.args.slice(at)]);
  },
  [`pytest py.test nosetests tox nox mypy pyright basedpyright pyre ty ruff black isort flake8 pylint pycodestyle
    pyflakes pydocstyle autopep8 yapf bandit vulture codespell yamllint sphinx-build cython virtualenv uvicorn gunicorn
    pyupgrade autoflake radon pyrefly sqlfluff`]: runTool,
  "django-admin flask alembic mkdocs streamlit jupyter invoke pre-commit": script,

  // Go and Rust
  go: (call) => {
    go(call);
    if (call.args[0] === "clean" && call.args.includes("-modcache")) call.is("system");
    if (call.args[0] === "list") call.output = "./**/*";
    if (call.args[0] === "run" && call.args.some((word) => /\/.*@/.test(word))) call.is("install");
  },
  "gofmt goimports gofumpt golangci-lint golint staticcheck gotestsum mockgen stringer protoc gopls revive errcheck ginkgo mockery":
    runTool,
  cargo: verbs("C=folder Z= config=unclear color=", {
    project: `build, b, check, c, test, t, run, r, bench, clippy, fmt, doc, clean, tree, metadata, fix, nextest, expand, new,
      init, insta, llvm-cov, tarpaulin, miri, package, version, help, xtask, machete, udeps, bloat, locate-project`,
    install: "install, uninstall, add, remove, update, fetch, vendor",
    publish: "publish, yank, login, owner",
  }),
  "rustc rustfmt rustdoc wasm-bindgen": runTool,
  rustup: verbs("", { project: "show, which, toolchain list, target list, component list" }, "install"),

  // Java, C and others
  cmake: (call) => {
    runTool(call);
    if (call.args.some((word) => /^(?:--|--target=)?install$/.test(word))) call.is("install");
  },
  // A label such as //src:all starts at the project's root.
  "bazel bazelisk": (call) =>
    runScript(
      call,
      call.args.map((word) => word.replace(/^\/\//, "./")),
    ),
  "mvn mvnw gradle gradlew ant sbt lein make gmake ninja just task rake rails mix meson": script,
  [`java javac javap javadoc jar kotlinc kotlin scala scalac ktlint cc c++ gcc g++ clang clang++ clang-format clang-tidy ld ar
    ctest pkg-config rspec rubocop phpunit phpstan shellcheck shfmt actionlint hadolint swiftc zig cppcheck gcov lcov gcovr
    autoreconf autoconf automake strip addr2line standardrb brakeman phpcs php-cs-fixer swiftlint bats xmllint dot pandoc
    pdftotext pdfinfo ffprobe identify`]: runTool,
  "dotnet swift dart flutter": verbs("", {
    project: "build, test, run, clean, format, analyze, list, new, sln",
    install: "add, restore, tool, pub, package",
    publish: "publish, nuget",
  }),
  "bundle composer": verbs(
    "",
    {
      within: "exec",
      script: "run, run-script",
      project: "list, show, check, test, validate, dump-autoload",
    },
    "install",
  ),
  terraform: verbs("", { project: "fmt, validate, version" }, "network"),
};

const go = verbs("C=folder", {
  project: "build, test, vet, run, fmt, generate, list, doc, env, version, tool, clean, fix, work, mod",
  install: "get, install, mod download",
  system: "env -w, env -u",
});
