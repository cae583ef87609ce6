import { GraphiQL, type GraphiQLProps } from "graphiql";
import "graphiql/style.css";
import { getOperationAST, OperationTypeNode, parse } from "graphql";
import { useEffect } from "react";
import { Observable, Subject, takeUntil } from "rxjs";
import { bearer, ENDPOINT, socket } from "../../api/client";
import { useCurrent } from "../../api/current";
import { useApp } from "../../state/scope";
import { theme } from "../../state/theme";
import { keepAccessible } from "./accessibility";
import { exampleTabs } from "./examples";
import "./explorer.css";

type Fetcher = GraphiQLProps["fetcher"];

/** Just after an edit or a change of tab, GraphiQL still passes the last document and its operation's name. */
function operationIn({ query, operationName }: Parameters<Fetcher>[0]) {
  try {
    const document = parse(query);
    return getOperationAST(document) ?? getOperationAST(document, operationName);
  } catch {
    return null;
  }
}

/** GraphiQL leaves its subscription running when it is taken off the screen. */
const left = new Subject<void>();

/** The key is added here, so that it is never in the editors, which GraphiQL saves in the browser. */
const fetcher: Fetcher = (given, { headers } = {}) => {
  const operation = operationIn(given);
  const request = { ...given, operationName: operation?.name?.value };
  if (operation?.operation === OperationTypeNode.SUBSCRIPTION)
    return new Observable<object>((sink) => socket?.subscribe(request, sink)).pipe(
      takeUntil(left),
    ) as ReturnType<Fetcher>;
  return fetch(ENDPOINT, {
    method: "POST",
    headers: { "content-type": "application/json", ...bearer(), ...headers },
    body: JSON.stringify(request),
  }).then(async (response) => JSON.parse(await response.text()) as object);
};

export default function ApiPage() {
  useEffect(() => () => left.next(), []);
  return (
    <div className="explorer" ref={keepAccessible}>
      <title>API · Tickgate</title>
      <h1 className="unseen">API</h1>
      <GraphiQL
        fetcher={fetcher}
        defaultTabs={exampleTabs(useApp())}
        forcedTheme={useCurrent(theme)}
        showPersistHeadersSettings={false}
      />
    </div>
  );
}
