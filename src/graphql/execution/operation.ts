import {
  execute,
  visit,
  type DocumentNode,
  type ExecutionResult,
  type GraphQLSchema,
  type OperationDefinitionNode,
} from "graphql";
import { compileQuery, isCompiledQuery, type CompiledQuery } from "graphql-jit";
import { LIMITS } from "../../rules";
import type { Context } from "../context/context";
import { rootFields } from "../limits/cost";
import type { Variables } from "../limits/variables";
import { isSafeToCompile } from "./compilable";
import { keepVariablesAsSent, type Call } from "./json-variables";
import { coerceInTurns } from "./long-variables";

/** Compiling costs as much as some tens of small executions, so it waits for the operation to repeat. */
const COMPILE_AT = 3;
const MOST_COMPILED_ITEMS = 5000;

let operations = 0;

/** A valid operation, which is compiled once it has been seen to repeat. */
export class Operation {
  private readonly serial = ++operations;
  private executions = 0;
  private compiled: CompiledQuery | null = null;
  private asSent?: ReturnType<typeof keepVariablesAsSent>;

  constructor(
    readonly schema: GraphQLSchema,
    readonly document: DocumentNode,
    readonly definition: OperationDefinitionNode,
    readonly fields = rootFields(document, definition.selectionSet),
  ) {}

  private compile(): CompiledQuery | null {
    const { schema, document, definition } = this;
    if (!isSafeToCompile(document, definition)) return null;
    const compiled = compileQuery(schema, document, definition.name?.value);
    return isCompiledQuery(compiled) ? compiled : null;
  }

  /** Null if graphql-js must execute it. That includes variables that do not fit, where its messages say more. */
  executeCompiled(
    context: Context,
    variables: Variables,
    rootValue?: unknown,
  ): ExecutionResult | Promise<ExecutionResult> | null {
    if (++this.executions === COMPILE_AT) this.compiled = this.compile();
    // Compiled code makes an error for every item at fault, where graphql-js stops at 50.
    if (!this.compiled || context.variableItems > MOST_COMPILED_ITEMS) return null;
    const result = this.compiled.query(rootValue, context, variables);
    return "then" in result || "data" in result ? result : null;
  }

  execute(context: Context, variables: Variables, rootValue?: unknown): ExecutionResult | Promise<ExecutionResult> {
    const compiled = this.executeCompiled(context, variables, rootValue);
    if (compiled) return compiled;
    const { schema, document, definition } = this;
    this.asSent ??= keepVariablesAsSent(schema, document, definition);
    const args = { schema, operationName: definition.name?.value, rootValue, contextValue: context };
    const call = this.asSent(variables);
    const run = (some: Call) => execute({ ...args, ...some });
    return context.variableItems > LIMITS.itemsPerCall
      ? coerceInTurns(schema, call, args.operationName).then(run)
      : run(call);
  }

  /** The same for subscriptions that give an event the same result. The root's arguments only choose the events. */
  shapeOf(variables: Variables): string {
    const roots = new Set<unknown>(this.fields.flatMap((field) => field.arguments ?? []));
    const used: unknown[] = [];
    visit(this.document, {
      VariableDefinition: () => false,
      Argument: (argument) => (roots.has(argument) ? false : undefined),
      Variable: ({ name }) => void used.push({ value: variables[name.value] }),
    });
    return `${this.serial} ${JSON.stringify(used)}`;
  }
}
