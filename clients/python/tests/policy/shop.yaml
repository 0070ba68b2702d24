failshut: 1
checks:
  secrets: { kind: secrets }
  injected: { kind: injection }
actions:
  refund:
    args:
      required: [amount]
      properties:
        amount: { type: number }
        note: { type: string }
  search:
    consequence: none
    args: { properties: { query: { type: string } } }
  book:
    args: { type: object, additionalProperties: true }
  agent.say:
    consequence: none
    args: { type: object, additionalProperties: true }
rules:
  - { id: everything, effect: allow, actions: ["*"] }
  - { id: large-refunds, effect: require_approval, actions: [refund], when: args.amount > 100 }
  - { id: internal-ceiling, effect: deny, actions: [refund], when: args.amount > 10000 }
  - { id: strip-args, effect: redact, actions: [refund, book, agent.say], redact: [secrets] }
  - { id: strip-results, effect: redact, phase: result, actions: [search], redact: [secrets] }
  - { id: internal-orders, effect: deny, phase: result, actions: [search], when: checks.injected.found }
