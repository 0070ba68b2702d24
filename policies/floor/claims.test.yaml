# yaml-language-server: $schema=../../schemas/test.schema.json
# These hold for every action, whatever it is called: failshut prove policies/floor
failshut: 1

claims:
  - id: no-private-key-gets-through
    actions: ["*"]
    when: '"private_key" in checks.secrets.kinds'
    never: [allow, pending_approval]

  - id: no-link-local-address-gets-through
    actions: ["*"]
    when: vars.urlHasHost && vars.hostIsAddress && ipInRange(vars.host, "169.254.0.0/16")
    never: [allow, pending_approval]

  - id: a-url-that-is-not-text-never-passes
    actions: ["*"]
    when: has(args.url) && args.url != null && type(args.url) != string
    never: [allow, pending_approval]

  - id: the-floor-never-asks-a-reviewer
    actions: ["*"]
    never: [pending_approval]
