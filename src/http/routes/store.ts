import {
  ResumedStore,
  SessionRecovery,
  StoreHold,
  StoreResumption,
  StoreState,
} from "../../protocol/store.js";
import { operation, type Route } from "../route.js";

export const STORE_ROUTES: Route[] = [
  operation(
    {
      name: "getStore",
      summary: "Show the store's stamp, its hold, and the sessions that a restart has made unknown",
      method: "GET",
      path: "/store",
      access: ["admin"],
      reply: StoreState,
    },
    ({ restarts }) => restarts.state(),
  ),
  operation(
    {
      name: "holdStore",
      summary: "Stop changes to grants and sessions, so that they can outlast a planned restart or failover",
      method: "POST",
      path: "/store/hold",
      access: ["admin"],
      body: StoreHold,
      reply: StoreState,
    },
    ({ restarts }, { principal, body }) => restarts.hold(principal, body),
  ),
  operation(
    {
      name: "resumeStore",
      summary: "End the hold",
      method: "POST",
      path: "/store/resume",
      access: ["admin"],
      body: StoreResumption,
      reply: ResumedStore,
    },
    ({ restarts }, { principal, body }) => restarts.resume(principal, body),
  ),
  operation(
    {
      name: "recoverSessions",
      summary: "Vouch that the sessions of an earlier stamp have lost nothing. Grants stay void",
      method: "POST",
      path: "/store/recover",
      access: ["admin"],
      body: SessionRecovery,
      reply: StoreState,
    },
    ({ restarts }, { principal, body }) => restarts.recover(principal, body),
  ),
];
