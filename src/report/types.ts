/** The types that both admin entries export. */

export type { Warning } from "./alarms.ts";
export type { LintResponse, RefreshResponse, ReportResponse, StatusResponse } from "./api.ts";
export type { Refusal } from "./counts.ts";
export type { AdminOptions } from "./mount.ts";
export type { Problem } from "./replies.ts";
export type { Figures, Summary } from "./summary.ts";
