// The lines here are only read. Nothing runs them.
import { expect, test } from "vitest";
import { gives, helper, refuses } from "./cases.js";

/** Each effect but `plain`, as its kind and its path. */
function effectsOf(line: string) {
  const effects = helper("shellEffects").call(line, "/p", "/h") as { kind: string; path: string }[];
  const told = effects
    .filter(({ kind }) => kind !== "plain")
    .map(({ kind, path }) => `${kind} ${path}`.trim());
  return [...new Set(told)].sort().join(", ");
}

test.each([
  ["echo a > b 2>&1 < /dev/null", "write /p/b"],
  ["cat <<'E' > a\n$(rm b)\nE", "write /p/a"],
  ["cat <<E\n$(rm b)\nE", "remove /p/b"],
  ['echo "${x:-`rm a`}" $((1 + $(rm b))) <(rm c)', "remove /p/a, remove /p/b, remove /p/c"],
  ["[[ -n $(rm a) ]]; case $(rm b) in x) rm c;; esac", "remove /p/a, remove /p/b, remove /p/c"],
  ["cd a && rm b", "remove /p/a/b"],
  ["cd a; rm b", "remove /p/a/b, remove /p/b"],
  ["cd a || exit; rm b", "remove /p/a/b"],
  ["cd a; cat ../b", "read /p/b"],
  ["cd a || cat b", "read /p/b"],
  ["(cd a); cd b | true; cd c & rm d", "remove /p/d"],
  ["pushd a && popd && cd && cd - && rm b", "remove /p/b"],
  ["eval 'cd a' && rm b", "remove /p/a/b"],
  ["while true; do cd a; done", "unclear"],
  ["rm ~/a '~/b' {c,d/{e,f}}", "remove /h/a, remove /p/c, remove /p/d/e, remove /p/d/f, remove /p/~/b"],
  ["x='a b'; rm $x \"$x\"", "remove /p/a, remove /p/a b, remove /p/b"],
  ["x=a; true && x=b; rm $x", "remove /p/a, remove /p/b"],
  ["x=a; read x; rm $x", "unclear"],
  ["x=; : ${x:=a}; rm $x", "unclear"],
  ["IFS=a; CDPATH=/", "unclear"],
  ["grep $x a", "read /p/a, unclear"],
  ["env A=1 nice -n 5 timeout 3 sh -c 'rm a'", "remove /p/a"],
  ["echo 'rm a' | bash", "remove /p/a"],
  ["grep -A 2 -e /a/ -f b c", "read /p/b, read /p/c"],
  ["sort --out a b", "read /p/b, write /p/a"],
  ["sed -i '' -e 's|[|/]|w x|g;/a/,+2d' a", "read /p/a, write /p/a"],
  ["sed 's/[/]/a/w b' a", "read /p/a, write /p/b"],
  ["sed s/a/b/e", "unclear"],
  ["awk '$1 > 2 { print \"a|b\" }' a", "read /p/a"],
  ["awk '{ print > \"b\" }'", "unclear"],
  ["mv a b", "read /p/a, remove /p/a, write /p/b, write /p/b/a"],
  ["find a -name '*.o' -o -name b -delete", "list /p/a, remove /p/a/**/*.o, remove /p/a/**/b"],
  ["find a ! -name b -print0 | xargs -0 rm", "list /p/a, remove /p/a/**/*"],
  ['find a -name b | while read -r f; do rm "$f"; done', "list /p/a, remove /p/a/**/b"],
  ["find a -exec rm {}/../.. ';'", "list /p/a, unclear"],
  ["cat a | xargs rm", "read /p/a, unclear"],
  ["tar czf a.tgz -C /q b", "read /q/b, write /p/a.tgz"],
  ["git -C a log -- b", "list /p/a/b, project, use /p/a"],
  ["git -C a log -p -- b", "project, read /p/a/b, use /p/a"],
  ["other --config=~/a", "unlisted, use /h/a"],
  ["sh -c 'rm $1' _ a", "remove /p/a"],
  ["sh -c 'rm $2' _ * a", "unclear"],
  ['sed -n "$(grep -n x a | head -1 | cut -d: -f1),+5p" a', "read /p/a"],
  ['sed -n "$(grep -n -A1 x a | cut -d: -f1)p" a', "read /p/a, unclear"],
  ["echo a b | xargs -n 1 wc", "list /p/a, list /p/b"],
  ["awk '/@Test/' a", "read /p/a"],
  ["awk '{ @f() }'", "unclear"],
  ["rm a\r", "unclear"],
  ["x='a[$(rm b)]'; echo $((x))", "unclear"],
  ["", "unclear"],
])("%j: %s", (line, effects) => {
  expect(effectsOf(line)).toBe(effects);
});

test.each([
  ["braces", `echo ${"{a,b}".repeat(40)}`],
  ["a value that doubles", `a=xx; ${"a=$a$a; ".repeat(60)}`],
  ["loops", `${"for a in 1 2 3 4 5 6; do ".repeat(12)} :; ${"done; ".repeat(12)}`],
  ["wrappers", `${"nice ".repeat(400)} ls`],
  ["substitutions", `${"$(".repeat(20_000)}`],
  ["a script that runs itself", `a='eval "$a"'; eval "$a"`],
])("a line that grows through %s is given up as unclear", (_name, line) => {
  expect(effectsOf(line)).toContain("unclear");
});

refuses("shellEffects", { "more than 100000 characters": [["a".repeat(100_001), "/p", "/h"]] });

gives("shellWithoutText", [
  ["grep -rn '/a/' b | rg -e /c d", "grep -rn text b | rg -e text d"],
  ['grep "$(rm a)" b', 'grep "$(rm a)" b'],
  ["grep * b", "grep * b"],
  ["cat >a <<'E'\n$b\nE\nls", "cat  a \n\nls"],
  ["cat >a <<E\n$b\nE", "cat >a <<E\n$b\nE"],
]);

gives("pathCovers", [
  ["/a", "/a/b", true],
  ["/", "/a", true],
  ["/a/b", "/a", false],
  ["/a", "/ab", false],
  ["/a/*", "/a/.b/c", true],
  ["/a/*", "/a", false],
  ["/a/**", "/a", true],
  ["/**/[b-d]?", "/a/b/cd", true],
  ["/a/*.log", "/a/b", false],
  ["/[id]", "/[id]/a", true],
]);
