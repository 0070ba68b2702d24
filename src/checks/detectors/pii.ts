import { countrySpecs, isValidIBAN } from "ibantools";
import { isPossiblePhoneNumber } from "libphonenumber-js/min";
import type { PiiCheck, PiiKind } from "../../policy/check-model.js";
import { RunAnchor } from "../search.js";
import { anyMatchOf, type Detector, type Pattern, wholeMatch } from "./detector.js";

// Latin, Greek and Cyrillic. Scripts that are written without spaces would pull in the whole sentence.
const LETTER = String.raw`A-Za-z\u00c0-\u024f\u0370-\u052f`;
const LOCAL_PART = new RegExp(String.raw`(?<=([${LETTER}\d_][${LETTER}\d_.+'-]{0,255}))`, "y");
const FILE_EXTENSION = /\.(?:png|jpe?g|gif|svg|webp|avif|css|js|json|service)$/i;
const ESCAPE = /%[\dA-F]{2}|\\(?:[nrt]|u[\dA-Fa-f]{4})/y;

const email: Pattern = {
  anchor: new RegExp(
    String.raw`@(?:[${LETTER}\d-]{1,63}\.){1,8}(?:xn--[a-z\d-]{2,59}|[${LETTER}]{2,24})`,
    "g",
  ),
  read({ start: at, end, groups }, { text }) {
    LOCAL_PART.lastIndex = at;
    const local = LOCAL_PART.exec(text)?.[1];
    if (local === undefined || FILE_EXTENSION.test(groups[0])) return undefined;
    // In `to%20ann@…` and `\nann@…` the address starts after the escape.
    const start = at - local.length;
    ESCAPE.lastIndex = Math.max(0, start - 1);
    const escaped = ESCAPE.test(text) && ESCAPE.lastIndex < at;
    return { start: escaped ? ESCAPE.lastIndex : start, end, kind: "email" };
  },
};

const ISSUED_NUMBERS = new RegExp(
  `^(?:${[
    /4\d{12}(?:\d{3}){0,2}/, // Visa
    /(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}/, // Mastercard
    /3[47]\d{13}/, // American Express
    /3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?/, // Diners Club
    /(?:35|6[0-9]|5[06-8])\d{14,17}|220[0-4]\d{12}/, // JCB, Discover, UnionPay, RuPay, Maestro, Mir
  ]
    .map(({ source }) => source)
    .join("|")})$`,
);

function isCardNumber(written: string): boolean {
  const digits = written.replace(/\D/g, "");
  if (!ISSUED_NUMBERS.test(digits)) return false;
  let luhnSum = 0;
  for (let index = 0; index < digits.length; index++) {
    const weighted = Number(digits[digits.length - 1 - index]) * (1 + (index % 2));
    luhnSum += weighted > 9 ? weighted - 9 : weighted;
  }
  return luhnSum % 10 === 0;
}

const card: Pattern = {
  anchor:
    /[2-6]\d{3}(?<!(?:[A-Za-z\d]|\d\.)\d{4})(?:\d{9,15}|([ .+\u2010-\u2015-]|\s{1,2})(?:\d{6}\1\d{4,5}|\d{4}\1\d{4}\1\d{1,4}(\1\d{3})?))(?![A-Za-z\d])/g,
  read({ start, end, groups: [written, , fifthGroup] }) {
    if (isCardNumber(written)) return { start, end, kind: "card" };
    // Three more digits are more often the security code than part of the number.
    if (fifthGroup === undefined || !isCardNumber(written.slice(0, -fifthGroup.length))) return undefined;
    return { start, end: end - fifthGroup.length, kind: "card" };
  },
};

const iban: Pattern = {
  anchor: /\b[A-Za-z]{2}\d\d(?:[ -]?[A-Za-z\d]){11,30}/g,
  read({ start, groups: [written] }, { text }) {
    const length = countrySpecs[written.slice(0, 2).toUpperCase()]?.chars;
    if (!length) return undefined;
    let compact = "";
    let end = start;
    for (const character of written) {
      if (compact.length === length) break;
      if (character !== " " && character !== "-") compact += character;
      end++;
    }
    const whole = compact.length === length && !/[A-Za-z\d]/.test(text.charAt(end));
    return whole && isValidIBAN(compact.toUpperCase()) ? { start, end, kind: "iban" } : undefined;
  },
};

function isIssuedSsn(written: string): boolean {
  return /^(?!000|666|9)\d{3}(?!00)\d\d(?!0000)/.test(written.replace(/\D/g, ""));
}

const NATIONAL_ID_PATTERNS = [
  wholeMatch(
    "national_id",
    /\d{3}([ \u2010-\u2015-])\d\d\1\d{4}(?<!(?:[A-Za-z\d]|\d-).{11})(?![A-Za-z\d]|-\d)/g,
    isIssuedSsn,
  ),
  // Nine bare digits are a Social Security number only where the text says so.
  wholeMatch(
    "national_id",
    new RunAnchor(/\d/, 9, /(?<=(?:\bssn|social security)[^\d[\]]{0,16})\d{9}(?!\d)/iy),
    isIssuedSsn,
  ),
  // A UK National Insurance number.
  wholeMatch(
    "national_id",
    /\b(?!BG|GB|KN|NK|NT|TN|ZZ)[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z] ?\d\d ?\d\d ?\d\d ?[A-D]\b/g,
  ),
];

const PHONE_DIGITS = { min: 8, max: 15 };
const DECIMAL = /^\+\d+\.\d+$/;

/** Keyed by the first three digits and the length, so it never has more than 7,200 entries. */
const possibleLengths = new Map<string, boolean>();

/** Whether the country has numbers of this length. Remembered, as the library takes some 20 µs to say. */
function hasPossibleLength(digits: string): boolean {
  if (digits.length < PHONE_DIGITS.min || digits.length > PHONE_DIGITS.max) return false;
  const sample = `+${digits.slice(0, 3).padEnd(digits.length, "5")}`;
  const possible = possibleLengths.get(sample) ?? isPossiblePhoneNumber(sample);
  possibleLengths.set(sample, possible);
  return possible;
}

const internationalPhone: Pattern = {
  anchor: /\+(?<![A-Za-z\d]\+)[1-9](?:[ .()\u2010-\u2015-]{0,3}\d){7,16}(?![A-Za-z\d])/g,
  read({ start, groups: [longest] }) {
    // Another number may follow, so groups of digits are dropped from the end until the length fits.
    for (let written = longest; written.length > PHONE_DIGITS.min; written = written.replace(/\D*\d+$/, "")) {
      const digits = written.replace(/\(0\)|\D/g, "");
      if (!DECIMAL.test(written) && hasPossibleLength(digits)) {
        return { start, end: start + written.length, kind: "phone" };
      }
    }
    return undefined;
  },
};

const northAmericanPhone = wholeMatch(
  "phone",
  /(?:\([2-9]\d\d\) ?\d{3}[ .-]|\b(?<!\d[.-]|\+)(?:1[ .-])?[2-9]\d\d(?:-\d{3}-|\.\d{3}\.| [2-9]\d\d[ -]))\d{4}(?![A-Za-z\d]|[.-]\d)/g,
);

// By shape alone, as the library takes 35 µs to look up an area code.
const britishPhone = wholeMatch(
  "phone",
  /\b0(?<!\d[ .-]0)(?=[1-35789])(?:\d\d \d{4} \d{4}|\d{3} \d{3} \d{4}|\d{4} \d{3} ?\d{3})\b/g,
);

const PATTERNS: Readonly<Record<PiiKind, readonly Pattern[]>> = {
  email: [email],
  phone: [internationalPhone, northAmericanPhone, britishPhone],
  card: [card],
  iban: [iban],
  national_id: NATIONAL_ID_PATTERNS,
};

/** Finds the kinds of personal data that the check lists. */
export function piiDetector({ kinds }: PiiCheck): Detector {
  return anyMatchOf(kinds.flatMap((kind) => PATTERNS[kind]));
}
