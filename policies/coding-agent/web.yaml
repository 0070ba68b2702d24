failshut: 1

checks:
  outgoingSecrets: { kind: secrets }

vars:
  links: >-
    (has(args.url) ? [args.url] : []) + (has(args.prompt) && action == "web_fetch" ? linksIn(args.prompt) : [])
  sites: data.documentationHosts + vars.allowed.map(entry, has(entry.site), entry.site)

rules:
  - id: use-the-web
    effect: allow
    actions: &web [WebFetch, web_fetch, WebSearch, google_web_search]

  - id: no-secrets-to-the-web
    effect: deny
    actions: *web
    when: checks.outgoingSecrets.found
    message: This would send a key, a token or a password to the web.

  - id: other-sites
    effect: require_approval
    description: The site is not a listed source of documentation
    actions: [WebFetch, web_fetch]
    when: >-
      size(vars.links) == 0 ||
      !vars.links.all(link, link.startsWith("https://") && urlHost(link) in vars.sites)
    onUnknown: match
    message: That site is not a listed source of documentation, so search the web or ask the user.
