#!/usr/bin/env bash
# Makes what is stored by channels, a cluster, shared bodies, a replicated group and file transfers,
# and packs it as NAME.tar.gz beside this script. ../cli/compatibility.rs must find it all.
#
# It runs in namespaces of its own, so that no address, path or name in it is this machine's.
# It needs unshare, ip and strace.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
archive="$here/${1:?usage: make-network.sh NAME [PROGRAM]}.tar.gz"
if [ $$ != 1 ]; then
  cd "$here/../../../.."
  [ $# = 2 ] || cargo build --quiet -p quaymaster
  exec unshare --map-root-user --net --uts --pid --mount-proc --kill-child \
    "$here/make-network.sh" "$1" "${2:-${CARGO_TARGET_DIR:-target}/debug/quaymaster}"
fi
ip link set lo up
hostname localhost
mount -t tmpfs tmpfs /media
mkdir /media/bin /media/stored
cp "$2" /media/bin/quaymaster
cd /media/stored
export PATH="/media/bin:$PATH" QUAYMASTER_DATA=/media/stored/data USER=app

mqsc() { quaymaster runmqsc -e "$1"; }
shows() { grep -F "$3" <(mqsc "$1" <<<"DISPLAY $2"); }
await() {
  for _ in {1..300}; do
    if "$@" &>/dev/null; then return; fi
    sleep 0.1
  done
  echo "Waited in vain for: $*" >&2
  exit 1
}

# A cluster of QM1 and its full repository QM2, with two more channels from the one to the other.
for n in 1 2; do
  quaymaster crtmqm -lf 64 -lp 8 QM$n
  quaymaster strmqm QM$n
  mqsc QM$n <<END
ALTER QMGR CHLAUTH(DISABLED)
DEFINE LISTENER(L) TRPTYPE(TCP) IPADDR('127.81.0.$n') PORT(21414) CONTROL(QMGR)
START LISTENER(L)
DEFINE CHANNEL(TO.QM$n) CHLTYPE(CLUSRCVR) CONNAME('127.81.0.$n(21414)') CLUSTER(SHOP)
END
done
mqsc QM2 <<<'ALTER QMGR REPOS(SHOP)'
mqsc QM1 <<'END'
DEFINE CHANNEL(TO.QM2) CHLTYPE(CLUSSDR) CONNAME('127.81.0.2(21414)') CLUSTER(SHOP)
DEFINE TOPIC(NEWS) TOPICSTR('news')
DEFINE QALIAS(NEWS) TARGTYPE(TOPIC) TARGET(NEWS)
DEFINE QLOCAL(FIRST)
DEFINE QLOCAL(SECOND)
DEFINE SUB(FIRST) TOPICSTR('news') DEST(FIRST)
DEFINE SUB(SECOND) TOPICSTR('news') DEST(SECOND)
DEFINE QLOCAL(SENT)
DEFINE QLOCAL(RECEIVED)
END

# Leaves shared bodies, adverts, and a channel with one batch done and one in doubt.
fill() {
  quaymaster put -m QM1 NEWS "$1$(printf '%1000s' news)"
  mqsc QM2 <<END
DEFINE QLOCAL($1.ORDERS) CLUSTER(SHOP) CLWLRANK(7)
DEFINE QLOCAL($1.WITHDRAWN) CLUSTER(SHOP)
DEFINE TOPIC($1) TOPICSTR('$1') CLUSTER(SHOP)
DEFINE SUB($1) TOPICSTR('$1') DEST($1.ORDERS)
DEFINE QLOCAL($1.ARRIVED)
DEFINE CHANNEL($1) CHLTYPE(RCVR) MRRTY(999999) MRTMR(100)
END
  mqsc QM1 <<END
DEFINE QALIAS($1.TOPIC) TARGTYPE(TOPIC) TARGET($1)
DEFINE QLOCAL($1.XMIT) USAGE(XMITQ)
DEFINE QREMOTE($1.REMOTE) RNAME($1.ARRIVED) RQMNAME(QM2) XMITQ($1.XMIT)
DEFINE CHANNEL($1) CHLTYPE(SDR) CONNAME('127.81.0.2(21414)') XMITQ($1.XMIT)
START CHANNEL($1)
END
  await quaymaster put -m QM1 "$1.ORDERS" order
  await quaymaster put -m QM1 "$1.WITHDRAWN" order
  await shows QM2 "QLOCAL($1.WITHDRAWN) CURDEPTH" 'CURDEPTH(1)'
  mqsc QM2 <<<"DELETE QLOCAL($1.WITHDRAWN) PURGE"
  await shows QM1 "QCLUSTER($1.WITHDRAWN)" AMQ8147E

  quaymaster put -m QM1 "$1.REMOTE" one
  await shows QM1 "CHSTATUS($1) SAVED ALL" 'LSTSEQNO(1)'
  mqsc QM2 <<<"ALTER QLOCAL($1.ARRIVED) PUT(DISABLED)"
  quaymaster put -m QM1 "$1.REMOTE" two
  await shows QM1 "CHSTATUS($1) SAVED ALL" 'INDOUBT(YES)'
  quaymaster put -m QM1 "$1.REMOTE" three
}

# An orderly end takes a checkpoint, so this is in the checkpoints. Its batch never arrives.
fill PAGED
mqsc QM1 <<<'STOP CHANNEL(PAGED) MODE(FORCE)'
for name in QM1 QM2; do quaymaster endmqm -i $name; done
for name in QM2 QM1; do quaymaster strmqm $name; done

# A kill takes none, so the rest is in the logs. The refresh forgets an advert, which comes again.
mqsc QM1 <<<'REFRESH CLUSTER(SHOP) REPOS(YES)'
await shows QM1 'CLUSQMGR(*)' 'CLUSQMGR(QM2)'
fill LOGGED

# Each transfer is killed between its journal's entry and its commit.
mkdir outbox inbox
folder='{ directory = "outbox" }' queue='{ endpoint = "here", queue = "SENT" }'
printf '[transfers.send]\nfrom = %s\nto = %s\n' "$folder" "$queue" >send.toml
folder='{ directory = "inbox" }' queue='{ endpoint = "here", queue = "RECEIVED" }'
printf '[transfers.receive]\nfrom = %s\nto = %s\n' "$queue" "$folder" >receive.toml
echo 'file_name_template = "received.txt"' >>receive.toml
for name in send receive; do
  printf '[runner]\nstate = "%s"\n[endpoints.here]\nlocal = "QM1"\n' $name >>$name.toml
  quaymaster flows run $name.toml &
  await test -e $name/transfers/$name/identity.json
  kill $!
  wait $!
  case $name in
    send) printf sent >outbox/sent.txt ;;
    receive) quaymaster put -m QM1 RECEIVED received ;;
  esac
  strace -f -o /dev/null -P "$PWD/$name/transfers/$name" -e inject=fsync:signal=KILL \
    quaymaster flows run $name.toml || test -e $name/transfers/$name/decision.json
done

# This batch arrives, and its sender never hears of that.
kill -STOP "$(sed -n '$s/.*"ibm_processId":"\([0-9]*\).*/\1/p' data/qmgrs/QM1/errors/AMQERR01.json)"
mqsc QM2 <<<'ALTER QLOCAL(LOGGED.ARRIVED) PUT(ENABLED)'
await shows QM2 'CHSTATUS(LOGGED) SAVED ALL' 'LSTSEQNO(2)'
for name in QM1 QM2; do quaymaster endmqm -p $name; done

# A replicated group. Its key and its addresses are left out of the archive.
on() { quaymaster --data "node$1/data" "${@:2}"; }
start() { for n in "$@"; do on "$n" strmqm QM1 || [ $? = 94 ]; done; }
is_active() { on "$1" dspmq -o status -o nativeha | grep "Running) ROLE(Active).*QUORUM($2/3)"; }
find_active() { for active in 0 1 2; do is_active $active "$1" && return; done; }
quaymaster ha keys /media/replication.pem
for n in 0 1 2; do
  on $n crtmqm -lf 64 -lp 8 -lr node$n QM1
  cp /media/replication.pem node$n/data/qmgrs/QM1
  cp node$n/data/qmgrs/QM1/qm.ini /media/$n.ini
  printf 'NativeHAInstance:\n Name=node%s\n ReplicationAddress=127.0.0.1(941%s)\n' 0 0 1 1 2 2 \
    >>node$n/data/qmgrs/QM1/qm.ini
done
start 0 1 2
await find_active 3
on $active runmqsc -e QM1 <<<'DEFINE QLOCAL(Q)'
# Enough for a checkpoint.
for n in {1..40}; do printf '%30000s\n' "$n"; done | on $active put Q
on $active put Q before

# The active instance logs a put that no other has, and must later withdraw it.
await find_active 3
deposed=$active others=("$(((active + 1) % 3))" "$(((active + 2) % 3))")
for n in "${others[@]}"; do on "$n" endmqm -p QM1; done
on $deposed put Q withdrawn &
await grep -r withdrawn node$deposed/data/log
on $deposed endmqm -p QM1
wait $! || true
start "${others[@]}"
await find_active 2
start $deposed
await find_active 3
on $active put Q after
await grep -r after node$deposed/data/log
for n in 0 1 2; do
  on $n endmqm -p QM1
  cp /media/$n.ini node$n/data/qmgrs/QM1/qm.ini
done

tar --owner=0 --group=0 --numeric-owner --sort=name --exclude=errors --exclude=reserve \
  --exclude='*.lock' --exclude='*.sock' --exclude='*.pem' --exclude=runner.log --exclude=endpoints \
  -cf - -- * | gzip -9n >"$archive"
echo "Wrote $archive"
