import { startService } from "../support/service.js";

export const policy = `
failshut: 1
actions:
  refund:
    description: Send money back to a customer
    runFields: [amount, currency]
    args:
      type: object
      properties: {amount: {type: number}, currency: {type: string}, reason: {type: string}}
  email.send:
    description: Send an email to one recipient
    args: {type: object}
  file.edit:
    description: Replace a text in a file
    args: {type: object}
  git.push:
    description: Push commits to a repository
    consequence: reversible
    args: {type: object}
rules:
  - {id: agents-may-ask, effect: allow, actions: ["*"]}
  - id: large-refunds
    effect: require_approval
    description: Refunds over 100 need a look from finance
    actions: [refund]
    when: args.amount > 100
    approval: {roles: [finance]}
  - id: very-large-refunds
    effect: require_approval
    description: Refunds over 5000 need two people
    actions: [refund]
    when: args.amount > 5000
    approval: {roles: [finance], quorum: 2}
  - {id: refunds-frozen, effect: deny, actions: [refund], when: emergency("freeze-refunds")}
  - {id: outside-email, effect: require_approval, description: Email needs a reviewer, actions: [email.send]}
  - {id: edits, effect: require_approval, actions: [file.edit]}
  - {id: pushes, effect: require_approval, actions: [git.push], approval: {scope: [args.repo], uses: 20, grantFor: 15m}}
emergencies:
  freeze-refunds: {description: Stop every refund, roles: [finance], actions: [refund], maxDuration: 2h}
`;

export const credentials = {
  "support-service": ["caller"],
  "reviewer-1": ["reviewer"],
  "finance-1": ["reviewer", "finance"],
  "finance-lead": ["reviewer", "finance", "admin"],
};

export const startShop = (options = {}) => startService({ policy, credentials, ...options });

export function request(action: string, args: Record<string, any>, rest = {}) {
  return { subject: { id: "support-bot" }, action, args, ...rest };
}

export const refund = (amount: number, rest = {}) => request("refund", { amount }, rest);

/** The id of the proposal that the request opens. */
export const propose = async (service, asked: object): Promise<string> =>
  (await service.decide(asked)).approval.id;

export const approvalOf = async (service, id: string) =>
  (await service.get(`/approvals/${id}`, { as: "reviewer-1" })).json;

export async function publish(service, text: string, comment: string): Promise<string> {
  const files = [{ path: "policy.yaml", text }];
  return (await service.post("/policies", { files, comment }, { as: "finance-lead" })).json.version;
}

export async function leaveInDoubt(service, asked: object) {
  const requestId = crypto.randomUUID();
  const { run } = await service.decide({ ...asked, requestId });
  await service.post("/runs/report", { requestId, status: "outcome_unknown" }, { as: "support-service" });
  return run.id;
}
