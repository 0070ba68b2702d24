import { Journal, type Observer } from "../audit/journal.js";
import type { Catalog } from "../catalog/index.js";
import { Engine } from "../engine/engine.js";
import { openCatalog } from "../engine/open-catalog.js";
import { type Log, pathsIn, type Resources } from "../engine/resources.js";
import { Admission, Share } from "../http/admission.js";
import type { Services } from "../http/services.js";
import { membersOf, rosterOf } from "../identity/index.js";
import { Restarts } from "../operations/restarts.js";
import { ShadowReport } from "../operations/shadow-report.js";
import { Versions } from "../operations/versions.js";
import { DEFAULT_TEAM } from "../protocol/constants.js";
import { describeFault } from "../protocol/fault.js";
import { followFile, readSettingsFile } from "../protocol/follow-file.js";
import type { Roster, Store } from "../state/index.js";
import type { Metrics } from "./metrics/index.js";
import type { Settings } from "./settings.js";
import { parseTeams, type TeamSettings } from "./teams-file.js";
import { ApprovalWebhook } from "./webhook.js";

export interface Surroundings {
  readonly log: Log;
  readonly metrics: Metrics;
  readonly signIn: Services["signIn"];
  /** Where others reach the service. */
  readonly baseUrl: () => string;
}

/** One engine, and all that is its own. */
export interface Team {
  /** What the trail, the log and the metrics call it. A server without a teams file names no team. */
  readonly label: string | undefined;
  readonly services: Services;
  readonly catalog: Catalog;
  readonly store: Store;
  readonly roster: Roster;
  follow(settings: TeamSettings): void;
  close(): Promise<void>;
}

/** The teams of a server: `default`, and those of the teams file as it changes. */
export class Teams {
  readonly admission: Admission;
  draining = false;
  private readonly teams = new Map<string, Team>();
  private readonly closing = new AbortController();
  private readonly scrape: Services["metrics"];
  private applying: Promise<void> | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly resources: Resources,
    private readonly surroundings: Surroundings,
  ) {
    this.admission = new Admission(settings.maxInFlight);
    const { admission } = this;
    this.scrape = surroundings.metrics.expose({
      ...resources,
      admission,
      teams: () => [...this.teams.values()],
    });
  }

  /** Rejects if the floor or the teams file does not load, or the policy of a server that has only one. */
  async open(): Promise<Team> {
    const { teams: path } = this.settings;
    const home = await this.openTeam(DEFAULT_TEAM, this.settings);
    this.teams.set(DEFAULT_TEAM, home);
    if (path === undefined) return home;

    const { log, metrics } = this.surroundings;
    const read = (): Promise<string> => readSettingsFile("teams file", path);
    const apply = (text: string): Promise<void> => (this.applying = this.apply(text, path));
    const text = await read();
    await apply(text);
    void followFile(text, {
      read,
      apply,
      signal: this.closing.signal,
      onReload(cause) {
        metrics.reloaded("teams", cause === undefined);
        if (cause === undefined) log.info({}, "The teams were reloaded.");
        else log.error({ cause }, "The teams did not load. The last good file stays in force.");
      },
    });
    return home;
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.applying?.catch(() => {});
    await Promise.all([...this.teams.values()].map((team) => team.close()));
  }

  /** All of the file, or none of it. A team that leaves keeps its records in the store, for its return. */
  private async apply(text: string, path: string): Promise<void> {
    const wanted = await parseTeams(text, path);
    const added = new Map<string, Team>();
    try {
      for (const [name, settings] of wanted)
        if (!this.teams.has(name)) added.set(name, await this.openTeam(name, settings));
    } catch (error) {
      await Promise.all([...added.values()].map((team) => team.close()));
      throw error;
    }
    for (const [name, settings] of wanted) this.teams.get(name)?.follow(settings);
    for (const [name, team] of added) this.teams.set(name, team);
    const gone = [...this.teams].filter(([name]) => name !== DEFAULT_TEAM && !wanted.has(name));
    for (const [name] of gone) this.teams.delete(name);
    await Promise.all(gone.map(([, team]) => team.close()));
  }

  private async openTeam(name: string, first: TeamSettings): Promise<Team> {
    const { settings, resources, admission, teams } = this;
    const { metrics, signIn, baseUrl } = this.surroundings;
    const { directory, signer, trail, checker } = resources;
    const isHome = name === DEFAULT_TEAM;
    const label = settings.teams === undefined ? undefined : name;
    const log = label === undefined ? this.surroundings.log : labelled(this.surroundings.log, label);
    const onFault = (error: unknown): void =>
      log.error({ cause: describeFault(error) }, "The service failed.");

    const store = isHome ? resources.store : await resources.store.forTeam(name);
    // Without a teams file a role means what it says, so that one such as `*:admin` gains no power.
    const memberOf: Services["memberOf"] =
      label === undefined ? (principal) => principal : membersOf(name, (team) => teams.has(team));
    const roster = rosterOf(directory, memberOf);

    const webhook = new ApprovalWebhook({
      store,
      secret: settings.approvalWebhookSecret,
      team: label,
      consoleUrl: () => `${baseUrl()}${isHome ? "" : `/teams/${name}`}/console`,
      onTried(result, count, cause) {
        metrics.noticesTried(result, count);
        if (result === "failed")
          log.warn({ cause, count }, "Notices were not delivered, and will be sent again.");
        if (result === "given_up") log.error({ cause, count }, "Notices were given up on.");
      },
      onFault,
    });
    const counted = metrics.countFor(label);
    const shadowReport = new ShadowReport(store);
    let catalog: Catalog | undefined;
    const observe: Observer = (event) => {
      if (event.event !== "policy" || event.change !== "loaded") return;
      log.info({ policyVersion: event.policyVersion }, "A policy is in force.");
      counted.follow(catalog?.policies.active);
    };
    const observers: Observer[] = [
      counted.observe,
      (event) => shadowReport.observe(event),
      observe,
      (event) => webhook.observe(event),
    ];
    const journal = new Journal(trail, observers, onFault, label);

    const opened = (catalog = await openCatalog(
      { ...settings, policies: first.policies },
      {
        store,
        journal,
        checker,
        log,
        // Where there are teams, one's broken bundle stops no other. The floor is everyone's, and is checked once.
        mustLoad: { floor: isHome, bundle: label === undefined },
        onFailure: () => metrics.reloaded("policy", false),
      },
    ));
    counted.follow(opened.policies.active);
    webhook.follow(first);

    let paths = pathsIn({ ...settings, policies: first.policies });
    const engine = new Engine({
      ...resources,
      team: name,
      store,
      catalog: opened,
      journal,
      roster,
      clock: Date.now,
      notices: webhook.notices,
      ownPaths: () => paths,
    });
    const services: Services = {
      team: name,
      teams: { get: (team) => teams.get(team)?.services, names: () => [...teams.keys()] },
      memberOf,
      directory,
      signIn,
      signer,
      admission,
      share: new Share(),
      engine,
      approvals: engine.approvals,
      runs: engine.runs,
      emergencies: engine.emergencies,
      versions: new Versions(store, opened, journal, shadowReport),
      restarts: new Restarts(store, journal),
      metrics: this.scrape,
      health: {
        isDraining: () => this.draining,
        report: () => ({
          trail: journal.healthy,
          store: store.available,
          policy: opened.policies.active !== undefined,
        }),
      },
      publicUrl: settings.publicUrl,
      onFault,
    };
    return {
      label,
      services,
      catalog: opened,
      store,
      roster,
      follow(latest) {
        opened.moveTo(latest.policies);
        paths = pathsIn({ ...settings, policies: latest.policies });
        webhook.follow(latest);
      },
      async close() {
        await Promise.all([opened.close(), engine.close(), webhook.close(), shadowReport.close()]);
        counted.follow(undefined);
      },
    };
  }
}

function labelled(log: Log, team: string): Log {
  return {
    info: (details, message) => log.info({ team, ...details }, message),
    warn: (details, message) => log.warn({ team, ...details }, message),
    error: (details, message) => log.error({ team, ...details }, message),
  };
}
