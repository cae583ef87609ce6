import { Ctx, FieldResolver, Resolver, Root } from "type-graphql";
import { LogLine, Node, nullable, Run, Task, Topic } from "../../entities";
import { parseNodeId } from "../../rules";
import type { Context } from "../context/context";
import { Relation } from "../resolvers/loaded-fields";
import { findNode } from "../resolvers/node";
import { ChangeEvent, LogEvent, RunEvent, TaskEvent, TopicEvent } from "./event-types";

const NOW = nullable("As it is now, which may be later than this event.");

@Resolver(() => TopicEvent)
@Relation("topic", Topic, NOW, "id")
export class TopicEventResolver {}

@Resolver(() => TaskEvent)
@Relation("task", Task, NOW, "id")
export class TaskEventResolver {}

@Resolver(() => RunEvent)
@Relation("run", Run, NOW, "id")
export class RunEventResolver {}

@Resolver(() => LogEvent)
@Relation("line", LogLine, {}, "id")
export class LogEventResolver {}

@Resolver(() => ChangeEvent)
export class ChangeEventResolver {
  @FieldResolver(() => Node, nullable("As it is now. Null once it is deleted."))
  node(@Root() event: ChangeEvent, @Ctx() context: Context) {
    return findNode(context, parseNodeId(event.nodeId));
  }
}
