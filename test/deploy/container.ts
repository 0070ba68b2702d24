import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/command.js";
import { scratchFolder } from "../support/scratch.js";
import { spawnService } from "../support/service.js";

type Texts = Record<string, string>;

export const IMAGE_VARIABLES: Texts = Object.fromEntries(
  [...readFileSync(join(ROOT, "Dockerfile"), "utf8").matchAll(/(FAILSHUT_\w+)=(\S+)/g)].map((match) =>
    match.slice(1),
  ),
);

/** Turns a path in a container into the local path that is mounted there. */
export const throughMounts = (mounts: Texts) => (value: string) => {
  const target = Object.keys(mounts).find((path) => value.startsWith(path));
  return target ? mounts[target] + value.slice(target.length) : value;
};

/** The service as a container would start it, but on loopback, with its mounts' paths turned into local ones. */
export function startAsContainer(variables: Texts, mounts: Texts, flags: string[] = []) {
  const local = throughMounts({ ...mounts, "/app": ROOT });
  const entries = Object.entries({ ...IMAGE_VARIABLES, ...variables, FAILSHUT_HOST: "127.0.0.1" });
  return spawnService(
    flags.map(local),
    Object.fromEntries(entries.map(([name, value]) => [name, local(value)])),
  );
}

/** The service as the kubelet would start it, given each Secret's and ConfigMap's data by its name. */
export function startAsPod(pod: any, secrets: Record<string, Texts>, configMaps: Record<string, Texts>) {
  const [container] = pod.containers;
  const variables = container.env.map(({ name, value, valueFrom }: any) => [
    name,
    value ?? secrets[valueFrom.secretKeyRef.name]![valueFrom.secretKeyRef.key],
  ]);
  const mounts = container.volumeMounts.map(({ name, mountPath }: any) => {
    const { configMap, secret } = pod.volumes.find((volume: any) => volume.name === name);
    return [mountPath, projected(configMap ? configMaps[configMap.name]! : secrets[secret.secretName]!)];
  });
  return startAsContainer(Object.fromEntries(variables), Object.fromEntries(mounts));
}

/** A folder laid out as the kubelet mounts a ConfigMap or a Secret. */
function projected(files: Texts) {
  const folder = scratchFolder();
  symlinkSync(scratchFolder(files), join(folder, "..data"));
  for (const name of Object.keys(files)) symlinkSync(join("..data", name), join(folder, name));
  return folder;
}
