import { Plus } from "lucide-react";
import { useState } from "react";
import { write } from "../api/client";
import { graphql, PAGE, type VariablesOf } from "../api/graphql";
import { useLive } from "../api/live";
import type { FieldSpec } from "../forms/values";
import { ROLES, useFilters } from "../state/scope";
import { Action } from "../actions/action";
import { words } from "../ui/format";
import { Card, Empty, Loaded, Notice, Page } from "../ui/layout";
import { Table } from "../ui/table";
import { Time, useNow } from "../ui/time";
import { Clipped, State, Tag } from "../ui/values";

const KEYS = graphql(
  `
    query Keys($after: String) {
      eventCursor
      viewer {
        id
      }
      apiKeys(after: $after) {
        nodes {
          id
          name
          role
          apps
          expiresAt
          revokedAt
          created {
            at
          }
        }
        pageInfo {
          ...Page
        }
      }
    }
  `,
  [PAGE],
);

const CREATE = graphql(`
  mutation CreateKey($input: ApiKeyInput!) {
    createApiKey(input: $input) {
      secret
    }
  }
`);

const REVOKE = graphql(`
  mutation RevokeKey($id: ID!) {
    revokeApiKey(id: $id) {
      id
    }
  }
`);

type KeyInput = VariablesOf<typeof CREATE>["input"];

const FIELDS: FieldSpec<keyof KeyInput>[] = [
  { name: "name", label: "Name", required: true, hint: "Who or what uses it. The audit log shows this." },
  { name: "role", label: "Role", kind: "choice", options: ROLES },
  { name: "apps", label: "Apps", kind: "list", placeholder: "All apps", hint: "Their names, with commas between." },
  { name: "expiresAt", label: "Expires", kind: "time" },
];

function KeyState({ revokedAt, expiresAt }: { revokedAt: string | null; expiresAt: string | null }) {
  const now = useNow();
  return <State of={revokedAt ? "REVOKED" : expiresAt && Date.parse(expiresAt) <= now ? "EXPIRED" : "VALID"} />;
}

export function KeysPage() {
  const live = useLive(KEYS, { after: useFilters().get("after") }, []);
  const [made, setMade] = useState<{ name: string; secret: string } | null>(null);
  const create = (
    <Action<KeyInput>
      least="ADMIN"
      label="New key"
      icon={Plus}
      tone="primary"
      ask={{ title: "New key", confirm: "Create key", fields: FIELDS, initial: { role: "VIEWER" } }}
      run={async (input) => {
        setMade({ name: input.name, secret: (await write(CREATE, { input })).createApiKey.secret });
        return `Created ${input.name}.`;
      }}
    />
  );
  return (
    <Page title="Keys" about="Give each person and service its own key, with the least role it needs." actions={create}>
      {made && (
        <Notice tone="warn">
          <p>Copy the secret of {made.name} now. It is not shown again.</p>
          <input
            className="id secret"
            aria-label="Secret"
            readOnly
            value={made.secret}
            onFocus={({ target }) => target.select()}
          />
        </Notice>
      )}
      <Card>
        <Loaded live={live}>
          {({ apiKeys, viewer }) => (
            <Table
              label="Keys"
              rows={apiKeys.nodes}
              page={apiKeys.pageInfo}
              columns={[
                [
                  "Name",
                  ({ id, name }) => (
                    <>
                      {name} {id === viewer.id && <Tag>You</Tag>}
                    </>
                  ),
                ],
                ["State", (key) => <KeyState {...key} />],
                ["Role", ({ role }) => words(role)],
                ["Apps", ({ apps }) => <Clipped text={apps ? apps.join(", ") || "No apps" : "All apps"} />, "wide"],
                ["Created", ({ created }) => <Time at={created.at} as="minute" />, "minor"],
                ["Expires", ({ expiresAt }) => <Time at={expiresAt} as="minute" />, "minor"],
                [
                  "",
                  ({ id, name, revokedAt }) =>
                    !revokedAt && (
                      <Action
                        least="ADMIN"
                        label="Revoke"
                        tone="danger"
                        ask={{
                          title: `Revoke ${name}?`,
                          text: `It stops working within 5 seconds, for good.${id === viewer.id ? " You are signed in with it." : ""}`,
                          confirm: "Revoke",
                        }}
                        run={() => write(REVOKE, { id }).then(() => `Revoked ${name}.`)}
                      />
                    ),
                ],
              ]}
              empty={<Empty title="No more keys" />}
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
