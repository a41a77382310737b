// Bundled as a file of its own, which a bundler omits where nothing is formatted.

/** The columns that a line of text takes in a terminal. */
export function getDisplayWidth(text: string): number {
  if (/^[ -\xac\xae-\u02ff]*$/.test(text)) return text.length;
  // The bundler evaluates a required module at first use. This one takes longer to set up than the whole package.
  const { default: stringWidth } = require("string-width") as typeof import("string-width");
  return stringWidth(text);
}
