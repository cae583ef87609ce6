import { useState, type ReactNode } from "react";
import { Link, useLocation } from "wouter";
import type { Problem } from "../api/problem";
import { useHref, useMay } from "../state/scope";
import { Card, Empty, Notice, Page } from "../ui/layout";
import { Relative } from "../ui/time";
import { toast } from "../ui/toasts";
import { Fields, ProblemNotice } from "./fields";
import { useSubmit } from "./submit";
import { inputOf, type FieldSpec, type Texts } from "./values";

/** A job or schedule as the gateway has it now. */
export interface Saved {
  id: string;
  revision: number;
  updated: { at: string; by: string | null };
  texts: Texts;
}

export interface Editing {
  texts: Texts;
  onChange: (texts: Texts) => void;
  problem: Problem | null;
}

/** A section's `editor` draws inputs that are not plain fields, and says which of the gateway's names it shows. */
export interface Section {
  title: string;
  fields: FieldSpec[];
  folded?: boolean;
  editor?: { draw: (editing: Editing) => ReactNode; placed: string[] };
}

interface Props {
  kind: "job" | "schedule";
  saved?: Saved;
  defaults?: Texts;
  sectionsFor: (texts: Texts) => Section[];
  /** Gets the fields that the user changed, and returns the id. */
  save: (input: Record<string, unknown>, edit: { texts: Texts; before: Texts; ifRevision?: number }) => Promise<string>;
}

const changedBetween = (before: Texts, after: Texts) =>
  Object.keys(after).filter((name) => after[name] !== before[name]);

export function DefinitionForm({ kind, saved, defaults = {}, sectionsFor, save }: Props) {
  const [, navigate] = useLocation();
  const [href, may] = [useHref(), useMay()];
  const [base, setBase] = useState(saved);
  const [texts, setTexts] = useState(saved?.texts ?? defaults);
  const sections = sectionsFor(texts).filter(({ fields }) => fields.length > 0);
  const specs = sections.flatMap(({ fields }) => fields);

  const { submit, busy, problem, clear } = useSubmit(async () => {
    const before = base?.texts ?? {};
    const id = await save(inputOf(specs, texts, before), { texts, before, ifRevision: base?.revision });
    toast(`Saved ${texts.name}.`);
    navigate(href(`/${kind}s/${id}`));
  });

  const overtaken = saved && base && saved.revision !== base.revision && !busy;
  const theirs = overtaken ? changedBetween(base.texts, saved.texts) : [];
  function catchUp(keepMine: boolean) {
    if (!saved || !base) return;
    const mine = keepMine ? changedBetween(base.texts, texts) : [];
    setTexts({ ...saved.texts, ...Object.fromEntries(mine.map((name) => [name, texts[name] ?? ""])) });
    setBase(saved);
    clear();
  }

  const editing = { texts, onChange: setTexts, problem };
  const placed = [...specs.map(({ name }) => name), ...sections.flatMap(({ editor }) => editor?.placed ?? [])];
  const title = saved ? `Edit ${saved.texts.name}` : `New ${kind}`;
  if (!may("OPERATOR")) {
    return (
      <Page title={title} within={`${kind}s`}>
        <Empty title={`This key cannot change ${kind}s`}>Sign in with an operator's or an admin's key.</Empty>
      </Page>
    );
  }
  return (
    <Page title={title} within={`${kind}s`} about="An empty field takes its default. Times are local.">
      <form className="stack editor" onSubmit={submit} noValidate>
        {sections.map(({ title, fields, folded, editor }) =>
          folded ? (
            <details key={title} className="card">
              <summary className="card-head">{title}</summary>
              <Fields specs={fields} {...editing} />
            </details>
          ) : (
            <Card key={title} title={title}>
              <Fields specs={fields} {...editing} />
              {editor?.draw(editing)}
            </Card>
          ),
        )}
        <div className="save-bar">
          {overtaken && (
            <Notice>
              <p>
                <strong>Conflict: someone else edited this {kind} first.</strong> {saved.updated.by ?? "The gateway"}{" "}
                saved revision {saved.revision} <Relative at={saved.updated.at} />
                {theirs.length > 0 &&
                  `, changing ${theirs.map((name) => specs.find((spec) => spec.name === name)?.label ?? name).join(", ")}`}
                . Your changes are not saved.
              </p>
              <div className="row">
                <button type="button" className="button" onClick={() => catchUp(true)}>
                  Keep my changes on top of theirs
                </button>
                <button type="button" className="button" onClick={() => catchUp(false)}>
                  Discard mine
                </button>
              </div>
            </Notice>
          )}
          <ProblemNotice problem={problem} placed={overtaken ? [...placed, "ifRevision"] : placed} />
          <div className="row">
            <button className="button primary" disabled={busy}>
              {saved ? "Save changes" : `Create ${kind}`}
            </button>
            <Link className="button" href={href(saved ? `/${kind}s/${saved.id}` : `/${kind}s`)}>
              Cancel
            </Link>
          </div>
        </div>
      </form>
    </Page>
  );
}
