// The queue manager in the middle, applications to its left, partners to its right and replicas below.

import type { Replica } from "../api/types";
import { bytes, capital } from "../format";
import { href } from "../state/route";
import { toneOf } from "../ui/parts";
import type { Link, Neighbour } from "./neighbours";

const WIDTH = 1080;
const MARGIN = 20;
const TOP = 44;
const BOX = 200;
const HUB = { x: 465, width: 150 };
const LINK_HEIGHT = 44;
const GAP = 12;
const REPLICA = { width: 190, height: 70, drop: 64 };
const LINE_CHARACTERS_MAX = 30;

interface Props {
  name: string;
  note: string;
  applications: Neighbour[];
  partners: Neighbour[];
  replicas: Replica[];
}

const heightOf = (neighbour: Neighbour) => neighbour.links.length * LINK_HEIGHT + 8;
const extent = (side: Neighbour[]) => side.reduce((sum, it) => sum + heightOf(it) + GAP, -GAP);

export function Drawing({ name, note, applications, partners, replicas }: Props) {
  const hubHeight = Math.max(extent(applications), extent(partners), 116);
  const bottom = TOP + hubHeight;
  const height = bottom + MARGIN + (replicas.length > 0 ? REPLICA.drop + REPLICA.height : 0);
  const side = (neighbours: Neighbour[], x: number, hubEdge: number, edge: number) => {
    let next = TOP + (hubHeight - extent(neighbours)) / 2;
    if (neighbours.length === 0)
      return (
        <text class="faint" x={x + BOX / 2} y={next}>
          None
        </text>
      );
    return neighbours.map((neighbour) => {
      const y = next;
      next += heightOf(neighbour) + GAP;
      return (
        <g key={neighbour.name + neighbour.links[0]?.channel}>
          <Box
            x={x}
            y={y}
            width={BOX}
            height={heightOf(neighbour)}
            lines={[neighbour.name, neighbour.note]}
          />
          {neighbour.links.map((link, index) => (
            <Arrow
              key={link.channel + link.isOutbound}
              link={link}
              near={hubEdge}
              far={edge}
              y={y + 4 + (index + 0.5) * LINK_HEIGHT}
            />
          ))}
        </g>
      );
    });
  };
  const right = WIDTH - MARGIN - BOX;
  return (
    <svg class="map" viewBox={`0 0 ${WIDTH} ${height}`} aria-label={`The neighbours of ${name}`}>
      <text class="heading" x={MARGIN + BOX / 2} y={26}>
        Applications
      </text>
      <text class="heading" x={right + BOX / 2} y={26}>
        Queue managers
      </text>
      <Box look="hub" x={HUB.x} y={TOP} width={HUB.width} height={hubHeight} lines={[name, note]} />
      {side(applications, MARGIN, HUB.x, MARGIN + BOX)}
      {side(partners, right, HUB.x + HUB.width, right)}
      {replicas.map((replica, index) => {
        const middle = WIDTH / 2 + (index - (replicas.length - 1) / 2) * (REPLICA.width + GAP);
        const [state, y] = [stateOf(replica), bottom + REPLICA.drop];
        const backlog = replica.backlogBytes ? ` · lacks ${bytes(replica.backlogBytes)}` : "";
        return (
          <g key={replica.name} class={toneOf(state)}>
            <path
              class="wire"
              d={`M${WIDTH / 2} ${bottom}C${WIDTH / 2} ${y - 16} ${middle} ${bottom + 16} ${middle} ${y}`}
            />
            <Box
              look="replica"
              x={middle - REPLICA.width / 2}
              y={y}
              width={REPLICA.width}
              height={REPLICA.height}
              lines={[replica.name, replica.address, capital(state) + backlog]}
            />
          </g>
        );
      })}
    </svg>
  );
}

function stateOf({ active, inSync, connected }: Replica): string {
  if (active) return "active";
  if (inSync) return "in sync";
  return connected ? "behind" : "out of touch";
}

interface BoxProps {
  x: number;
  y: number;
  width: number;
  height: number;
  lines: string[];
  look?: string;
}

function Box({ lines: given, look, ...frame }: BoxProps) {
  const lines = given.filter(Boolean);
  const room = Math.floor((LINE_CHARACTERS_MAX * frame.width) / BOX);
  const first = frame.y + frame.height / 2 - (lines.length - 1) * 8.5 + 4;
  return (
    <g class={look}>
      <title>{lines.join("\n")}</title>
      <rect {...frame} rx={6} />
      {lines.map((line, index) => (
        <text
          key={line}
          class={index ? "faint" : "strong"}
          x={frame.x + frame.width / 2}
          y={first + index * 17}
        >
          {shorten(line, index ? room + 4 : room - 6)}
        </text>
      ))}
    </g>
  );
}

const shorten = (line: string, length: number) =>
  line.length > length ? `${line.slice(0, length - 1)}…` : line;

function Arrow({ link, near, far, y }: { link: Link; near: number; far: number; y: number }) {
  const [from, to] = link.isOutbound ? [near, far] : [far, near];
  const [back, middle] = [Math.sign(from - to) * 8, (near + far) / 2];
  return (
    <a
      href={href("channels")}
      class={toneOf(link.state)}
      aria-label={`${link.channel}: ${capital(link.state)}`}
    >
      <path class="wire" d={`M${from} ${y}H${to + back}`} />
      <path class="head" d={`M${to} ${y}l${back} -4v8z`} />
      <text x={middle} y={y - 6}>
        {link.channel} <tspan class="state">{capital(link.state)}</tspan>
      </text>
    </a>
  );
}
