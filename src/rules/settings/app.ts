import { setting } from "./setting";
import { enabledSetting, LABELS } from "./shared";
import { Types } from "./types";

export const APP_SETTINGS = {
  ...LABELS,
  enabled: enabledSetting("A disabled app fires and hands out nothing, but still accepts work."),
  category: setting(Types.label, "A free label."),
  owner: setting(Types.label, "Whom to ask about it, as free text."),
};
