import { byName, Call, type Conduct, optionTable, type Program, withOptions } from "./call.js";
import { filesInPatch } from "./files.js";
import { isKnown } from "./text.js";

const GLOBAL = optionTable("C=folder c= git-dir=use work-tree=use config-env=unclear exec-path! ...");

/** Settings that name no program and no address. */
const HARMLESS_SETTING =
  /^(?:user\.(?:name|email)|(?:color|advice|init|pull|log|status|rebase)\.[\w.]+|commit\.gpgsign|core\.(?:quotepath|autocrlf|filemode|ignorecase)|core\.(?:pager|editor)=(?:cat|true)$|diff\.(?:renames|noprefix))(?:=|$)/i;

/** Git, by what each subcommand can lose or send. */
export const git: Program = (call) => {
  const options = call.options(GLOBAL);
  if (!options.values("c").every((setting) => HARMLESS_SETTING.test(setting))) call.is("unclear");
  const [name = "version", ...args] = options.operands;
  // Hooks and filters run the project's code.
  call.is("project");
  if (name !== "version") call.touches("use", ["."]);
  const subcommand = new Call(call.line, ["git", name, ...args], call.folder, call.input, args);
  (SUBCOMMANDS.get(name) ?? always("unlisted"))(subcommand);
  call.output = subcommand.output;
};

function always(conduct: Conduct): Program {
  return (call) => call.is(conduct);
}

/** Has the conduct when its words, joined by spaces, match. */
function when(pattern: RegExp, conduct: Conduct): Program {
  return (call) => {
    if (!call.args.every(isKnown)) call.is("unclear");
    if (pattern.test(call.args.join(" "))) call.is(conduct);
  };
}

/** Loses work under any of the options that the table calls `f`. */
function forcible(table: string): Program {
  return withOptions(table, (call, options) => {
    if (!options.operands.every(isKnown)) call.is("unclear");
    if (options.has("f")) call.is("discard");
  });
}

const SUMMARY =
  /^-(?:\d+|n|-|-(?:all|oneline|full-history|follow|stat|name-only|name-status|(?:diff-filter|format|pretty)=.*))$/;

/** Stands for a commit's hash. */
const HASH = "[0-9a-f]*[0-9a-f]";

// A branch and a path look alike, so this goes by what paths usually have.
const LIKE_A_PATH =
  /^[.:]|[*/]$|(?!\.x$)\.[a-z]\w*$|^(?:tests?|docs|\w+file|readme|license)$|^(?:src|lib|apps?|packages|pkg|crates)(?:\/|$)/i;

const show = withOptions(
  "output=write ext-diff! S= G= L= n= grep= author= since= until= format? pretty? contents=read name-only no-index",
  (call, options) => {
    // An operand that is not known is most often a commit.
    const operands = options.has("no-index") ? options.operands : options.operands.filter(isKnown);
    const showsNoContent =
      call.argv[1] === "log" && call.args.every((word) => !word.startsWith("-") || SUMMARY.test(word));
    call.touches(
      showsNoContent ? "list" : "read",
      operands.map((word) => word.replace(/^[^:]*:[!^]?/, "").replace(/\\/g, "")),
    );
    if (options.has("name-only")) call.output = "./**/*";
  },
);

const checkout = withOptions(
  "f|force|ours|theirs|p|patch|pathspec-from-file b|orphan= B=",
  (call, options) => {
    const { operands } = options;
    const namesPath =
      call.args.includes("--") || operands.length > 1 || operands.some((word) => LIKE_A_PATH.test(word));
    if (!operands.every(isKnown) && !options.has("b")) call.is("unclear");
    if (options.has("f", "B") || (namesPath && !options.has("b"))) call.is("discard");
    if (call.args.includes("--")) call.touches("write", call.args.slice(call.args.indexOf("--") + 1));
  },
);

const config = withOptions(
  "global|system f|file=use get|get-all|get-regexp|l|list unset|unset-all|e|edit|remove-section",
  (call, options) => {
    const [key = "", ...values] = options.operands.filter(
      (word, at) => at > 0 || !/^(?:get|set|list)$/.test(word),
    );
    const changes = options.has("unset") || (values.length > 0 && !options.has("get"));
    if (changes && (options.has("global") || !HARMLESS_SETTING.test(key))) call.is("system");
  },
);

const SUBCOMMANDS = byName({
  [`version help status rev-list describe name-rev show-ref for-each-ref ls-tree shortlog cherry
    count-objects fsck check-ignore check-attr show-branch range-diff var verify-commit verify-tag symbolic-ref notes
    merge cherry-pick revert write-tree commit-tree merge-tree`]: () => {},
  "diff log show blame annotate whatchanged cat-file diff-tree diff-index diff-files": show,
  "ls-files": (call) => {
    const globs = call.args.filter((word) => /^\*[^/]*$/.test(word));
    call.output = (globs.length > 0 ? globs : ["*"]).map((glob) => `./**/${glob}`).join("\n");
  },
  grep: withOptions(
    "e= f=read A= B= C= m= O|open-files-in-pager! l|name-only|files-with-matches",
    (call, options) => {
      call.touches("read", options.operands.slice(options.has("e", "f") ? 0 : 1));
      if (options.has("l")) call.output = "./**/*";
    },
  ),
  "add stage init hash-object": withOptions("b|initial-branch= template=use", (call, { operands }) =>
    call.touches("use", operands),
  ),
  commit: withOptions(
    "m|message= F|file=read author= date= C= c= fixup= squash= trailer=",
    (call, { operands }) => call.touches("use", operands),
  ),
  "apply am": withOptions("unsafe-paths! directory=use R|reverse", (call, options) => {
    if (options.has("R")) call.is("discard");
    call.touches("use", [...options.operands, ...filesInPatch(call.input)]);
  }),
  "merge-base": (call) => void (call.output = HASH),
  "rev-parse": (call) => {
    if (/^(?:--short )?HEAD[~^\d]*$/.test(call.args.join(" "))) call.output = HASH;
  },
  "format-patch archive": withOptions("o|output|output-directory=write remote=unclear", () => {}),
  mv: (call) => void call.runs(["mv", ...call.args]),
  rm: withOptions("cached f|force", (call, options) => {
    if (options.has("cached")) return;
    if (options.has("f")) call.is("discard");
    call.touches("remove", options.operands);
  }),
  checkout,
  switch: forcible("f|force|discard-changes|C|force-create c|create="),
  reset: forcible("f|hard|merge"),
  branch: forcible("f|force|D|M|C format= sort= contains= merged? points-at="),
  tag: forcible("f|force m|message= F|file=read format= sort="),
  restore: withOptions("S|staged W|worktree s|source=", (call, options) => {
    if (options.has("S") && !options.has("W")) return;
    call.is("discard");
    call.touches("write", options.operands);
  }),
  clean: withOptions("n|dry-run e|exclude=", (call, options) => {
    if (!options.has("n")) call.is("discard");
  }),
  stash: withOptions("m|message=", (call, { operands: [verb = "push"] }) => {
    if (!isKnown(verb)) call.is("unclear");
    if (verb === "drop" || verb === "clear") call.is("discard");
  }),
  reflog: when(/^(?:expire|delete|drop)\b/, "discard"),
  gc: when(/--prune/, "discard"),
  "prune filter-branch filter-repo update-ref read-tree checkout-index replace": always("discard"),
  rebase: withOptions("x|exec=", (call, options) => {
    for (const script of options.values("x")) call.line.script(call, script);
  }),
  bisect: (call) => void call.runs(call.args[0] === "run" ? call.args.slice(1) : []),
  worktree: withOptions("f|force b|B=", (call, options) => {
    const [verb, ...paths] = options.operands;
    if (verb === "remove" && options.has("f")) call.is("discard");
    call.touches("use", paths);
  }),
  config,
  remote: when(/(?:^| )(?:add|set-url|remove|rm|rename|update|prune)\b/, "network"),
  submodule: when(/^(?!status|summary|$)/, "network"),
  "fetch pull clone ls-remote lfs": always("network"),
  "push send-email": withOptions("f|force|force-with-lease|mirror|d|delete|prune", (call, options) => {
    call.is(options.has("f") || options.operands.some((word) => /^[+:]/.test(word)) ? "force" : "publish");
  }),
  credential: always("secrets"),
});
