// What a word or a stream will hold is kept as text, with marks that no line may contain for what is not known.
import { posix } from "node:path";

/** Stands for any text. */
export const UNKNOWN = "\0";
/** Stands for the value of a variable that is named like a secret. */
export const SECRET = `\u0001${UNKNOWN}`;
/** Ends a word within an expansion. */
export const BREAK = "\u0002";
/** Stands for a number or a date. It is a glob, so a path may hold it. */
export const NUMBER = "[-0-9]*";

/** Stands for what `grep -n` prints of one file. */
export const NUMBERED_LINES = `${NUMBER}:${UNKNOWN}`;

const SECRET_NAME =
  /(?:^|_)(?:SECRET|TOKEN|PASSWORD|PASSWD|CREDENTIALS?|(?:API|ACCESS|PRIVATE|SECRET)_?KEY|DATABASE_URL)$|_(?:KEY|PASS)$/i;

export function isKnown(text: string): boolean {
  return !text.includes(UNKNOWN);
}

/** The value of a variable that the line has not set. */
export function inherited(name: string): string {
  return SECRET_NAME.test(name) ? SECRET : UNKNOWN;
}

/** Keeps a path within what `pathWithin` takes. */
const UNCLEAR_PATH = /[\p{Cc}\p{Cs}\u2028\u2029\\]|\s$/u;
const MAX_PATH_LENGTH = 4000;

/** The whole, normalised path, or `UNKNOWN`. */
export function resolved(folder: string, path: string): string {
  if (folder.length + path.length > MAX_PATH_LENGTH) return UNKNOWN;
  const whole = path.startsWith("/") ? path : `${folder}/${path}`;
  // There is no telling how deep `**` went.
  const climbs = whole.includes("**") && `${whole.slice(whole.indexOf("**"))}/`.includes("/../");
  if (!whole.startsWith("/") || climbs || UNCLEAR_PATH.test(whole)) return UNKNOWN;
  const normal = posix.resolve(whole);
  return UNCLEAR_PATH.test(normal) ? UNKNOWN : normal;
}

const LOOPBACK = /^(?:[a-z]+:\/\/)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::\d+)?(?:[/?]|$)/;

export function isLoopback(address: string): boolean {
  return LOOPBACK.test(address);
}

/** Whether the text holds a URL of another machine. */
export function namesRemote(text: string): boolean {
  const authorities = Array.from(text.matchAll(/:\/\/([^\s/'"`]+)/g), ([, authority = ""]) => authority);
  return authorities.some((authority) => !isLoopback(authority.slice(authority.lastIndexOf("@") + 1)));
}

export function wordsOf(text: string): string[] {
  return text.split(/[ \t\n]+/).filter(Boolean);
}

/** The words with `item` in place of each `mark`, as `xargs -I` and `find -exec` make them. */
export function filledIn(words: readonly string[], mark: string, item: string): string[] {
  return words.map((word) => {
    const pieces = word.split(mark);
    return (pieces.length - 1) * item.length > MAX_PATH_LENGTH ? UNKNOWN : pieces.join(item);
  });
}
