// Keeps a graph's captions readable at any zoom: none shrinks, and one that would overlap another is hidden.
import type cytoscape from "cytoscape";

export const NODE_SIZE_PX = 22;
const MIN_NODE_SIZE_PX = 12;
const NODE_FONT_PX = 12;
const EDGE_FONT_PX = 11;
const MARGIN_PX = 3;

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

const overlaps = (a: Box, b: Box) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2;

export const getMaxCaptionWidth = (graph: cytoscape.Core) => (graph.width() < 480 ? 104 : 140);

/** Returns the function that restyles `graph` for its current zoom and selection. */
export function createCaptionUpdater(graph: cytoscape.Core, fontFamily: string): () => void {
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  const measureCaption = (element: cytoscape.SingularElementArgument, fontSize: number) => {
    if (!context) return 0;
    context.font = `${fontSize}px ${fontFamily}`;
    return Math.min(context.measureText(element.data("caption")).width, getMaxCaptionWidth(graph)) + MARGIN_PX;
  };
  const getPriority = (node: cytoscape.NodeSingular) =>
    node.hasClass("chosen") ? Number.MAX_SAFE_INTEGER : node.degree(false);

  return () => {
    if (graph.destroyed()) return;
    const zoom = graph.zoom();
    const nodeSize = Math.min(Math.max(NODE_SIZE_PX * zoom, MIN_NODE_SIZE_PX), 1.5 * NODE_SIZE_PX);
    const occupied: Box[] = [];
    const claimBox = (box: Box) => !occupied.some((other) => overlaps(box, other)) && occupied.push(box) > 0;
    const shared = { "text-outline-width": 2 / zoom, "text-max-width": `${getMaxCaptionWidth(graph) / zoom}px` };
    graph.batch(() => {
      const nodes = graph.nodes().toArray();
      for (const node of nodes.sort((a, b) => getPriority(b) - getPriority(a))) {
        const { x, y } = node.renderedPosition();
        const size = { width: measureCaption(node, NODE_FONT_PX), height: NODE_FONT_PX + MARGIN_PX };
        const offset = (nodeSize + size.height) / 2;
        const side = [1, -1].find((side) => claimBox({ x, y: y + side * offset, ...size }));
        node.style({
          ...shared,
          width: nodeSize / zoom,
          height: nodeSize / zoom,
          "font-size": NODE_FONT_PX / zoom,
          "text-valign": side === -1 ? "top" : "bottom",
          "text-margin-y": ((side ?? 1) * MARGIN_PX) / zoom,
          "text-opacity": side ? 1 : 0,
        });
      }
      for (const edge of graph.edges().toArray()) {
        const [from, to] = [edge.source().renderedPosition(), edge.target().renderedPosition()];
        const [deltaX, deltaY] = [Math.abs(to.x - from.x), Math.abs(to.y - from.y)];
        const [length, textWidth] = [Math.hypot(deltaX, deltaY), measureCaption(edge, EDGE_FONT_PX)];
        // The bounding box of the caption, which is rotated to follow the edge.
        const size = {
          width: (textWidth * deltaX) / length + EDGE_FONT_PX,
          height: (textWidth * deltaY) / length + EDGE_FONT_PX,
        };
        const fits =
          edge.isLoop() ||
          (textWidth + nodeSize < length && claimBox({ x: (from.x + to.x) / 2, y: (from.y + to.y) / 2, ...size }));
        const isChosen = edge.hasClass("chosen");
        edge.style({
          ...shared,
          width: (isChosen ? 3 : 1) / zoom,
          "arrow-scale": 0.8 / Math.max(Math.min(zoom, 1), 0.5),
          "font-size": EDGE_FONT_PX / zoom,
          "text-opacity": fits || isChosen ? 1 : 0,
        });
      }
    });
  };
}
