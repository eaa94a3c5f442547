#!/usr/bin/env bash
# Makes a stored queue manager with the real program and IBM's client, and packs it as NAME.tar.gz
# beside this script. It holds every kind of record, and ../cli/compatibility.rs must find them all.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
archive="$here/${1:?usage: make.sh NAME}.tar.gz"
cd "$here/../../../.."
cargo build --quiet -p quaymaster

work=$(mktemp -d)
trap 'quaymaster endmqm -p QM1 &>/dev/null || true; rm -rf "$work"' EXIT
# A copy, so that a build in the meantime changes nothing.
cp "${CARGO_TARGET_DIR:-target}/debug/quaymaster" "$work"
export PATH="$work:$PATH" QUAYMASTER_DATA="$work/data" USER=app
mvn -q -B -f examples/jms-hello exec:exec -Dexec.executable=echo -Dexec.args=%classpath \
  -Dexec.outputFile="$work/classpath"
cd "$work"

# Starts the queue manager, and runs one part of Fill.java against it.
fill() {
  quaymaster dev --listen 127.0.0.1:0 "${@:2}" >console &
  until port=$(sed -n 's/^Listening on 127.0.0.1://p' console) && [ -n "$port" ]; do
    kill -0 $!
    sleep 0.1
  done
  java -Duser.name=app -cp "$(cat classpath)" "$here/Fill.java" "$port" "$1"
}

quaymaster crtmqm -lf 1024 -lp 8 QM1 >/dev/null
echo secret | quaymaster user add ann --group staff >/dev/null
touch console
# An orderly end takes a checkpoint, so all of this is in the checkpoint and the pages.
fill PAGED --mqsc "$here/objects.mqsc"
quaymaster endmqm -i QM1
wait

# A kill takes none, so all of this is in the log.
: >console
fill LOGGED
quaymaster put CLEARED gone
quaymaster runmqsc -e QM1 >/dev/null <<'END'
CLEAR QLOCAL(CLEARED)
DELETE QLOCAL(DELETED)
DEFINE QLOCAL(LATE) DESCR('defined in the log')
END
disown
quaymaster endmqm -p QM1

tar -C data --owner=0 --group=0 --numeric-owner --sort=name --exclude=errors --exclude=reserve \
  --exclude='*.lock' --exclude='*.sock' -cf - . | gzip -9n >"$archive"
echo "Wrote $archive"
