// Live charts of depth and rates.

import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { rate } from "../format";
import type { Sample } from "../state/history";
import { Panel } from "./parts";

const HEIGHT = 150;
const SPAN_SECONDS_MIN = 60;
// A canvas does not follow the theme, so these suit both.
const COLOURS = { depth: "#3b8fc4", puts: "#3b8fc4", gets: "#d08a2e" };
const AXIS = { stroke: "#7c8794", font: "11px system-ui, sans-serif", ticks: { show: false } };
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

type Measure = keyof typeof COLOURS;

const DEPTH: Measure[] = ["depth"];
const RATES: Measure[] = ["puts", "gets"];

export function Charts({ samples }: { samples: Sample[] }) {
  return (
    <div class="halves">
      <Chart title="Messages waiting" measures={DEPTH} samples={samples} />
      <Chart title="Messages a second" measures={RATES} samples={samples} />
    </div>
  );
}

function Chart({
  title,
  measures,
  samples,
}: {
  title: string;
  measures: Measure[];
  samples: Sample[];
}) {
  const holder = useRef<HTMLDivElement>(null);
  const [plot, setPlot] = useState<uPlot>();
  const [pointed, point] = useState<number | null>();
  useEffect(() => {
    const element = holder.current;
    if (!element) return;
    const hooks = { setCursor: [(it: uPlot) => point(it.cursor.idx)] };
    const made = new uPlot(
      { ...options(measures, element.clientWidth), hooks },
      undefined,
      element,
    );
    const observer = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: HEIGHT }),
    );
    observer.observe(element);
    setPlot(made);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [measures]);
  useEffect(() => {
    const series = measures.map((measure) => samples.map((sample) => sample[measure]));
    plot?.setData([samples.map((sample) => sample.time / 1000), ...series]);
  }, [plot, measures, samples]);
  const shown = samples.at(pointed ?? -1);
  const legend = measures.map((measure) => (
    <span key={measure} class="legend">
      <i style={{ background: COLOURS[measure] }} />
      {measure} <b>{rate(shown?.[measure] ?? 0)}</b>
    </span>
  ));
  return (
    <Panel title={title} actions={legend}>
      <div class="chart" ref={holder} role="img" aria-label={`Chart: ${title}`} />
    </Panel>
  );
}

function span(first: number, last: number): [number, number] {
  return [Math.min(first, last - SPAN_SECONDS_MIN), last];
}

function options(measures: Measure[], width: number): uPlot.Options {
  const clock = (seconds: number) => new Date(seconds * 1000).toLocaleTimeString("en-GB");
  const line = (measure: Measure) => ({
    stroke: COLOURS[measure],
    fill: `${COLOURS[measure]}1c`,
    width: 1.5,
    points: { show: false },
  });
  return {
    width,
    height: HEIGHT,
    padding: [12, 28, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false } },
    scales: {
      x: { range: ({ data: [times] }) => span(times[0] ?? 0, times[times.length - 1] ?? 0) },
      y: { range: (_, _least, most) => [0, Math.max(4, most * 1.15)] },
    },
    axes: [
      {
        ...AXIS,
        size: 28,
        space: 90,
        grid: { show: false },
        values: (_, ticks) => ticks.map(clock),
      },
      {
        ...AXIS,
        size: 48,
        grid: { stroke: "#7c87942a", width: 1 },
        values: (_, ticks) => ticks.map((tick) => COMPACT.format(tick)),
      },
    ],
    series: [{}, ...measures.map(line)],
  };
}
