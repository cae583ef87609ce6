import { AlertKind, RunState } from "../states/enums";
import { distinct } from "../values/lists";
import { setting } from "./setting";
import { enabledSetting } from "./shared";
import { Types } from "./types";

const once = <T>(_field: string, values: T[]) => distinct(values);

export const WEBHOOK_SETTINGS = {
  url: setting(Types.text, "Its host must be in the gateway's --webhook-hosts list.", { default: "" }),
  enabled: enabledSetting("A disabled webhook is told nothing."),
  alerts: setting(Types.list(Types.oneOf(AlertKind), once), "The kinds of alert that it is told of.", {
    default: Object.values(AlertKind),
    defaultText: "every kind",
  }),
  runStates: setting(Types.list(Types.oneOf(RunState), once), "It is told when a run enters one of these.", {
    default: [],
  }),
  schedules: setting(Types.list(Types.name), "Only these schedules' runs and run alerts.", {
    defaultText: "all",
  }),
};
