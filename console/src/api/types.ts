// What crates/web/src/console answers. Times are milliseconds since 1970, by the server's clock.

export interface Session {
  user: string;
  roles: string[];
  queueManager: string;
  version: string;
}

export interface Queue {
  name: string;
  depth: number;
  maxDepth: number;
  transmission: boolean;
  inputs: number;
  outputs: number;
  uncommitted: number;
  oldest: number | null;
  puts: number;
  gets: number;
  lastPut: number | null;
  lastGet: number | null;
}

export interface Replica {
  name: string;
  address: string;
  active: boolean;
  connected: boolean;
  inSync: boolean;
  backlogBytes: number | null;
}

export interface Disk {
  bytes: number;
  used: number;
}

export interface Overview {
  now: number;
  queues: Queue[];
  /** Only for those who oversee. */
  queueManager?: {
    started: number;
    quiescing: boolean;
    deadLetterQueue: string;
    puts: number;
    gets: number;
    logWrites: number;
    logWriteMicroseconds: number;
    dataDisk: Disk;
    logDisk: Disk;
    certificateWarnings: { usedBy: string; text: string }[];
    replicas: Replica[];
  };
}

export interface Refusal {
  id: string;
  who: string;
  cause: string;
  remedy: string[];
  last: number;
  times: number;
}

export type Fields = Record<string, unknown>;

export interface Message {
  token: string;
  length: number;
  truncated: boolean;
  descriptor: Fields;
  headers: Fields[];
  properties: Fields;
  body: { Format: string; CodedCharSetId: number; Length: number; Text?: string; Hex?: string };
}

export interface Attribute {
  keyword: string;
  shape: string;
  content: string;
  settable: boolean;
  words: string[];
  default: unknown;
  lengthMax: number | null;
  range: [number, number] | null;
}

/** A kind of object, such as the `SDR` of the type `CHANNEL`. */
export interface Kind {
  type: string;
  kind: string;
  nameKeyword: string;
  nameLengthMax: number;
  defaultObject: string | null;
  attributes: Attribute[];
}

export interface Report {
  kind?: string;
  summary: string;
  enabled: boolean;
  state: string;
  reason: string | null;
  counts: Record<string, number>;
}

export interface Runner {
  file: string;
  topic: string;
  command_queue: string | null;
  jobs: Record<string, Report>;
  endpoints: Record<string, Report>;
}
