import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
} from "chart.js";
import type { ChartPlan } from "./chart-plan.ts";
import type { Palette } from "./drawing.ts";

Chart.register(BarController, BarElement, LineController, LineElement, PointElement);
Chart.register(CategoryScale, LinearScale, Legend, Tooltip);

const truncateLabel = (label = "") => (label.length > 20 ? `${label.slice(0, 19)}…` : label);

export function drawChart(
  container: HTMLElement,
  { kind, labels, positions = [], series }: ChartPlan,
  palette: Palette,
  locale: string,
) {
  const compactNumberFormat = new Intl.NumberFormat(locale, { notation: "compact", maximumSignificantDigits: 4 });
  const canvas = document.createElement("canvas");
  container.replaceChildren(canvas);
  const font = { family: palette.font, size: 12 };
  const ticks = { color: palette.muted, font, maxRotation: 0 };
  const valueAxis = {
    beginAtZero: true,
    border: { display: false },
    grid: { color: palette.line, tickColor: "transparent" },
    ticks: { ...ticks, maxTicksLimit: 6, callback: (value: unknown) => compactNumberFormat.format(Number(value)) },
  };
  const axis = { grid: { display: false }, border: { color: palette.line } };
  const shared = { animation: false as const, maintainAspectRatio: false, locale };
  const plugins = {
    legend: { display: series.length > 1, labels: { color: palette.text, font, boxWidth: 10, boxHeight: 10 } },
    tooltip: {
      titleFont: font,
      bodyFont: font,
      callbacks: {
        title: ([item]: { dataIndex: number }[]) => labels[item?.dataIndex ?? 0],
        label: ({ datasetIndex, dataIndex }: { datasetIndex: number; dataIndex: number }) =>
          `${series[datasetIndex]?.name}: ${series[datasetIndex]?.texts[dataIndex]}`,
      },
    },
  };
  const datasets = series.map(({ name, values }, index) => ({
    label: name,
    data: values,
    backgroundColor: palette.series[index],
    borderColor: palette.series[index],
  }));

  if (kind === "bar") {
    const categoryAxis = {
      ...axis,
      ticks: { ...ticks, autoSkip: false, callback: (tickValue: unknown) => truncateLabel(labels[Number(tickValue)]) },
    };
    return new Chart(canvas, {
      type: "bar",
      data: { labels, datasets: datasets.map((dataset) => ({ ...dataset, borderRadius: 4, maxBarThickness: 18 })) },
      options: { ...shared, plugins, indexAxis: "y", scales: { x: valueAxis, y: categoryAxis } },
    });
  }
  const labelsByPosition = new Map(positions.map((position, index) => [position, labels[index]]));
  const timeAxis = {
    ...axis,
    type: "linear" as const,
    bounds: "data" as const,
    ticks: { ...ticks, autoSkipPadding: 24, callback: (tickValue: unknown) => labelsByPosition.get(Number(tickValue)) },
    afterBuildTicks(scale: { ticks: { value: number }[] }) {
      scale.ticks = positions.map((value) => ({ value }));
    },
  };
  const pointRadius = labels.length > 40 ? 0 : 2.5;
  return new Chart(canvas, {
    type: "line",
    data: { labels: positions, datasets: datasets.map((dataset) => ({ ...dataset, borderWidth: 2, pointRadius })) },
    options: {
      ...shared,
      plugins,
      interaction: { mode: "index", intersect: false },
      scales: { x: timeAxis, y: valueAxis },
    },
  });
}
