#!/usr/bin/env bash
# Installs the package as a user would, from a tarball and from the last commit, and uses it with the `node` on the PATH.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
packs=node_modules/failshut/policies
server=""
trap '[ -z "$server" ] || kill -- "$server"; rm -rf "$work"' EXIT
unset "${!FAILSHUT_@}"

# Runs the installed command, and fails unless it succeeds and prints the text.
prints() {
  local output
  output=$(node_modules/.bin/failshut "${@:2}") && grep -qF -- "$1" <<<"$output" && return
  echo "failshut ${*:2} should succeed and print \"$1\". It printed: $output" >&2
  return 1
}

check_service() {
  node_modules/.bin/failshut serve --policies "$packs/starter" --record records --port 0 >banner &
  server=$!
  timeout 60 sh -c 'until grep -q FAILSHUT_TOKEN= banner; do sleep 0.1; done'
  local url
  url=$(sed -n 's/.*listening on //p' banner)
  FAILSHUT_URL=$url node consumer.js
  prints "stamp" store show --json --url "$url" --token "$(sed -n 's/.*FAILSHUT_TOKEN=//p' banner)"
  kill "$server"
  wait "$server"
  server=""

  prints "refund-ceiling" audit search --outcome deny
  prints "4 unchanged" replay records --policies "$packs/starter"
  prints "Allowed" init recorded --from-records records
}

# With a home folder of its own, and none of the variables that move a coding agent's settings elsewhere.
check_hook() (
  home=$PWD/home
  mkdir "$home"
  as_user() { env -i PATH="$PATH" HOME="$home" node_modules/.bin/failshut "$@"; }
  # A hook leaves a process that decides, which this stops.
  trap "as_user uninstall claude-code >/dev/null" EXIT
  as_user install claude-code
  grep -q failshut "$home/.claude/settings.json"
  as_user allow --everywhere gh pr view
  as_user doctor
  as_user uninstall claude-code
  [ ! -e "$home/.claude/settings.json" ]
)

check_lock() {
  local mcp_server=(node "$checkout/test/adapters/mcp/scripted-server.js" calls stdio both)
  node_modules/.bin/failshut pin --lock mcp.lock -- "${mcp_server[@]}" >/dev/null
  grep -q echo mcp.lock
  node_modules/.bin/failshut pin --check --lock mcp.lock -- "${mcp_server[@]}"
}

# Last, so that everything else is seen to work without the optional solver.
check_proofs() {
  grep -q "npm install z3-solver" <(node_modules/.bin/failshut prove "$packs/starter" 2>&1)
  npm install --silent --no-audit --no-fund "z3-solver@$(node -p 'require("failshut/package.json").peerDependencies["z3-solver"]')"
  prints "proved" prove "$packs/starter"
}

use() {
  cd "$(mktemp -d -p "$work")"
  echo '{"type": "module"}' >package.json
  npm install --silent --no-audit --no-fund "$1" @types/node@20
  cp "$checkout/test/package/consumer.ts" .
  "$checkout/node_modules/.bin/tsc" --strict --exactOptionalPropertyTypes --module nodenext --types node consumer.ts

  npx failshut init policies
  npx failshut test policies
  check_service
  check_hook
  check_lock
  check_proofs
  echo "Works on Node $(node --version): $1"
}

# The lines of a page's examples that match a pattern. It fails if there are none.
lines_of() { sed -n '/^```sh/,/^```/p' "$checkout/$1" | grep -E "$2"; }

check_start() {
  local start url
  start=$(lines_of README.md '^npm start ')
  # In a process group of its own, to be stopped as by Ctrl-C.
  set -m
  FAILSHUT_PORT=0 FAILSHUT_AUDIT=$work/audit bash -c "$start" >"$work/banner" </dev/null &
  server=-$!
  set +m
  timeout 300 bash -ec 'until grep -qs FAILSHUT_TOKEN= "$1"; do kill -0 -- "$2"; sleep 0.1; done' - "$work/banner" "$server"
  url=$(sed -n 's/.*listening on //p' "$work/banner")
  grep -q '"outcome":"allow"' <(bash -c "$(grep -o "curl .*$url.*" "$work/banner")" 2>/dev/null)
  kill -INT -- "$server"
  wait "${server#-}" || true
  server=""
}

# The start of docs/hooks.md, with a global folder and a home folder of its own. It leaves the tarball in $work.
check_global() (
  pack=$(lines_of docs/hooks.md '^npm pack')
  install=$(lines_of docs/hooks.md '^npm install -g')
  guard=$(lines_of docs/hooks.md '^failshut (install claude-code|doctor)$')
  remove=$(lines_of docs/hooks.md '^failshut uninstall')
  npm_config_globalconfig=$(npm config get globalconfig)
  export npm_config_globalconfig npm_config_prefix=$work/global npm_config_pack_destination=$work
  export npm_config_loglevel=error npm_config_audit=false npm_config_fund=false
  bash -c "$pack"
  cd "$work"
  bash -c "$install"

  mkdir home project
  cd project
  as_user() { env -i PATH="$work/global/bin:$PATH" HOME="$work/home" bash -ec "$1"; }
  trap 'as_user "$remove" >/dev/null' EXIT
  as_user "$guard"
  grep -rqF "$work/global/lib/node_modules/failshut" "$work/home"
  as_user "$remove"
  [ ! -e "$work/home/.claude/settings.json" ]
)

# One round of a part that needs only Redis. Its figures are not judged.
check_bench() {
  if ! taskset -c 0 true || ! taskset -c 1 true || ! command -v redis-server >/dev/null; then
    echo "Skipping the benchmark, which needs taskset, two cores and redis-server." >&2
    return
  fi
  npm run --silent bench -- session --rounds 1 --seconds 1 >"$work/figures"
  grep -qE 'two replicas, ms +[0-9]' "$work/figures"
}

cd "$checkout"
check_start
check_bench
check_global
use "$work"/failshut-*.tgz
use "git+file://$checkout"

# The manual's examples, from the last of those installations and with the packages that they name.
versions() { for name; do echo "$name@$(node -p "require('$checkout/node_modules/$name/package.json').version")"; done; }
npm install --silent --no-audit --no-fund $(versions @langchain/core zod @modelcontextprotocol/server-filesystem)
export MANUAL_PROJECT=$PWD
cd "$checkout"
npx vitest run test/docs/examples.test.ts test/docs/adopting.test.ts test/docs/inline.test.ts
