export { checkCron, parseCron, type Cron, type CronSpec, type StoredCron } from "./cron";
export { describeCron } from "./describe";
export { checkNewCron } from "./expression";
