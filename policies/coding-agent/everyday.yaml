# The shell under `everyday`: a line is judged by what it does. docs/policies.md lists the kinds of effect.
failshut: 1

vars:
  done: 'vars.everyday ? vars.effects : []'
  removed: vars.done.map(effect, effect.kind == "remove", effect.path)

  # A glob such as `.env*` is taken for the secret that it starts with.
  onSecrets: >-
    vars.done.filter(effect, effect.kind in ["read", "write", "remove", "use"] && (
      effect.path.matches(data.secretPath) || effect.kind == "read" && effect.path in vars.guarded ||
      effect.path.lowerAscii().split("/").exists(name,
        name.replace("*", "").matches(data.secretName) && !name.matches(data.exampleName))))

  outside: >-
    vars.done.filter(effect, effect.path != "" &&
      !vars.roots.exists(root, pathWithin(effect.path, root)) &&
      (vars.homes.exists(home, pathWithin(effect.path, home)) || !vars.scratch.exists(folder, pathWithin(effect.path, folder))))

  # The user's own entries cover a command by its first words. Only the whole command covers the graver effects.
  asked: >-
    vars.done.filter(effect, !vars.allowedCommands.exists(start, effect.command == start ||
      effect.command.startsWith(start + " ") && !(effect.kind in ["write", "remove", "force", "unclear"])))
  kinds: vars.asked.map(effect, effect.path == "" && !(effect.kind in data.routineKinds), effect.kind)

  precious: >-
    vars.projects + vars.homes + data.systemFolders + data.homeFolders.map(name, vars.home != "", vars.home + "/" + name)

rules:
  - id: no-reading-secrets
    effect: deny
    actions: &shells [Bash, Monitor, run_shell_command, Shell]
    when: >-
      vars.done.exists(effect, effect.kind == "secrets") ||
      vars.onSecrets.exists(effect, effect.kind == "read" || effect in vars.outside)
    message: Secrets are off limits. Ask the user for what you need, or read an example file.

  - id: no-wiping
    effect: deny
    actions: *shells
    when: >-
      vars.removed.exists(path, vars.projects.exists(root, path.startsWith(root + "/.") &&
          (pathCovers(path, root + "/.git/objects") || path == root + "/.git/objects/*")) ||
        vars.precious.exists(folder, pathCovers(path, folder) || path == folder + "/*")) ||
      vars.done.exists(effect, effect.kind == "write" && effect.path.matches(r'^/($|dev/(sd|hd|vd|xvd|nvme|r?disk|mmcblk|mapper))'))
    message: >-
      This could wipe the project, a home or system folder, or a disk. Name what is to go, and put `&&` after a `cd`,
      which may fail.

  - id: leaving-the-project
    effect: require_approval
    description: The command reaches outside the project
    actions: *shells
    when: >-
      vars.outside.exists(effect, effect in vars.asked && !(effect.path.matches(data.notesFile) ||
        effect.kind in ["read", "list"] && (effect.path.matches(data.hostFile) || effect.path.matches(data.libraryPath))))
    onUnknown: match
    message: This reaches outside the project, so work inside it or in /tmp, or ask the user.
    # A model words its `description` anew each time it tries.
    approval: &thatCommand { scope: [args.command, vars.paths, vars.leavesSandbox, vars.permissions] }

  - id: near-secrets
    effect: require_approval
    description: The command changes or hands over a secret, or has a pattern that could match one
    actions: *shells
    when: >-
      vars.asked.exists(effect, effect in vars.onSecrets ||
        effect.kind != "list" && effect.path.matches(r'/\.([*?\[]|[aegknps]\w{0,3}[*?\[])'))
    onUnknown: match
    message: This touches a file that may hold secrets, so leave that file out or ask the user.
    approval: *thatCommand

  - id: changing-what-runs-later
    effect: require_approval
    description: Git, CI, an editor or an agent runs what this file says
    actions: *shells
    when: >-
      vars.asked.exists(effect, effect.kind in ["write", "remove"] && !effect.path.matches(data.notesFile)) &&
      vars.changesWhatRunsLater ||
      vars.asked.exists(effect, effect.kind == "use" && (effect.path.matches(data.guardedName) ||
        effect.path.matches(r'/\.(claude|codex|cursor|gemini)/[^/]+$|/\.git/(hooks|config)') && !effect.command.startsWith("git add ")))
    onUnknown: match
    message: Git, CI, an editor or an agent runs what this file says, so ask the user to approve the change.
    approval: *thatCommand

  - id: sweeping-removal
    effect: require_approval
    description: The command removes files from all over the project
    actions: *shells
    when: >-
      vars.asked.exists(effect, effect.kind == "remove" && !effect.path.matches(data.leftoverName) &&
        vars.projects.exists(root, effect.path.startsWith(root + "/") &&
          effect.path.replace(root, "", 1).matches(r'^/(\*\*|([*?.]|\[.*\])+$)')))
    onUnknown: match
    message: This removes files from all over the project, so name them or ask the user.
    approval: *thatCommand

  - id: using-the-network
    effect: require_approval
    description: The command uses the network
    actions: *shells
    when: '"network" in vars.kinds || "loopback" in vars.kinds'
    onUnknown: match
    message: This uses the network, so work with what is here or ask the user.
    approval: *thatCommand

  - id: installing
    effect: require_approval
    description: The command installs or removes packages
    actions: *shells
    when: '"install" in vars.kinds'
    onUnknown: match
    message: This installs or removes packages, so use those that are here or ask the user.
    approval: *thatCommand

  - id: publishing
    effect: require_approval
    description: The command may publish, deploy or reset something
    actions: *shells
    when: '"publish" in vars.kinds || "force" in vars.kinds'
    onUnknown: match
    message: This may publish, deploy or reset something that others rely on, so ask the user.
    approval: *thatCommand

  - id: discarding-work
    effect: require_approval
    description: The command discards work that may be saved nowhere else
    actions: *shells
    when: '"discard" in vars.kinds'
    onUnknown: match
    message: This discards work that may be saved nowhere else, so use `git stash` or ask the user.
    approval: *thatCommand

  - id: using-the-machine
    effect: require_approval
    description: The command acts on the machine, or leaves the sandbox
    actions: *shells
    when: '"system" in vars.kinds || vars.everyday && vars.leavesSandbox'
    onUnknown: match
    message: This acts on the machine and not only on the project, so ask the user.
    approval: *thatCommand

  - id: unclear-commands
    effect: require_approval
    description: The program is not a known one, or the line cannot be read with certainty
    actions: *shells
    when: >-
      vars.everyday && size(vars.effects) == 0 ||
      vars.kinds.exists(kind, !(kind in ["network", "loopback", "install", "publish", "force", "discard", "system"]))
    onUnknown: match
    message: What this does cannot be told from its text, so use common tools with plain paths, or ask the user.
    approval: *thatCommand
