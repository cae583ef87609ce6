import type { ReactNode } from "react";
import { Link, Redirect } from "wouter";
import { graphql, type ResultOf } from "../api/graphql";
import { useLive } from "../api/live";
import { useApp, useFilters, useHref } from "../state/scope";
import { Card, Empty, Loaded, Page } from "../ui/layout";
import { Table } from "../ui/table";
import { Clipped, hasOwnPage, NodeLink, State, useNodeHref } from "../ui/values";

const WORK = graphql(`
  fragment FoundWork on Node {
    id
    ... on Task {
      taskState: state
      key
      job {
        name
      }
    }
    ... on Run {
      runState: state
      key
      title
      schedule {
        name
      }
    }
  }
`);

const SEARCH = graphql(
  `
    query Search($app: String!, $text: String!) {
      eventCursor
      jobs(filter: { app: $app, search: $text }, first: 10) {
        nodes {
          id
          name
          displayName
        }
      }
      schedules(filter: { app: $app, search: $text }, first: 10) {
        nodes {
          id
          name
          displayName
        }
      }
      app(name: $app) {
        topics(first: 1000) {
          nodes {
            id
            name
          }
        }
        pools {
          id
          name
        }
        calendars {
          id
          name
        }
        workers(first: 1000) {
          nodes {
            id
            name: instance
          }
        }
      }
      runsByText: runs(filter: { app: $app, search: $text }, first: 10) {
        nodes {
          ...FoundWork
        }
      }
      runsByTag: runs(filter: { app: $app, tag: $text }, first: 10) {
        nodes {
          ...FoundWork
        }
      }
      tasksByText: tasks(filter: { app: $app, search: $text }, first: 10) {
        nodes {
          ...FoundWork
        }
      }
      tasksByTag: tasks(filter: { app: $app, tag: $text }, first: 10) {
        nodes {
          ...FoundWork
        }
      }
    }
  `,
  [WORK],
);

const APP_OF = graphql(`
  query AppOfNode($id: ID!) {
    eventCursor
    node(id: $id) {
      ... on Pool {
        app {
          name
        }
      }
      ... on Calendar {
        app {
          name
        }
      }
      ... on Worker {
        app {
          name
        }
      }
    }
  }
`);

type Found = ResultOf<typeof SEARCH>;
interface Row {
  id: string;
  name?: string;
  state?: string;
  about?: string | null;
}

const named = (one: { id: string; name: string; displayName?: string | null }): Row => ({
  ...one,
  about: one.displayName,
});
const said = (...parts: (string | null)[]) => parts.filter(Boolean).join(" · ");
const run = (one: Found["runsByTag"]["nodes"][number]): Row => ({
  id: one.id,
  state: one.runState,
  about: said(one.schedule.name, one.title, one.key),
});
const task = (one: Found["tasksByTag"]["nodes"][number]): Row => ({
  id: one.id,
  state: one.taskState,
  about: said(one.job.name, one.key),
});

function Results({ text }: { text: string }): ReactNode {
  const [app, href] = [useApp(), useHref()];
  const live = useLive(SEARCH, { app, text }, []);
  const byName = (all: Row[] = []) =>
    all.filter(({ name }) => name?.toLowerCase().includes(text.toLowerCase())).slice(0, 10);
  const groupsOf = (found: Found): [title: string, rows: Row[], all: string][] => [
    ["Jobs", found.jobs.nodes.map(named), href("/jobs", { search: text })],
    ["Schedules", found.schedules.nodes.map(named), href("/schedules", { search: text })],
    ["Topics", byName(found.app?.topics.nodes), href("/topics")],
    ["Pools", byName(found.app?.pools), href("/jobs/pools")],
    ["Calendars", byName(found.app?.calendars), href("/schedules/calendars")],
    ["Workers", byName(found.app?.workers.nodes), href("/workers")],
    ["Runs with this tag", found.runsByTag.nodes.map(run), href("/runs", { tag: text })],
    ["Runs with this in the title or key", found.runsByText.nodes.map(run), href("/runs", { search: text })],
    ["Tasks with this tag", found.tasksByTag.nodes.map(task), href("/tasks", { tag: text })],
    ["Tasks with this in the key", found.tasksByText.nodes.map(task), href("/tasks", { key: text })],
  ];
  const draw = (found: Found) => {
    const groups = groupsOf(found).filter(([, rows]) => rows.length > 0);
    if (groups.length === 0)
      return (
        <Card>
          <Empty title={`Nothing in ${app} matches`}>
            A tag or an id must be whole. Of a name, key or title, a part will do.
          </Empty>
        </Card>
      );
    return groups.map(([title, rows, all]) => (
      <Card key={title} title={title} aside={<Link href={all}>See all</Link>}>
        <Table
          label={title}
          rows={rows}
          columns={[
            ["Found", ({ id, name }) => <NodeLink id={id}>{name}</NodeLink>],
            rows.some(({ state }) => state) && ["State", ({ state }) => <State of={state ?? ""} />],
            ["Detail", ({ about }) => <Clipped className="muted" text={about ?? ""} />, "wide"],
          ]}
          empty={null}
        />
      </Card>
    ));
  };
  return <Loaded live={live}>{draw}</Loaded>;
}

function ToNode({ id, app }: { id: string; app?: string }) {
  return <Redirect replace to={useNodeHref(id, app) ?? "/"} />;
}

/** A list does not switch to a node's app by itself, as the node's own page does. */
function ToList({ id }: { id: string }) {
  return (
    <Loaded live={useLive(APP_OF, { id }, [])}>
      {({ node }) => (node && "app" in node ? <ToNode id={id} app={node.app.name} /> : <Results text={id} />)}
    </Loaded>
  );
}

export function SearchPage() {
  const text = useFilters().get("q") ?? "";
  const id = text.toLowerCase();
  if (hasOwnPage(id)) return <ToNode id={id} />;
  return (
    <Page title="Search" about={text}>
      {/^(pool|calendar|worker)_[1-9]\d{0,14}$/.test(id) ? <ToList id={id} /> : text && <Results text={text} />}
    </Page>
  );
}
