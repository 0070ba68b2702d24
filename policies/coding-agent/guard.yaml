# Under either profile, an agent may not change what governs it.
failshut: 1

vars:
  # The hook names its own files, and the token that it was given.
  guarded: 'service.paths + data.guardedPaths + (has(context.guarded) ? context.guarded : [])'
  hookFiles: >-
    vars.home == "" ? [] :
    [".claude/settings.json", ".codex/hooks.json", ".cursor/hooks.json", ".gemini/settings.json"].map(file, vars.home + "/" + file)

rules:
  - id: no-agent-settings
    effect: deny
    actions: &changing
      [Bash, Monitor, run_shell_command, Shell, Write, Edit, MultiEdit, NotebookEdit, write_file, replace, apply_patch, Delete]
    when: >-
      vars.changed.map(path, path.lowerAscii().split("/")).exists(names,
        names.exists(name, name in data.agentFolders) && names.exists(name, name in data.agentSettings))
    message: &governs An agent may not change the settings that govern it. Ask the user to make this change.

  # A path that `pathWithin` cannot read is asked about by other rules.
  - id: no-failshut-files
    effect: deny
    actions: *changing
    when: >-
      vars.changed.exists(path, path.lowerAscii().matches(data.guardedName) ||
        !path.matches(r'^[^/]|[\\\x00-\x1f]|\s$') && vars.guarded.exists(guarded, pathWithin(path, guarded)))
    message: An agent may not change failshut's policy, trail or tokens. Ask the user to make this change.

  - id: the-guard-stays
    effect: deny
    actions: [Bash, Monitor, run_shell_command, Shell]
    when: >-
      vars.effects.exists(effect, effect.kind == "failshut" ||
        effect.kind == "remove" && data.agentFolders.exists(folder, effect.path.endsWith("/" + folder)) ||
        (effect.kind == "remove" || effect.kind == "write" && effect.path.contains("*")) &&
        (vars.guarded + vars.hookFiles).exists(guarded, pathCovers(effect.path, guarded)))
    message: This would remove or change the guard itself, which only the user may do.

  # Every policy file has this line, wherever it lies. The two folders are those that `failshut serve` takes by default.
  - id: writing-a-policy
    effect: require_approval
    description: This may be the policy or the trail of a running service
    actions: *changing
    when: >-
      vars.changed.exists(path, vars.projects.exists(root,
        path.replace(root, "", 1).matches(r'^/(policies|audit)(/\*+|/[^/]+\.jsonl)?$'))) ||
      vars.changed.exists(path, path.matches(r'\.(ya?ml|json)$')) &&
      stringsIn(args).exists(text, text.matches(r'failshut"?\s*:\s*1\b'))
    onUnknown: match
    message: This may be the policy or the trail of a running failshut service, so ask the user to approve the change.
