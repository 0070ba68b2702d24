// Code in the line itself is no more trusted than a script, but it is in sight, so what it plainly says is noted.
import { type Access, type Call, type Options, type Program, type Programs, withOptions } from "./call.js";
import { inherited, isKnown, isLoopback, namesRemote, SECRET } from "./text.js";
import { runScript, runTool } from "./tools.js";

const STARTS_OR_HIDES =
  /\b(?:subprocess|child_process|pty|popen|Popen|os\.(?:system|exec\w*|spawn\w*|kill|fork)|pip\.main|shell_exec|passthru|b64decode|atob|__import__|expanduser|homedir|Path\.home|Dir\.home|HOME)\b|(?<![.\w])(?:system|exec|eval|qx)\s*[("'{]|%x[({[]|\benv\s*\}\s*=\s*process\b|\b(?:environ|process\.env|ENV)\b(?![[{]|\.(?!items|values|copy|to_|each))|dotenv_values/;
const CONNECTS =
  /\b(?:requests\.(?:get|post|put|patch|delete)|httpx\.[a-zA-Z]|urlopen|urlretrieve|http\.client|socket\.\w+\(|smtplib|ftplib|(?:paramiko|boto3)\.[a-zA-Z]|create_connection|fetch\(|axios|https?\.(?:get|request)|Net::|LWP|Socket|fsockopen)|["'](?:node:)?(?:https?|net|dgram)["']\)|\bfrom (?:requests|httpx|paramiko|boto3) import|\bimport (?:requests|httpx|paramiko|boto3) as|\b(?:get|post|put|open|read_\w+|file_get_contents)\(["']https?:/;
const REMOVES =
  /\b(?:rmtree|rmSync|rmdirSync|rm_rf|rm_r|(?:fs|promises)\.rm|os\.remove(?:dirs)?|unlink(?:Sync)?)\b/;
const MOVES = /\b(?:shutil\.move|os\.rename|renameSync)\($/;
const LITERAL = /(["'`])([^"'`\s]{1,300})\1/g;
const LOOKS_LIKE_PATH =
  /^(?:~\/|\.\.\/|\/(?:etc|home|root|Users|usr|var|opt|proc|sys|dev|boot|mnt|srv)(?:\/|$)|\.(?:env|ssh|aws|git|claude|codex|cursor|gemini)\b)/;

const PYTHON_TEXT = /#.*|(\b[rR]?[fFtT][rR]?)?("""|'''|"|')((?:\\[^]|(?!\2)[^\\])*)(?:\2|\\?$)/g;

/** Without comments and passages of text, such as the source that a script puts into a file. An f-string holds code. */
function withoutPassages(python: string): string {
  const code = python.replace(PYTHON_TEXT, (whole, format?: string, _quote?: string, text?: string) => {
    if (text === undefined) return "";
    return format === undefined && /[\s("']/.test(text) ? '""' : whole;
  });
  // These run text as code.
  return /(?<!\.)\b(?:exec|eval)\b|\b(?:builtins|timeit|cProfile|pdb)\b/.test(code) ? python : code;
}

function readCode(call: Call, source: string): void {
  const code = /py(?:thon|py)[\d.]*$/.test(call.name) ? withoutPassages(source) : source;
  if (!isKnown(source) || STARTS_OR_HIDES.test(code)) call.is("unclear");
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
    if (access === "remove" && !MOVES.test(code.slice(Math.max(0, index - 24), index))) removals--;
    if ((access !== "use" || LOOKS_LIKE_PATH.test(text)) && !text.includes("\\"))
      call.touches(access, [text.replace(/^~(?=\/|$)/, () => call.line.home)]);
  }
  // A temporary file is removed by a name that is made as the code runs.
  if (removals > 0 && !/\b(?:tempfile|mkdtemp\w*)\b/.test(code)) call.is("unclear");
}

function accessAround(before: string, after: string): Access {
  const called = /([\w.]+)\($/.exec(before)?.[1] ?? "";
  if (REMOVES.test(called) || MOVES.test(before)) return /^\s*[,)]/.test(after) ? "remove" : "use";
  if (/(?:write|append)File/.test(called) || (called === "open" && /^,\s*["'][wax]/.test(after)))
    return "write";
  if (called.endsWith("Path") && /^\)\.(?:read|write)_/.test(after))
    return after.startsWith(").read") ? "read" : "write";
  return /^open$|readFile|File\.read|shutil\.copy|copyFile/.test(called) ? "read" : "use";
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
    "x|exec=unclear e|eval|p|print= r|require|import|loader=use env-file=use input-type= version|v|h|help test ...",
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
