import { graphql } from "../../api/graphql";
import { DECLARED_SCHEDULE_SETTINGS } from "../../api/settings/schedule";

export const SCHEDULE_SETTINGS = graphql(
  `
    fragment ScheduleSettings on Schedule {
      ...DeclaredScheduleSettings
      id
      name
      deletedAt
      revision
      app {
        name
      }
      updated {
        at
        by
      }
    }
  `,
  [DECLARED_SCHEDULE_SETTINGS],
);
