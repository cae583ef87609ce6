import { Arg, Args, createParameterDecorator, ID, Int, UseMiddleware, type ArgOptions } from "type-graphql";
import { about, nullable } from "../../entities";
import { parseId, type NodeKind } from "../../rules";
import { PageArgs } from "../paging";

// The arguments that many fields share.

/** The id of a node of this kind, which arrives as its row's number. */
export const IdArg = (kind: NodeKind, name = "id") =>
  createParameterDecorator(({ args }) => parseId(kind, args[name] as string, name), {
    arg: { name, typeFunc: () => ID },
  });

export const PageArg = () => Args(() => PageArgs);
/** One that is left out arrives empty. */
export const FilterArg = (type: object) =>
  createParameterDecorator(({ args }): unknown => args.filter ?? {}, {
    arg: { name: "filter", typeFunc: () => type, options: nullable() },
  });
export const AppArg = () => Arg("app", () => String, about("The app's name."));
export const NameArg = () =>
  Arg("name", () => String, about("Letters of any script, digits and _ . : - ; 128 characters at most."));
export const LookupArg = () => Arg("name", () => String);
export const RevisionArg = () =>
  Arg("ifRevision", () => Int, nullable("Refuse with CONFLICT unless this is still the revision."));
export const LocaleArg = () => Arg("locale", () => String, nullable("Such as en, de or zh-CN. Default: en."));
export const NextArg = () => Arg("after", () => String, nullable("The next of the call before."));

/**
 * An `@Arg` that arrives as plain objects. TypeGraphQL copies each item of an argument into an instance of its class,
 * which is slow for a thousand. So a middleware takes the value out of its sight, under a name that no argument can have.
 */
export function InputArg(name: string, type: object, options?: ArgOptions) {
  const hidden = `plain ${name}`;
  return (target: object, method: string, index: number) => {
    UseMiddleware((call, next) => {
      call.args = { ...call.args, [name]: undefined, [hidden]: call.args[name] as unknown };
      return next();
    })(target, method);
    createParameterDecorator(({ args }): unknown => args[hidden], { arg: { name, typeFunc: () => type, options } })(
      target,
      method,
      index,
    );
  };
}
