import "reflect-metadata";
import { lexicographicSortSchema, printSchema, type GraphQLSchema } from "graphql";
import { buildSchemaSync, type PubSub } from "type-graphql";
import { withLeanResolvers } from "./lean-resolvers";
import { withCountedLists } from "./limits/lists";
import { ApplyResolver } from "./resolvers/apply";
import { AppResolver } from "./resolvers/apps";
import { checkRole } from "./resolvers/auth";
import { LARGE_FIELD_RESOLVERS } from "./resolvers/large-fields";
import { NodeResolver } from "./resolvers/node";
import { ScheduleResolver, ScheduleRootResolver, StepResolver } from "./resolvers/schedules";
import { DataWindowResolver, JobWindowsResolver } from "./resolvers/windows";
import { WorkerResolver } from "./resolvers/workers";
import {
  ChangeEventResolver,
  LogEventResolver,
  RunEventResolver,
  TaskEventResolver,
  TopicEventResolver,
} from "./subscriptions/events";
import { SubscriptionResolver } from "./subscriptions/resolver";
import * as access from "./resolvers/access";
import * as alerts from "./resolvers/alerts";
import * as jobs from "./resolvers/jobs";
import * as runs from "./resolvers/runs";
import * as tasks from "./resolvers/tasks";
import * as topics from "./resolvers/topics";

let schema: GraphQLSchema | undefined;

/** Resolvers keep no state, so one schema serves every gateway in a process. */
export function tickgateSchema(): GraphQLSchema {
  const build = () =>
    buildSchemaSync({
      resolvers: [
        NodeResolver,
        AppResolver,
        ApplyResolver,
        WorkerResolver,
        ScheduleRootResolver,
        ScheduleResolver,
        StepResolver,
        JobWindowsResolver,
        DataWindowResolver,
        SubscriptionResolver,
        TaskEventResolver,
        RunEventResolver,
        LogEventResolver,
        ChangeEventResolver,
        TopicEventResolver,
        ...LARGE_FIELD_RESOLVERS,
        ...[access, alerts, jobs, runs, tasks, topics].flatMap((resolvers) =>
          Object.values<new () => object>(resolvers),
        ),
      ],
      authChecker: checkRole,
      validate: false,
      skipCheck: true,
      // TypeGraphQL insists on one, though every subscription here has its own source: the event log.
      pubSub: {} as PubSub,
    });
  return (schema ??= withCountedLists(withLeanResolvers(build)));
}

export const schemaText = (): string => `${printSchema(lexicographicSortSchema(tickgateSchema()))}\n`;
