// The toolbar, the thread, the lists and the question box.
import { css } from "lit";

export const frameStyles = css`
  .toolbar, .thread, .drawer, .footer { padding-inline: max(clamp(12px, 3cqi, 28px), 50cqi - 520px); }
  .toolbar { flex: none; padding-block: 8px; border-bottom: 1px solid var(--line); }
  .toolbar > button:first-child { margin-left: -9px; }
  .toolbar .check { margin-left: auto; min-height: 30px; color: var(--muted); }

  .thread, .drawer { position: relative; flex: 1 1 auto; min-height: 0; overflow-y: auto; outline-offset: -2px; }
  .thread { display: flex; flex-direction: column; }
  querywright-turn { display: block; padding-block: 20px 12px; }
  /* Leaves room for the steps that follow the scroll to a new question. */
  querywright-turn:last-child > [aria-busy="true"] { min-height: 200px; align-content: start; }
  querywright-turn + querywright-turn { border-top: 1px solid var(--line); }

  .welcome { display: grid; gap: 8px; width: 100%; max-width: 640px; margin: auto; padding-block: 32px; }
  .welcome h2 { font-size: clamp(20px, 4cqi, 28px); letter-spacing: -0.025em; }
  .welcome > p { color: var(--muted); }
  .suggestions { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 250px), 1fr)); gap: 8px; margin-top: 14px; }
  .suggestions button {
    justify-content: space-between; gap: 12px; padding: 12px 14px; border: 1px solid var(--line); border-radius: var(--radius);
    background: var(--surface); color: var(--text); font-size: 13.5px; font-weight: 400; text-align: start;
  }
  .suggestions button:hover { border-color: var(--accent); }
  .suggestions .icon { order: 1; color: var(--accent); }

  .drawer { display: block; padding-block: 20px; }
  .drawer h2 { margin-bottom: 12px; }
  .drawer li + li { border-top: 1px solid var(--line); }
  .entry { display: grid; justify-content: stretch; gap: 4px; width: 100%; padding: 10px 14px; border-radius: 0; color: var(--text); font-size: 14px; text-align: start; outline-offset: -2px; overflow-wrap: anywhere; }
  .entry .hint { font-weight: 400; }
  .entry-turn { display: grid; }
  .entry-turn + .entry-turn { padding-left: 12px; border-left: 1.5px solid var(--edge); font-weight: 400; }
  .thread > querywright-error, .drawer > querywright-error { margin-block: 12px; }
  .skill { gap: 8px; align-items: end; padding: 10px 14px; overflow-wrap: anywhere; }
  .skill .grow { flex-basis: 160px; align-self: center; }
  .skill input { width: 150px; }

  .footer { position: relative; flex: none; padding-block: 4px 14px; box-shadow: 0 -4px 6px var(--background); }
  .composer {
    display: flex; align-items: end; gap: 4px; padding: 7px 7px 7px 14px; border: 1px solid var(--edge);
    border-radius: calc(var(--radius) * 1.4); background: var(--surface); box-shadow: 0 2px 10px rgb(0 0 0 / 0.05);
  }
  .composer:has(textarea:focus) { border-color: var(--accent); box-shadow: 0 0 0 3px color-mix(in srgb, var(--accent) 18%, transparent); }
  .composer textarea { flex: 1; min-width: 0; max-height: 9lh; padding: 5px 0; border: 0; outline-color: transparent; background: none; font-size: 15px; resize: none; field-sizing: content; }
  .composer button { min-width: 33px; min-height: 33px; }

  @container (max-width: 480px) {
    .compact > span { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
    button.compact { padding: 0 8px; }
    .editor-actions .hint { display: none; }
  }
`;
