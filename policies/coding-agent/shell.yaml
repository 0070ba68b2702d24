# The shell under `strict`: a short list of commands, written plainly.
failshut: 1

vars:
  # A bare `cd` goes home, and `sed` is routine only where it prints a range of lines.
  commandsAreRoutine: >-
    vars.commands.all(argv,
      argv[0] == "cd" ? size(argv) == 2 && !argv[1].startsWith("-") :
      argv[0] == "sed" ? size(argv) > 2 && argv[1] == "-n" && argv[2].matches(r'^\d+(,(\d+|\$))?p$') &&
        size(argv.filter(word, word.startsWith("-"))) == 1 :
      !argv[0].contains(" ") &&
      (data.routineCommands + data.projectCommands + vars.allowedCommands).exists(start, (argv.join(" ") + " ").startsWith(start + " ")) &&
      !(argv[0] in data.riskyOptions && argv.exists(word, word.matches(data.riskyOptions[argv[0]]))))

  startsInside: vars.pathsAreInside && !vars.pathsNameSecret && vars.roots.exists(root, pathWithin(context.cwd, root))
  leavesSandbox: has(args.dangerouslyDisableSandbox) && args.dangerouslyDisableSandbox || has(args.additional_permissions)
  permissions: 'has(args.additional_permissions) ? args.additional_permissions : {}'
  allowedCommands: vars.allowed.map(entry, has(entry.command), entry.command)

rules:
  - id: run-commands
    effect: allow
    actions: &shells [Bash, Monitor, run_shell_command, Shell]

  # No list of dangerous commands is ever complete, so this one lists what may run and asks about the rest.
  - id: unusual-commands
    effect: require_approval
    description: The command is not a routine one inside the project
    actions: *shells
    when: >-
      !vars.everyday && (
        !vars.commandsAreRoutine || !vars.wordsAreInside || vars.wordsNameSecret || !vars.startsInside ||
        vars.leavesSandbox || vars.plainLine != args.command && vars.changesWhatRunsLater)
    onUnknown: match
    message: This is not a routine command inside the project, so use plain, listed commands or ask the user.
    # A model words its `description` anew each time it tries.
    approval:
      scope: [args.command, vars.paths, vars.leavesSandbox, vars.permissions]
