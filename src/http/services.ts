import type { Engine } from "../engine/engine.js";
import type { Directory, Principal, SignIn } from "../identity/index.js";
import type { Operations } from "../operations/index.js";
import type { KeySet } from "../protocol/service.js";
import type { Admission, Share } from "./admission.js";

/** All that the routes translate to, for one team. */
export interface Services extends Operations {
  readonly team: string;
  readonly teams: { get(name: string): Services | undefined; readonly names: () => string[] };
  /** A principal with the roles that it holds in this team. Undefined if it holds none. */
  readonly memberOf: (principal: Principal) => Principal | undefined;
  readonly directory: Directory;
  readonly signIn: SignIn | undefined;
  readonly signer: { readonly keySet: KeySet } | undefined;
  readonly admission: Admission;
  readonly share: Share;
  readonly engine: Engine;
  readonly metrics: { readonly contentType: string; metrics(): Promise<string> };
  readonly health: Health;
  /** Where others reach the service, if the operator has said. */
  readonly publicUrl: string | undefined;
  /** Hears of the service's own faults. */
  readonly onFault: (error: unknown) => void;
}

export interface Health {
  /** The service is shutting down, and lets go of each connection after its next reply. */
  isDraining(): boolean;
  report(): Record<"trail" | "store" | "policy", boolean>;
}
