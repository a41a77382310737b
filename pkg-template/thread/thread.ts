// State of one conversation, with no dependency on a UI library. The panel and the React hook both render it.
import type { Skill } from "../index.ts";
import { describeError, type TurnError } from "./errors.ts";
import { Exchange, type ExchangeContext, NARROW_QUESTION } from "./exchange.ts";
import type { Source } from "./types.ts";

export const PLACEHOLDER = /\{([\p{L}_][\p{L}\p{N}_]*)\}/gu;

// `randomUUID` is missing on pages served without TLS.
export const createConversationId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

export type ThreadHost = Pick<ExchangeContext, "getOptions" | "onChange" | "onFinish">;

export class Thread implements ExchangeContext {
  readonly source: Source;
  readonly conversation: string;
  readonly getOptions: ThreadHost["getOptions"];
  readonly onChange: ThreadHost["onChange"];
  readonly onFinish: ThreadHost["onFinish"];
  exchanges: Exchange[] = [];
  restored = Promise.resolve();
  /** Why the earlier turns could not be loaded. */
  error?: TurnError;

  constructor(source: Source, conversation: string, host: ThreadHost) {
    this.source = source;
    this.conversation = conversation;
    ({ getOptions: this.getOptions, onChange: this.onChange, onFinish: this.onFinish } = host);
  }

  get busy(): boolean {
    return this.exchanges.some(({ busy }) => busy);
  }

  /** Loads the stored turns, without their rows. */
  restore(): Promise<void> {
    const loadTurns = async () => {
      try {
        const turns = await this.source.history(this.conversation);
        this.exchanges = [...turns.map((turn) => new Exchange(turn.question, this, turn)), ...this.exchanges];
      } catch (error) {
        this.error = describeError(error);
      }
      this.onChange();
    };
    this.restored = loadTurns();
    return this.restored;
  }

  getOccurrence({ question, turnOrder }: Exchange): number {
    if (turnOrder === undefined) return 0;
    return this.exchanges.filter((other) => other.question === question && (other.turnOrder ?? 0) >= turnOrder).length;
  }

  /** Whether asking the question of `exchange` in a new conversation would produce its query. */
  isStandalone(exchange: Exchange): boolean {
    const { turnOrder = 0, generatedQuery } = exchange;
    const isFollowUp = this.exchanges.some((other) => other.turnOrder !== undefined && other.turnOrder < turnOrder);
    return !isFollowUp && generatedQuery !== undefined && generatedQuery.model !== "none";
  }

  /** Cancels the work in progress, and appends an exchange. `question` is empty for a written query. */
  addExchange(question: string): Exchange {
    this.cancel();
    const exchange = new Exchange(question.trim(), this);
    this.exchanges = [...this.exchanges, exchange];
    this.onChange();
    return exchange;
  }

  removeExchange(exchange: Exchange): void {
    this.exchanges = this.exchanges.filter((other) => other !== exchange);
    this.onChange();
  }

  async ask(question: string): Promise<void> {
    if (question.trim()) await this.addExchange(question).ask();
  }

  async narrow(): Promise<void> {
    if (this.exchanges.at(-1)?.snapshot.canNarrow) await this.ask(NARROW_QUESTION);
  }

  runSkill({ name, question }: Skill, values: Record<string, string>): Promise<void> {
    const exchange = this.addExchange(question.replace(PLACEHOLDER, (text, key: string) => values[key] ?? text));
    exchange.skill = { name, values };
    return exchange.ask();
  }

  cancel(): void {
    for (const exchange of this.exchanges) exchange.cancel();
  }
}
