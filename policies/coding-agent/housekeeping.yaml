failshut: 1

rules:
  - id: plan-and-ask
    effect: allow
    actions:
      [
        Agent, EnterWorktree, ExitWorktree, AskUserQuestion, EnterPlanMode, ExitPlanMode, Skill, Task, TaskCreate,
        TaskGet, TaskList, TaskOutput, TaskStop, TaskUpdate, TodoWrite, ToolSearch, BashOutput, CronDelete,
        CronList, KillBash, KillShell, ListMcpResourcesTool, ReadNotifications, ReportFindings, ScheduleWakeup,
        SendMessage, StructuredOutput, ListAgents, collaborationfollowup_task, collaborationinterrupt_agent,
        collaborationlist_agents, collaborationsend_message, collaborationspawn_agent, collaborationwait_agent,
        clockcurr_time, clocksleep, list_agent_models, request_user_input_async, send_message_to_user_async,
        send_user_message_async, tool_search, close_agent, followup_task, interrupt_agent, list_agents,
        resume_agent, send_input, send_message, spawn_agent, wait_agent, get_goal, create_goal, update_goal,
        list_mcp_resource_templates, request_user_input, update_plan, get_internal_docs, invoke_agent,
        list_mcp_resources, tracker_add_dependency, tracker_create_task, tracker_get_task, tracker_list_tasks,
        tracker_update_task, tracker_visualize, activate_skill, ask_user, complete_task, enter_plan_mode,
        exit_plan_mode, list_background_processes, read_background_output, update_topic, write_todos,
      ]

  - id: other-worktrees
    effect: require_approval
    description: The worktree is outside the project
    actions: [EnterWorktree]
    when: has(args.path) && !vars.pathsAreInside
    onUnknown: match
    message: That worktree is outside the project, so make one by name or ask the user.

  - id: discarding-a-worktree
    effect: require_approval
    description: The worktree holds work that is not committed
    actions: [ExitWorktree]
    when: has(args.discard_changes) && args.discard_changes
    message: This discards uncommitted work, so commit it first or keep the worktree.

  - id: use-unknown-tools
    effect: allow
    actions: [UnknownTool]
    when: vars.everyday

  - id: unknown-tools
    effect: require_approval
    description: The policy does not know what this tool does
    actions: [UnknownTool]
    when: vars.everyday && !vars.allowed.exists(entry, has(entry.tool) && globMatch(resource.id, entry.tool))
    onUnknown: match
    message: The policy does not know this tool, so use a built-in one or ask the user.
