import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { until } from "./redis.js";
import { scratchFolder, writeFiles } from "./scratch.js";

/** Writes nginx's files around the contents of its `http` block, and gives its command. */
export function nginxCommand(folder: string, http: string): [string, ...string[]] {
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${folder}/${kind};`,
  );
  writeFiles(folder, {
    "nginx.conf": `daemon off; master_process off; pid ${folder}/pid; events {}
      http { access_log off; ${temporary.join(" ")}\n${http} }`,
  });
  return ["nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf"];
}

/** An nginx for one test, once it answers at `address`. */
export async function startNginx(address: string, http: string) {
  const [program, ...args] = nginxCommand(scratchFolder({}), http);
  const nginx = spawn(program, args, { stdio: "ignore" });
  const exited = once(nginx, "close");
  onTestFinished(async () => {
    nginx.kill("SIGKILL");
    await exited;
  });
  await until("nginx answers", () => fetch(`http://${address}`, { method: "HEAD" }).catch(() => false));
}
