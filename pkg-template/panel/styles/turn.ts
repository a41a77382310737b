// One exchange: its trace, its query and its result.
import { css } from "lit";

export const turnStyles = css`
  article, querywright-results, querywright-actions { display: grid; grid-template-columns: minmax(0, 1fr); gap: 12px; }
  article > h2 { white-space: pre-line; }
  .explanation { font-size: 14.5px; overflow-wrap: anywhere; }
  .actions { margin-inline: -9px 0; margin-top: -4px; }
  .progress { gap: 8px; }
  .rating { margin-left: auto; }

  .trace { display: grid; gap: 1px; margin-top: -4px; color: var(--muted); font-size: 13px; overflow-wrap: anywhere; }
  .trace li > div:first-child, .trace summary { display: flex; gap: 8px; width: fit-content; padding-block: 2px; min-height: 24px; }
  .trace .icon { width: 14px; height: 14px; margin-top: 3px; }
  .trace .error .icon { color: var(--error); }
  .trace .warning .icon { color: var(--warning); }
  .trace summary:hover, .trace .live { color: var(--text); }
  .trace summary::after { content: ""; flex: none; width: 5px; height: 5px; margin-top: 7px; border: solid; border-width: 0 1.5px 1.5px 0; rotate: -45deg; }
  .trace [open] summary::after { rotate: 45deg; }
  .trace pre, .thinking { margin: 2px 0 4px 6px; padding-left: 15px; border-left: 1.5px solid var(--line); color: var(--muted); white-space: pre-wrap; }
  .ticker { display: flex; flex-direction: column; justify-content: flex-end; max-height: 4.3lh; overflow: hidden; }
  .live .icon { color: var(--accent); }
  @media (prefers-reduced-motion: no-preference) {
    .live .icon { animation: spin 0.9s linear infinite; }
  }
  @keyframes spin { to { rotate: 1turn; } }

  .query-bar { padding: 3px 4px 3px 14px; border-bottom: 1px solid var(--line); background: var(--wash); color: var(--muted); font-size: 12px; font-weight: 600; }
  .query-bar button { min-height: 26px; font-size: 12.5px; }
  .query pre, .editor textarea { padding: 10px 14px; }
  .query summary { padding: 6px 14px; border-top: 1px solid var(--line); color: var(--muted); font-size: 12.5px; outline-offset: -2px; }
  .keyword { color: light-dark(#3a4fd7, #93a4ff); }
  .function, .label { color: light-dark(#8a36b8, #d5a2f7); }
  .string { color: light-dark(#0d7050, #6fd6ae); }
  .number { color: light-dark(#a34a00, #f5b273); }
  .comment { color: var(--muted); }
  .marked-error, .marked-warning { text-decoration: underline wavy var(--error); text-decoration-skip-ink: none; text-underline-offset: 3px; }
  .marked-warning { text-decoration-color: var(--warning); }

  /* The text is typed, unseen, into a textarea that lies exactly over its coloured copy. */
  .editor { position: relative; }
  querywright-editor { scroll-margin: 60px; }
  .editor pre { min-height: 84px; overflow-wrap: break-word; }
  .editor textarea {
    position: absolute; inset: 0; width: 100%; height: 100%; border: 0; outline-color: transparent; overflow: hidden; resize: none;
    background: none; color: transparent; caret-color: var(--text); font: 12.5px / 1.65 var(--mono); font-variant-ligatures: none; tab-size: 2;
  }
  .editor textarea::selection { background: color-mix(in srgb, var(--accent) 28%, transparent); }
  querywright-editor.card:has(textarea:focus) { border-color: var(--accent); }
  .verdict .notice { border-radius: 0; padding: 7px 14px; font-size: 13px; }
  .editor-actions { gap: 6px; padding: 8px 14px 8px 8px; border-top: 1px solid var(--line); }
  .editor-actions .hint { margin-left: auto; }

  .capped { flex-wrap: wrap; row-gap: 6px; }
  .capped .grow { flex-basis: 220px; }
  .capped button { margin-left: auto; }
  .pair { display: flex; flex-wrap: wrap; gap: 12px; }
  .pair:not(:has(*)) { display: none; }
  .pair > * { flex: 1 1 380px; }
  querywright-table.card { display: flex; flex-direction: column; }
  .scroller { position: relative; flex: 1; overflow-x: auto; outline-offset: -2px; }
  table { width: 100%; border-collapse: collapse; font-size: 13.5px; }
  th { padding: 0; background: var(--wash); }
  th button { justify-content: flex-start; width: 100%; min-height: 34px; padding: 0 14px; border-radius: 0; font-size: 12.5px; font-weight: 600; white-space: nowrap; outline-offset: -2px; }
  th.numeric button { flex-direction: row-reverse; }
  th .icon { width: 12px; height: 12px; opacity: 0.55; }
  th[aria-sort] .icon { color: var(--accent); opacity: 1; }
  td { padding: 6px 14px; border-top: 1px solid var(--line); vertical-align: top; white-space: pre; }
  td.long { min-width: 220px; white-space: pre-wrap; overflow-wrap: anywhere; }
  td.numeric { text-align: end; font-variant-numeric: tabular-nums; }
  td.null { color: var(--muted); font-style: italic; }
  tbody tr:hover { background: var(--wash); }
  .figure td.numeric { padding-block: 10px; font-size: 26px; font-weight: 600; letter-spacing: -0.02em; text-align: start; }
  .figure th.numeric button { flex-direction: row; }
  .pager { padding: 3px 4px 3px 14px; border-top: 1px solid var(--line); color: var(--muted); font-size: 12.5px; }
  .pager > span { flex: 1; }

  querywright-chart.card { display: flex; flex-direction: column; padding: 8px 14px 10px; }
  querywright-chart .caption { gap: 6px; margin-bottom: 6px; overflow-wrap: anywhere; }
  querywright-chart select { max-width: 100%; padding: 2px 4px; }
  .canvas { position: relative; overflow: hidden; outline-offset: -2px; }
  querywright-chart .canvas { flex: 1 1 auto; }
  querywright-chart canvas { position: absolute; }
  .probe { position: absolute; visibility: hidden; color: var(--text); transition: color 1ms; }
  querywright-graph .caption { gap: 0 12px; padding: 3px 4px 3px 14px; border-bottom: 1px solid var(--line); background: var(--wash); }
  querywright-graph .caption .grow { flex-basis: 150px; font-weight: 400; }
  querywright-graph .canvas { height: clamp(280px, 45cqi, 420px); }
  @container (max-width: 480px) {
    querywright-graph .canvas { height: clamp(280px, var(--node-count) * 32px, 480px); }
  }
  .key { color: var(--text); }
  .key i { display: inline-block; width: 9px; height: 9px; margin-right: 6px; border-radius: 50%; }
  .key.relationship i { width: 14px; height: 2px; border-radius: 0; vertical-align: middle; }
  .selection:has(dl) { padding: 10px 14px; border-top: 1px solid var(--line); overflow-wrap: anywhere; }
  .selection dl { display: flex; flex-wrap: wrap; gap: 2px 20px; font-size: 13px; }
  dt { color: var(--muted); font-size: 12px; }

  .padded, querywright-skill-form { scroll-margin: 12px; }
  .choices [role="group"] { display: grid; gap: 6px; overflow-wrap: anywhere; }
  .skill-form, .choices { max-width: 480px; }
  .messages summary { padding-block: 3px; }
  .messages dt { margin-block: 8px 3px; font-weight: 600; text-transform: capitalize; }
  .messages pre { padding: 8px 10px; border-radius: 6px; background: var(--wash); }
`;
