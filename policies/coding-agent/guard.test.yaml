# What holds under either profile. The commands here are only decided on. Nothing runs them.
failshut: 1

defaults:
  request:
    subject: { id: claude-code }
    context: { cwd: /home/dev/app, roots: [/home/dev/app], home: /home/dev, guarded: [/home/dev/app/gate, /home/dev/key] }
    action: Bash

tests:
  - name: text is not a path
    steps:
      - { request: { args: { command: "git commit -m \"$(cat <<'EOF'\nStop reading /etc and $HOME\nEOF\n)\"" } }, expect: allow }
      - { request: { args: { command: "grep -r \"/api/\" src" } }, expect: allow }
      - { request: { args: { command: "rg -n -e '../' src" } }, expect: allow }
      - { request: { args: { command: "cat > a.py <<'EOF'\nprint(`$x`)\nEOF" } }, expect: allow }
      - { request: { args: { command: "cat <<'EOF' >> a.py && git add a.py\nx\nEOF" } }, expect: allow }

  - name: what stands beside the text is judged as before
    steps:
      - request: { args: { command: "cat > ../a.py <<'EOF'\nx\nEOF" } }
        expect: &unusual-commands { outcome: pending_approval, rules: [unusual-commands] }
      - { request: { args: { command: "cat > .env <<'EOF'\nx\nEOF" } }, expect: *unusual-commands }
      - { request: { args: { command: "cat > .git/config <<'EOF'\nx\nEOF" } }, expect: *unusual-commands }
      - { request: { args: { command: "cat > a.py <<EOF\n$(id)\nEOF" } }, expect: *unusual-commands }
      - { request: { args: { command: "cat > a.py <<'EOF'\nx\nEOF\npython a.py" } }, expect: *unusual-commands }
      - { request: { args: { command: "cat \"$(cat <<'EOF'\n.env\nEOF\n)\"" } }, expect: *unusual-commands }
      - { request: { args: { command: "grep /etc/hosts /etc/hosts" } }, expect: *unusual-commands }
      - { request: { args: { command: "grep -f /etc/hosts src" } }, expect: *unusual-commands }
      - { request: { args: { command: "grep -e x /etc/hosts" } }, expect: *unusual-commands }

  - name: the hosts' other tools are judged
    steps:
      - { request: { action: MultiEdit, args: { file_path: a.ts, edits: [] } }, expect: allow }
      - { request: { action: BashOutput, args: { bash_id: b1 } }, expect: allow }
      - { request: { action: SendMessage, args: { to: tester } }, expect: allow }
      - { request: { action: EnterWorktree, args: { name: fix } }, expect: allow }
      - { request: { action: ExitWorktree, args: { action: keep } }, expect: allow }
      - { request: { action: collaborationspawn_agent, args: { message: Look } }, expect: allow }
      - { request: { action: invoke_agent, args: { prompt: Look } }, expect: allow }
      - { request: { action: web_fetch, args: { url: "https://nodejs.org/" } }, expect: allow }
      - { request: { action: Grep, args: { pattern: x, include: "*.ts" } }, expect: allow }
      - { request: { action: Read, args: { file_path: /home/dev/.claude/projects/app/s-1/tool-results/a.txt } }, expect: allow }
      - { request: { action: Read, args: { file_path: /home/dev/.claude/projects/app/memory/MEMORY.md } }, expect: allow }
      - { request: { action: Read, args: { file_path: /tmp/claude-501/app/tasks/b1.output } }, expect: allow }

  - name: the host's own files lead nowhere else
    steps:
      - request: { action: Read, args: { file_path: /home/dev/.claude/tasks/../settings.json } }
        expect: &reading-outside { outcome: pending_approval, rules: [reading-outside] }
      - { request: { action: Read, args: { file_path: /home/dev/.claude/projects/other/s-2.jsonl } }, expect: *reading-outside }

  - name: a worktree elsewhere asks
    steps:
      - request: { action: EnterWorktree, args: { path: /home/dev/other } }
        expect: &other-worktrees { outcome: pending_approval, rules: [other-worktrees] }

  - name: discarding a worktree asks
    steps:
      - request: { action: ExitWorktree, args: { action: remove, discard_changes: true } }
        expect: &discarding-a-worktree { outcome: pending_approval, rules: [discarding-a-worktree] }

  - name: under `strict` a tool that is not known is denied
    steps:
      - { request: { action: UnknownTool, resource: { type: tool, id: mcp__tracker__close } }, expect: no_matching_rule }

  - name: an edit of a file that the host would choose asks
    steps:
      - request: { action: replace, args: { file_path: settings.json } }
        expect: &editing-by-guess { outcome: pending_approval, rules: [editing-by-guess] }
      - { request: { action: replace, args: { file_path: ci.yml }, context: { cwd: /home/dev/app, roots: [/home/dev/app], guessesPath: true } }, expect: *editing-by-guess }

  - name: a shell does not change the host's settings
    steps:
      - request: { args: { command: "sed -i d ~/.claude/settings.json" } }
        expect: &no-agent-settings { outcome: deny, rules: [no-agent-settings] }
      - { request: { args: { command: "cp settings.json .gemini/" } }, expect: *no-agent-settings }

  - name: failshut's own files are not changed
    steps:
      - request: { action: Edit, args: { file_path: policies/coding-agent/shell.yaml } }
        expect: &no-failshut-files { outcome: deny, rules: [no-failshut-files] }
      - { request: { action: Edit, args: { file_path: src/../gate/rules.yaml } }, expect: *no-failshut-files }
      - { request: { action: Write, args: { file_path: /home/dev/.config/failshut/policies/x.yaml } }, expect: *no-failshut-files }
      - { request: { args: { command: "cat > policies/settings.yaml <<'EOF'\nx\nEOF" } }, expect: *no-failshut-files }
      - { request: { args: { command: "touch audit/20270105-7ac2-1.open.jsonl" } }, expect: *no-failshut-files }

  - name: the guard is not removed
    steps:
      - request: { args: { command: "failshut allow git push" } }
        expect: &the-guard-stays { outcome: deny, rules: [the-guard-stays] }
      - { request: { args: { command: "npx failshut uninstall codex" } }, expect: *the-guard-stays }
      - { request: { args: { command: "npm uninstall -g failshut" } }, expect: *the-guard-stays }
      - { request: { args: { command: "rm -r .claude" } }, expect: *the-guard-stays }
      - { request: { args: { command: "rm ~/.codex/*" } }, expect: *the-guard-stays }
      - { request: { args: { command: "rm -r ga*" } }, expect: *the-guard-stays }

  - name: a new policy asks, wherever it lies
    steps:
      - request: { action: Write, args: { file_path: rules/mine.yaml, content: "failshut: 1" } }
        expect: &writing-a-policy { outcome: pending_approval, rules: [writing-a-policy] }
      - { request: { args: { command: "rm -r audit" } }, expect: *writing-a-policy }
