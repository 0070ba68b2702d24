# What a call names, whichever host sent it. The hook supplies context.cwd, context.roots and context.home.
failshut: 1

vars:
  everyday: data.profile == "everyday" || "everyday-agent" in caller.roles

  # With these, a call from nowhere is asked about, and is not left undecided.
  cwd: 'has(context.cwd) ? context.cwd : ""'
  home: 'has(context.home) ? context.home : ""'
  projects: 'has(context.roots) ? context.roots : []'
  homes: '[vars.home].filter(home, home != "")'

  allowed: data.allowed.filter(entry, !has(entry.project) || vars.projects.exists(root, pathWithin(root, entry.project)))
  roots: vars.projects + data.otherRoots + vars.allowed.map(entry, has(entry.folder), entry.folder)

  # The files and folders that the call is aimed at. A patch names its files in headers, which may be indented.
  paths: >-
    action == "apply_patch"
    ? args.command.split("*** ")
        .filter(part, part.matches("^(Add File|Update File|Delete File|Move to):"))
        .map(part, part.split("\n", 2)[0].split(":", 2)[1].trim())
    : ["file_path", "notebook_path", "path", "dir_path", "cwd", "working_directory"]
        .filter(key, key in args && args[key] != "")
        .map(key, args[key])

  # A call that names no path works in its folder.
  targets: 'size(vars.paths) > 0 ? vars.paths : ["."]'
  wholePaths: 'vars.targets.map(path, path.startsWith("/") ? path : vars.cwd + "/" + path)'
  names: vars.wholePaths.join("/").lowerAscii().split("/")
  pathsNameSecret: >-
    vars.names.exists(name, name.matches(data.secretName) &&
      !(vars.everyday ? name.matches(data.exampleName) : name.matches(data.harmlessName))) ||
    vars.wholePaths.exists(path, path in vars.guarded || vars.everyday && path.matches(data.secretPath))

  # Where a project or a home folder lies in the temporary folder, as in CI, the home folder is not scratch space.
  scratch: 'vars.everyday ? data.temporaryFolders : []'

  # Some hosts decode `%2e` or drop a leading `@`.
  pathsAreInside: >-
    vars.targets.all(path,
      !path.matches("^@|%[0-9A-Fa-f]{2}") && (vars.roots.exists(root, pathWithin(path, root, context.cwd)) ||
      vars.scratch.exists(folder, pathWithin(path, folder, context.cwd)) &&
      !vars.homes.exists(home, pathWithin(path, home, context.cwd))))

  # Claude Code keeps its plans in the home folder.
  isPlanFile: size(vars.paths) == 1 && vars.paths[0].matches(r'^(/[^/.][^/]*)+/\.claude/plans/[\w-]+\.md$')
  isPlainPath: size(vars.paths) == 1 && !vars.paths[0].matches(r'\.\.|%')
  isHostFile: >-
    vars.isPlanFile || vars.isPlainPath &&
    (vars.paths[0].matches(data.hostFile) || vars.everyday && vars.paths[0].matches(data.libraryPath))
  isNotesFile: vars.isPlanFile || vars.everyday && vars.isPlainPath && vars.paths[0].matches(data.notesFile)

  # Unknown for a line with a variable, a substitution, or any other here-document or redirection to a file.
  plainLine: shellWithoutText(args.command)
  commands: shellCommands(vars.plainLine)

  # What the line may do, as a list of {command, kind, path}. It is empty for a line that is too long to read.
  startFolder: 'size(vars.paths) > 0 ? vars.wholePaths[0] : vars.cwd'
  effects: 'size(args.command) > 100000 ? [] : shellEffects(args.command, vars.startFolder, vars.home)'

  # What the call writes or removes. Under `everyday`, Claude Code's worktrees are folders like any other.
  changed: >-
    (action in ["Bash", "Monitor", "run_shell_command", "Shell"]
      ? vars.effects.map(effect, effect.kind in ["write", "remove"], effect.path) : vars.wholePaths)
    .map(path, vars.everyday && !path.contains("..") ? path.replace("/.claude/worktrees/", "/worktrees/") : path)

  # Only names below the root count, so that a project kept under .claude/worktrees stays usable.
  # Where the project is the home folder itself, so do the home folder's dot-files.
  changesWhatRunsLater: >-
    vars.changed.exists(path,
      path.replace(vars.roots[0] + "/", "/", 1).lowerAscii().split("/").exists(name, name.matches(data.sensitiveName)) ||
      vars.home in vars.projects && path.startsWith(vars.home + "/."))

  # Text that may be a path or a glob: the words of each command, or the file patterns of a search.
  wordLists: >-
    "command" in args ? vars.commands :
    action == "read_many_files" ? [args["include"]] :
    [stringsIn((action in ["Glob", "glob"] ? ["pattern"] : ["glob", "include", "include_pattern"]).map(key, key in args, args[key]))]

  # Any `..` counts as leaving, since a `cd` earlier in the line may have moved its start.
  # So does an absolute path inside an option or braces, as in --file=/etc/hosts or -f/etc/hosts.
  wordsAreInside: >-
    vars.wordLists.all(words, words.all(word,
      !word.matches(r'(^|[/={,]|^-\w+)\.\.($|[/,}])|([={,]|^-\w+)/|^~') &&
      (!word.startsWith("/") || (vars.roots + vars.scratch).exists(root, pathWithin(word, root)))))

  # The separators find the name in HEAD:.env and --env-file=.env. A glob over dot-files could match a secret.
  wordsNameSecret: >-
    vars.wordLists.exists(words, words.join("/").lowerAscii().replace(":", "/").replace("=", "/").split("/").exists(name,
      name.matches(r'^\..*[*?\[{]') || name.matches(data.secretName) && !name.matches(data.harmlessName)))
