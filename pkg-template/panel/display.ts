// The host's presentation settings, validated, with the formatters that they imply.
import { defaultText, type PanelText, type TextKey } from "./text.ts";
import type { PanelMembers } from "./types.ts";

export const DISPLAY_PROPERTIES = [
  "views",
  "hideQuery",
  "hideEditor",
  "formatCell",
  "locale",
  "timeZone",
  "text",
] as const;

type DisplaySettings = Partial<Pick<PanelMembers, (typeof DISPLAY_PROPERTIES)[number]>>;

/** Reports an invalid property and falls back to its default, since an exception would stop the panel's rendering. */
function validateProperty(
  name: string,
  value: string | undefined,
  expected: string,
  validate: (value: string) => unknown,
) {
  try {
    if (value) validate(value);
    return value || undefined;
  } catch {
    reportError(new RangeError(`Invalid panel property \`${name}\`: expected ${expected}, received "${value}".`));
    return undefined;
  }
}

export class Display {
  readonly views: string;
  readonly hideQuery: boolean;
  readonly hideEditor: boolean;
  readonly formatCell: DisplaySettings["formatCell"];
  readonly locale: string;
  /** For timestamps that have an offset. Absent where they are shown as the database returned them. */
  readonly timestampFormat?: Intl.DateTimeFormat;
  /** For the times in History. */
  readonly historyFormat: Intl.DateTimeFormat;
  readonly #text: PanelText;
  readonly #pluralRules: Intl.PluralRules;
  readonly #numberFormat: Intl.NumberFormat;

  constructor(settings: DisplaySettings = {}) {
    this.views = settings.views ?? "";
    this.hideQuery = Boolean(settings.hideQuery);
    this.hideEditor = this.hideQuery || Boolean(settings.hideEditor);
    this.formatCell = settings.formatCell;
    this.#text = settings.text ?? {};
    for (const key of Object.keys(this.#text).filter((key) => !Object.hasOwn(defaultText, key)))
      reportError(new RangeError(`Invalid panel property \`text\`: \`${key}\` is not a key of \`defaultText\`.`));

    const locale = validateProperty(
      "locale",
      settings.locale,
      'a language tag such as "de-DE"',
      Intl.getCanonicalLocales,
    );
    const toTimeZone = (name?: string) => (name === "local" ? undefined : name);
    const zoneName = validateProperty(
      "timeZone",
      settings.timeZone,
      '"local" or a name such as "Europe/Paris"',
      (name) => Intl.DateTimeFormat("en", { timeZone: toTimeZone(name) }),
    );
    const timeZone = toTimeZone(zoneName);
    this.locale = locale ?? "en";
    this.#pluralRules = new Intl.PluralRules(this.locale);
    this.#numberFormat = new Intl.NumberFormat(this.locale);
    this.historyFormat = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short", timeZone });
    if (zoneName)
      this.timestampFormat = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "long", timeZone });
  }

  /** The text of `key`, with its parameters filled. */
  readonly getText = (key: TextKey, parameters: Record<string, string | number> = {}): string => {
    const forms: NonNullable<PanelText[TextKey]> = this.#text[key] ?? defaultText[key];
    const template =
      typeof forms === "string" ? forms : (forms[this.#pluralRules.select(Number(parameters.count))] ?? forms.other);
    return template.replace(/\{(\w+)\}/g, (placeholder, name: string) => {
      const value = parameters[name] ?? placeholder;
      return typeof value === "number" ? this.#numberFormat.format(value) : value;
    });
  };

  formatDuration(ms: number): string {
    return ms < 1000
      ? this.getText("milliseconds", { value: Math.max(1, Math.round(ms)) })
      : this.getText("seconds", { value: Math.round(ms / 100) / 10 });
  }
}
