import type { LucideIcon } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import type { Role } from "../api/graphql";
import { problemOf } from "../api/problem";
import { Fields, ProblemNotice } from "../forms/fields";
import { useSubmit } from "../forms/submit";
import { inputOf, textsOf, type FieldSpec, type Texts } from "../forms/values";
import { useMay } from "../state/scope";
import { closeDialog, Dialog } from "../ui/dialog";
import { toast } from "../ui/toasts";

interface Look {
  /** A key with a lesser role does not see it. */
  least: Role;
  label: string;
  icon?: LucideIcon;
  tone?: "primary" | "danger";
}

/** A dialog that comes before the action. */
interface Question {
  title: string;
  text?: ReactNode;
  /** The label of the button that goes ahead. */
  confirm: string;
  fields?: FieldSpec[];
  initial?: object;
}

interface Props<Input> extends Look {
  ask?: Question;
  /** Gets the values of the question's fields, and returns what to tell the user. */
  run: (input: Input) => Promise<string>;
}

function Ask<Input>({ ask, tone, run }: Props<Input> & { ask: Question }) {
  const { text, confirm, fields = [], initial = {} } = ask;
  const [texts, setTexts] = useState<Texts>(() => textsOf(fields, initial));
  const { submit, busy, problem } = useSubmit(async (form) => {
    toast(await run(inputOf(fields, texts) as Input));
    closeDialog(form);
  });
  return (
    <form onSubmit={submit} noValidate>
      {text && <p className="muted">{text}</p>}
      {fields.length > 0 && <Fields specs={fields} texts={texts} onChange={setTexts} problem={problem} />}
      <ProblemNotice problem={problem} placed={fields.map(({ name }) => name)} />
      <div className="row end">
        <button type="button" className="button" onClick={(event) => closeDialog(event.currentTarget)}>
          Close
        </button>
        <button className={`button primary ${tone ?? ""}`} disabled={busy}>
          {confirm}
        </button>
      </div>
    </form>
  );
}

export function Action<Input = object>(props: Props<Input>) {
  const { least, label, icon: Icon, tone = "", ask, run } = props;
  const [step, setStep] = useState<"idle" | "asking" | "running">("idle");
  if (step === "asking" && !ask) setStep("idle");
  if (!useMay()(least)) return null;

  const press = () => {
    if (step !== "idle") return;
    if (ask) return setStep("asking");
    setStep("running");
    run({} as Input)
      .then(toast, (error) => toast(problemOf(error).message, "bad"))
      .finally(() => setStep("idle"));
  };
  return (
    <>
      <button type="button" className={`button ${tone}`} aria-disabled={step === "running"} onClick={press}>
        {Icon && <Icon />}
        {label}
      </button>
      {ask && step === "asking" && (
        <Dialog title={ask.title} onClose={() => setStep("idle")}>
          <Ask {...props} ask={ask} />
        </Dialog>
      )}
    </>
  );
}

export function ActionLink({ least, label, icon: Icon, tone, href }: Look & { href: string }) {
  if (!useMay()(least)) return null;
  return (
    <Link className={`button ${tone ?? ""}`} href={href}>
      {Icon && <Icon />}
      {label}
    </Link>
  );
}
