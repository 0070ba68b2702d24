import { Type } from "@sinclair/typebox";
import { Name, Named } from "../policy/format.js";
import { formatDiagnostic, isError, readDocuments } from "../policy/index.js";
import { followFile, type Follower, readSettingsFile } from "../protocol/follow-file.js";

/** The roles of each group, by its whole name. */
export type RoleMap = ReadonlyMap<string, readonly string[]>;

const MOST_PROBLEMS_SHOWN = 20;

const RoleMapFile = Named(Type.Union([Name, Type.Array(Name)], { title: "a role or a list of roles" }));

/** Gives the latest good map each time that it is called. Rejects if the file is broken at the start. */
export async function followRoleMap(
  path: string,
  following: Pick<Follower, "onReload" | "signal">,
): Promise<() => RoleMap> {
  const read = (): Promise<string> => readSettingsFile("role map", path);
  const text = await read();
  let map = parseRoleMap(text, path);
  void followFile(text, {
    ...following,
    read,
    apply: async (changed) => void (map = parseRoleMap(changed, path)),
  });
  return () => map;
}

function parseRoleMap(text: string, path: string): RoleMap {
  const { documents, report } = readDocuments({ path, text }, RoleMapFile);
  const [document, another] = documents;
  another?.site.error("the file has several YAML documents", "put every group in one");
  const errors = report.diagnostics().filter(isError).slice(0, MOST_PROBLEMS_SHOWN);
  if (errors.length > 0) throw new Error(errors.map(formatDiagnostic).join("\n"));
  if (document === undefined) throw new Error(`${path} is empty. To give no one a role, write \`{}\`.`);
  return new Map(Object.entries(document.value).map(([group, roles]) => [group, [roles].flat()]));
}
