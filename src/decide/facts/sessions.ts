import { phaseOf, type ValidRequest } from "../../rules/index.js";
import { readSession } from "../../state/sessions.js";
import { type FactSource, unread } from "./source.js";

/** A session's labels, counts and scores. At the commit, nothing may have been added to it since. */
export const sessions: FactSource = {
  layer: "facts",
  afterFloor: false,
  keptOnConflict: false,
  isNeeded: (request) =>
    request.sent.session !== undefined && (phaseOf(request).session !== undefined || addsToSession(request)),
  async read({ store, releases }, { request: { sent }, deadline }) {
    if (sent.session === undefined) return { facts: {} };
    try {
      // Until then the session may hold the label of an allow that was never sent.
      await releases.finishedIn(sent.session, deadline);
      const { facts, conditions } = await readSession(store, sent.session, deadline);
      return { facts: { session: facts }, conditions };
    } catch (error) {
      return unread(error, deadline);
    }
  },
};

function addsToSession(request: ValidRequest): boolean {
  const { action, result } = request;
  if (result === undefined && (action.labels.length > 0 || action.counted)) return true;
  return phaseOf(request).layers.some(({ checks }) => checks.some((check) => check.accumulate));
}
