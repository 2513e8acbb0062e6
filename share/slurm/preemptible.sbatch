#!/bin/bash
# A fit that goes on over as many turns as it needs, through time limits and pre-emption.
# Usage: sbatch preemptible.sbatch OUTPUT TOOL [OPTIONS] INPUT
#
#SBATCH --ntasks 1
#SBATCH --cpus-per-task 8
#SBATCH --mem 16G
#SBATCH --time 4:00:00
#SBATCH --signal USR1@300
#SBATCH --requeue
#SBATCH --open-mode append
set -euo pipefail
output=$1
shift

# Slurm sends USR1 to what srun has started. On TERM this shell waits for the checkpoint.
trap : TERM
status=0
srun --cpus-per-task "$SLURM_CPUS_PER_TASK" "$@" --checkpoint "$output.ckpt" -o "$output" || status=$?

# 75 is a stop with a checkpoint. A job that was pre-empted or cancelled is no longer running, and
# is left to Slurm. A hundred turns mean that they are too short to get anywhere.
if ((status == 75 && ${SLURM_RESTART_COUNT:-0} < 100)) &&
    [[ $(squeue --noheader --jobs "$SLURM_JOB_ID" --format %T) == RUNNING ]]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
