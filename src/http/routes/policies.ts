import { Type } from "@sinclair/typebox";
import { Closed, Name } from "../../protocol/schema.js";
import {
  Activation,
  Publication,
  Release,
  Unshadowing,
  Version,
  VersionDetail,
  VersionDiff,
  VersionList,
} from "../../protocol/version.js";
import { operation, type Route } from "../route.js";

const reading = { method: "GET", access: ["admin"] } as const;
const changing = { method: "POST", access: ["admin"] } as const;

export const POLICY_ROUTES: Route[] = [
  operation(
    {
      ...reading,
      name: "listVersions",
      summary: "List the published versions, and what each replica enforces",
      path: "/policies",
      reply: VersionList,
    },
    ({ versions }) => versions.list(),
  ),
  operation(
    {
      ...changing,
      name: "publishVersion",
      summary: "Compile a bundle and store it, without activating it",
      path: "/policies",
      body: Publication,
      reply: Version,
    },
    ({ versions }, { principal, body }) => versions.publish(principal, body),
  ),
  operation(
    {
      ...reading,
      name: "getVersion",
      summary:
        "Show a version with its files. Its hash, a decision's `policyVersion`, a prefix of either, `active` or `shadow` names it",
      path: "/policies/:version",
      reply: VersionDetail,
    },
    ({ versions }, { id }) => versions.show(id),
  ),
  operation(
    {
      ...reading,
      name: "diffVersions",
      summary: "Tell in words how a version differs from another",
      path: "/policies/:version/diff",
      query: Closed({ from: Type.Optional({ ...Name, default: "active" }) }),
      reply: VersionDiff,
    },
    ({ versions }, { id, query: { from = "active" } }) => versions.diff(from, id),
  ),
  operation(
    {
      ...changing,
      name: "activateVersion",
      summary: "Make a version the active one, and tell which replicas have taken it",
      path: "/policies/:version/activate",
      body: Activation,
      reply: Release,
    },
    ({ versions }, { principal, id, body }) => versions.activate(principal, id, body),
  ),
  operation(
    {
      ...changing,
      name: "shadowVersion",
      summary: "Compare a version with the active one on real requests",
      path: "/policies/:version/shadow",
      reply: Release,
    },
    ({ versions }, { principal, id }) => versions.shadow(principal, id),
  ),
  operation(
    {
      ...changing,
      name: "deleteVersion",
      summary: "Delete a version that is not in use",
      path: "/policies/:version/delete",
      reply: Version,
    },
    ({ versions }, { principal, id }) => versions.delete(principal, id),
  ),
  operation(
    {
      ...changing,
      name: "rollBack",
      summary: "Go back to the version that was active before",
      path: "/policies/rollback",
      body: Activation,
      reply: Release,
    },
    ({ versions }, { principal, body }) => versions.rollBack(principal, body),
  ),
  operation(
    {
      ...changing,
      name: "stopShadowing",
      summary: "Stop comparing a shadow version",
      path: "/policies/unshadow",
      body: Unshadowing,
      reply: Release,
    },
    ({ versions }, { principal, body }) => versions.unshadow(principal, body),
  ),
];
