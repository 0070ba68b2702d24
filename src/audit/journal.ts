import { within } from "../protocol/deadline.js";
import type { AuditEvent } from "./events.js";
import type { Trail } from "./index.js";

export type Observer = (event: AuditEvent) => void;
export type Writing = "written" | "throws" | "late" | "unavailable";

/** A write that is being waited for, until a deadline. */
interface Wait {
  readonly written: Promise<unknown>;
  readonly deadline: number;
  readonly outcome: Promise<Writing>;
}

/** The share of its time that a step may give up, in order to use the timer of the one before it. */
const SLACK = 0.02;
const WRITTEN = Promise.resolve<Writing>("written");

/** The trail, and those who only listen, such as metrics. Nothing here throws or rejects. */
export class Journal {
  private readonly trail: Trail | undefined;
  private readonly observers: readonly Observer[];
  private readonly onObserverFault: (error: unknown) => void;
  private readonly team: string | undefined;
  private lastWait: Wait | undefined;

  /** An embedded engine may go without a trail. Given a `team`, every line says it. */
  constructor(
    trail: Trail | undefined,
    observers: readonly Observer[] = [],
    onObserverFault: (error: unknown) => void = () => {},
    team?: string,
  ) {
    this.team = team;
    this.trail = trail;
    this.observers = observers;
    this.onObserverFault = onObserverFault;
  }

  get healthy(): boolean {
    return this.trail === undefined || this.trail.healthy;
  }

  /** Writes an event to the trail, for a step that must wait until it is there. */
  write(event: AuditEvent, deadline: number): Promise<Writing> {
    return this.writeAll([event], deadline);
  }

  /** `written` only if every one of them is. */
  writeAll(events: readonly AuditEvent[], deadline: number): Promise<Writing> {
    const { trail, lastWait: last } = this;
    if (trail === undefined) return WRITTEN;
    try {
      const writes = events.map((event) => trail.write(this.withTeam(event)));
      const written =
        writes.every((write) => write === writes[0]) && writes[0] ? writes[0] : Promise.all(writes);
      if (last?.written === written && endsJustBefore(last.deadline, deadline)) return last.outcome;
      const outcome = within<unknown>(written, deadline).then(
        (result): Writing => (result === "late" ? result : "written"),
        (): Writing => "unavailable",
      );
      this.lastWait = { written, deadline, outcome };
      return outcome;
    } catch {
      return Promise.resolve("throws");
    }
  }

  /** Tells the observers of something that has happened. */
  announce(event: AuditEvent): void {
    for (const observe of this.observers) {
      try {
        observe(event);
      } catch (error) {
        this.report(error);
      }
    }
  }

  /** Writes and announces an event that nothing waits for. The trail reports its own outages. */
  note(event: AuditEvent): void {
    void this.write(event, performance.now() + 1000);
    this.announce(event);
  }

  private withTeam(event: AuditEvent): AuditEvent {
    // In place, because a copy costs more than evaluating the rules does.
    return this.team === undefined ? event : Object.assign(event, { team: this.team });
  }

  private report(error: unknown): void {
    try {
      this.onObserverFault(error);
    } catch {
      // The log is an observer too, and there is no one left to tell.
    }
  }
}

function endsJustBefore(shared: number, own: number): boolean {
  return shared <= own && own - shared <= (own - performance.now()) * SLACK;
}
