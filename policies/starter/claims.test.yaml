# yaml-language-server: $schema=../../schemas/test.schema.json
# A test is about one request, and a claim is about all of them: failshut prove policies/starter
failshut: 1

claims:
  - id: large-refunds-need-a-reviewer
    actions: [refund]
    when: args.amount > 100
    never: [allow]

  - id: no-reviewer-lifts-the-ceiling
    actions: [refund]
    when: args.amount > 10000
    never: [allow, pending_approval]

  - id: only-support-acts
    actions: ["*"]
    when: '!has(subject.properties.roles) || !("support" in subject.properties.roles)'
    never: [allow, pending_approval]

  - id: outside-email-needs-a-reviewer
    actions: [email.send]
    when: emailDomain(args.to) != "acme.example"
    never: [allow]

  - id: small-refunds-bother-no-one
    actions: [refund]
    when: args.amount <= 100
    never: [pending_approval]
