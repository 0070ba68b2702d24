import { EmergencyEnd, EmergencyList, EmergencyStart, EmergencyState } from "../../protocol/emergency.js";
import { operation, type Route } from "../route.js";

// Each emergency names its own roles, so these routes ask only for a credential.
export const EMERGENCY_ROUTES: Route[] = [
  operation(
    {
      name: "listEmergencies",
      summary: "List the declared emergencies that one may start. An admin sees them all",
      method: "GET",
      path: "/emergencies",
      access: "credential",
      reply: EmergencyList,
    },
    ({ emergencies }, { principal }) => emergencies.list(principal),
  ),
  operation(
    {
      name: "startEmergency",
      summary: "Start an emergency, with one of its roles. A second start shortens no earlier one",
      method: "POST",
      path: "/emergencies/:name/start",
      access: "credential",
      body: EmergencyStart,
      reply: EmergencyState,
    },
    ({ emergencies }, { id, principal, body }) => emergencies.start(id, principal, body),
  ),
  operation(
    {
      name: "endEmergency",
      summary: "End an emergency early, with one of its roles or as an admin",
      method: "POST",
      path: "/emergencies/:name/end",
      access: "credential",
      body: EmergencyEnd,
      reply: EmergencyState,
    },
    ({ emergencies }, { id, principal, body }) => emergencies.end(id, principal, body),
  ),
];
