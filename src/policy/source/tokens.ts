import { CST, Lexer, Parser } from "yaml";
import { quoted } from "../../protocol/printable.js";
import { MAX_FILE_DOCUMENTS, MAX_FILE_TOKENS, MAX_NESTING } from "../bounds.js";
import type { SourceFile, Span } from "./site.js";

export interface Fault extends Span {
  readonly message: string;
  readonly help?: string | undefined;
}

export interface Syntax {
  /** Undefined when the file is past a limit. */
  readonly tokens: CST.Token[] | undefined;
  /** What YAML permits, but a policy does not. */
  readonly faults: Fault[];
}

interface Lexeme {
  readonly type: CST.TokenType | null;
  readonly source: string;
}

type Objection = Omit<Fault, keyof Span> | undefined;

export const QUOTE_THE_VALUE = "put the whole value in single quotes, or below a line that ends in `>-`";

/** A file's concrete syntax tree. JSON takes the same road, as a subset of YAML. */
export function readTokens(file: SourceFile): Syntax {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  const faults: Fault[] = [];
  const objectTo = { yaml: yamlObjection, json: jsonObjections(), text: textObjection }[file.dialect];
  let previous = "";
  let count = 0;
  let documents = 0;
  for (const source of new Lexer().lex(file.text)) {
    const start = parser.offset;
    const end = start + source.length;
    if (source !== CST.SCALAR) {
      const objection = objectTo({
        type: previous === CST.SCALAR ? "scalar" : CST.tokenType(source),
        source,
      });
      if (objection !== undefined) faults.push({ start, end, ...objection });
    }
    previous = source;
    for (const token of parser.next(source)) {
      tokens.push(token);
      if (token.type === "document") documents++;
    }
    if (parser.stack.length > MAX_NESTING + 2) {
      return { tokens: undefined, faults: [{ start, end, message: TOO_DEEP }] };
    }
    if (++count > MAX_FILE_TOKENS || documents > MAX_FILE_DOCUMENTS) {
      const limit = count > MAX_FILE_TOKENS ? `${MAX_FILE_TOKENS} tokens` : `${MAX_FILE_DOCUMENTS} documents`;
      const message = `the file has more than ${limit}`;
      return { tokens: undefined, faults: [{ start, end, message, help: "split it into several files" }] };
    }
  }
  tokens.push(...parser.end());
  return { tokens, faults };
}

export const TOO_DEEP = `values are nested more than ${MAX_NESTING} levels deep`;

/** What YAML would silently drop, or take for something other than text. */
function textObjection({ type, source }: Lexeme): Objection {
  if (type === "alias" && source === "*") {
    return { message: "YAML reads a bare `*` as an alias", help: 'write `"*"`' };
  }
  if (type !== "tag") return undefined;
  return { message: `YAML reads ${quoted(source)} as a tag and drops it`, help: QUOTE_THE_VALUE };
}

function yamlObjection({ type, source }: Lexeme): Objection {
  if (type === "anchor" && !/^&[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:/-]*$/u.test(source)) {
    return { message: `YAML reads ${quoted(source)} as an anchor and drops it`, help: QUOTE_THE_VALUE };
  }
  // Both come along when a policy is copied from a web page or a chat.
  if (type === "scalar" && /^(?:[\w.]+:|-)?[\u00a0\u2000-\u200a\u202f\u3000]/.test(source)) {
    return { message: "this has a no-break or wide space, which YAML reads as text", help: "retype it" };
  }
  if (type === "scalar" && source.startsWith("```")) {
    return { message: "this is a Markdown code fence", help: "remove the line" };
  }
  if (type === "directive-line" && !/^%YAML\s+1\.2$/.test(source)) {
    return {
      message: `the directive ${quoted(source)} is not supported`,
      help: "policies are plain YAML 1.2",
    };
  }
  return textObjection({ type, source });
}

const JSON_LITERAL = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$/;
const JSON_PUNCTUATION = new Set(["{", "}", "[", "]", ":", ","]);

function jsonObjections(): (lexeme: Lexeme) => Objection {
  let previous = "";
  return ({ type, source }) => {
    if (type === "space" || type === "newline" || type === "doc-mode" || type === "flow-error-end") {
      return undefined;
    }
    const trailingComma = previous === "," && (source === "}" || source === "]");
    previous = source;
    if (trailingComma) return { message: `JSON allows no comma before ${quoted(source)}` };
    if (type === "double-quoted-scalar" || JSON_PUNCTUATION.has(source) || JSON_LITERAL.test(source)) {
      return undefined;
    }
    return {
      message: `${quoted(source)} is not JSON`,
      help: "JSON has no comments, and its keys and text take double quotes; a `.yaml` file is more lenient",
    };
  };
}
