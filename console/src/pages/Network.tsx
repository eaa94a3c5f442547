// The map of channels, cluster members and replicas.

import { count, text } from "../format";
import { Drawing } from "../map/Drawing";
import { applications, partners } from "../map/neighbours";
import { useChannels } from "../state/channels";
import { OFTEN_MS, useLive } from "../state/live";
import { usePoll } from "../state/poll";
import { Empty, Failure, Page, When } from "../ui/parts";

const SIDE_MAX = 100;

export function Network() {
  const { mqsc, session, overview } = useLive();
  const members = usePoll(() => mqsc.display("clusqmgr", "*"), "", OFTEN_MS);
  const name = session.queueManager;
  const own = members.data?.filter((member) => member.clusqmgr === name) ?? [];
  const note =
    own.length > 0
      ? `Cluster ${text([...new Set(own.map((it) => it.cluster))])}`
      : "This queue manager";
  return (
    <Page
      title="Map"
      note="Channels, cluster members and replicas, as this queue manager sees them"
    >
      <div class="panel">
        <Failure error={members.error} />
        <When of={useChannels()}>
          {(channels) => {
            const [left, right] = [
              applications(channels),
              partners(name, channels, members.data ?? []),
            ];
            const undrawn = left.slice(SIDE_MAX).length + right.slice(SIDE_MAX).length;
            return (
              <>
                <Drawing
                  name={name}
                  note={note}
                  applications={left.slice(0, SIDE_MAX)}
                  partners={right.slice(0, SIDE_MAX)}
                  replicas={overview.data?.queueManager?.replicas ?? []}
                />
                {undrawn > 0 && (
                  <Empty>{count(undrawn)} more are not drawn. Those in trouble come first.</Empty>
                )}
              </>
            );
          }}
        </When>
      </div>
    </Page>
  );
}
