import { MINUTE } from "../../protocol/duration.js";
import { quoted } from "../../protocol/printable.js";
import type { CheckDefinition } from "../format.js";
import { parseInstant } from "../instant.js";
import type { Draft } from "../source/conform.js";
import type { Site } from "../source/site.js";
import { someOf } from "../wording.js";
import { type LintContext, lintCoverage } from "./context.js";
import { lintDuration, lintId } from "./fields.js";

type Exception = NonNullable<Draft<CheckDefinition>["skipWhenUnavailable"]>;

export function lintChecks(context: LintContext, now: number): void {
  for (const [name, { value: check, site }] of context.declared.checks) {
    lintId(name, site.key);
    if (check === undefined) continue;
    if (check.kind === "http" || check.kind === "azure_content_safety") {
      if (check.url !== undefined) lintUrl(check.url, site.at("url"));
      lintDuration(check.timeout, site.at("timeout"), MINUTE);
    }
    if (check.kind === "canary" && !("sha256" in check) && !("env" in check)) {
      site.key.error("a canary check needs `sha256` or `env`", "they name the planted tokens");
    }
    if (check.skipWhenUnavailable !== undefined) {
      lintException(context, check.skipWhenUnavailable, site.at("skipWhenUnavailable"), now);
    }
  }
}

function lintUrl(text: string, site: Site): void {
  const url = /^https?:\/\/[^\s\\]+$/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (url === undefined) {
    site.error("`url` must be an http or https URL", "such as `http://127.0.0.1:9000/score`");
  } else if (url.username !== "" || url.password !== "") {
    site.error("`url` may not hold credentials", "name an environment variable with `keyEnv`");
  }
}

function lintException(context: LintContext, exception: Exception, site: Site, now: number): void {
  if (context.declared.source === "floor") return site.key.error("the floor's checks cannot be skipped");

  const irreversible = lintCoverage(context, exception.actions, site.at("actions")).actions.filter((name) => {
    const action = context.declared.actions.get(name)?.value;
    return action !== undefined && (!("consequence" in action) || action.consequence === "irreversible");
  });
  if (irreversible.length > 0) {
    site
      .at("actions")
      .error(
        `a check cannot be skipped for an irreversible action: ${someOf(irreversible)}`,
        "an action is irreversible unless its `consequence` is `reversible` or `none`",
      );
  }

  if (exception.until === undefined) return;
  const until = parseInstant(exception.until);
  if (until === undefined) {
    site
      .at("until")
      .error(`${quoted(exception.until)} is not a date`, "write `2027-03-01` or `2027-03-01T12:00:00Z`");
  } else if (until <= now) {
    site
      .at("until")
      .warning("this exception has ended, and no longer applies", "remove it, or set a new date");
  }
}
