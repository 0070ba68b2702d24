import { sha256 } from "../protocol/digest.js";
import { MINUTE } from "../protocol/duration.js";
import type { Voter } from "../protocol/voter.js";
import { followCredentials, type ReloadResult } from "./credentials-file.js";
import type { Credential } from "./credentials.js";
import type { OidcOptions, OidcVerifier } from "./oidc.js";
import {
  ANY_SUBJECT,
  bearerToken,
  checkToken,
  createPrincipal,
  LOCAL_ADMIN,
  type Principal,
} from "./principal.js";

export type { ReloadResult } from "./credentials-file.js";
export type { Issuer } from "./issuer.js";
export type { OidcOptions } from "./oidc.js";
export type { Signer } from "./permit-keys.js";
export type { SignIn } from "./sign-in.js";
export { actingAs, LOCAL_ADMIN, LOCAL_CALLER, type Principal, type Role } from "./principal.js";
export { membersOf, newToken } from "./principal.js";
export { openUserIssuer, type UserSettings } from "./users.js";

const JWT = /^[\w-]+\.[\w-]+\.[\w-]+$/;

export interface Directory {
  /** There is no credentials file and no OIDC. */
  readonly open: boolean;
  /** Synchronous for a static token, a promise for a JWT. Undefined means unauthenticated. Never fails. */
  authenticate(authorization: string | undefined): Principal | undefined | Promise<Principal | undefined>;
  /** Who a voter is now. A file credential is looked up again; an OIDC token keeps its roles until the vote lapses. */
  recall(voter: Voter): Principal | undefined;
  close(): void;
}

export interface DirectoryOptions {
  readonly credentialsFile?: string | undefined;
  /** Holds every role in an open directory, and is ignored in any other. */
  readonly adminToken?: string | undefined;
  readonly oidc?: OidcOptions | undefined;
  /** Called once for each change of the file. After a broken one, the last good file stays in force. */
  readonly onReload?: ((result: ReloadResult) => void) | undefined;
  /** Called when the issuer's keys cannot be fetched, once for as long as the cause stays the same. */
  readonly onIssuerFailure?: ((cause: string) => void) | undefined;
  /** Called for each change of the role map, with the cause if it did not load. */
  readonly onRoleMapReload?: ((cause: string | undefined) => void) | undefined;
  /** Called when a JWT is refused, at most once a minute for each cause. */
  readonly onRefused?: ((cause: string) => void) | undefined;
}

/** Rejects if the file or a setting is wrong, but not if the issuer is down. */
export async function openDirectory(options: DirectoryOptions): Promise<Directory> {
  const { credentialsFile, adminToken, oidc, onReload = () => {} } = options;
  const open = credentialsFile === undefined && oidc === undefined;
  const closing = new AbortController();
  const onRefused = seldom(options.onRefused);
  const verifier = oidc && (await openVerifier(oidc, { ...options, onRefused }, closing));
  let roster = new Roster([]);

  function close(): void {
    closing.abort();
    verifier?.close();
  }

  if (credentialsFile !== undefined) {
    await followCredentials(credentialsFile, {
      signal: closing.signal,
      apply: (credentials) => void (roster = new Roster(credentials)),
      onReload,
    }).catch((error: unknown) => {
      close();
      throw error;
    });
  } else if (open && adminToken !== undefined) {
    checkToken(adminToken, "The admin token");
    roster = Roster.ofAdmin(adminToken);
  }

  return {
    open,
    close,
    authenticate(authorization) {
      const token = authorization === undefined ? undefined : bearerToken(authorization);
      if (token === undefined) return undefined;
      const holder = roster.holderOf(token);
      if (holder || !verifier || !JWT.test(token)) return holder;
      // Approvals, runs and votes belong to an id, so the issuer must not hand out one from the file.
      return verifier.verify(token).then((bearer) => {
        if (bearer === undefined || !roster.lists(bearer.id)) return bearer;
        onRefused("the token's id is also an id in the credentials file");
        return undefined;
      });
    },
    recall(voter) {
      if (!voter.token) return roster.named(voter.id);
      const stands = verifier && !roster.lists(voter.id) && Date.now() < voter.token.expiresAt;
      return stands ? createPrincipal(voter, voter.token.roles, []) : undefined;
    },
  };
}

async function openVerifier(
  oidc: OidcOptions,
  {
    onIssuerFailure = () => {},
    onRoleMapReload: onReload = () => {},
    onRefused = () => {},
  }: DirectoryOptions,
  closing: AbortController,
): Promise<OidcVerifier> {
  const [{ OidcVerifier }, { followRoleMap }] = await Promise.all([
    import("./oidc.js"),
    import("./role-map.js"),
  ]);
  try {
    const { roleMapFile: path } = oidc;
    const roleMap =
      path === undefined ? undefined : await followRoleMap(path, { onReload, signal: closing.signal });
    return new OidcVerifier(oidc, roleMap, { onIssuerFailure, onRefused });
  } catch (error) {
    closing.abort();
    throw error;
  }
}

/** Anyone can send a bad token, so that must not fill the log. The causes are few, as none quotes the token. */
function seldom(listener: DirectoryOptions["onRefused"]): (cause: string) => void {
  const quietUntil = new Map<string, number>();
  return (cause) => {
    if (performance.now() < (quietUntil.get(cause) ?? 0)) return;
    quietUntil.set(cause, performance.now() + MINUTE);
    listener?.(cause);
  };
}

/** Who voters are now, as one team sees them. */
export function rosterOf(
  directory: Directory,
  memberOf: (principal: Principal) => Principal | undefined,
): Pick<Directory, "recall"> {
  return {
    recall(voter) {
      const principal = directory.recall(voter);
      return principal && memberOf(principal);
    },
  };
}

/** The holders of static tokens at one moment. */
class Roster {
  readonly #byHash = new Map<string, Credential>();
  readonly #byId = new Map<string, Credential>();
  /** Made on first use, since requests wait while a roster is built. */
  readonly #principals = new Map<Credential, Principal>();

  constructor(credentials: readonly Credential[]) {
    for (const credential of credentials) {
      this.#byHash.set(credential.sha256, credential);
      this.#byId.set(credential.id, credential);
    }
  }

  static ofAdmin(token: string): Roster {
    const { id, roles } = LOCAL_ADMIN;
    const admin = { id, roles, sha256: sha256(token), subjects: undefined, expiresAt: undefined };
    const roster = new Roster([admin]);
    roster.#principals.set(admin, LOCAL_ADMIN);
    return roster;
  }

  /** Only the hash is compared, so the time that a look-up takes says nothing about any token. */
  holderOf(token: string): Principal | undefined {
    return this.#unlessExpired(this.#byHash.get(sha256(token)));
  }

  named(id: string): Principal | undefined {
    return this.#unlessExpired(this.#byId.get(id));
  }

  /** Whether the id is taken, even by a credential that has expired. */
  lists(id: string): boolean {
    return this.#byId.has(id);
  }

  #unlessExpired(credential: Credential | undefined): Principal | undefined {
    if (credential === undefined) return undefined;
    const { id, roles, subjects = ANY_SUBJECT, expiresAt } = credential;
    if (expiresAt !== undefined && Date.now() >= expiresAt) return undefined;
    let principal = this.#principals.get(credential);
    if (!principal) this.#principals.set(credential, (principal = createPrincipal({ id }, roles, subjects)));
    return principal;
  }
}
