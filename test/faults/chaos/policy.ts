/** What the callers and the policy promise, and so what the checker holds the run to. */
export const TERMS = { timeoutMs: 1000, usesPerGrant: 3, budgetPerAccount: 20, notesPerSession: 3 };

export const KILL_SWITCH = "halt";
/** One waits for a remote check and writes nothing, one is charged to a limit, and one uses a grant. */
export const STOPPABLE = ["send", "spend", "deploy"];

export const EDITIONS = 40;
/** The one edition that has no kill switch. */
export const SWITCHLESS = 0;

export const barredIn = (edition: number) => (edition % 2 ? ["wipe", "export"] : ["wipe"]);

export function policyOf(edition: number, checkUrl: string) {
  const emergencies = `emergencies: {${KILL_SWITCH}: {roles: [on-call], actions: [${STOPPABLE.join()}], maxDuration: 1h}}`;
  const killSwitch = `- {id: halted, effect: deny, actions: [${STOPPABLE.join()}], when: emergency("${KILL_SWITCH}")}`;
  return `
failshut: 1
data: {edition: ${edition}, rows: [${Array.from({ length: 200 }, (_, row) => row).join()}]}
${edition === SWITCHLESS ? "" : emergencies}
checks:
  slow: {kind: http, url: "${checkUrl}", timeout: 900ms}
actions:
  search: {consequence: none, args: {type: object}}
  scan: {consequence: none, args: {required: [amount], properties: {target: {type: string}, amount: {type: number}}}}
  export: {consequence: none, args: {type: object}}
  send: {consequence: none, args: {type: object}}
  wipe: {args: {type: object}}
  pay: {args: {type: object}}
  spend: {args: {type: object}}
  note: {args: {type: object}}
  deploy: {consequence: reversible, args: {type: object}}
rules:
  - {id: open, effect: allow, actions: ["*"]}
  - {id: barred, effect: deny, actions: [${barredIn(edition).join()}]}
  - {id: costly, effect: deny, actions: [scan], when: 'data.rows.exists(a, data.rows.exists(b, a + b < -args.amount))'}
  - {id: flagged, effect: deny, actions: [send], when: checks.slow.found}
  - {id: few-notes, effect: deny, actions: [note], when: 'session.counts["note"] >= ${TERMS.notesPerSession}'}
  - {id: reviewed, effect: require_approval, actions: [deploy], approval: {uses: ${TERMS.usesPerGrant}, pendingFor: 20s}}
  ${edition === SWITCHLESS ? "" : killSwitch}
limits:
  - {id: budget, actions: [spend], per: resource.id, amount: args.amount, max: ${TERMS.budgetPerAccount}, window: 24h}
`;
}
