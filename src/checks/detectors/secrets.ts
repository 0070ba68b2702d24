import { endOf } from "../search.js";
import { anyMatchOf, type Detector, oneOf, type Pattern } from "./detector.js";

interface KeyFormat {
  readonly kind: string;
  readonly shape: RegExp;
  /** Whether the prefix is rare enough to count in the middle of a word. */
  readonly anywhere?: true;
}

const KEY_FORMATS: readonly KeyFormat[] = [
  // Zero bytes are runs of A in base64, which would make many a binary file look like a key.
  { kind: "aws_access_key", shape: /AKIA[A-Z\d]{16}(?!AA)/, anywhere: true },
  { kind: "aws_access_key", shape: /(?:ASIA|ABIA|ACCA)[A-Z\d]{16}(?![A-Za-z\d+/])/ },
  { kind: "github_token", shape: /gh[pousr]_[A-Za-z\d]{30,255}|github_pat_\w{22,255}/, anywhere: true },
  { kind: "gitlab_token", shape: /gl(?:pat|dt|rt|ptt)-[\w-]{20,255}(?:\.\w{2}\.\w{9})?/, anywhere: true },
  { kind: "slack_token", shape: /(?:xox[abeprs]|xapp)-\d[A-Za-z\d-]{9,255}/, anywhere: true },
  { kind: "slack_webhook", shape: /hooks\.slack\.com\/(?:services|workflows|triggers)\/[\w/]{20,255}/ },
  { kind: "stripe_key", shape: /[sr]k_(?:live|test)_[A-Za-z\d]{16,255}|whsec_[A-Za-z\d+/]{24,255}={0,2}/ },
  { kind: "anthropic_key", shape: /sk-ant-[\w-]{20,512}/ },
  { kind: "openai_key", shape: /sk-(?:(?:proj|svcacct|admin)-[\w-]{20,512}|[A-Za-z\d]{20,255})/ },
  { kind: "openrouter_key", shape: /sk-or-v1-[a-f\d]{64}/ },
  { kind: "groq_key", shape: /gsk_[A-Za-z\d]{48,255}/ },
  { kind: "google_key", shape: /AIza[\w-]{35}(?![A-Za-z\d+/]{8})|GOCSPX-[\w-]{28}|ya29\.[\w-]{30,1000}/ },
  { kind: "huggingface_token", shape: /hf_[A-Za-z\d]{34,64}/ },
  { kind: "npm_token", shape: /npm_[A-Za-z\d]{36,64}/ },
  { kind: "pypi_token", shape: /pypi-AgE[\w-]{50,1000}/, anywhere: true },
  { kind: "docker_token", shape: /dckr_[po]at_[\w-]{27,64}/, anywhere: true },
  { kind: "sendgrid_key", shape: /SG\.[\w-]{22}\.[\w-]{43}/, anywhere: true },
  { kind: "twilio_key", shape: /SK[a-f\d]{32}\b/ },
  { kind: "shopify_token", shape: /shp(?:at|ca|pa|ss)_[A-Fa-f\d]{32}/, anywhere: true },
  { kind: "digitalocean_token", shape: /do[opr]_v1_[a-f\d]{64}/, anywhere: true },
  { kind: "vault_token", shape: /hv[sb]\.[\w-]{24,512}/ },
  { kind: "failshut_token", shape: /fsh_[\w-]{43}/ },
  { kind: "age_key", shape: /AGE-SECRET-KEY-1[A-Z\d]{58}/, anywhere: true },
];

// A megabyte of base64 has a fair chance of holding some short prefix.
const DEEP_IN_BASE64 = /^(?=.*[A-Z])(?=.*[a-z])(?=.*\d)[\w+/-]{100}$/;

/** AWS ends its sample keys so. They have their exact length, or a real key could stand before that ending. */
const AWS_SAMPLE = /^(?:A[A-Z\d]{12}EXAMPLE|(?=.{40}$).*EXAMPLE(?:KEY)?)$/;
/** A provider's prefix, and then only `x` or `0`. */
const BLANK_KEY = /^(?:AKIA|ASIA|AIza|SK|(?:[A-Za-z\d]{1,7}[_-]){1,3})(?:[xX]+|0+)$/;

const MAX_PLACEHOLDER_LENGTH = 200;

/** What a template or a manual has in place of a secret. */
const PLACEHOLDER = new RegExp(
  `^(?:${[
    /\$?\{.*\}|\$\(\w+\)|\$[A-Z_]+|%[A-Z_]+%|%s|%\(\w+\)s|%3C[A-Za-z_-]+%3E|\[(?:[A-Z_-]+|password|REDACTED:[a-z_]+)\]/,
    /\*+|x{3,}|X{3,}|\.{3,}|PASSWORD|TOKEN/,
    /(?:your|YOUR)[_-]?(?:[A-Za-z]+[_-])*(?:[Pp]assword|PASSWORD|[Tt]oken|TOKEN|key|KEY|secret|SECRET)(?:[_-](?:here|HERE))?/,
  ]
    .map(({ source }) => source)
    .join("|")})$`,
);

const providerKey = oneOf(KEY_FORMATS, { flags: "g" }, ({ kind, anywhere }, { start, end }, { text }) => {
  if (!anywhere && /[A-Za-z\d]/.test(text.charAt(start - 1))) return undefined;
  const key = text.slice(start, end);
  if (BLANK_KEY.test(key) || (kind === "aws_access_key" && AWS_SAMPLE.test(key))) return undefined;
  return DEEP_IN_BASE64.test(text.slice(Math.max(0, start - 100), start)) ? undefined : { start, end, kind };
});

/** Secrets with no shape of their own, known by the label before them. */
const LABELS = [
  {
    kind: "aws_secret_key",
    shape: /(?:aws_?secret(?:_?access)?|secret_?access)_?key["' ]{0,3}[:= ]["' ]{0,3}/,
    value: /[A-Za-z\d+/]{40,}/y,
  },
  { kind: "azure_key", shape: /(?:Account|SharedAccess)Key=/, value: /[A-Za-z\d+/]{40,}={0,2}/y },
  {
    kind: "authorization_header",
    shape: /authorization["' ]{0,3}[:=]["' ]{0,3}(?:bearer|basic|token) /,
    value: /(?![A-Z_]+\b|[a-z_-]+(?![\w-]))[\w.~+/-]{12,}={0,2}/y,
  },
  {
    kind: "url_credentials",
    shape: /[?&](?:api_?key|(?:access|refresh)_token|client_secret|password)=/,
    value: /(?![A-Z_]+\b)[\w.~%+/!*@-]{8,}/y,
  },
];

const labelledSecret: Pattern = {
  farReaching: true,
  ...oneOf(LABELS, { flags: "gi" }, ({ kind, value }, label, search) => {
    const end = search.consume(value, label.end);
    if (end <= label.end) return undefined;
    const secret = search.text.slice(label.end, end);
    if (kind === "aws_secret_key" && AWS_SAMPLE.test(secret)) return undefined;
    return secret.length <= MAX_PLACEHOLDER_LENGTH && (PLACEHOLDER.test(secret) || BLANK_KEY.test(secret))
      ? undefined
      : { start: label.end, end, kind };
  }),
};

const KEY_FOOTER = /-{4,5} ?END [A-Z\d ]{0,40}PRIVATE KEY(?: BLOCK)? ?-{4,5}/y;
const CUT_OFF_KEY = /(?:(?:(?!----)[^]){0,100}?[A-Za-z\d+/=]{20,})*(?:\r?\n[A-Za-z\d+/=]+$)?/my;

const privateKey: Pattern = {
  farReaching: true,
  anchor: /-{4,5} ?BEGIN [A-Z\d ]{0,40}PRIVATE KEY(?: BLOCK)? ?-{4,5}/g,
  read({ start, end: body }, search) {
    const dashes = search.text.indexOf("----", body);
    const footerEnd = dashes < 0 ? dashes : endOf(KEY_FOOTER, search.text, dashes);
    const end = footerEnd > dashes ? footerEnd : endOf(CUT_OFF_KEY, search.text, body);
    search.skipTo(body - 5);
    return { start, end, kind: "private_key" };
  },
};

const JWT_HEADER = /[\w-]*/y;
// A signed token has two more parts, and an encrypted one four, the first of which may be empty.
const JWT_REST = /\.[\w-]*(?:\.[\w-]{16,}){3}|\.e[\w-]{2,}\.[\w-]*/y;

const jwt: Pattern = {
  farReaching: true,
  anchor: /eyJ[\w-]{10}/g,
  read({ start }, search) {
    const header = search.consume(JWT_HEADER, start);
    const end = search.consume(JWT_REST, header);
    return end > header ? { start, end, kind: "jwt" } : undefined;
  },
};

/** Any other name with the password `password` may be a real account. */
const SAMPLE_ACCOUNT = /^:\/\/(?:my)?user(?:name)?:(?:my)?pass(?:word)?@$/i;

const urlCredentials: Pattern = {
  anchor: /:\/\/[^\s:/?#"<>[]{0,256}:([^\s/?#"<>]{1,512})@(?=[\w[])/g,
  read: ({ start, end, groups: [account, password = ""] }) =>
    PLACEHOLDER.test(password) || SAMPLE_ACCOUNT.test(account)
      ? undefined
      : { start: start + 3, end: end - 1, kind: "url_credentials" },
};

/** Finds providers' keys, private keys, JSON Web Tokens and credentials in URLs. */
export const secretsDetector: Detector = anyMatchOf([
  providerKey,
  labelledSecret,
  privateKey,
  jwt,
  urlCredentials,
]);
