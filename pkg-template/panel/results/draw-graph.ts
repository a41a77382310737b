import cytoscape from "cytoscape";
import { getNodeCaption } from "./cells.ts";
import type { Palette } from "./drawing.ts";
import { createCaptionUpdater, getMaxCaptionWidth, NODE_SIZE_PX } from "./graph-captions.ts";
import type { Network } from "./network.ts";

export type DrawnGraph = ReturnType<typeof drawGraph>;

/** Leaves room for a caption above or below a node. */
const VERTICAL_PADDING = 36;
const NODE_AREA = 80 * 80;
const MAX_STRETCH = 1.8;

function createStylesheet(palette: Palette): cytoscape.StylesheetJson {
  const labelStyle = {
    "font-family": palette.font.replaceAll('"', ""),
    "text-outline-color": palette.surface,
    "text-outline-width": 2,
    label: "data(caption)",
  };
  const node = {
    ...labelStyle,
    width: NODE_SIZE_PX,
    height: NODE_SIZE_PX,
    color: palette.text,
    "font-size": 12,
    "text-margin-y": 4,
  };
  const edge = { ...labelStyle, width: 1, color: palette.muted };
  return [
    { selector: "node", style: { ...node, "background-color": "data(colour)", "text-valign": "bottom" } },
    { selector: "node", style: { "text-wrap": "ellipsis", "text-max-width": "140px" } },
    { selector: "edge", style: { ...edge, "curve-style": "bezier", "text-rotation": "autorotate" } },
    { selector: "edge", style: { "line-color": "data(colour)", "line-opacity": 0.75, "arrow-scale": 0.8 } },
    { selector: "edge", style: { "target-arrow-shape": "triangle", "target-arrow-color": "data(colour)" } },
    { selector: "node.chosen", style: { "border-width": 3, "border-color": palette.text } },
    { selector: "edge.chosen", style: { "line-opacity": 1 } },
  ];
}

/** The size of the area in which a node's caption stays inside the canvas. */
const getUsableSize = (graph: cytoscape.Core) =>
  [graph.width() - getMaxCaptionWidth(graph) - 8, graph.height() - 2 * VERTICAL_PADDING] as const;

/** The bounding box of the nodes' centres. */
function getBounds(graph: cytoscape.Core) {
  const positions = graph.nodes().map((node) => node.position());
  const [xs, ys] = [positions.map(({ x }) => x), positions.map(({ y }) => y)];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return { left, top, w: Math.max(...xs) - left, h: Math.max(...ys) - top };
}

/** Scales the layout to the canvas's aspect ratio, to leave the most room for captions. */
function scaleLayout(graph: cytoscape.Core): void {
  const nodes = graph.nodes();
  const bounds = getBounds(graph);
  const [width, height] = getUsableSize(graph);
  if (width <= 0 || height <= 0) return;
  const isTransposed = bounds.w > bounds.h !== width > height;
  const densityFactor = Math.max(1, Math.sqrt((nodes.length * NODE_AREA) / (width * height)));
  const getScale = (available: number, used: number) => Math.min((available * densityFactor) / used, MAX_STRETCH);
  const [scaleX, scaleY] = [
    getScale(width, isTransposed ? bounds.h : bounds.w),
    getScale(height, isTransposed ? bounds.w : bounds.h),
  ];
  nodes.positions((node) => {
    const { x, y } = node.position();
    return { x: (isTransposed ? y : x) * scaleX, y: (isTransposed ? x : y) * scaleY };
  });
}

/** An element's id is its index in the nodes followed by the relationships. */
export function drawGraph(
  container: HTMLElement,
  network: Network,
  palette: Palette,
  onSelect: (index?: number) => void,
) {
  const indexOf = new Map(network.nodes.map(({ id }, index) => [id, String(index)]));
  const getLabelColour = (label?: string) =>
    label === undefined ? palette.muted : palette.series[network.labels.indexOf(label) % palette.series.length];
  const elements = [
    ...network.nodes.map((node) => ({ caption: getNodeCaption(node), colour: getLabelColour(node.labels[0]) })),
    ...network.relationships.map(({ type, from, to }) => ({
      caption: network.onlyType ? "" : type,
      // The colour identifies the type where its caption does not fit.
      colour: network.onlyType
        ? palette.muted
        : palette.series[(network.labels.length + network.types.indexOf(type)) % palette.series.length],
      source: indexOf.get(from),
      target: indexOf.get(to),
    })),
  ].map((data, index) => ({ data: { ...data, id: String(index) } }));

  // Wheel zoom is disabled until the canvas has focus, so that the page can scroll.
  const options = { minZoom: 0.1, maxZoom: 4, autounselectify: true, userZoomingEnabled: false };
  const graph = cytoscape({
    container,
    elements,
    style: createStylesheet(palette),
    layout: { name: "circle" },
    ...options,
  });
  const updateCaptions = createCaptionUpdater(graph, palette.font);
  const fitViewport = () => {
    const { left, top, w, h } = getBounds(graph);
    const [width, height] = getUsableSize(graph);
    if (width <= 0 || height <= 0) return;
    const zoom = Math.max(options.minZoom, Math.min(width / w, height / h, 1));
    const pan = { x: graph.width() / 2 - (left + w / 2) * zoom, y: graph.height() / 2 - (top + h / 2) * zoom };
    graph.viewport({ zoom, pan });
    updateCaptions();
  };
  const spacing = { idealEdgeLength: () => 70, nodeRepulsion: () => 12_000, componentSpacing: 60 };
  graph.layout({ name: "cose", animate: false, nodeDimensionsIncludeLabels: true, numIter: 500, ...spacing }).run();
  scaleLayout(graph);
  fitViewport();
  let width = graph.width();
  graph.on("resize", () => {
    // Cytoscape debounces this event, so it can follow `destroy`.
    if (graph.destroyed() || width === graph.width()) return;
    width = graph.width();
    scaleLayout(graph);
    fitViewport();
  });
  graph.on("zoom", updateCaptions);
  graph.on("tap", ({ target }) => onSelect(target === graph ? undefined : Number(target.id())));
  container.onfocus = () => graph.userZoomingEnabled(true);
  container.onblur = () => graph.userZoomingEnabled(false);
  // Cytoscape caches its container's position, and receives no page scroll events inside a shadow root.
  container.onpointerdown = () => graph.resize();
  graph.on("tapend", () => container.focus({ preventScroll: true }));

  return {
    fit: fitViewport,
    destroy: () => graph.destroy(),
    zoom(factor: number) {
      graph.zoom({ level: graph.zoom() * factor, renderedPosition: { x: graph.width() / 2, y: graph.height() / 2 } });
    },
    select(index?: number) {
      graph.elements().removeClass("chosen");
      graph.getElementById(String(index)).addClass("chosen");
      updateCaptions();
    },
  };
}
