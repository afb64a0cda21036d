#!/usr/bin/env bash
# Runs a command beside a private one-node Slurm, as root: one_node.sh COMMAND...
# It needs Debian's slurmctld, slurmd, slurm-client and munge, and stops them when the command ends.
set -euo pipefail

state=$(mktemp -d /tmp/paceline-slurm-XXXXXX)
chmod 755 "$state"
started=()
# shellcheck disable=SC2317 # The trap calls it.
stop() {
  kill "${started[@]}" 2>/dev/null || true
  wait
  rm -rf "$state"
}
trap stop EXIT

node=$(hostname -s)
export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=paceline
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
NodeName=$node NodeAddr=127.0.0.1 CPUs=1
PartitionName=perf Nodes=$node Default=YES State=UP
END

(umask 077 && head -c 128 /dev/urandom >"$state/munge.key")
munged --foreground --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
  --pid-file "$state/munge.pid" --seed-file "$state/munge.seed" 2>"$state/log" &
started+=($!)
for _ in $(seq 100); do [[ -S $state/munge.socket ]] || sleep 0.1; done
for daemon in slurmctld slurmd; do
  "$daemon" -D >>"$state/log" 2>&1 &
  started+=($!)
done

for _ in $(seq 60); do
  if [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]]; then
    "$@"
    exit
  fi
  sleep 0.5
done
cat "$state/log" >&2
echo "one_node.sh: Slurm did not come up." >&2
exit 1
