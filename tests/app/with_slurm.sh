#!/usr/bin/env bash
# with_slurm.sh COMMAND... runs a command beside a private one-node Slurm on loopback. It needs root, and
# Debian's packages slurmctld, slurmd, slurm-client and munge.
set -euo pipefail

# Slurm listens on the address of the machine's name, so it gets a name of its own.
if [ "$(hostname)" != localhost ]; then
    exec unshare --uts bash -c 'hostname localhost && exec "$@"' bash "$0" "$@"
fi

state=$(mktemp -d)
chmod 755 "$state"
stop() {
    [ $? = 0 ] || tail -n 20 "$state"/*.log >&2
    jobs -p | xargs -r kill || true
    wait
    rm -rf "$state"
}
trap stop EXIT

port=$((20000 + $$ % 5000 * 2))
export SLURM_CONF=$state/slurm.conf APR_TEST_SLURM=1 PATH=$PATH:/usr/sbin
cat >"$SLURM_CONF" <<CONF
ClusterName=apr-test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$state/munge.socket
SlurmUser=root
StateSaveLocation=$state/saved
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=4000
PartitionName=main Nodes=localhost Default=YES State=UP
CONF

wait_until() {
    for _ in $(seq 300); do
        "$@" && return
        sleep 0.1
    done
    echo "error: Slurm did not start" >&2
    return 1
}
node_is_idle() { [ "$(sinfo --noheader --format=%T 2>/dev/null)" = idle ]; }

mungekey --create --keyfile="$state/munge.key"
munged --foreground --key-file="$state/munge.key" --socket="$state/munge.socket" --origin=127.0.0.1 \
    --pid-file="$state/munge.pid" --seed-file="$state/munge.seed" >"$state/munged.log" 2>&1 &
wait_until test -S "$state/munge.socket"
mkdir "$state/saved" "$state/spool"
slurmctld -D >"$state/slurmctld.log" 2>&1 &
slurmd -D >"$state/slurmd.log" 2>&1 &
wait_until node_is_idle

"$@"
