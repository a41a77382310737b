// Describes an error to the person asking. A QuerywrightError's own message addresses the developer.
import type { QuerywrightError } from "../error.ts";

export const ERROR_MESSAGES = {
  errorNoModel: "No model is set up, so only written and saved queries can run.",
  errorModelKey: "The model's provider did not accept the key.",
  errorModelQuota: "The model's account has reached its usage limit.",
  errorModelBusy: "The model is busy. Try again in a moment.",
  errorModelUnreachable: "The model could not be reached. Check your connection, and try again.",
  errorModelNotFound: "The model was not found. Its name or address may be wrong.",
  errorModel: "The model gave no usable reply. Try again, or rephrase the question.",
  errorSignedOut: "You are not signed in, or do not have access to this.",
  errorNetwork: "The server could not be reached. Check your connection, and try again.",
  errorNoValidQuery: "No working query was found for this question. Try rephrasing it.",
  errorDatabase: "The database could not answer. Try again, or rephrase the question.",
  errorOwnQuery: "The query could not run. {detail}",
  errorTimeout: "That took too long, and was stopped. Try again, or ask for less.",
  errorTooLarge: "That is too large to handle. Try asking for less.",
  errorStorage: "Saved questions and skills are unavailable. Try again in a moment.",
  errorNotRated: "This answer is no longer on record, so it cannot be rated.",
  errorSkill: "This skill has been deleted or changed.",
  errorSetup: "This is not available as the application is set up.",
  errorUnknown: "Something went wrong. Try again.",
};

export interface TurnError {
  /** Identifies `message`, and is its key in the panel's `text`. */
  key: keyof typeof ERROR_MESSAGES;
  /** In English, for the person asking. */
  message: string;
  /** The message of `cause`, for the developer. */
  detail: string;
  cause?: unknown;
}

/** "query" is one that the user wrote or edited, whose author needs the engine's message. */
type ErrorOrigin = "query" | "skill";

function classifyModelError({ status, retryable }: Partial<QuerywrightError>): TurnError["key"] {
  if (status === 401 || status === 403) return "errorModelKey";
  if (status === 402 || (status === 429 && retryable === false)) return "errorModelQuota";
  if (status === 404 || status === 405) return "errorModelNotFound";
  if (!retryable) return "errorModel";
  return status ? "errorModelBusy" : "errorModelUnreachable";
}

/** Reads fields rather than test the class, since the panel is bundled apart from the library. */
function classifyError(error: Partial<QuerywrightError>, origin?: ErrorOrigin): TurnError["key"] {
  switch (error.code) {
    case "model":
      return classifyModelError(error);
    case "config":
      if (error.status === 401 || error.status === 403) return "errorSignedOut";
      // A skill is loaded and filled before its question starts.
      if (origin === "skill" && error.trace?.question === "") return "errorSkill";
      return error.trace?.stages.some(({ stage, data }) => stage === "routing" && !data.model)
        ? "errorNoModel"
        : "errorSetup";
    case "invalid-query":
      return origin === "query" ? "errorOwnQuery" : "errorNoValidQuery";
    case "database":
      return origin === "query" ? "errorOwnQuery" : "errorDatabase";
    case "network":
      return "errorNetwork";
    case "timeout":
      return "errorTimeout";
    case "too-large":
      return "errorTooLarge";
    case "storage":
      return "errorStorage";
    default:
      return "errorUnknown";
  }
}

export const getErrorMessage = (error: unknown) => (error instanceof Error ? error.message : String(error));

export function createTurnError(key: TurnError["key"], cause?: unknown): TurnError {
  const detail = cause === undefined ? "" : getErrorMessage(cause);
  return { key, message: ERROR_MESSAGES[key].replace("{detail}", () => detail), detail, cause };
}

export const describeError = (error: unknown, origin?: ErrorOrigin) =>
  createTurnError(classifyError(Object(error), origin), error);
