#!/bin/bash
# One fit for each seed, into FOLDER/seed-N.h5. compare.sbatch can follow it.
# Usage: sbatch seeds.sbatch FOLDER TOOL [OPTIONS] INPUT
#
#SBATCH --array 0-4
#SBATCH --ntasks 1
#SBATCH --cpus-per-task 4
#SBATCH --mem 8G
#SBATCH --time 1:00:00
#SBATCH --requeue
#SBATCH --open-mode append
set -euo pipefail
mkdir -p "$1"
output=$1/seed-$SLURM_ARRAY_TASK_ID.h5
shift

exec "$@" --seed "$SLURM_ARRAY_TASK_ID" --checkpoint "$output.ckpt" -o "$output"
