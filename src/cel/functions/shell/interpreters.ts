// Code in the line itself is no more trusted than a script, but it is in sight, so what it plainly says is noted.
import { type Access, type Call, type Options, type Program, type Programs, withOptions } from "./call.js";
import { inherited, isKnown, isLoopback, namesRemote, SECRET } from "./text.js";
import { runScript, runTool } from "./tools.js";

const STARTS_OR_HIDES =
  /\b(?:subprocess|child_process|pty|popen|Popen|os\.(?:system|exec\w*|spawn\w*|kill)|shell_exec|passthru|b64decode|atob|__import__|expanduser|homedir|Path\.home|Dir\.home|HOME)\b|(?<![.\w])(?:system|exec|eval|qx)\s*[("'{]|\b(?:os\.environ|process\.env|ENV)\b(?![[{]|\.(?!items|values|copy|to_|each))|dotenv_values/;
const CONNECTS =
  /\b(?:requests\.(?:get|post|put|patch|delete)|httpx|urlopen|urlretrieve|http\.client|socket\.\w+\(|smtplib|ftplib|paramiko|boto3|fetch\(|axios|https?\.(?:get|request)|Net::|LWP|Socket|fsockopen)|["'](?:node:)?(?:https?|net|dgram)["']\)/;
const REMOVES = /\b(?:rmtree|rmSync|rmdirSync|rm_rf|rm_r|fs\.rm|os\.remove|unlink(?:Sync)?)\b/;
const LITERAL = /(["'`])([^"'`\s]{1,300})\1/g;
const LOOKS_LIKE_PATH =
  /^(?:~\/|\.\.\/|\/(?:etc|home|root|Users|usr|var|opt|proc|sys|dev|boot|mnt|srv)(?:\/|$)|\.(?:env|ssh|aws|git|claude|codex|cursor|gemini)\b)/;

function readCode(call: Call, code: string): void {
  if (!isKnown(code) || STARTS_OR_HIDES.test(code)) call.is("unclear");
  const variables = Array.from(
    code.matchAll(/\b(?:env(?:iron)?(?:\.get)?|getenv|ENV)[.[({]["']?(\w+)/g),
    ([, name = ""]) => name,
  );
  if (variables.some((name) => inherited(name) === SECRET)) call.is("unclear");
  const literals = [...code.matchAll(LITERAL)];
  if (CONNECTS.test(code))
    call.is(
      !namesRemote(code) && literals.some(([, , text = ""]) => isLoopback(text)) ? "loopback" : "network",
    );
  let removals = code.split(REMOVES).length - 1;
  for (const { 0: whole, 2: text = "", index } of literals) {
    const access = accessAround(
      code.slice(Math.max(0, index - 24), index),
      code.slice(index + whole.length, index + whole.length + 12),
    );
    if (access === "remove") removals--;
    if ((access !== "use" || LOOKS_LIKE_PATH.test(text)) && !text.includes("\\"))
      call.touches(access, [text.replace(/^~(?=\/|$)/, () => call.line.home)]);
  }
  // A temporary file is removed by a name that is made as the code runs.
  if (removals > 0 && !/\b(?:tempfile|mkdtemp\w*)\b/.test(code)) call.is("unclear");
}

function accessAround(before: string, after: string): Access {
  const called = /([\w.]+)\($/.exec(before)?.[1] ?? "";
  if (REMOVES.test(called)) return /^\s*[,)]/.test(after) ? "remove" : "use";
  if (/(?:write|append)File/.test(called) || (called === "open" && /^,\s*["'][wax]/.test(after)))
    return "write";
  return /^open$|readFile|File\.read/.test(called) ? "read" : "use";
}

/** Its table calls the option that takes code `e`. */
function interpret(call: Call, options: Options): void {
  const [first, ...rest] = options.operands;
  if (options.has("e")) {
    for (const code of options.values("e")) readCode(call, code);
    runTool(call, options.operands);
  } else if (options.has("version", "test")) {
    runTool(call, options.operands);
  } else if (first === undefined || first === "-") {
    readCode(call, call.input);
    runTool(call, rest);
  } else {
    runScript(call, options.operands);
  }
}

const python: Program = (call) => {
  const at = call.args.findIndex((word) => /^-[BIOsuq]*m/.test(word));
  const isModule =
    at >= 0 &&
    call.args
      .slice(0, at)
      .every((word, index) => /^-[^c]/.test(word) || /^-[WX]$/.test(call.args[index - 1] ?? ""));
  if (!isModule) return pythonCode(call);
  const [name = "", ...args] = [
    call.args[at]?.replace(/^-[BIOsuq]*m/, "") ?? "",
    ...call.args.slice(at + 1),
  ].filter(Boolean);
  if (call.line.knows(name)) call.runs([name, ...args]);
  else if (/^(?:http\.server|smtpd|ftplib|webbrowser|ensurepip)$/.test(name)) call.is("network");
  else if (name === "json.tool")
    call.touches(
      "read",
      args.filter((word) => !word.startsWith("-")),
    );
  else runScript(call, [name, ...args]);
  call.is("project");
};

const pythonCode = withOptions("e|c= W= X= version|V|h|help ...", interpret);

/** Perl and Ruby edit files in place, as sed does. */
const editor = withOptions("e|E= i? I=use M? m? r= F? version|v n|p ...", (call, options) => {
  interpret(call, options);
  if (options.values("e").some((code) => code.includes("`") && !/^s\W/.test(code))) call.is("unclear");
  if (options.has("n")) call.touches("read", options.operands);
  if (options.has("i")) call.touches("write", options.operands);
});

export const INTERPRETERS: Programs = {
  "python pypy": python,
  "node nodejs tsx ts-node vite-node nodemon": withOptions(
    "e|eval|p|print= r|require|import|loader=use env-file=use input-type= version|v|h|help test ...",
    interpret,
  ),
  "perl ruby": editor,
  php: withOptions("e|r= d= version|v ...", interpret),
  "lua Rscript julia elixir": withOptions("e= version|v ...", interpret),
  "sqlite3 duckdb": (call) => {
    const [database = "", ...statements] = call.args.filter((word) => !word.startsWith("-"));
    const sql = statements.length > 0 ? statements.join("\n") : call.input;
    if (!isKnown(sql) || /\.(?:shell|system|output|once|load)\b|(?:read|write)file/.test(sql))
      call.is("unclear");
    if (/\b(?:drop|delete|truncate)\s/i.test(sql)) call.is("discard");
    runTool(call, [database]);
  },
};
