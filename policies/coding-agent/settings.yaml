# The coding-agent pack, for `failshut hook` under Claude Code, Codex, Gemini CLI and Cursor.
# Ordinary work inside the project goes through. Anything else, or anything unclear, waits for a reviewer.
# It judges the text of a call and is no sandbox: docs/hooks.md says what it cannot see.
# This file holds the lists to adapt.
failshut: 1

data:
  # `strict` lets a short list of plain commands through. `everyday` lets the agent work freely inside the project,
  # and run the code that it wrote. A credential with the role `everyday-agent` always gets `everyday`.
  profile: strict

  # Folders to treat as part of every project, such as /tmp/scratch.
  otherRoots: []

  # More paths that an agent may not change. The service's own are known, unless the agent sees them under another path.
  guardedPaths: []

  # Under `everyday`: the kinds of command that need no reviewer. Add `loopback` for curl to this machine.
  routineKinds: [plain, project]
  temporaryFolders: [/tmp, /private/tmp, /var/tmp, /var/folders, /private/var/folders]

  # Under `strict`: commands that need no reviewer, by their first words.
  routineCommands:
    [
      basename, cat, cut, diff, dirname, du, echo, find, grep, head, ls, mkdir, nl, pwd, rg, sort, stat, tail, touch,
      tr, "true", wc, which,
      git add, git blame, git branch --show-current, git commit, git diff, git log, git ls-files, git rev-parse,
      git show, git status,
    ]

  # These need none either, yet they run the project's code, which the agent can edit.
  # Empty the list unless the host's sandbox or permission prompt stands behind it.
  projectCommands:
    [
      npm test, npm run build, npm run lint, npm run test, npm run typecheck, pnpm test, yarn test,
      pytest, python -m pytest, python3 -m pytest, go build, go test, go vet,
      cargo build, cargo check, cargo clippy, cargo test, make test,
    ]

  # Options with which a routine command runs another program, writes a file, follows links or reads a list of paths.
  # Long options can be abbreviated.
  riskyOptions:
    du: ^--fi
    find: ^-(exec|ok|delete|fls|fprint|files0|follow|L)
    git: ^--(ou|ext|amend|am$|ame|pathspec-f)
    rg: ^(--(pre($|=)|hostname-bin|follow)|-[a-zA-Z]*L)
    sort: ^(--(o|co|fi)|-[a-zA-Z]*o)
    wc: ^--f

  # Each of these patterns is matched against every name in a path, in lower case.
  # No file tool may touch a secret.
  secretName: >-
    ^(\.env(\..*)?|\.envrc|\.ssh|\.aws|\.azure|\.gnupg|\.kube|\.netrc|\.npmrc|\.pypirc|\.git-credentials|\.failshut-token|id_(rsa|ecdsa|ed25519)|.*\.(pem|key|p12|pfx))$
  harmlessName: ^\.env\.(example|sample|template)$
  # Under `everyday`, this takes the place of `harmlessName`.
  exampleName: \.(example|sample|template|dist)$
  # What is written here is run later, by Git, CI, an editor or an agent.
  sensitiveName: ^\.(git|github|gitlab-ci\.yml|husky|vscode|mcp\.json|agents|claude|codex|cursor|gemini)$
  # The files that install the hook.
  agentFolders: [.claude, .codex, .cursor, .gemini]
  agentSettings: [settings.json, settings.local.json, hooks.json, config.toml]

  # These are matched against a whole path.
  secretPath: >-
    ^/(private/)?etc/(g?shadow|sudoers|master\.passwd)|^/proc/.*/environ$|/\.(pgpass|vault-token|password-store|claude\.json|\w+_history)(/|$)|/\.(docker/config\.json|config/(gh|gcloud|op)|codex/auth\.json|gemini/oauth_creds\.json|m2/settings\.xml)(/|$)|/Library/Keychains|\.tfstate$|/\.?(credentials|secrets|service-?account)(\.(json|ya?ml|toml))$|/\.\w[\w.]*/(git/)?credentials(\.tfrc\.json)?$|/((prod|production|staging|local|secrets?)\.env|\.env[-_](prod|production|staging|local|backup)|\.dev\.vars|\.secrets|\.htpasswd|kubeconfig|id_dsa|ssh_host_\w+_key|terraform\.tfvars|client_secret[^/]*\.json|[^/]+\.(jks|keystore)|\.gradle/gradle\.properties)$|^(/var)?/run/secrets(/|$)
  # failshut's configuration, this pack under its usual names, a trail's files, and tokens.
  guardedName: >-
    /(\.config|\.local/state)/failshut(/|$)|/policies/coding-agent(/|$)|/(polic(y|ies)|coding-agent|\.?failshut)/(actions|allowed|calls|everyday|files|guard|housekeeping|settings|shell|web)\.yaml$|\.(open|full|sealed)\.jsonl$|/\.failshut-token$
  # What the hosts keep for the agent: to read, and under `everyday` to write.
  hostFile: >-
    ^(/[^/.][^/]*)+/\.claude/(projects/[^/]+/([^/]+/tool-results|memory)|tasks|todos)(/|$)|^(/private)?/tmp/claude[^/]*/.*/tasks/[^/]+$
  notesFile: ^(/[^/.][^/]*)+/(\.claude/projects/[^/]+/memory|\.gemini/tmp/[^/]+(/[^/]+)?/plans)/[\w/-]+\.md$
  # Under `everyday`: libraries, skills and facts about the machine, which may be read wherever they are.
  libraryPath: >-
    /(node_modules|(site|dist)-packages|lib/python[\d.]+|\.cargo/registry|\.rustup/toolchains|go/pkg/mod|\.m2/repository|\.gradle/caches|\.(claude|codex|agents)/(skills|plugins))(/|$)|^/(usr(/local)?|opt/homebrew)/(include|share|go|lib|bin)(/|$)|^/(etc/os-release|proc/(cpuinfo|meminfo|version))$
  # Under `everyday`: the folders that may not be wiped, besides the project and the home folder.
  systemFolders: [/bin, /boot, /dev, /etc, /home, /lib, /media, /mnt, /opt, /root, /sbin, /srv, /tmp, /usr/bin, /usr/lib, /usr/local, /usr/share, /var/lib, /var/log, /Applications, /Library, /System, /Users, /Volumes]
  homeFolders: [Desktop, Documents, Downloads, Library, Pictures, .config, .local]
  # Under `everyday`: what may be removed wherever it is found in the project.
  leftoverName: >-
    /(__pycache__|node_modules|dist|build|target|coverage|\.DS_Store|\.\w+_cache|[^/]*(~|\.(py[co]|class|o|orig|rej|bak|tmp|swp|log|map|snap|egg-info|tsbuildinfo)))$

  # Sites that may be fetched over HTTPS without a reviewer. List none that lets its users read their visitors' URLs.
  documentationHosts: [developer.mozilla.org, nodejs.org, docs.python.org, pkg.go.dev, doc.rust-lang.org, docs.rs]
