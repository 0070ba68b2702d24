import { type PolicyFunction, refuseLonger } from "./policy-function.js";

/** What sets a link apart in prose, Markdown and HTML. */
const DELIMITERS = /[,;|()<>[\]{}"'`“”‘’]/;
/** A stretch of text without the punctuation around it. */
const CORE = /[\p{L}\p{N}](?:.*[\p{L}\p{M}\p{N}/=])?/u;

const SCHEME = /^[a-z][a-z\d+.-]*:\/\//i;
const HOST_LIKE = /:\/\/|[^.]\.\p{L}[\p{L}\p{M}]|\d\.\d{1,3}\.\d{1,3}\.\d/u;
const CREDENTIALS = /:\/\/[^/@]*@/;
const EMAIL_ADDRESS = /^[\w.+-]+@[\w.-]+$/;
/** None of these extensions is a top-level domain, as `zip` and `md` are. */
const FILE_NAME = /^[\w-]+\.(?:txt|csv|json|pdf|docx?|xlsx?|pptx?|html?|png|jpe?g|gif)$/i;

/**
 * `linksIn(text)`: whatever a mail or chat program might show as a web link, in order, with `http://` before
 * those that have no scheme. It errs towards finding too much, and leaves it to `urlHost` to refuse the unclear.
 */
export const linksIn: PolicyFunction = {
  arity: [1, 1],
  returns: { kind: "list", items: { kind: "string" } },
  stepsPerCharacter: 10,
  call: (text: string) =>
    text
      .split(/\s+/)
      // Before the split at delimiters, or the end of `a.example,b@c.example` would pass for an address.
      .filter((word) => HOST_LIKE.test(word) && !EMAIL_ADDRESS.test(coreOf(word)))
      // Credentials may hold delimiters, and the host after them need not look like one.
      .flatMap((word) => (CREDENTIALS.test(word) ? [word] : linksOfWord(word)))
      .map((link) => (SCHEME.test(link) ? link : `http://${link}`)),
};

function linksOfWord(word: string): string[] {
  return word
    .split(DELIMITERS)
    .filter((piece) => HOST_LIKE.test(piece))
    .map(coreOf)
    .filter((link) => link !== "" && !FILE_NAME.test(link));
}

function coreOf(text: string): string {
  return CORE.exec(text)?.[0] ?? "";
}

const MAX_PHRASE_LENGTH = 256;

const LETTERS = String.raw`\p{L}\p{M}\p{N}_`;
const BREAKS = String.raw`\s\p{Cc},;()<>\[\]{}"“”`;
/** Letters, with whatever punctuation joins them to more letters: `o'neil@mail.example` is one word. */
const WORD = new RegExp(`[${LETTERS}](?:[^${BREAKS}]*[${LETTERS}])?`, "gu");
const EDGE = "\0";

/**
 * `mentions(text, phrase)`: whether the phrase is in the text as whole words, and not as a part of a longer
 * name, address or number. ASCII case and the kind of white space do not count. A phrase has at most 256
 * characters, and one with no letter or digit is never mentioned.
 */
export const mentions: PolicyFunction = {
  arity: [2, 2],
  returns: { kind: "bool" },
  stepsPerCharacter: 10,
  call(text: string, phrase: string) {
    refuseLonger("phrase", phrase, MAX_PHRASE_LENGTH);
    return phrase.search(WORD) >= 0 && withEdges(text).includes(withEdges(phrase));
  },
};

/** With both ends of each word marked, a plain search can match only whole words. */
function withEdges(text: string): string {
  return (
    text
      // Only ASCII, because other letters can fold to it: the kelvin sign's lower case is `k`.
      .replace(/[A-Z]+/g, (capitals) => capitals.toLowerCase())
      .replace(/\s+/g, " ")
      .replace(WORD, `${EDGE}$&${EDGE}`)
  );
}
