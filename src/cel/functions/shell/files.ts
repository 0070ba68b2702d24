// The programs that read, write and remove the files that they are given.
import { posix } from "node:path";
import {
  type Access,
  type Call,
  type Options,
  optionTable,
  type Program,
  type Programs,
  withOptions,
} from "./call.js";
import { isKnown, NUMBER, NUMBERED_LINES, resolved, SECRET, UNKNOWN } from "./text.js";

function operands(access: Access, options = ""): Program {
  return withOptions(options, (call, given) => call.touches(access, given.operands));
}

/** With no operand it works in its folder. */
function lister(options: string): Program {
  return withOptions(options, (call, given) =>
    call.touches("list", given.operands.length > 0 ? given.operands : ["."]),
  );
}

/** Prints some of the lines that it reads, unchanged unless it has the option `c`. */
function filter(options: string): Program {
  return withOptions(options, (call, given) => {
    call.touches("read", given.operands);
    if (given.operands.length === 0 && !given.has("c") && call.input.includes("*")) call.output = call.input;
  });
}

/** Reads its first operand, and writes its second. */
function converter(options: string): Program {
  return withOptions(options, (call, { operands: [from = "-", ...to] }) => {
    call.touches("read", [from]);
    call.touches("write", to);
  });
}

function prints(output: (call: Call) => string | undefined): Program {
  return (call) => void (call.output = output(call) ?? UNKNOWN);
}

const TRANSFER = "t|target-directory= T|no-target-directory S|suffix=unclear b|backup! parents!";

/** Notes where `cp` and its kin put each source, and gives the sources. */
function transfer(call: Call, options: Options): string[] {
  const sources = [...options.operands];
  const [folder] = options.values("t");
  const target = folder ?? (sources.length > 1 ? sources.pop() : undefined) ?? ".";
  if (folder === undefined && !/(?:^|\/)\.{0,2}$/.test(target)) call.touches("write", [target]);
  else if (options.has("T") || target.endsWith("/")) call.touches("write", [target]);
  call.touches(
    "write",
    sources.map((source) => `${target}/${posix.basename(source).replace(/^\.\.$/, ".")}`),
  );
  return sources;
}

const link = withOptions(`${TRANSFER} s|symbolic r|relative`, (call, options) => {
  const sources = transfer(call, options);
  // Whatever is later done to the link is done to its source, which is named from the link's folder.
  const start = options.has("s") && !options.has("r") ? posix.dirname(options.operands.at(-1) ?? ".") : ".";
  const paths = sources.map((source) => (source.startsWith("/") ? source : `${start}/${source}`));
  call.touches("use", paths);
  call.touches("read", paths);
  // Through a link to this folder, or to one above it, any path could mean another.
  if (paths.some((path) => `${call.folder}/`.startsWith(`${resolved(call.folder, path)}/`)))
    call.is("unclear");
  call.is("project");
});

const chmod: Program = (call) => {
  const [mode = "", ...paths] = call.args.filter((word) => !/^-(?:[Rvfc]+|-.*)$/.test(word));
  const isSweeping =
    call.args.some((word) => /^-(?:[vfc]*R|-rec)/.test(word)) &&
    /^0?(?:777|0+|666)$|^[ao]*[+=]rwx$|^[au]?-/.test(mode);
  if (isSweeping || /s|^[2-7]\d{3}$/.test(mode)) call.is("system");
  if (call.args.some((word) => word.startsWith("--ref"))) call.is("unclear");
  call.touches("write", paths);
};

const SED_ITEM = String.raw`(?:\[:\w+:\]|(?!\[:\w+:\])[^\]\n])`;
const SED_CLASS = String.raw`\[(?:\^|(?!\^))(?:\]|${SED_ITEM})${SED_ITEM}*\]`;

/** One address or command of a sed script. What is left when none matches, such as `e`, is unclear. */
const SED_TOKEN = new RegExp(
  [
    String.raw`[\s;{}!,~+$\dIM=dDgGhHlnNpPqQxzF]+`,
    String.raw`/(?:\\.|${SED_CLASS}|[^\\/[\n])*/`,
    String.raw`[sy](?<end>[^\\\n[])(?:\\.|${SED_CLASS}|(?!\k<end>)[^\\[\n])*\k<end>(?:\\.|(?!\k<end>)[^\\])*\k<end>[gpiImM\d]*(?=[\s;}w]|$)`,
    String.raw`[aic](?:\\.|[^\\\n])*\\?`,
    String.raw`#[^\n]*|[:btT][^;\n]*`,
    String.raw`(?<access>[rRwW]) *(?<file>[^\n]*)`,
  ].join("|"),
  "gsy",
);

const sed = withOptions("e|expression= f|file=unclear i|in-place? I! l|line-length=", (call, options) => {
  // On macOS the suffix is a word of its own, and usually empty.
  const files = options.operands.filter((word, at) => at > 0 || word !== "" || !options.has("i"));
  const script = (options.has("e", "f") ? options.values("e") : files.splice(0, 1))
    .join("\n")
    .replaceAll(NUMBER, "1");
  let understood = 0;
  for (const { 0: token, groups } of script.matchAll(SED_TOKEN)) {
    understood += token.length;
    if (groups?.file) call.touches(/r/i.test(groups.access ?? "") ? "read" : "write", [groups.file]);
  }
  if (understood < script.length || !isKnown(script)) call.is("unclear");
  call.touches("read", files);
  for (const suffix of options.values("i")) {
    if (/[*/]/.test(suffix)) call.is("unclear");
    call.touches("write", [...files, ...files.map((file) => file + suffix)]);
  }
});

const awk = withOptions(
  "F= v= f|file=use e|source=unclear i|include= l|load=unclear o! p! d! E!",
  (call, options) => {
    const files = [...options.operands];
    const code = options.has("f") ? "" : (files.shift() ?? "").replace(/"(?:\\.|[^"\\])*"?/gs, '""');
    const redirects = code
      .split(/[;}\n]/)
      .some((statement) =>
        /[>|]/.test(/\bprintf?\b.*/.exec(statement.replace(/\([^()]*\)/g, ""))?.[0] ?? ""),
      );
    const reachesOut =
      /\b(?:system|ENVIRON|ARGV)\b|@\s*(?:load|include|[\w:]+\s*\()/.test(code) ||
      (/\bgetline\b/.test(code) && /[<|]/.test(code));
    if (redirects || reachesOut || !isKnown(code)) call.is("unclear");
    if (options.has("f", "i")) call.is("project");
    const paths = files.filter((word) => !/^\w+=/.test(word));
    call.touches("read", paths);
    if (options.has("i")) call.touches("write", paths);
  },
);

/** jq and yq: a query, and then files. */
const query = withOptions("f|from-file=read i|inplace|in-place indent= o= p= L=read", (call, options) => {
  // `--arg NAME VALUE` takes two words.
  const isValue = (at: number): boolean =>
    [1, 2].some((back) => /^--arg(?:json)?$/.test(call.args[at - back] ?? ""));
  const words = options.operands.filter(
    (word, at) => !isValue(options.places[at] ?? 0) && !/^e(?:val)?$/.test(word),
  );
  const [code = ""] = options.has("f") ? [] : words.splice(0, 1);
  if (/\$ENV\b|(?<![.\w"])env\b|\bload\w*\(/.test(code)) call.is("unclear");
  call.touches("read", words);
  if (options.has("i")) call.touches("write", words);
});

const TAR = optionTable(
  "f|file= C|directory= x|extract|get t|list exclude= X|exclude-from=read strip-components= remove-files! " +
    "T|files-from=unclear I|use-compress-program=unclear to-command=unclear checkpoint-action=unclear P|absolute-names!",
);

const tar: Program = (call) => {
  const [first = "", ...rest] = call.args;
  // In the old form the first word has no dash, and the values follow it.
  const options = call.options(TAR, [
    first.startsWith("-") ? first : `-${first.replace(/f(.+)/, "$1f")}`,
    ...rest,
  ]);
  const archives = options.values("f").filter((file) => file !== "-");
  if (archives.some((file) => file.includes(":"))) call.is("network");
  call.touches(options.has("x", "t") ? "read" : "write", archives);
  call.movesTo(options.values("C"));
  if (options.has("x")) call.touches("write", ["."]);
  else if (!options.has("t")) call.touches("read", options.operands);
};

const compress = withOptions(
  "c|stdout|to-stdout l|list t|test S|suffix=unclear o=write r|recursive",
  (call, options) => {
    call.touches("read", options.operands);
    if (options.has("c", "l", "t")) return;
    call.touches(
      "write",
      options.operands.map((file) => `${file.replace(/\.(?:t?gz|bz2|xz|zst)$/, "")}*`),
    );
  },
);

const rsync = withOptions(
  "e|rsh=unclear exclude= include= f|filter= files-from=unclear log-file=write",
  (call, options) => {
    const sources = [...options.operands];
    const target = sources.pop() ?? ".";
    const isRemote = (path: string): boolean => /^[^/]*:/.test(path);
    call.is(options.operands.some(isRemote) ? "network" : "project");
    call.touches(
      "read",
      sources.filter((path) => !isRemote(path)),
    );
    if (call.args.some((word) => word.startsWith("--remove-s"))) call.touches("remove", sources);
    if (isRemote(target)) return;
    call.touches("write", [target, ...sources.map((source) => `${target}/${posix.basename(source)}`)]);
    if (call.args.some((word) => word.startsWith("--del"))) call.touches("remove", [`${target}/*`]);
  },
);

export const FILE_PROGRAMS: Programs = {
  [`: true false test [ sleep wait jobs disown yes tr expr bc factor cal which type whereis whoami id groups uname arch
    uptime free vm_stat sw_vers lsb_release lscpu getconf locale tty tput clear ulimit umask sync help uuidgen numfmt`]:
    () => {},
  "nproc seq": prints(({ args }) => (args.every((word) => /^[\d[*\]-]+$/.test(word)) ? NUMBER : undefined)),
  pwd: prints(({ folder }) => folder),
  date: withOptions("s|set d|date= r|reference= f|file=read", (call, options) => {
    if (options.has("s")) call.is("system");
    if (/^\+%[YmdHsF](?:%[YmdHMSsNFT]|[-_T])*$/.test(options.operands.join(" "))) call.output = NUMBER;
  }),
  dirname: prints(({ args }) =>
    args.length === 1 && args.every(isKnown) ? posix.dirname(args.join()) : undefined,
  ),
  basename: prints(({ args: [path = "-", suffix] }) =>
    path.startsWith("-") || !isKnown(path) ? undefined : posix.basename(path, suffix),
  ),
  mktemp: withOptions("p= tmpdir? t suffix=unclear", (call, options) => {
    const [template = "tmp.XXX"] = options.operands;
    const inTemporary = options.operands.length === 0 || options.has("t", "tmpdir");
    const folder =
      [...options.values("p"), ...options.values("tmpdir")].find(Boolean) ?? (inTemporary ? "/tmp" : ".");
    call.output = (template.startsWith("/") ? template : `${folder}/${template}`).replace(/X{3,}/, "?*");
    call.touches("write", [call.output]);
  }),

  cat: withOptions("", (call, { operands: files }) => {
    call.touches("read", files);
    if (call.input.includes(SECRET)) call.is("secrets");
    if (call.args.length === 0) call.output = call.input;
  }),
  "head tail": filter("n|lines= c|bytes= s|sleep-interval= pid="),
  sort: filter(
    "o|output=write T|temporary-directory=write k|key= t|field-separator= S= compress-program! files0-from!",
  ),
  uniq: converter("f= s= w="),
  xxd: converter("l= s= c= g= o="),
  [`tac rev nl less more bat zcat strings od hexdump cmp comm join expand unexpand fold fmt pr column md5 md5sum
    shasum sha1sum sha256sum sha512sum cksum nm objdump readelf otool ldd size cloc tokei zipinfo`]:
    operands("read"),
  "cut paste": withOptions("d|delimiter= f|fields= c= b= output-delimiter=", (call, { operands: files }) => {
    call.touches("read", files);
    if (call.input === NUMBERED_LINES && /^cut(?:-d:-f1|-f1-d:)$/.test(call.argv.join("")))
      call.output = NUMBER;
  }),
  "base64 base32 iconv shuf": operands("read", "o|output=write w= f= t= n="),
  "diff colordiff": operands("read", "x|exclude= I= L|label= from-file=read to-file=read X=read"),
  wc: withOptions("files0-from!", (call, { operands: files }) => {
    call.touches("list", files);
    if (call.args.join() === "-l") call.output = NUMBER;
  }),
  "stat file realpath readlink df": operands("list", "c|format|printf= files-from!"),
  ls: withOptions("I|ignore= hide= w= T= l d|directory", (call, options) => {
    call.touches("list", options.operands.length > 0 ? options.operands : ["."]);
    const isBare = call.args.every((word) => /^(?:-[1dtrAa]+$|[^-])/.test(word));
    if (isBare && options.operands.length === 0) call.output = "*";
    else if (isBare && options.operands.every((word) => /\*\.\w+$/.test(word)))
      call.output = options.operands.join("\n");
  }),
  du: lister("d|max-depth= exclude= t= B= files0-from!"),
  "tree eza exa": lister("L|level= I|ignore-glob= P= o=write"),
  "sed gsed": sed,
  "awk gawk mawk nawk": awk,
  "jq yq": query,

  tee: operands("write"),
  touch: operands("write", "d|date= t= r|reference=list"),
  mkdir: operands("write", "m|mode="),
  "dos2unix unix2dos mkfifo": operands("write"),
  truncate: withOptions("s|size= r|reference=list", (call, { operands: files }) => {
    call.touches("write", files);
    call.touches("remove", files);
  }),
  chmod,
  dd: (call) => {
    const named = (key: string): string[] =>
      call.args.flatMap((word) => (word.startsWith(key) ? [word.slice(3)] : []));
    if (!call.args.every(isKnown)) call.is("unclear");
    call.touches("read", named("if="));
    call.touches("write", named("of="));
  },
  cp: withOptions(`${TRANSFER} s|symbolic-link! l|link!`, (call, options) =>
    call.touches("read", transfer(call, options)),
  ),
  mv: withOptions(`${TRANSFER} exchange!`, (call, options) => {
    const sources = transfer(call, options);
    call.touches("read", sources);
    call.touches("remove", sources);
  }),
  ln: link,
  "rm unlink rimraf trash del-cli": operands("remove"),
  shred: operands("remove", "n|iterations= s|size="),
  // It takes only empty folders, so nothing is lost.
  rmdir: withOptions("p|parents", (call, options) => {
    call.touches("write", options.operands);
    if (options.has("p")) call.is("project");
  }),
  patch: withOptions(
    "d|directory=folder i|input=read o|output=write r=write p= F= R|reverse",
    (call, options) => {
      call.is(options.has("R") ? "discard" : "project");
      call.touches("write", options.operands.slice(0, 1));
      call.touches("use", [".", ...options.operands.slice(1), ...filesInPatch(call.input)]);
    },
  ),
  // Codex's own editor, which it also runs through the shell.
  apply_patch: (call) => {
    const patch = call.args[0] ?? call.input;
    if (!isKnown(patch)) call.is("unclear");
    for (const [, verb, path = ""] of patch.matchAll(
      /^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to):(.*)/gm,
    ))
      call.touches(verb === "Delete File" ? "remove" : "write", [path.trim()]);
  },

  tar,
  "gzip gunzip bzip2 bunzip2 xz unxz zstd": compress,
  zip: withOptions("m|move! T! x= i=", (call, { operands: [archive = "-", ...files] }) => {
    call.touches("write", [archive, `${archive}.zip`]);
    call.touches("read", files);
  }),
  unzip: withOptions("d= l p t", (call, options) => {
    call.touches("read", options.operands.slice(0, 1));
    if (!options.has("l", "p", "t")) call.touches("write", options.has("d") ? options.values("d") : ["."]);
  }),
  rsync,
};

/** The files that a unified diff names. */
export function filesInPatch(patch: string): string[] {
  return Array.from(patch.matchAll(/^\+\+\+ (?:b\/)?(\S+)/gm), ([, path = ""]) => path);
}
