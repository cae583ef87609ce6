import type { ReactNode } from "react";
import { Link } from "wouter";
import type { FAILURE, ResultOf } from "../api/graphql";
import { useHref } from "../state/scope";
import { json, words } from "./format";

const TONES = {
  good: ["SUCCEEDED", "ONLINE", "ENABLED", "RESOLVED", "VALID"],
  bad: ["FAILED", "NOT_STARTED", "TIMED_OUT", "LOST", "TRIPPED", "OPEN"],
  busy: ["RUNNING", "ACTIVE"],
  warn: ["PENDING", "QUEUED", "SUSPENDED", "DEFERRED", "RELEASED", "DISABLED", "RECOVERED", "PARTLY_DONE"],
};

/** The colour of a state, as the style sheets name it. */
export const toneOf = (state: string): string =>
  Object.entries(TONES).find(([, states]) => states.includes(state))?.[0] ?? "idle";

export function State({ of }: { of: string }) {
  return (
    <span className="state" data-tone={toneOf(of)}>
      {words(of)}
    </span>
  );
}

export const Tag = ({ children }: { children: ReactNode }) => <span className="tag">{children}</span>;

export const hasOwnPage = (id: string): boolean => /^(job|schedule|run|task|topic)_\d+$/.test(id);

/** These have no page of their own. */
const LIST_PAGES: Record<string, string> = {
  worker: "/workers",
  pool: "/jobs/pools",
  calendar: "/schedules/calendars",
  webhook: "/alerts/webhooks",
};

/** Where a node is shown, if anywhere. `app` is the node's, if that may not be the one in view. */
export function useNodeHref(id: string, app?: string): string | null {
  const href = useHref();
  const [kind = ""] = id.split("_");
  const path = LIST_PAGES[kind] ?? (hasOwnPage(id) && `/${kind}s/${id}`);
  return path ? href(path, { ...(app && { app }), calendar: kind === "calendar" ? id : null }) : null;
}

export function NodeLink({ id, app, children = id }: { id: string; app?: string; children?: ReactNode }) {
  const href = useNodeHref(id, app);
  const className = children === id ? "id" : undefined;
  if (!href) return <span className={className}>{children}</span>;
  return (
    <Link className={className} href={href}>
      {children}
    </Link>
  );
}

interface Definition {
  id: string;
  name: string;
  displayName?: string | null;
  deletedAt?: string | null;
}

/** One that has been deleted has no page, and only history still names it. */
export function Named({ of: { id, name, displayName, deletedAt } }: { of: Definition }) {
  if (deletedAt) return <span className="name muted">{name} (deleted)</span>;
  return (
    <>
      <NodeLink id={id}>{name}</NodeLink>
      {displayName && <span className="name muted">{displayName}</span>}
    </>
  );
}

export function Json({ value, none = "None" }: { value: unknown; none?: string }) {
  if (value == null) return <p className="muted padded">{none}</p>;
  return (
    <pre className="code" tabIndex={0}>
      {json(value)}
    </pre>
  );
}

/** One line of a long text. The rest shows on hover. */
export function Clipped({ text, className = "" }: { text: string; className?: string }) {
  if (!text) return null;
  return (
    <span className={`clipped ${className}`} title={text.slice(0, 2000)}>
      {text.slice(0, 300)}
    </span>
  );
}

/** The start of a message that shows without unfolding it. */
const MESSAGE_START = /^(.{0,300}\n){0,3}.{0,300}/u;

export function Failure({ of: { code, message, stack } }: { of: ResultOf<typeof FAILURE> }) {
  const start = MESSAGE_START.exec(message)?.[0] ?? "";
  const isCut = start.length < message.trimEnd().length;
  const folded = Object.entries({ "Whole message": isCut && message, "Stack trace": stack });
  return (
    <div className="failure">
      {code && <code>{code}</code>} {start}
      {isCut && "…"}
      {folded.map(
        ([label, text]) =>
          text && (
            <details key={label}>
              <summary>{label}</summary>
              <pre className="code" tabIndex={0}>
                {text}
              </pre>
            </details>
          ),
      )}
    </div>
  );
}

export function Progress({ of: { progress, phase } }: { of: { progress: number | null; phase: string | null } }) {
  return (
    <span className="progress">
      {progress !== null && (
        <>
          <progress value={progress} aria-label="Progress" /> {Math.round(progress * 100)}%
        </>
      )}
      {phase && <Clipped text={phase} className="muted" />}
    </span>
  );
}
