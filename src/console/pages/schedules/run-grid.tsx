import { Link } from "wouter";
import { graphql, type ResultOf } from "../../api/graphql";
import { useHref } from "../../state/scope";
import { localTime, utcTime, words } from "../../ui/format";
import { Card, Empty } from "../../ui/layout";
import { Clipped, toneOf } from "../../ui/values";

export const GRID_RUN = graphql(`
  fragment GridRun on Run {
    id
    number
    state
    scheduledFor
    steps {
      name
      state
    }
  }
`);

/** Recent runs from left to right, and the schedule's present steps from top to bottom. */
export function RunGrid({ steps, newestFirst }: { steps: string[]; newestFirst: ResultOf<typeof GRID_RUN>[] }) {
  const href = useHref();
  const runs = newestFirst.toReversed();
  return (
    <Card title="Recent runs by step" aside={runs.length > 0 && <span className="muted">Newest on the right</span>}>
      {runs.length === 0 ? (
        <Empty title="It has not run yet">Trigger it to see each step's outcome here.</Empty>
      ) : (
        <div className="scroller from-end">
          <table className="run-grid" aria-label="Recent runs by step">
            <tbody>
              <tr>
                <th scope="row">Run</th>
                {runs.map(({ id, number, state, scheduledFor }) => (
                  <td key={id}>
                    <Link
                      className="cell"
                      href={href(`/runs/${id}`)}
                      data-tone={toneOf(state)}
                      aria-label={`Run ${number}: ${words(state)}`}
                      title={`#${number} ${words(state)}\n${localTime(scheduledFor)} local\n${utcTime(scheduledFor)}`}
                    />
                  </td>
                ))}
              </tr>
              {steps.map((step) => (
                <tr key={step}>
                  <th scope="row">
                    <Clipped text={step} />
                  </th>
                  {runs.map(({ id, number, steps }) => {
                    const state = steps.find(({ name }) => name === step)?.state;
                    const label = state && `${step} in run ${number}: ${words(state)}`;
                    return (
                      <td key={id}>
                        {state && (
                          <Link
                            className="cell"
                            href={href(`/runs/${id}`)}
                            tabIndex={-1}
                            data-tone={toneOf(state)}
                            aria-label={label}
                            title={label}
                          />
                        )}
                      </td>
                    );
                  })}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Card>
  );
}
