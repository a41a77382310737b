// The theme, and the controls that every part uses.
import { css } from "lit";

export const baseStyles = css`
  :host {
    --accent: var(--querywright-accent, light-dark(#3a4fd7, #93a4ff));
    --background: var(--querywright-background, light-dark(#fbfbfc, #111216));
    --surface: var(--querywright-surface, light-dark(#ffffff, #191b21));
    --text: var(--querywright-text, light-dark(#191b23, #e9eaf0));
    --radius: var(--querywright-radius, 10px);
    --mono: var(--querywright-mono, ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace);
    --muted: color-mix(in srgb, var(--text) 68%, var(--background));
    --line: color-mix(in srgb, var(--text) 11%, var(--surface));
    --edge: color-mix(in srgb, var(--text) 24%, var(--surface));
    --wash: color-mix(in srgb, var(--text) 4%, var(--surface));
    --tint: color-mix(in srgb, var(--accent) 10%, var(--surface));
    --good: light-dark(#14713d, #6bd49a);
    --warning: light-dark(#8a5300, #f0bd62);
    --error: light-dark(#b8232f, #ff9299);
    --series-0: var(--querywright-accent, light-dark(#5468e8, #8294fb));
    --series-1: light-dark(#e8890c, #f5ad4e);
    --series-2: light-dark(#0e9f8a, #3fcdb7);
    --series-3: light-dark(#d9488a, #f07db1);
    --series-4: light-dark(#8d55d9, #b78cf2);
    --series-5: light-dark(#1e9bd7, #5fc1f0);
    --series-6: light-dark(#7c9a16, #aecb4c);
    --series-7: light-dark(#a2683f, #cf9c77);
    position: relative;
    container-type: inline-size;
    display: flex;
    flex-direction: column;
    min-height: 0;
    background: var(--background);
    color: var(--text);
    font: 14px / 1.5 var(--querywright-font, system-ui, sans-serif);
  }
  :host([theme="light"]) { color-scheme: light; }
  :host([theme="dark"]) { color-scheme: dark; }
  :host([theme="auto"]) { color-scheme: light dark; }
  :host([hidden]), [hidden] { display: none !important; }

  * { box-sizing: border-box; scrollbar-width: thin; scrollbar-color: var(--edge) transparent; }
  h2, p, pre, ol, ul, dl, dd { margin: 0; padding: 0; }
  ol, ul { list-style: none; }
  h2 { font-size: 17px; font-weight: 600; letter-spacing: -0.01em; line-height: 1.35; overflow-wrap: anywhere; }
  pre, code { font: 12.5px / 1.65 var(--mono); font-variant-ligatures: none; }
  pre { white-space: pre-wrap; overflow-wrap: anywhere; tab-size: 2; }
  code { font-size: 0.92em; line-height: 1; }
  summary { cursor: pointer; border-radius: 4px; }
  :focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }
  h2:focus-visible { outline: none; }

  .icon { flex: none; width: 15px; height: 15px; fill: none; stroke: currentColor; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; }
  .row { display: flex; flex-wrap: wrap; align-items: center; gap: 2px; }
  .grow { flex: 1; }
  .hint { color: var(--muted); font-size: 12.5px; }
  .caption { color: var(--muted); font-size: 12.5px; font-weight: 500; }
  .tag { padding: 1px 6px; border-radius: 5px; background: var(--wash); color: var(--muted); font-size: 11.5px; }
  .card { display: block; min-width: 0; border: 1px solid var(--line); border-radius: var(--radius); background: var(--surface); overflow: hidden; }
  .padded { display: grid; grid-template-columns: minmax(0, 1fr); gap: 10px; padding: 14px; }
  .unseen, .bare > span { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); white-space: nowrap; }

  button, input, select, textarea { font: inherit; color: inherit; }
  button {
    position: relative; display: inline-flex; align-items: center; justify-content: center; gap: 6px;
    min-width: 30px; min-height: 30px; padding: 0 9px; border: 0; border-radius: calc(var(--radius) * 0.7);
    background: none; color: var(--muted); font-size: 13px; font-weight: 500; cursor: pointer;
  }
  button:hover { background: color-mix(in srgb, var(--text) 6%, transparent); color: var(--text); }
  button[aria-pressed="true"], button[aria-expanded="true"] { background: var(--tint); color: var(--accent); }
  button.bare, button.primary.bare { padding: 0; }
  button.primary { justify-self: start; padding: 0 12px; background: var(--accent); color: var(--background); }
  button.primary:hover { background: color-mix(in srgb, var(--accent) 85%, var(--text)); }
  button[aria-disabled] { opacity: 0.45; cursor: default; }
  label { display: grid; gap: 4px; font-size: 13px; font-weight: 500; }
  label.check { display: flex; align-items: center; gap: 7px; font-weight: 400; cursor: pointer; }
  input, select { min-width: 0; padding: 5px 9px; border: 1px solid var(--edge); border-radius: 7px; background: var(--surface); font-weight: 400; }
  input[type="checkbox"] { margin: 0; accent-color: var(--accent); }
  ::placeholder { color: var(--muted); opacity: 1; }

  .notice {
    --tone: var(--muted);
    position: relative; display: flex; gap: 9px; padding: 9px 12px; border-radius: calc(var(--radius) * 0.8);
    background: color-mix(in srgb, var(--tone) 9%, var(--surface)); font-size: 13.5px; overflow-wrap: anywhere;
  }
  .notice > span, .notice p { white-space: pre-line; }
  .notice details { margin-top: 2px; color: var(--muted); font-size: 12.5px; }
  .notice summary { width: fit-content; padding-block: 3px; }
  .notice button { flex: none; align-self: center; margin-block: -5px; color: var(--text); }
  querywright-error { display: block; scroll-margin: 56px; }
  .notice .icon { margin-top: 3px; color: var(--tone); }
  .notice small { display: block; color: var(--muted); font-size: 12.5px; }
  .notice.good { --tone: var(--good); }
  .notice.warning { --tone: var(--warning); }
  .notice.error { --tone: var(--error); }

  @media (forced-colors: active) {
    button { border: 1px solid; }
  }
`;
