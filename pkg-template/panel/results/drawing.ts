import { html, nothing } from "lit";
import { LightDomElement } from "../ui.ts";

/** The panel's colours and font as a canvas takes them. */
export interface Palette {
  text: string;
  muted: string;
  line: string;
  surface: string;
  series: string[];
  font: string;
}

export const SERIES_COLOUR_COUNT = 8;
export const getSeriesColour = (index: number) => `var(--series-${index % SERIES_COLOUR_COUNT})`;

/** An element that draws on its `.canvas` with a library, which is loaded only then. */
export abstract class CanvasElement<Drawn extends { destroy(): void }> extends LightDomElement {
  protected drawn?: Drawn;
  #hasFailed = false;
  #drawId = 0;

  /** Loads the library, and returns the function that draws. */
  protected abstract load(): Promise<(canvas: HTMLElement, palette: Palette) => Drawn>;

  override connectedCallback() {
    super.connectedCallback();
    if (this.hasUpdated) this.redraw();
  }

  override disconnectedCallback() {
    super.disconnectedCallback();
    this.#destroyDrawing();
  }

  #destroyDrawing() {
    this.drawn?.destroy();
    this.drawn = undefined;
    return ++this.#drawId;
  }

  #readPalette(probe: HTMLElement): Palette {
    // The libraries parse only legacy CSS colour syntax, so each colour is read back from a canvas pixel.
    const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const resolveColour = (value: string) => {
      if (!pixel) throw new Error("This browser has no canvas.");
      probe.style.backgroundColor = value;
      pixel.fillStyle = getComputedStyle(probe).backgroundColor;
      pixel.fillRect(0, 0, 1, 1);
      return `rgb(${pixel.getImageData(0, 0, 1, 1).data.slice(0, 3).join(", ")})`;
    };
    return {
      text: resolveColour("var(--text)"),
      muted: resolveColour("var(--muted)"),
      line: resolveColour("var(--line)"),
      surface: resolveColour("var(--surface)"),
      series: Array.from({ length: SERIES_COLOUR_COUNT }, (_, index) => resolveColour(getSeriesColour(index))),
      font: getComputedStyle(probe).fontFamily,
    };
  }

  protected async redraw() {
    const drawId = this.#destroyDrawing();
    try {
      const draw = await this.load();
      const [canvas, probe] = [this.querySelector<HTMLElement>(".canvas"), this.querySelector<HTMLElement>(".probe")];
      if (drawId === this.#drawId && canvas && probe) this.drawn = draw(canvas, this.#readPalette(probe));
    } catch (error) {
      reportError(error);
      this.#hasFailed = true;
      this.requestUpdate();
    }
  }

  /** The probe's colour has a transition, whose end is the one event that any change of theme fires. */
  protected renderStatus() {
    return html`<i class="probe" @transitionend=${() => this.redraw()}></i>
      ${this.#hasFailed ? html`<p class="notice error" role="alert">${this.display.getText("drawingFailed")}</p>` : nothing}`;
  }
}
