failshut: 1

rules:
  - id: read-files
    effect: allow
    actions: &reading [Read, read_file, view_image]

  - id: search-files
    effect: allow
    actions: &searching [Grep, Glob, LS, glob, grep_search, list_directory, read_many_files]

  - id: write-files
    effect: allow
    actions: &writing [Write, Edit, MultiEdit, NotebookEdit, write_file, replace, apply_patch, Delete]

  - id: no-secret-files
    effect: deny
    actions:
      [
        Read, read_file, view_image, Grep, Glob, LS, glob, grep_search, list_directory, read_many_files,
        Write, Edit, MultiEdit, NotebookEdit, write_file, replace, apply_patch, Delete,
      ]
    when: vars.pathsNameSecret
    message: Files that hold secrets are off limits. Ask the user for what you need.

  # `onUnknown: match` sends a path that cannot be read with certainty, such as ~/notes, to a reviewer.
  - id: reading-outside
    effect: require_approval
    description: The file is outside the project
    actions: *reading
    when: "!vars.pathsAreInside && !vars.isHostFile"
    onUnknown: match
    message: &outside That is outside the project, so work inside it or ask the user.
    # One approval covers reading that file piece by piece.
    approval: { scope: vars.paths, uses: 20 }

  - id: searching-outside
    effect: require_approval
    description: The search reaches outside the project, or is aimed at secrets
    actions: *searching
    when: >-
      !vars.pathsAreInside && !vars.isHostFile || !vars.wordsAreInside ||
      vars.wordsNameSecret && !(vars.everyday && action in ["Glob", "glob"])
    onUnknown: match
    message: The search leaves the project or could match a secret, so narrow it or ask the user.

  - id: writing-outside
    effect: require_approval
    description: The file is outside the project
    actions: *writing
    when: size(vars.paths) == 0 || !vars.pathsAreInside && !vars.isNotesFile
    onUnknown: match
    message: *outside

  - id: writing-what-runs-later
    effect: require_approval
    description: Git, CI, an editor or an agent runs what this file says
    actions: *writing
    when: "!vars.isNotesFile && vars.changesWhatRunsLater"
    onUnknown: match
    message: Git, CI, an editor or an agent runs what this file says, so ask the user to approve the change.

  # Where no file has a relative path, Gemini CLI edits any one whose path ends that way. The hook says when.
  - id: editing-by-guess
    effect: require_approval
    description: The host would choose the file itself
    actions: [replace]
    when: >-
      has(context.guessesPath) ||
      !args.file_path.startsWith("/") && vars.names.exists(name, name in data.agentSettings)
    message: That relative path could name some other file, so give the whole path.
