#!/usr/bin/env bash
# Starts or stops a Slurm cluster of this one machine, on loopback. Run it as root, after
#   apt-get install slurmctld slurmd slurm-client munge
set -euo pipefail

# Jobs lose SLURM_CONF, so the file has to lie in Debian's default place.
conf=/etc/slurm/slurm.conf
state=/run/earmark-cluster
mark="# Written by Earmark's tests/lab/cluster.sh"
host=$(hostname -s)

refuse() {
    echo "cluster.sh: $1" >&2
    exit 2
}

write_conf() {
    cat >"$conf" <<CONF
$mark
ClusterName=earmark
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=$state/munge.socket
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
ReturnToService=2
MinJobAge=3600
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
$(slurmd -C | head -n 1) NodeAddr=127.0.0.1
PartitionName=local Nodes=$host Default=YES State=UP
CONF
}

start() {
    [[ ! -e $conf ]] || refuse "$conf exists; stop that cluster first"
    # The daemons listen at the address of the host's name.
    [[ $(getent ahostsv4 "$host") == 127.* ]] || refuse "$host must be a loopback name; see /etc/hosts"
    trap stop ERR
    mkdir -p "$state/controller" "$state/node"
    write_conf
    mungekey --create --force --keyfile="$state/munge.key"
    munged --key-file="$state/munge.key" --socket="$state/munge.socket" \
        --pid-file="$state/munged.pid" --log-file="$state/munged.log" --seed-file="$state/munged.seed"
    slurmctld
    slurmd
    for _ in $(seq 60); do
        [[ $(sinfo --noheader --format=%T) == idle ]] && return
        sleep 0.5
    done
    tail "$state"/*.log >&2
    stop
    refuse "the node did not come up"
}

stop() {
    [[ ! -e $conf ]] || grep -qxF "$mark" "$conf" || refuse "$conf is not ours, so nothing was stopped"
    [[ ! -e $state/slurmctld.pid ]] || scancel --partition=local || true
    for daemon in slurmd slurmctld munged; do
        pid=$(cat "$state/$daemon.pid" 2>/dev/null) || continue
        [[ $(cat "/proc/$pid/comm" 2>/dev/null) == "$daemon" ]] || continue
        kill "$pid"
        timeout 10 tail --pid="$pid" --sleep-interval=0.2 -f /dev/null || true
    done
    rm -rf "$state" "$conf"
}

[[ $EUID == 0 ]] || refuse "run it as root"
case ${1:-} in
start | stop) "$1" ;;
*) refuse "say start or stop" ;;
esac
