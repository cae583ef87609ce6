import { Authorized, Ctx, FieldResolver, Mutation, Resolver, Root } from "type-graphql";
import { consumersOfTopic, waitingMessageList, waitingMessagesOfTopic } from "../../database";
import { covers, publishMessages, purgeTopic } from "../../engine";
import {
  about,
  App,
  BulkResult,
  Job,
  Message,
  MessageInput,
  nullable,
  PublishResult,
  SafeInt,
  Topic,
} from "../../entities";
import { Role } from "../../rules";
import type { Context } from "../context/context";
import { bulkResult, connectionOf, decodeCursor, keysetPage, pageSize, type PageArgs } from "../paging";
import { AppArg, IdArg, InputArg, NextArg, PageArg } from "./args";
import { Relation, Tallied } from "./loaded-fields";

const PURGE_LIST = "purge";

@Resolver(() => Topic)
@Relation("app", App)
@Tallied(
  "messageCount",
  SafeInt,
  (tally) => tally.messages,
  about("The messages that wait, delayed ones included, summed over consumers."),
)
export class TopicResolver {
  @Authorized(Role.WORKER)
  @Mutation(() => PublishResult, about("Publishes to topics: all or none."))
  publishMessages(
    @AppArg() app: string,
    @InputArg("messages", [MessageInput], about("1,000 at most.")) messages: MessageInput[],
    @Ctx() { store, caller }: Context,
  ) {
    return publishMessages(store, caller, app, messages);
  }

  @Authorized(Role.OPERATOR)
  @Mutation(() => BulkResult, about("Drops the messages that wait. It counts as Topic.messageCount does."))
  async purgeTopic(@IdArg("topic") id: number, @NextArg() after: string | null, @Ctx() { store, caller }: Context) {
    return bulkResult(
      PURGE_LIST,
      await purgeTopic(store, caller, id, decodeCursor(PURGE_LIST, "after", after)?.id ?? 0),
    );
  }

  @FieldResolver(() => [Job], about("The MESSAGE jobs on it, by name."))
  async consumers(@Root() topic: Topic, @Ctx() { loaders }: Context) {
    return loaders.findAll(Job, await loaders.load(consumersOfTopic, topic.id));
  }

  @FieldResolver(connectionOf(Message), about("Those that wait for any consumer, once each, oldest first."))
  messages(@Root() topic: Topic, @PageArg() page: PageArgs, @Ctx() context: Context) {
    const after = decodeCursor("messages", "after", page.after)?.id ?? 0;
    const list = waitingMessageList(topic.id, after, pageSize(page) + 1);
    return keysetPage(context, page, list, () => context.loaders.load(waitingMessagesOfTopic, topic.id));
  }
}

@Resolver(() => Message)
@Relation("topic", Topic)
export class MessageResolver {
  @FieldResolver(() => Job, nullable("The job whose report published it, if the key covers that job's app."))
  async producer(@Root() message: Message, @Ctx() { loaders, caller }: Context) {
    const job = await loaders.find(Job, message.producerId);
    return job && covers(caller, job.appId) ? job : null;
  }
}
