# The tools of the four hosts, under their own names. Any other tool, every MCP tool included, is denied
# until it is declared here and a rule allows it. The hook then asks again, about `UnknownTool`.
failshut: 1

actions:
  # Shell
  Bash: &shell # Claude Code, Codex
    description: Run a shell command
    args:
      type: object
      required: [command]
      properties:
        command: &text { type: string }
        description: *text
        dir_path: *text
        cwd: *text
        working_directory: *text
        dangerouslyDisableSandbox: { type: boolean }
        additional_permissions: { type: object }
      # Hosts add switches and limits with each release. New text could be a path that no rule reads.
      additionalProperties: &switch { type: [number, boolean, "null"] }
  Monitor: *shell # Claude Code
  run_shell_command: *shell # Gemini CLI
  Shell: *shell # Cursor

  # Reading
  Read: &read # Claude Code, Cursor
    description: Read a file
    consequence: reversible
    args:
      type: object
      required: [file_path]
      properties: { file_path: *text, pages: *text }
      additionalProperties: *switch
  read_file: *read # Gemini CLI
  view_image: # Codex
    description: Look at an image
    consequence: reversible
    args:
      type: object
      required: [path]
      properties: { path: *text, detail: *text }
  read_many_files: # Gemini CLI
    description: Read the files that match some patterns
    consequence: reversible
    args:
      type: object
      required: [include]
      properties:
        include: &texts { type: array, items: *text }
        exclude: *texts
        file_filtering_options: { type: object }
      additionalProperties: *switch

  # Searching
  Grep: &search # Claude Code, Cursor
    description: Search for files or in them
    consequence: reversible
    args:
      type: object
      properties:
        pattern: *text
        path: *text
        file_path: *text
        dir_path: *text
        glob: *text
        include: { type: [string, array] }
        include_pattern: *text
        exclude_pattern: *text
        type: *text
        output_mode: *text
        ignore: *texts
        file_filtering_options: { type: object }
      additionalProperties: *switch
  Glob: *search # Claude Code
  LS: *search # Claude Code
  glob: *search # Gemini CLI
  grep_search: *search # Gemini CLI
  list_directory: *search # Gemini CLI

  # Writing
  Write: &write # Claude Code, Cursor
    description: Write or edit a file
    args:
      type: object
      required: [file_path]
      properties: { file_path: *text, content: *text, old_string: *text, new_string: *text, instruction: *text }
      additionalProperties: *switch
  Edit: *write # Claude Code
  write_file: *write # Gemini CLI
  replace: *write # Gemini CLI
  MultiEdit: # Claude Code
    description: Edit a file in several places
    args:
      type: object
      required: [file_path]
      properties: { file_path: *text, edits: { type: array } }
  NotebookEdit: # Claude Code
    description: Edit a notebook
    args:
      type: object
      required: [notebook_path]
      properties: { notebook_path: *text, new_source: *text, cell_id: *text, cell_type: *text, edit_mode: *text }
  apply_patch: # Codex
    description: Add, change, move or delete files
    args:
      type: object
      required: [command]
      properties: { command: *text }
  Delete: # Cursor
    description: Delete a file
    args:
      type: object
      properties: { file_path: *text, path: *text }

  # The web
  WebFetch: # Claude Code, Cursor
    description: Fetch a web page
    args:
      type: object
      required: [url]
      properties: { url: *text, prompt: *text }
      additionalProperties: *switch
  web_fetch: # Gemini CLI
    description: Fetch the web pages that a prompt names
    args:
      type: object
      properties: { prompt: *text, url: *text }
      additionalProperties: *switch
  WebSearch: &webSearch # Claude Code, Cursor
    description: Search the web
    args: { type: object, additionalProperties: true }
  google_web_search: *webSearch # Gemini CLI

  # The agent's own plans, questions and subagents. A subagent's tool calls go through the hook too.
  Agent: # Claude Code
    description: Start a subagent on this machine
    consequence: reversible
    args:
      type: object
      properties:
        isolation: { enum: [worktree] }
      additionalProperties: true
  EnterWorktree: # Claude Code
    description: Move to a worktree of the project
    consequence: reversible
    args: { type: object, properties: { name: *text, path: *text } }
  ExitWorktree: # Claude Code
    description: Leave a worktree, and perhaps remove it
    args: { type: object, properties: { action: *text, discard_changes: { type: boolean } } }
  AskUserQuestion: &own
    description: Plan, ask or keep track of work
    consequence: reversible
    args: { type: object, additionalProperties: true }
  EnterPlanMode: *own
  ExitPlanMode: *own
  Skill: *own
  Task: *own
  TaskCreate: *own
  TaskGet: *own
  TaskList: *own
  TaskOutput: *own
  TaskStop: *own
  TaskUpdate: *own
  TodoWrite: *own
  ToolSearch: *own
  BashOutput: *own
  CronDelete: *own
  CronList: *own
  KillBash: *own
  KillShell: *own
  ListMcpResourcesTool: *own
  ReadNotifications: *own
  ReportFindings: *own
  ScheduleWakeup: *own
  SendMessage: *own
  StructuredOutput: *own
  ListAgents: *own
  # Codex, which tells the hook a namespace and a name as one word
  collaborationfollowup_task: *own
  collaborationinterrupt_agent: *own
  collaborationlist_agents: *own
  collaborationsend_message: *own
  collaborationspawn_agent: *own
  collaborationwait_agent: *own
  clockcurr_time: *own
  clocksleep: *own
  list_agent_models: *own
  request_user_input_async: *own
  send_message_to_user_async: *own
  send_user_message_async: *own
  tool_search: *own
  close_agent: *own
  followup_task: *own
  interrupt_agent: *own
  list_agents: *own
  resume_agent: *own
  send_input: *own
  send_message: *own
  spawn_agent: *own
  wait_agent: *own
  get_goal: *own
  create_goal: *own
  update_goal: *own
  list_mcp_resource_templates: *own
  request_user_input: *own
  update_plan: *own
  # Gemini CLI
  get_internal_docs: *own
  invoke_agent: *own
  list_mcp_resources: *own
  tracker_add_dependency: *own
  tracker_create_task: *own
  tracker_get_task: *own
  tracker_list_tasks: *own
  tracker_update_task: *own
  tracker_visualize: *own
  activate_skill: *own
  ask_user: *own
  complete_task: *own
  enter_plan_mode: *own
  exit_plan_mode: *own
  list_background_processes: *own
  read_background_output: *own
  update_topic: *own
  write_todos: *own

  UnknownTool:
    description: Use a tool that the policy does not know. The resource names it
    args: { type: object, additionalProperties: true }
