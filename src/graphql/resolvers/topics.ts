import { Args, Authorized, Ctx, FieldResolver, Mutation, Resolver, Root } from "type-graphql";
import { waitingMessageList } from "../../database/queries/lists/by-age";
import { consumersOfTopic, waitingMessagesOfTopic } from "../../database/queries/relations";
import { covers } from "../../engine/access/caller";
import { publishMessages } from "../../engine/commands/topics/publish";
import { purgeTopic } from "../../engine/commands/topics/purge";
import { App, Job, Message, Topic } from "../../entities";
import { about, nullable, SafeInt } from "../../entities/fields";
import { parseId } from "../../rules/input/ids";
import { Role } from "../../rules/states/enums";
import type { Context } from "../context/context";
import { MessageInput } from "../inputs/work";
import { connectionOf, PageArgs, pageSize } from "../paging/connection";
import { decodeCursor } from "../paging/cursors";
import { keysetPage } from "../paging/keyset";
import { AppArg, IdArg, InputArg, NextArg } from "./args";
import { bulkResult, BulkResult, PublishResult } from "./results";

const MessageConnection = connectionOf(Message);
const PURGE_LIST = "purge";

@Resolver(() => Topic)
export class TopicResolver {
  @Authorized(Role.WORKER)
  @Mutation(() => PublishResult, about("Publishes to topics: all or none."))
  publishMessages(
    @AppArg() app: string,
    @InputArg("messages", () => [MessageInput], about("1,000 at most.")) messages: MessageInput[],
    @Ctx() { store, caller }: Context,
  ) {
    return publishMessages(store, caller, app, messages);
  }

  @Authorized(Role.OPERATOR)
  @Mutation(() => BulkResult, about("Drops the messages that wait. It counts as Topic.messageCount does."))
  async purgeTopic(@IdArg() id: string, @NextArg() after: string | null, @Ctx() { store, caller }: Context) {
    return bulkResult(
      PURGE_LIST,
      await purgeTopic(store, caller, parseId("topic", id), decodeCursor(PURGE_LIST, "after", after)?.id ?? 0),
    );
  }

  @FieldResolver(() => App)
  app(@Root() topic: Topic, @Ctx() { loaders }: Context) {
    return loaders.get(App, topic.appId);
  }

  @FieldResolver(() => [Job], about("The MESSAGE jobs on it, by name."))
  async consumers(@Root() topic: Topic, @Ctx() { loaders }: Context) {
    return loaders.findAll(Job, await loaders.load(consumersOfTopic, topic.id));
  }

  @FieldResolver(() => SafeInt, about("The messages that wait, delayed ones included, summed over consumers."))
  async messageCount(@Root() topic: Topic, @Ctx() { loaders }: Context) {
    return (await loaders.tally("TOPIC", topic.id)).messages;
  }

  @FieldResolver(() => MessageConnection, about("Those that wait for any consumer, once each, oldest first."))
  messages(@Root() topic: Topic, @Args(() => PageArgs) page: PageArgs, @Ctx() context: Context) {
    const after = decodeCursor("messages", "after", page.after)?.id ?? 0;
    const list = waitingMessageList(topic.id, after, pageSize(page) + 1);
    return keysetPage(context, page, list, () => context.loaders.load(waitingMessagesOfTopic, topic.id));
  }
}

@Resolver(() => Message)
export class MessageResolver {
  @FieldResolver(() => Topic)
  topic(@Root() message: Message, @Ctx() { loaders }: Context) {
    return loaders.get(Topic, message.topicId);
  }

  @FieldResolver(() => Job, nullable("The job whose report published it, if the key covers that job's app."))
  async producer(@Root() message: Message, @Ctx() { loaders, caller }: Context) {
    const job = await loaders.find(Job, message.producerId);
    return job && covers(caller, job.appId) ? job : null;
  }
}
